package topomap

import (
	"context"
	"math"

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

// A Space says how distance is measured. The zero value is Euclidean.
//
// A codebook keeps and saves its Space and applies it to rows as it reads them,
// so callers always pass raw rows. Units are given in the rows' own coordinates;
// distances and edge lengths are in the Space.
type Space struct {
	// Scale, unless nil, holds a positive divisor for each column.
	// Use it when columns are in different units; see StandardScale.
	Scale []float64
	// Cosine scales rows and units to length 1, after Scale. A squared distance
	// is then 2 − 2 cos θ, and a zero row is an error.
	Cosine bool
}

// StandardScale returns the standard deviation of each column of x, for
// [Space.Scale]. As in scikit-learn's StandardScaler, its divisor is the number
// of rows, and a column that is constant but for rounding gets 1.
//
// A deviation counts as rounding up to n·2⁻⁵² of the column's mean, where n is
// the number of rows. Here n stops at 1,024, so that more rows never hide a spread.
func StandardScale(x mat.Matrix) ([]float64, error) {
	src, err := rows.Open(x, 0, rows.Space{})
	if err != nil {
		return nil, err
	}
	mean, scale, err := src.MeanStdDev(context.Background())
	rounding := float64(min(src.Rows, 1024)) * 0x1p-52
	for c := range scale {
		if scale[c] <= rounding*math.Abs(mean[c]) {
			scale[c] = 1
		}
	}
	return scale, err
}
