package formats

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

// Floats is a run of rows of float32 or float64. They are held as bytes, so
// that one piece of code moves both.
type Floats struct {
	Data   []byte // aligned for the type
	Width  int
	Single bool // the type is float32
}

// Stride returns the size of a row in bytes.
func (f Floats) Stride() int {
	if f.Single {
		return 4 * f.Width
	}
	return 8 * f.Width
}

// Len returns the number of rows.
func (f Floats) Len() int { return len(f.Data) / f.Stride() }

func (f Floats) slice(from, to int) Floats {
	f.Data = f.Data[from*f.Stride() : to*f.Stride()]
	return f
}

// View returns the memory of s as a slice of another type.
func View[To, From any](s []From) []To {
	var from From
	var to To
	n := uintptr(len(s)) * unsafe.Sizeof(from) / unsafe.Sizeof(to)
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Aligned returns n bytes that can hold floats, in old if that has room.
func Aligned(old []byte, n int) []byte {
	if cap(old) >= n {
		return old[:n]
	}
	return View[byte](make([]float64, (n+cap(old)/16+7)/8))[:n]
}

// A Block is a piece of a file on its way from bytes to rows.
type Block struct {
	Start int       // its first line of text, or else its first row
	Count int       // its lines of text, or else its rows
	Raw   []byte    // as the file has it
	work  []float64 // for values on their way

	Floats         // every row, those with a missing value too
	InPlace bool   // Floats is part of a mapped file
	Missing []Hole // by row
	Marks   []Mark // by row
	Passed  Mark   // the first line that has the shape of a row, but is none
	Own     []byte // the block's storage for Floats
}

// A Hole is the first missing value of a row.
type Hole struct{ Row, Column int }

// A Mark gives the place of a row in its file: its line of text, or else its
// row. The rows up to the next mark follow it one by one.
type Mark struct{ Row, Place int }

// Reset empties the block of rows.
func (b *Block) Reset(width int, single bool) {
	b.Floats, b.InPlace, b.Own = Floats{Width: width, Single: single}, false, b.Own[:0]
	b.Missing, b.Marks, b.Passed = b.Missing[:0], b.Marks[:0], Mark{}
}

// Room makes the block hold n rows in its own storage.
func (b *Block) Room(n int) []byte {
	b.Own = Aligned(b.Own, n*b.Stride())
	b.Data = b.Own
	return b.Data
}

// Place records where a row is in the file.
func (b *Block) Place(row, place int) {
	if n := len(b.Marks); n == 0 || b.Marks[n-1].Place-b.Marks[n-1].Row != place-row {
		b.Marks = append(b.Marks, Mark{row, place})
	}
}

// Runs yields the stretches of rows that have no missing value.
func (b *Block) Runs(yield func(Floats) bool) {
	from := 0
	for _, h := range b.Missing {
		if h.Row > from && !yield(b.slice(from, h.Row)) {
			return
		}
		from = h.Row + 1
	}
	if from < b.Len() {
		yield(b.slice(from, b.Len()))
	}
}

// FindHoles lists the rows that have a NaN, or one of the absent values.
func (b *Block) FindHoles(absent []float64) {
	if b.Single {
		findHoles[float32](b, absent, 0x7f80_0000_7f80_0000)
	} else {
		findHoles[float64](b, absent, 0x7ff0_0000_0000_0000)
	}
}

// exponents masks the exponent bits of the floats in eight bytes.
func findHoles[T float32 | float64](b *Block, absent []float64, exponents uint64) {
	if len(absent) == 0 && allFinite(b.Data, exponents) {
		return
	}
	isHole := func(v T) bool {
		return math.IsNaN(float64(v)) || slices.ContainsFunc(absent, func(a float64) bool { return T(a) == v })
	}
	values := View[T](b.Data)
	for row := range b.Len() {
		if c := slices.IndexFunc(values[row*b.Width:][:b.Width], isHole); c >= 0 {
			b.Missing = append(b.Missing, Hole{row, c})
		}
	}
}

// allFinite reports whether no exponent has all its bits set. Adding one to
// such an exponent, and to no other, carries into the sign bit.
func allFinite(data []byte, exponents uint64) bool {
	ones := exponents &^ (exponents << 1)
	var carries uint64
	for ; len(data) >= 32; data = data[32:] {
		carries |= (binary.NativeEndian.Uint64(data)&exponents + ones) |
			(binary.NativeEndian.Uint64(data[8:])&exponents + ones) |
			(binary.NativeEndian.Uint64(data[16:])&exponents + ones) |
			(binary.NativeEndian.Uint64(data[24:])&exponents + ones)
	}
	if len(data) > 0 {
		var rest [32]byte
		copy(rest[:], data)
		if !allFinite(rest[:], exponents) {
			return false
		}
	}
	return carries&(exponents<<1&^exponents) == 0
}
