package main

import (
	"bytes"
	"fmt"
	"strings"
)

// The operands.
type (
	// reg is an integer register.
	reg string
	// frame is the address of an argument or a result.
	frame string
	// mem is the address base + index·scale + offset, in bytes. index may be empty.
	mem struct {
		base, index   reg
		scale, offset int
	}
	// splat is one element in memory, repeated in every lane.
	splat mem
	// vec is a vector register. Its elements are floats, except to the
	// operations that say otherwise.
	vec struct {
		n    int
		elem elem
	}
	// elem is the size of a vector's elements.
	elem int
)

const (
	f32 elem = 4
	f64 elem = 8
)

// at returns the address r + offset.
func (r reg) at(offset int) mem { return mem{base: r, offset: offset} }

// plus returns the address r + index·scale, where scale is 1, 2, 4 or 8.
func (r reg) plus(index reg, scale int) mem { return mem{base: r, index: index, scale: scale} }

// at returns the address m + offset.
func (m mem) at(offset int) mem {
	m.offset += offset
	return m
}

// as returns the same register with other elements.
func (v vec) as(e elem) vec { return vec{v.n, e} }

// An op is an operation on two integers or two vectors.
type op int

const (
	add op = iota
	sub
	mul
	and // on the bits
	or  // on the bits
	xor // on the bits

	shiftLeft  // integers only
	shiftRight // integers only

	div      // vectors only, as are the rest
	minimum  // neither may be NaN
	maximum  // neither may be NaN
	mulAdd   // dst += x·y, rounded once
	mulSub   // dst −= x·y, rounded once
	addBits  // the sum of the lanes taken as integers
	minInt32 // the lesser, with the lanes taken as int32
	maxInt32 // the greater, likewise
	andOr    // dst = dst&x | y, on the bits
	zipLow   // in each piece of 16 bytes, the elements of the low halves of x and y in turn
	zipHigh  // likewise for the high halves
	dotInt16 // dst += the two products of int16 in each 32-bit lane; not on NEON
	dotInt8  // dst += the four products of int8 in each 32-bit lane; on amd64 x is unsigned
	dotInt7  // dst += the two products of bytes in each 16-bit lane; x is unsigned; not on NEON
	mulInt16 // like dotInt16, but dst is overwritten
)

// A conversion is an operation on one vector.
type conversion int

const (
	squareRoot conversion = iota
	toInt32               // from float32, to the nearest
	toFloat32             // from int32
)

// A machine emits the instructions of one tier. The destination comes first.
// Where an operand is any, the comment says what it may be. A relation is one
// of "<", "<=", "==", "!=", ">=" and ">".
type machine interface {
	// width returns the bytes in a vector.
	width() int
	// registers returns the integer registers and the number of vectors that a kernel may use.
	registers() ([]reg, int)

	// Set sets dst to an int, a reg, or the 64 bits at a mem or a frame.
	Set(dst reg, src any)
	// SetInt32 sets dst to the int32 at src.
	SetInt32(dst reg, src mem)
	// Put writes the low 2, 4 or 8 bytes of src to a mem or a frame.
	Put(dst any, src reg, size int)
	// Address sets dst to the address src.
	Address(dst reg, src mem)
	// Int sets dst to dst op src, where src is an int, a reg or a frame.
	Int(o op, dst reg, src any)
	// TrailingZeros counts those of src, which must not be 0.
	TrailingZeros(dst, src reg)
	// Jump goes to a label.
	Jump(label string)
	// JumpIf goes to a label if x is in a relation to y, which is an int or a reg.
	JumpIf(x reg, relation string, y any, label string)
	// Prefetch asks for the cache line at src.
	Prefetch(src mem)

	// Load sets dst to a vec or a mem; or sets every lane to a splat, the float
	// at a frame, or the low bits of a reg.
	Load(dst vec, src any)
	// Store writes src to memory.
	Store(dst mem, src vec)
	// StoreFirst writes the first lane of src to a mem or a frame.
	StoreFirst(dst any, src vec)
	// LoadPieces loads each piece of 16 bytes of dst from an address of its own.
	LoadPieces(dst vec, src []mem)
	// LoadWidened loads a float32 for each float64 lane of dst, from a mem or a splat.
	LoadWidened(dst vec, src any)
	// StoreNarrowed writes each float64 lane as a float32.
	StoreNarrowed(dst mem, src vec)
	// StoreInts writes each int32 lane in 1 or 2 bytes, where it must fit.
	StoreInts(dst mem, src vec, size int)
	// Do sets dst to x op y, where y is a vec, a mem or a splat.
	Do(o op, dst, x vec, y any)
	// ShiftLeft shifts the bits of each float64 lane.
	ShiftLeft(dst, src vec, by int)
	// Convert sets dst to a function of src.
	Convert(c conversion, dst, src vec)
	// Swap exchanges neighbouring runs of size bytes, from 4 to half the width.
	Swap(dst, src vec, size int)
	// Compare sets the one condition to the lanes where x is "<", "<=" or "=="
	// to y, which is a vec, a mem or a splat. Select or Bits must come next.
	Compare(x vec, relation string, y any)
	// Select sets dst to yes in the lanes of the condition, and to no elsewhere.
	Select(dst, yes, no vec)
	// Bits sets dst to one bit for each lane of the condition, the first lowest.
	Bits(dst reg, e elem)

	// ret leaves the function.
	ret()
}

// A listing is assembly text.
type listing struct{ bytes.Buffer }

// emit writes an instruction, with its operands in the assembler's order.
func (l *listing) emit(name string, operands ...string) {
	fmt.Fprintln(l, "\t"+strings.TrimSpace(name+" "+strings.Join(operands, ", ")))
}

func immediate(n int) string { return fmt.Sprintf("$%d", n) }

// byElem returns the first for float32 and the second for float64.
func byElem[T any](e elem, single, double T) T {
	if e == f32 {
		return single
	}
	return double
}
