package rows

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/kernel"
)

// A layout copies rows out of one kind of matrix.
type layout interface {
	// read fills dst. Its row i is row base+picks[i], or base+i if picks is nil.
	read(dst Block, base int, picks []int)
	// store shows the same rows to r as they are stored, or reports that it cannot.
	store(r *Reader, base int, picks []int) bool
}

// layoutOf returns the quickest way to read x, which must have cols columns.
// Errors number its rows from first.
func layoutOf(x mat.Matrix, cols, first int) (layout, error) {
	if _, c := x.Dims(); c != cols {
		return nil, raggedError(first, c, cols)
	}
	switch m := x.(type) {
	case Slices[float32]:
		return m, m.checkLengths(cols, first)
	case Slices[float64]:
		return m, m.checkLengths(cols, first)
	case *Stack:
		s := stacked{Stack: m}
		for _, part := range m.parts {
			l, err := layoutOf(part, cols, first)
			if err != nil {
				return nil, err
			}
			n, _ := part.Dims()
			s.layouts, first = append(s.layouts, l), first+n
		}
		return s, nil
	case mat.Transpose:
		n, _ := x.Dims()
		inner, err := layoutOf(m.Matrix, n, 0)
		switch s := inner.(type) {
		case strided[float32]:
			return s.transposed(), nil
		case strided[float64]:
			return s.transposed(), nil
		}
		return opaque{x}, err
	case mat.RawMatrixer:
		raw := m.RawMatrix()
		return strided[float64]{raw.Data, raw.Stride, 1}, nil
	case interface{ RawFloat32() ([]float32, int) }:
		data, stride := m.RawFloat32()
		return strided[float32]{data, stride, 1}, nil
	}
	return opaque{x}, nil
}

func raggedError(row, got, want int) error {
	return fault.Dimension(fmt.Sprintf("columns in row %d", row), got, want)
}

func pick(base int, picks []int, i int) int {
	if picks == nil {
		return base + i
	}
	return base + picks[i]
}

// widen copies src to the start of dst.
func widen[T float32 | float64](dst []float64, src []T) {
	switch src := any(src).(type) {
	case []float32:
		kernel.Widen(dst, src)
	case []float64:
		kernel.Copy(dst, src)
	}
}

// strided is a matrix in one slice, with a fixed step between rows and another
// between columns.
type strided[T float32 | float64] struct {
	data         []T
	down, across int
}

func (m strided[T]) transposed() strided[T] { return strided[T]{m.data, m.across, m.down} }

// packed reports whether the rows lie in memory as they do in b.
func (m strided[T]) packed(b *Block) bool {
	return m.across == 1 && m.down == b.Cols && b.Stride == b.Cols
}

func (m strided[T]) read(dst Block, base int, picks []int) {
	switch {
	case picks == nil && m.packed(&dst):
		widen(dst.Data, m.data[base*m.down:][:len(dst.Data)])
	case m.across == 1 && dst.Cols >= Wide:
		for i := range dst.Len {
			widen(dst.Row(i), m.data[pick(base, picks, i)*m.down:][:dst.Cols])
		}
	default:
		for i := range dst.Len {
			src, row := m.data[pick(base, picks, i)*m.down:], dst.Row(i)[:dst.Cols]
			for c := range row {
				row[c] = float64(src[c*m.across])
			}
		}
	}
}

func (m Slices[T]) checkLengths(cols, first int) error {
	for i, row := range m {
		if len(row) != cols {
			return raggedError(first+i, len(row), cols)
		}
	}
	return nil
}

func (m Slices[T]) read(dst Block, base int, picks []int) {
	for i := range dst.Len {
		src, row := m[pick(base, picks, i)], dst.Row(i)
		if len(src) >= Wide {
			widen(row, src)
			continue
		}
		for c, v := range src {
			row[c] = float64(v)
		}
	}
}

// stacked reads a Stack through the layouts of its parts.
type stacked struct {
	*Stack
	layouts []layout
}

func (m stacked) read(dst Block, base int, picks []int) {
	for i := 0; i < dst.Len; {
		part, start := m.find(pick(base, picks, i))
		j := i + 1
		for ; j < dst.Len; j++ {
			if row := pick(base, picks, j); row < start || row >= m.ends[part] {
				break
			}
		}
		if picks == nil {
			m.layouts[part].read(dst.Slice(i, j), base+i-start, nil)
		} else {
			m.layouts[part].read(dst.Slice(i, j), base-start, picks[i:j])
		}
		i = j
	}
}

// opaque is any other matrix.
type opaque struct{ mat.Matrix }

func (m opaque) read(dst Block, base int, picks []int) {
	for i := range dst.Len {
		at, row := pick(base, picks, i), dst.Row(i)[:dst.Cols]
		for c := range row {
			row[c] = m.At(at, c)
		}
	}
}
