package main

import (
	"fmt"
	"math/bits"
)

// neon emits Advanced SIMD for arm64. Go's assembler lacks most of its
// floating-point instructions, so those are written as words, in the encodings
// of the Arm Architecture Reference Manual. It keeps R25 and V31 for itself,
// and the condition in V30.
type neon struct{ *listing }

const (
	neonSpare     = 31
	neonCondition = 30
	neonAddress   = reg("R25")
)

func (*neon) width() int { return 16 }

func (*neon) registers() (regs []reg, vectors int) {
	for n := range 16 {
		regs = append(regs, reg(fmt.Sprint("R", n)))
	}
	return regs, neonCondition
}

// name returns an operand's text, after any instruction that its address needs.
func (m *neon) name(operand any) string {
	switch o := operand.(type) {
	case int:
		return immediate(o)
	case reg:
		return string(o)
	case frame:
		return string(o)
	case mem:
		if o.index != "" {
			m.emit("ADD", fmt.Sprintf("%s<<%d", o.index, bits.TrailingZeros(uint(o.scale))), string(o.base), string(neonAddress))
			o.base = neonAddress
		}
		return fmt.Sprintf("%d(%s)", o.offset, o.base)
	}
	panic(fmt.Sprintf("bad operand %#v", operand))
}

func float(n int) string { return fmt.Sprint("F", n) }

func bytesOf(n int) string { return fmt.Sprintf("V%d.B16", n) }

func lanesOf(v vec) string { return fmt.Sprintf("V%d.%s", v.n, byElem(v.elem, "S4", "D2")) }

// An encoding is an instruction with zeros for its registers.
type encoding struct {
	name string
	bits int
}

// word emits an instruction from a destination and one or two sources.
// Its float64 form has bit 22 set.
func (m *neon) word(code encoding, e elem, registers ...int) {
	word, comment := code.bits|byElem(e, 0, 1<<22), code.name
	for i, n := range registers {
		word |= n << []int{0, 5, 16}[i]
		comment += fmt.Sprint(" v", n)
	}
	m.emit(fmt.Sprintf("WORD $%#08x // %s", word, comment))
}

func (m *neon) Set(dst reg, src any)      { m.emit("MOVD", m.name(src), string(dst)) }
func (m *neon) SetInt32(dst reg, src mem) { m.emit("MOVW", m.name(src), string(dst)) }
func (m *neon) Address(dst reg, src mem)  { m.emit("MOVD", "$"+m.name(src), string(dst)) }
func (m *neon) Jump(label string)         { m.emit("B", label) }
func (m *neon) ret()                      { m.emit("RET") }

func (m *neon) Prefetch(src mem) { m.emit("PRFM", m.plain(src), "PLDL1KEEP") }

// plain returns an address as a lone register.
func (m *neon) plain(src mem) string {
	if src.index != "" || src.offset != 0 {
		m.Address(neonAddress, src)
		src.base = neonAddress
	}
	return fmt.Sprintf("(%s)", src.base)
}

func (m *neon) Put(dst any, src reg, size int) {
	m.emit(map[int]string{2: "MOVH", 4: "MOVW", 8: "MOVD"}[size], string(src), m.name(dst))
}

func (m *neon) Int(o op, dst reg, src any) {
	if _, inFrame := src.(frame); inFrame || o == mul {
		m.Set(neonAddress, src)
		src = neonAddress
	}
	names := map[op]string{add: "ADD", sub: "SUB", mul: "MUL", and: "AND", or: "ORR", xor: "EOR", shiftLeft: "LSL", shiftRight: "LSR"}
	m.emit(names[o], m.name(src), string(dst))
}

func (m *neon) TrailingZeros(dst, src reg) {
	m.emit("RBIT", string(src), string(dst))
	m.emit("CLZ", string(dst), string(dst))
}

func (m *neon) JumpIf(x reg, relation string, y any, label string) {
	m.emit("CMP", m.name(y), string(x))
	m.emit("B"+conditions[relation], label)
}

func (m *neon) Load(dst vec, src any) {
	switch s := src.(type) {
	case vec:
		m.emit("VMOV", bytesOf(s.n), bytesOf(dst.n))
	case splat:
		m.emit("VLD1R", m.plain(mem(s)), "["+lanesOf(dst)+"]")
	case frame:
		m.emit(byElem(dst.elem, "MOVWU", "MOVD"), string(s), string(neonAddress))
		m.Load(dst, neonAddress)
	case reg:
		m.emit("VDUP", string(s), lanesOf(dst))
	default:
		m.emit("FMOVQ", m.name(src), float(dst.n))
	}
}

func (m *neon) Store(dst mem, src vec) { m.emit("FMOVQ", float(src.n), m.name(dst)) }

func (m *neon) StoreFirst(dst any, src vec) {
	m.emit(byElem(src.elem, "FMOVS", "FMOVD"), float(src.n), m.name(dst))
}

