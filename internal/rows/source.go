// Package rows is the one way in for data. A Source reads any matrix in place,
// checks its values and applies a Space. A Pass hands its blocks to workers,
// and owns ordering, cancelling and progress.
package rows

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/kernel"
)

// MaxCols is the most columns that a matrix may have.
const MaxCols = 1 << 22

// A Source is a matrix, or chosen rows of one, seen in a Space.
// It is safe for concurrent use.
type Source struct {
	Rows, Cols int
	Space      Space

	layout  layout
	tiled   Space // see Space.tiled
	picks   []int // the matrix's row for each of ours; nil for all
	checked bool  // the values are known to be in range and in the space
}

// Open returns the rows of x in a space. They must have cols columns, unless
// cols is 0. Their values are checked as they are read.
func Open(x mat.Matrix, cols int, space Space) (*Source, error) {
	n, c := dims(x)
	switch {
	case n == 0:
		return nil, fault.ErrNoRows
	case cols > 0 && c != cols:
		return nil, fault.Dimension("columns", c, cols)
	case c == 0:
		return nil, fmt.Errorf("%w: row 0 has no columns", fault.ErrDimension)
	case c > MaxCols:
		return nil, fmt.Errorf("%w: %d columns, and the limit is %d", fault.ErrTooLarge, c, MaxCols)
	}
	if err := space.Check(c); err != nil {
		return nil, err
	}
	l, err := layoutOf(x, c, 0)
	if err != nil {
		return nil, err
	}
	return &Source{Rows: n, Cols: c, Space: space, layout: l, tiled: space.tiled()}, nil
}

// In returns the same rows in another space, which must suit their columns.
func (s *Source) In(space Space) *Source {
	other := *s
	other.Space, other.tiled, other.checked = space, space.tiled(), false
	return &other
}

// Pick returns the given rows of s as a source. It may keep the slice.
// Errors still name rows by their place in the matrix.
func (s *Source) Pick(rows []int) *Source {
	sub := *s
	sub.Rows, sub.picks = len(rows), rows
	if s.picks != nil {
		sub.picks = make([]int, len(rows))
		for i, r := range rows {
			sub.picks[i] = s.picks[r]
		}
	}
	return &sub
}

// All is Copy on the calling goroutine alone, for a few rows.
func (s *Source) All() (*Block, error) { return s.Copy(WithWorkers(context.Background(), 1)) }

// Copy returns a copy of all the rows.
func (s *Source) Copy(ctx context.Context) (*Block, error) {
	all, size := NewBlock(s.Rows, s.Cols), 4*BlockRows(s.Cols)
	errs := make([]error, (s.Rows+size-1)/size)
	err := Each(ctx, len(errs), func(_, i int) {
		b := all.Slice(i*size, min((i+1)*size, s.Rows))
		errs[i] = s.fill(&b)
	})
	return all, cmp.Or(err, cmp.Or(errs...))
}

// Read returns n rows from start on. They lie in *buffer, which grows as
// needed, or in the matrix itself, and so must not be written.
func (s *Source) Read(buffer *[]float64, start, n int) (Block, error) {
	b := Block{Start: start, Len: n, Cols: s.Cols, Stride: Stride(s.Cols)}
	if m, ok := s.layout.(strided[float64]); ok && s.picks == nil && s.Space.Plain() && (s.checked || m.packed(&b)) {
		b.Data = m.data[start*b.Stride:][:n*b.Stride]
		if s.checked || s.Space.enter(&b) {
			return b, nil
		}
		return b, s.enterRows(&b)
	}
	*buffer = Resize(*buffer, n*b.Stride)
	b.Data = *buffer
	if b.Stride > b.Cols {
		for i := range n {
			*(*[Wide]float64)(b.Data[(i+1)*b.Stride-Wide:]) = [Wide]float64{}
		}
	}
	return b, s.fill(&b)
}

// fill copies and checks a few rows at a time, so that they stay in the L1 cache between the two.
func (s *Source) fill(b *Block) error {
	for i, size := 0, max(1, 2048/b.Stride); i < b.Len; i += size {
		part := b.Slice(i, min(i+size, b.Len))
		if s.copyTo(&part); s.checked || s.tiled.enter(&part) {
			continue
		}
		clear(part.Data)
		s.copyTo(&part)
		if err := s.enterRows(&part); err != nil {
			return err
		}
	}
	return nil
}

// copyTo fills b with its rows as the matrix holds them.
func (s *Source) copyTo(b *Block) {
	if s.picks == nil {
		s.layout.read(*b, b.Start, nil)
	} else {
		s.layout.read(*b, 0, s.picks[b.Start:][:b.Len])
	}
}

func (s *Source) enterRows(b *Block) error {
	for i := range b.Len {
		if err := s.Space.enterRow(b.Row(i), b.Cols, pick(0, s.picks, b.Start+i)); err != nil {
			return err
		}
	}
	return nil
}

// AsIs returns v's own storage if that is what Vector would write, and otherwise nil.
func AsIs(v mat.Vector, cols int, space *Space) []float64 {
	dense, _ := v.(*mat.VecDense)
	if dense == nil || !space.Plain() || Stride(cols) != cols {
		return nil
	}
	raw := dense.RawVector()
	if raw.N != cols || raw.Inc != 1 {
		return nil
	}
	x, size := raw.Data[:cols], 0.0
	if cols > 2*Wide {
		size = math.Sqrt(kernel.SumSquares(x))
	} else {
		for _, value := range x {
			size += math.Abs(value)
		}
	}
	if !(size <= fault.MaxValue/2) {
		return nil
	}
	return x
}

// Vector checks that v has cols usable values, and writes them to dst in the
// space. The length of dst must be Stride(cols). It does not allocate.
func Vector(dst []float64, v mat.Vector, cols int, space Space) error {
	dense, isDense := v.(*mat.VecDense)
	n := 0
	if dense != nil {
		n = dense.Len()
	} else if v != nil && !isDense {
		n = v.Len()
	}
	if n != cols {
		return fault.Dimension("columns", n, cols)
	}
	load := func() {
		if dense != nil && dense.RawVector().Inc == 1 {
			copy(dst, dense.RawVector().Data[:cols])
		} else {
			for c := range cols {
				dst[c] = v.AtVec(c)
			}
		}
		clear(dst[cols:])
	}
	load()
	if cols >= Wide {
		if space.enter(&Block{Len: 1, Cols: cols, Stride: len(dst), Data: dst}) {
			return nil
		}
		load()
	}
	return space.enterRow(dst, cols, 0)
}

// CheckWeights reports whether weights is nil or holds a usable weight for
// each of n rows.
func CheckWeights(weights []float64, n int) error {
	if weights == nil {
		return nil
	}
	if len(weights) != n {
		return fault.Dimension("weights", len(weights), n)
	}
	positive := false
	for r, w := range weights {
		if !(w >= 0 && w <= fault.MaxWeight) {
			return fault.Weight(r, w)
		}
		positive = positive || w > 0
	}
	if !positive {
		return fault.Weight(-1, 0)
	}
	return nil
}

// Weight returns a row's weight, which is 1 if weights is nil.
func Weight(weights []float64, row int) float64 {
	if weights == nil {
		return 1
	}
	return weights[row]
}
