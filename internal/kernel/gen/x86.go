package main

import (
	"fmt"
	"math"
)

// x86 emits AVX-512 (F, DQ and VL) or AVX2 with FMA, both with BMI2.
// It keeps the last vector register and R15 for itself. The condition is K1 or,
// on AVX2, that vector.
type x86 struct {
	*listing
	bytes int
}

func (m *x86) wide() bool { return m.bytes == 64 }

func (m *x86) width() int { return m.bytes }

func (m *x86) registers() ([]reg, int) {
	return []reg{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14"}, m.spare(f32).n
}

func (m *x86) spare(e elem) vec { return vec{m.bytes/2 - 1, e} }

// part names the low bytes of a vector register.
func part(v vec, bytes int) string {
	return fmt.Sprintf("%s%d", map[int]string{16: "X", 32: "Y", 64: "Z"}[bytes], v.n)
}

func (m *x86) name(operand any) string {
	switch o := operand.(type) {
	case int:
		return immediate(o)
	case reg:
		return string(o)
	case frame:
		return string(o)
	case vec:
		return part(o, m.bytes)
	case splat:
		return m.name(mem(o))
	case mem:
		if o.index == "" {
			return fmt.Sprintf("%d(%s)", o.offset, o.base)
		}
		return fmt.Sprintf("%d(%s)(%s*%d)", o.offset, o.base, o.index, o.scale)
	case string:
		return o
	}
	panic(fmt.Sprintf("bad operand %#v", operand))
}

func (m *x86) do(name string, operands ...any) {
	names := make([]string, len(operands))
	for i, o := range operands {
		names[i] = m.name(o)
	}
	m.emit(name, names...)
}

// packed adds the suffix for a vector of floats.
func packed(name string, e elem) string { return name + byElem(e, "PS", "PD") }

func (m *x86) Set(dst reg, src any)      { m.do("MOVQ", src, dst) }
func (m *x86) SetInt32(dst reg, src mem) { m.do("MOVLQSX", src, dst) }
func (m *x86) Address(dst reg, src mem)  { m.do("LEAQ", src, dst) }
func (m *x86) TrailingZeros(dst, s reg)  { m.do("TZCNTQ", s, dst) }
func (m *x86) Jump(label string)         { m.do("JMP", label) }
func (m *x86) Prefetch(src mem)          { m.do("PREFETCHT0", src) }

func (m *x86) Put(dst any, src reg, size int) {
	m.do(map[int]string{2: "MOVW", 4: "MOVL", 8: "MOVQ"}[size], src, dst)
}

// small returns an operand as it is, or in a register if it is too large a constant.
func (m *x86) small(operand any) any {
	if n, ok := operand.(int); ok && (n > math.MaxInt32 || n < math.MinInt32) {
		m.Set("R15", n)
		return reg("R15")
	}
	return operand
}

func (m *x86) Int(o op, dst reg, src any) {
	if by, ok := src.(reg); ok && (o == shiftLeft || o == shiftRight) {
		m.do(map[op]string{shiftLeft: "SHLXQ", shiftRight: "SHRXQ"}[o], by, dst, dst)
		return
	}
	names := map[op]string{add: "ADDQ", sub: "SUBQ", mul: "IMULQ", and: "ANDQ", or: "ORQ", xor: "XORQ", shiftLeft: "SHLQ", shiftRight: "SHRQ"}
	m.do(names[o], m.small(src), dst)
}

func (m *x86) JumpIf(x reg, relation string, y any, label string) {
	m.do("CMPQ", x, m.small(y))
	m.do("J"+conditions[relation], label)
}

// conditions are the signed relations as both assemblers spell them.
var conditions = map[string]string{"<": "LT", "<=": "LE", "==": "EQ", "!=": "NE", ">=": "GE", ">": "GT"}

func (m *x86) Load(dst vec, src any) {
	switch src.(type) {
	case splat, frame:
		m.do("VBROADCAST"+byElem(dst.elem, "SS", "SD"), src, dst)
	case reg:
		m.do("VMOVQ", src, part(dst, 16))
		m.do("VBROADCAST"+byElem(dst.elem, "SS", "SD"), part(dst, 16), dst)
	default:
		m.do("VMOVUPS", src, dst)
	}
}

func (m *x86) Store(dst mem, src vec) { m.do("VMOVUPS", src, dst) }

func (m *x86) StoreFirst(dst any, src vec) {
	m.do("VMOV"+byElem(src.elem, "SS", "SD"), part(src, 16), dst)
}

func (m *x86) LoadPieces(dst vec, src []mem) {
	m.do("VMOVUPS", src[0], part(dst, 16))
	for i := 1; i < len(src); i++ {
		m.do(map[bool]string{true: "VINSERTF32X4", false: "VINSERTF128"}[m.wide()], i, src[i], dst, dst)
	}
}

func (m *x86) LoadWidened(dst vec, src any) {
	suffix, src := m.second(f32, src)
	if v, ok := src.(vec); ok {
		src = part(v, 16)
	}
	m.do("VCVTPS2PD"+suffix, src, dst)
}

func (m *x86) StoreNarrowed(dst mem, src vec) {
	half := part(m.spare(f32), m.bytes/2)
	m.do(map[bool]string{true: "VCVTPD2PS", false: "VCVTPD2PSY"}[m.wide()], src, half)
	m.do("VMOVUPS", half, dst)
}

func (m *x86) StoreInts(dst mem, src vec, size int) {
	if m.wide() {
		m.do(map[int]string{1: "VPMOVDB", 2: "VPMOVDW"}[size], src, dst)
		return
	}
	half := part(m.spare(f32), 16)
	m.do("VEXTRACTI128", 1, src, half)
	m.do("VPACKSSDW", half, part(src, 16), half)
	if size == 2 {
		m.do("VMOVUPS", half, dst)
		return
	}
	m.do("VPACKSSWB", half, half, half)
	m.do("VMOVQ", half, dst)
}

// second returns the suffix and the operand for an instruction's second source.
func (m *x86) second(e elem, y any) (string, any) {
	if _, ok := y.(splat); !ok {
		return "", y
	}
	if m.wide() {
		return ".BCST", y
	}
	m.Load(m.spare(e), y)
	return "", m.spare(e)
}

var x86Floats = map[op]string{
	add: "VADD", sub: "VSUB", mul: "VMUL", div: "VDIV", and: "VAND", or: "VOR", xor: "VXOR",
	minimum: "VMIN", maximum: "VMAX", mulAdd: "VFMADD231", mulSub: "VFNMADD231", zipLow: "VUNPCKL", zipHigh: "VUNPCKH",
}

func (m *x86) Do(o op, dst, x vec, y any) {
	suffix, y := m.second(dst.elem, y)
	switch {
	case o == addBits:
		m.do("VPADD"+byElem(dst.elem, "D", "Q")+suffix, y, x, dst)
	case o == minInt32:
		m.do("VPMINSD"+suffix, y, x, dst)
	case o == maxInt32:
		m.do("VPMAXSD"+suffix, y, x, dst)
	case o == andOr && m.wide():
		m.do("VPTERNLOG"+byElem(dst.elem, "D", "Q")+suffix, 0xf0&0xcc|0xaa, y, x, dst)
	case o == andOr:
		m.Do(and, dst, dst, x)
		m.Do(or, dst, dst, y)
	case o == dotInt16:
		m.do("VPMADDWD", y, x, m.spare(f32))
		m.do("VPADDD", m.spare(f32), dst, dst)
	case o == mulInt16:
		m.do("VPMADDWD", y, x, dst)
	case o == dotInt7:
		m.do("VPMADDUBSW", y, x, m.spare(f32))
		m.do("VPADDW", m.spare(f32), dst, dst)
	case o == dotInt8 && m.wide():
		m.do("VPDPBUSD"+suffix, y, x, dst)
	case o == dotInt8:
		// The assembler knows only the AVX-512 form. This is VEX.256.66.0F38.W0 50 /r.
		d, s := dst.n, y.(vec).n
		code := 0xc4 | (0xe2^d>>3<<7^s>>3<<5)<<8 | (0x7d^x.n<<3)<<16 | 0x50<<24
		m.emit(fmt.Sprintf("LONG $%#x; BYTE $%#x // VPDPBUSD Y%d, Y%d, Y%d", code, 0xc0|d&7<<3|s&7, s, x.n, d))
	default:
		m.do(packed(x86Floats[o], dst.elem)+suffix, y, x, dst)
	}
}

func (m *x86) ShiftLeft(dst, src vec, by int) { m.do("VPSLLQ", by, src, dst) }

func (m *x86) Convert(c conversion, dst, src vec) {
	m.do(map[conversion]string{squareRoot: packed("VSQRT", dst.elem), toInt32: "VCVTPS2DQ", toFloat32: "VCVTDQ2PS"}[c], src, dst)
}

func (m *x86) Swap(dst, src vec, size int) {
	const pairs, halves = 0b10_11_00_01, 0b01_00_11_10 // orders of four things
	switch {
	case size <= 8:
		m.do("VPERMILPS", map[int]int{4: pairs, 8: halves}[size], src, dst)
	case m.wide():
		m.do("VSHUFF64X2", map[int]int{16: pairs, 32: halves}[size], src, src, dst)
	default:
		m.do("VPERM2F128", 1, src, src, dst)
	}
}

func (m *x86) condition() any {
	if m.wide() {
		return "K1"
	}
	return m.spare(f32)
}

func (m *x86) Compare(x vec, relation string, y any) {
	suffix, y := m.second(x.elem, y)
	m.do(packed("VCMP", x.elem)+suffix, map[string]int{"==": 0, "<": 1, "<=": 2}[relation], y, x, m.condition())
}

func (m *x86) Select(dst, yes, no vec) {
	if m.wide() {
		m.do(packed("VBLENDM", dst.elem), yes, no, m.condition(), dst)
	} else {
		m.do(packed("VBLENDV", dst.elem), m.condition(), yes, no, dst)
	}
}

func (m *x86) Bits(dst reg, e elem) {
	if m.wide() {
		m.do("KMOVW", m.condition(), dst)
	} else {
		m.do(packed("VMOVMSK", e), m.condition(), dst)
	}
}

// compress moves the int32 lanes of the condition to the start of dst, and counts them. It is for AVX-512.
func (m *x86) compress(dst, src vec, count reg) {
	m.do("VPCOMPRESSD.Z", src, m.condition(), dst)
	m.Bits(count, f32)
	m.do("POPCNTL", count, count)
}

func (m *x86) ret() {
	m.do("VZEROUPPER")
	m.do("RET")
}
