package rows

import (
	"fmt"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/kernel"
)

// Space is what is done to a row before distances are measured.
type Space struct {
	Asinh  []float64
	Scale  []float64
	Cosine bool
}

// The range of a cofactor, within which no quotient's square overflows.
const minCofactor, maxCofactor = 1e-30, 1e30

// Carried is a scale so large that its column adds nothing to a distance.
const Carried = 0x1p600

// Plain reports whether the space leaves rows as they are.
func (s Space) Plain() bool { return s.Asinh == nil && s.Scale == nil && !s.Cosine }

// Clone returns a copy that shares nothing with s.
func (s Space) Clone() Space { return Space{slices.Clone(s.Asinh), slices.Clone(s.Scale), s.Cosine} }

// Equal reports whether two spaces have the same fields.
func (s Space) Equal(other Space) bool {
	return slices.Equal(s.Asinh, other.Asinh) && slices.Equal(s.Scale, other.Scale) && s.Cosine == other.Cosine
}

// Version returns the earliest version of the saved forms that can hold the space.
func (s Space) Version() int {
	if s.Asinh == nil {
		return 1
	}
	return 2
}

// Encode writes the fields of the space. The encoder's version must hold it.
func (s Space) Encode(e *container.Encoder) {
	if e.Version >= 2 {
		e.Floats(s.Asinh)
	}
	e.Floats(s.Scale)
	e.Bool(s.Cosine)
}

// DecodeSpace reads what Encode wrote. The caller checks the values.
func DecodeSpace(d *container.Decoder) (s Space) {
	if d.Version >= 2 {
		s.Asinh = d.Floats()
	}
	s.Scale, s.Cosine = d.Floats(), d.Bool()
	return s
}

// Check reports whether the space can be applied to rows of cols columns.
func (s Space) Check(cols int) error {
	if s.Asinh != nil && len(s.Asinh) != cols {
		return fault.Dimension("values in Space.Asinh", len(s.Asinh), cols)
	}
	for c, v := range s.Asinh {
		if v != 0 && !(minCofactor <= v && v <= maxCofactor) {
			return fault.Setting(fmt.Sprintf("Space.Asinh[%d]", c), v, fmt.Sprintf("0, or %g to %g", minCofactor, maxCofactor))
		}
	}
	if s.Scale != nil && len(s.Scale) != cols {
		return fault.Dimension("values in Space.Scale", len(s.Scale), cols)
	}
	for c, v := range s.Scale {
		if !(v > 0) || math.IsInf(v, 0) {
			return fault.Setting(fmt.Sprintf("Space.Scale[%d]", c), v, "a finite number above 0")
		}
	}
	if s.Cosine && slices.Contains(s.Scale, Carried) {
		return fault.Setting("Space.Cosine", true, "false with a Carried column")
	}
	return nil
}

// Leave takes points of the space back to the rows' own coordinates, in place.
func (s Space) Leave(b *Block) {
	shrink := 1.0
	if s.Cosine && s.Scale != nil { // Any length will do, but it must be in range.
		largest := fault.MaxValue
		if s.Asinh != nil {
			largest = 1
		}
		shrink = min(1, largest/slices.Max(s.Scale))
	}
	for i := range b.Len {
		row := b.Row(i)
		for c, scale := range s.Scale {
			row[c] *= scale * shrink
		}
		for c, cofactor := range s.Asinh {
			if cofactor != 0 {
				row[c] = cofactor * math.Sinh(row[c])
			}
		}
		for c, v := range row { // Rounding can take a mean just past the limit.
			if math.Abs(v) > fault.MaxValue {
				row[c] = math.Copysign(fault.MaxValue, v)
			}
		}
	}
}

// tiled returns the space with Asinh and Scale repeated for a few padded rows
// in a run, so that narrow rows too are taken a vector at a time.
func (s Space) tiled() Space {
	tile := func(values []float64, padding float64) []float64 {
		if values == nil {
			return nil
		}
		row := slices.Repeat([]float64{padding}, Stride(len(values)))
		copy(row, values)
		return slices.Repeat(row, max(1, 64/len(row)*8))
	}
	return Space{tile(s.Asinh, 0), tile(s.Scale, 1), s.Cosine}
}

// safeSquare is a sum of squares that no value out of range, nor NaN, stays within.
const safeSquare = fault.MaxValue * fault.MaxValue / 2

// enter is a quick enterRow for a whole block. If it meets a fault, or only
// very large or small values, it reports false and leaves the rows in any state.
// For more than one row, the space must be tiled.
func (s Space) enter(b *Block) bool {
	if (s.Asinh != nil || s.Scale != nil || !s.Cosine) && !(kernel.SumSquares(b.Data) <= safeSquare) {
		return false
	}
	if s.Asinh != nil {
		for run := range slices.Chunk(b.Data, len(s.Asinh)) {
			kernel.Asinh(run, s.Asinh)
		}
	}
	if s.Scale != nil {
		for run := range slices.Chunk(b.Data, len(s.Scale)) {
			kernel.Divide(run, s.Scale)
		}
	}
	if !s.Cosine {
		return s.Scale == nil || kernel.SumSquares(b.Data) <= safeSquare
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
		if !(math.Abs(v) <= fault.MaxValue) {
			return fault.Value(place, c, v)
		}
	}
	if s.Asinh != nil {
		kernel.Asinh(row[:cols], s.Asinh)
	}
	for c, scale := range s.Scale {
		v := row[c]
		if row[c] /= scale; math.Abs(row[c]) > fault.MaxValue {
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
