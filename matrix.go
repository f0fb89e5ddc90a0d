package topomap

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/rows"
)

// Float32 returns a matrix over data, which holds r rows of c columns. Every
// call reads it in place. Like [mat.NewDense], Float32 panics if len(data) is
// not r × c.
func Float32(r, c int, data []float32) mat.Matrix {
	if r < 0 || c < 0 {
		panic(mat.ErrNegativeDimension)
	}
	if len(data) != r*c || c > 0 && len(data)/c != r {
		panic(mat.ErrShape)
	}
	return &rows.Float32{Rows: r, Cols: c, Data: data}
}

// Rows returns a matrix over one slice for each row. Every call reads it in
// place, and reports an error if there are no rows or their lengths differ.
func Rows[T float32 | float64](data [][]T) mat.Matrix { return rows.Slices[T](data) }

// Stack returns the rows of all the parts, in order, as one matrix. Every call
// reads them in place, and reports an error if their columns differ in number.
func Stack(parts ...mat.Matrix) mat.Matrix { return rows.NewStack(parts) }

// A Space says how distance is measured. The zero value is Euclidean.
//
// A codebook keeps and saves its Space and applies it to rows as it reads them,
// so callers always pass raw rows. Units are given in the rows' own coordinates;
// distances and edge lengths are in the Space.
type Space struct {
	// Asinh, unless nil, holds a cofactor for each column, or 0 for none. A value
	// v becomes asinh(v/cofactor), which is linear near zero and logarithmic
	// beyond the cofactor. Cytometry uses 5 for mass and 150 for fluorescence.
	Asinh []float64
	// Scale, unless nil, holds a positive divisor for each column, applied after Asinh.
	// Use it when columns are in different units; see StandardScale and Carried.
	Scale []float64
	// Cosine scales rows and units to length 1, after Scale. A squared distance
	// is then 2 − 2 cos θ, and a zero row is an error.
	Cosine bool
}

// Carried is the [Space.Scale] of a column, such as a colour or a normal, that
// units learn but that does not count as distance. It is a power of two, so no
// digit is lost, and so large that a difference below 1e18 squares to zero.
// It does not suit Cosine, which would rescale the column with its row.
const Carried = rows.Carried

// StandardScale returns the standard deviation of each column of x, for
// [Space.Scale]. As in scikit-learn's StandardScaler, its divisor is the number
// of rows, and a column that is constant but for rounding gets 1.
//
// A deviation counts as rounding up to n·2⁻⁵² of the column's mean, where n is
// the number of rows. Here n stops at 1,024, so that more rows never hide a spread.
func StandardScale(x mat.Matrix) ([]float64, error) { return StandardScaleIn(Space{}, x) }

// StandardScaleIn is [StandardScale] for a space with [Space.Asinh]: it measures
// the transformed values. The space's other fields have no effect.
func StandardScaleIn(space Space, x mat.Matrix) ([]float64, error) {
	src, err := rows.Open(x, 0, rows.Space{Asinh: space.Asinh})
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
