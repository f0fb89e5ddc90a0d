package rows

import (
	"fmt"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/kernel"
)

// Space is what is done to a row before distances are measured.
type Space struct {
	Scale  []float64
	Cosine bool
}

// Plain reports whether the space leaves rows as they are.
func (s Space) Plain() bool { return s.Scale == nil && !s.Cosine }

// Clone returns a copy that shares nothing with s.
func (s Space) Clone() Space { return Space{slices.Clone(s.Scale), s.Cosine} }

// Check reports whether the space can be applied to rows of cols columns.
func (s Space) Check(cols int) error {
	if s.Scale != nil && len(s.Scale) != cols {
		return fault.Dimension("values in Space.Scale", len(s.Scale), cols)
	}
	for c, v := range s.Scale {
		if !(v > 0) || math.IsInf(v, 0) {
			return fault.Setting(fmt.Sprintf("Space.Scale[%d]", c), v, "a finite number above 0")
		}
	}
	return nil
}

// Leave takes points of the space back to the rows' own coordinates, in place.
func (s Space) Leave(b *Block) {
	shrink := 1.0
	if s.Cosine && s.Scale != nil { // Any length will do, but it must be in range.
		shrink = min(1, fault.MaxValue/slices.Max(s.Scale))
	}
	for i := range b.Len {
		row := b.Row(i)
		for c, scale := range s.Scale {
			row[c] *= scale * shrink
		}
		for c, v := range row { // Rounding can take a mean just past the limit.
			if math.Abs(v) > fault.MaxValue {
				row[c] = math.Copysign(fault.MaxValue, v)
			}
		}
	}
}

// divisors returns Scale for a few padded rows in a run, so that narrow rows
// too are divided a vector at a time.
func (s Space) divisors() []float64 {
	if s.Scale == nil {
		return nil
	}
	row := slices.Repeat([]float64{1}, Stride(len(s.Scale)))
	copy(row, s.Scale)
	return slices.Repeat(row, max(1, 64/len(row)*8))
}

// safeSquare is a sum of squares that no value out of range, nor NaN, stays within.
const safeSquare = fault.MaxValue * fault.MaxValue / 2

// enter is a quick enterRow for a whole block. If it meets a fault, or only
// very large or small values, it reports false and leaves the rows in any state.
func (s Space) enter(b *Block, divisors []float64) bool {
	if (divisors != nil || !s.Cosine) && !(kernel.SumSquares(b.Data) <= safeSquare) {
		return false
	}
	if divisors != nil {
		for run := range slices.Chunk(b.Data, len(divisors)) {
			kernel.Divide(run, divisors)
		}
	}
	if !s.Cosine {
		return divisors == nil || kernel.SumSquares(b.Data) <= safeSquare
	}
	for i := range b.Len {
		if square := normalize(b.Row(i)); !(square >= tinySquare && square <= safeSquare) {
			return false
		}
	}
	return true
}

// enterRow checks one padded row and takes it into the space, in place.
// An error gives place as the row's number.
func (s Space) enterRow(row []float64, cols, place int) error {
	for c, v := range row[:cols] {
		if s.Scale != nil {
			row[c] /= s.Scale[c]
		}
		if !(math.Abs(v) <= fault.MaxValue && math.Abs(row[c]) <= fault.MaxValue) {
			return fault.Value(place, c, v)
		}
	}
	if s.Cosine && !Normalize(row) {
		return fault.Value(place, -1, 0)
	}
	return nil
}

// tinySquare is the squared length below which underflow may have taken digits.
const tinySquare = 0x1p-900

// Normalize scales a padded row to length 1. It reports false for a zero row.
func Normalize(row []float64) bool {
	if normalize(row) >= tinySquare {
		return true
	}
	kernel.Scale(row, 0x1p700)
	return normalize(row) > 0
}

// normalize returns a row's squared length, and scales it to 1 unless that is tiny.
func normalize(row []float64) (square float64) {
	if len(row) >= Wide {
		if square = kernel.SumSquares(row); square >= tinySquare {
			kernel.Scale(row, 1/math.Sqrt(square))
		}
		return square
	}
	for _, v := range row { // Two calls would cost more than these few columns.
		square += v * v
	}
	if by := 1 / math.Sqrt(square); square >= tinySquare {
		for c := range row {
			row[c] *= by
		}
	}
	return square
}