func (m *neon) LoadPieces(dst vec, src []mem) { m.Load(dst, src[0]) }

func (m *neon) LoadWidened(dst vec, src any) {
	if _, ok := src.(splat); ok {
		m.Load(dst.as(f32), src)
	} else {
		m.emit("FMOVD", m.name(src), float(dst.n))
	}
	m.word(encoding{"fcvtl", 0x0e217800}, f64, dst.n, dst.n)
}

func (m *neon) StoreNarrowed(dst mem, src vec) {
	m.word(encoding{"fcvtn", 0x0e216800}, f64, neonSpare, src.n)
	m.StoreFirst(dst, vec{neonSpare, f64})
}

func (m *neon) StoreInts(dst mem, src vec, size int) {
	m.word(encoding{"xtn.4h", 0x0e612800}, f32, neonSpare, src.n)
	if size == 1 {
		m.word(encoding{"xtn.8b", 0x0e212800}, f32, neonSpare, neonSpare)
	}
	m.StoreFirst(dst, vec{neonSpare, elem(4 * size)})
}

// second returns the register of an instruction's second source.
func (m *neon) second(e elem, y any) int {
	if v, ok := y.(vec); ok {
		return v.n
	}
	m.Load(vec{neonSpare, e}, y)
	return neonSpare
}

var neonWords = map[op]encoding{
	add: {"fadd", 0x4e20d400}, sub: {"fsub", 0x4ea0d400}, mul: {"fmul", 0x6e20dc00}, div: {"fdiv", 0x6e20fc00},
	minimum: {"fmin", 0x4ea0f400}, maximum: {"fmax", 0x4e20f400},
	mulAdd: {"fmla", 0x4e20cc00}, mulSub: {"fmls", 0x4ea0cc00},
	addBits: {"add", 0x4ea08400}, dotInt8: {"sdot", 0x4e809400},
	minInt32: {"smin", 0x4ea06c00}, maxInt32: {"smax", 0x4ea06400},
	zipLow: {"zip1", 0x4e803800}, zipHigh: {"zip2", 0x4e807800},
}

func (m *neon) Do(o op, dst, x vec, y any) {
	if o == andOr {
		m.Do(and, dst, dst, x)
		o, x = or, dst
	}
	n := m.second(dst.elem, y)
	if name, ok := map[op]string{and: "VAND", or: "VORR", xor: "VEOR"}[o]; ok {
		m.emit(name, bytesOf(n), bytesOf(x.n), bytesOf(dst.n))
		return
	}
	code, ok := neonWords[o]
	if !ok {
		panic(fmt.Sprint("NEON lacks operation ", o))
	}
	m.word(code, dst.elem, dst.n, x.n, n)
}

func (m *neon) ShiftLeft(dst, src vec, by int) {
	m.emit("VSHL", immediate(by), lanesOf(src), lanesOf(dst))
}

func (m *neon) Convert(c conversion, dst, src vec) {
	codes := map[conversion]encoding{squareRoot: {"fsqrt", 0x6ea1f800}, toInt32: {"fcvtns", 0x4e21a800}, toFloat32: {"scvtf", 0x4e21d800}}
	m.word(codes[c], dst.elem, dst.n, src.n)
}

func (m *neon) Swap(dst, src vec, size int) {
	if size == 8 {
		m.emit("VEXT", "$8", bytesOf(src.n), bytesOf(src.n), bytesOf(dst.n))
	} else {
		m.emit("VREV64", lanesOf(src.as(f32)), lanesOf(dst.as(f32)))
	}
}

func (m *neon) Compare(x vec, relation string, y any) {
	codes := map[string]encoding{"==": {"fcmeq", 0x4e20e400}, "<": {"fcmgt", 0x6ea0e400}, "<=": {"fcmge", 0x6e20e400}}
	m.word(codes[relation], x.elem, neonCondition, m.second(x.elem, y), x.n)
}

func (m *neon) Select(dst, yes, no vec) {
	m.emit("VBSL", bytesOf(no.n), bytesOf(yes.n), bytesOf(neonCondition))
	m.Load(dst, vec{neonCondition, dst.elem})
}

// Bits narrows the condition to 64 bits, keeps one bit of each lane, and
// gathers those in the top bits with one multiplication.
func (m *neon) Bits(dst reg, e elem) {
	m.word(encoding{"xtn.4h", 0x0e612800}, f32, neonCondition, neonCondition)
	m.emit("FMOVD", float(neonCondition), string(dst))
	m.Int(and, dst, byElem(e, 0x0001_0001_0001_0001, 0x1_0000_0001))
	m.Int(mul, dst, byElem(e, 1<<60|1<<45|1<<30|1<<15, 1<<60|1<<29))
	m.Int(shiftRight, dst, 60)
}
