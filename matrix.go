package topomap

import (
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/rows"
)

// Float32 returns a matrix over data, which holds one row after another. Every
// call reads it in place. Like [mat.NewDense], Float32 panics if len(data) is
// not rows × cols.
func Float32(rows, cols int, data []float32) mat.Matrix {
	if rows < 0 || cols < 0 {
		panic(mat.ErrNegativeDimension)
	}
	if len(data) != rows*cols || cols > 0 && len(data)/cols != rows {
		panic(mat.ErrShape)
	}
	return &float32View{Rows: rows, Cols: cols, Data: data}
}

// Rows returns a matrix over one slice for each row. Every call reads it in
// place, and reports an error if there are no rows or their lengths differ.
func Rows[T float32 | float64](rows [][]T) mat.Matrix {
	return slicesView[T](rows)
}

// Stack returns the rows of all the parts, in order, as one matrix. Every call
// reads them in place, and reports an error if their columns differ in number.
func Stack(parts ...mat.Matrix) mat.Matrix {
	return rows.NewStack(parts)
}

type (
	float32View                     = rows.Float32
	slicesView[T float32 | float64] = rows.Slices[T]
)
