package main

import (
	"fmt"
	"math"
	"slices"
)

// An asm is what a kernel is described on: a machine's instructions, with
// registers, arguments and structured control on top.
//
// Registers last until the end of the Scope, If or loop body that took them.
type asm struct {
	machine
	out    *listing
	sig    signature
	regs   []reg // free
	vecs   []int // free
	labels int
}

func newAsm(m machine, out *listing, sig signature) *asm {
	a := &asm{machine: m, out: out, sig: sig}
	var vectors int
	a.regs, vectors = m.registers()
	for n := range vectors {
		a.vecs = append(a.vecs, n)
	}
	return a
}

// Lanes returns the number of elements in a vector.
func (a *asm) Lanes(e elem) int { return a.width() / int(e) }

// Scope calls body, and then frees the registers that it took.
func (a *asm) Scope(body func()) {
	regs, vecs := slices.Clone(a.regs), slices.Clone(a.vecs)
	body()
	a.regs, a.vecs = regs, vecs
}

func take[T any](a *asm, free *[]T) T {
	if len(*free) == 0 {
		panic(fmt.Sprintf("%s: out of registers at a width of %d", a.sig.name, a.width()))
	}
	first := (*free)[0]
	*free = (*free)[1:]
	return first
}

// Reg takes an integer register and sets it, unless value is nil.
func (a *asm) Reg(value any) reg {
	r := take(a, &a.regs)
	if value != nil {
		a.Set(r, value)
	}
	return r
}

// Vec takes a vector register and loads it, unless value is nil.
func (a *asm) Vec(e elem, value any) vec {
	v := vec{take(a, &a.vecs), e}
	if value != nil {
		a.Load(v, value)
	}
	return v
}

// Zeros takes n vectors of zeros.
func (a *asm) Zeros(e elem, n int) []vec {
	vs := make([]vec, n)
	for i := range vs {
		vs[i] = a.Vec(e, nil)
		a.Do(xor, vs[i], vs[i], vs[i])
	}
	return vs
}

// Pattern takes a vector with the same bits in every lane.
func (a *asm) Pattern(e elem, bits int) vec {
	v := a.Vec(e, nil)
	a.Scope(func() { a.Load(v, a.Reg(bits)) })
	return v
}

// Const takes a vector with the same number in every lane.
func (a *asm) Const(e elem, x float64) vec {
	return a.Pattern(e, byElem(e, int(math.Float32bits(float32(x))), int(math.Float64bits(x))))
}

// Arg returns the address of an argument or result that is not a slice.
func (a *asm) Arg(name string) frame { return a.sig.at(name, "", 0) }

// Base returns the address of a slice argument's pointer.
func (a *asm) Base(name string) frame { return a.sig.at(name, "_base", 0) }

// Len returns the address of a slice argument's length.
func (a *asm) Len(name string) frame { return a.sig.at(name, "_len", 8) }

// Label returns a new label, for Mark to place.
func (a *asm) Label() string {
	a.labels++
	return fmt.Sprintf("l%d", a.labels)
}

// Mark places a label.
func (a *asm) Mark(label string) { fmt.Fprintf(a.out, "%s:\n", label) }

var opposite = map[string]string{"<": ">=", "<=": ">", "==": "!=", "!=": "==", ">=": "<", ">": "<="}

// If runs body if x is in a relation to y, which is an int or a reg.
func (a *asm) If(x reg, relation string, y any, body func()) {
	end := a.Label()
	a.JumpIf(x, opposite[relation], y, end)
	a.Scope(body)
	a.Mark(end)
}

// Repeat runs body, and then again while x is in a relation to y.
func (a *asm) Repeat(x reg, relation string, y any, body func()) {
	top := a.Label()
	a.Mark(top)
	a.Scope(body)
	a.JumpIf(x, relation, y, top)
}

// While runs body while x is in a relation to y.
func (a *asm) While(x reg, relation string, y any, body func()) {
	a.If(x, relation, y, func() { a.Repeat(x, relation, y, body) })
}

// Times runs body n times, where n is an int, a reg or a frame, and at least 1.
func (a *asm) Times(n any, body func()) {
	a.Scope(func() {
		left := a.Reg(n)
		a.Repeat(left, ">", 0, func() {
			body()
			a.Int(sub, left, 1)
		})
	})
}

// Sweep visits n elements, a whole number of vectors, where n is a reg, a frame
// or an int, which needs no loop. It calls body with a register that holds an index, and a constant to
// add to it. The first loop takes unroll vectors at a time, and body is told
// which of them it has, so that it can keep several sums.
func (a *asm) Sweep(e elem, n any, unroll int, body func(i reg, ahead, which int)) {
	a.Scope(func() {
		if n, fixed := n.(int); fixed {
			unrolled := n / a.Lanes(e) / unroll * unroll
			for v := range n / a.Lanes(e) {
				a.Scope(func() { body("", v*a.Lanes(e), map[bool]int{true: v % unroll}[v < unrolled]) })
			}
			return
		}
		i, end := a.Reg(0), a.Reg(nil)
		for _, vectors := range slices.Compact([]int{unroll, 1}) {
			a.Set(end, n)
			a.Int(sub, end, vectors*a.Lanes(e))
			a.While(i, "<=", end, func() {
				for v := range vectors {
					a.Scope(func() { body(i, v*a.Lanes(e), v) })
				}
				a.Int(add, i, vectors*a.Lanes(e))
			})
		}
	})
}

// Reduce combines all lanes of all the vectors, whose number is a power of two.
// It returns the first, with the result in every lane.
func (a *asm) Reduce(o op, vs ...vec) vec {
	for n := len(vs) / 2; n > 0; n /= 2 {
		for i := range n {
			a.Do(o, vs[i], vs[i], vs[i+n])
		}
	}
	v := vs[0]
	a.Scope(func() {
		other := a.Vec(v.elem, nil)
		for size := a.width() / 2; size >= int(v.elem); size /= 2 {
			a.Swap(other, v, size)
			a.Do(o, v, v, other)
		}
	})
	return v
}

// element returns the address of element i+ahead of the array at base.
func element(base reg, e elem, i reg, ahead int) mem {
	return base.plus(i, int(e)).at(ahead * int(e))
}
