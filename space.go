package topomap

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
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
// [Space.Scale]. Its divisor is the number of rows, as in scikit-learn's
// StandardScaler. A constant column gets 1.
func StandardScale(x mat.Matrix) ([]float64, error) {
	src, err := rows.Open(x, 0, rows.Space{})
	if err != nil {
		return nil, err
	}
	all := moments{mean: make([]float64, src.Cols), squares: make([]float64, src.Cols)}
	pass := rows.Pass[moments]{
		Work:   (*moments).measure,
		Commit: func(m *moments, _ *rows.Block, _ int) { all.merge(m) },
	}
	if err := pass.Run(context.Background(), src); err != nil {
		return nil, err
	}
	scale := all.squares
	for c, squares := range scale {
		if scale[c] = math.Sqrt(squares / all.n); scale[c] == 0 {
			scale[c] = 1
		}
	}
	return scale, nil
}

// moments are the columns' means over n rows, and their sums of squared deviations.
type moments struct {
	n             float64
	mean, squares []float64
}

// measure sets m to the moments of b. It sums offsets from the first row, so
// that a constant column has exactly no deviation.
func (m *moments) measure(b *rows.Block) error {
	mean, squares := rows.Resize(m.mean, b.Stride), rows.Resize(m.squares, b.Stride)
	clear(mean)
	clear(squares)
	for r := range b.Len {
		kernel.Pull(mean, b.Row(r), b.Row(0), 1)
	}
	for c, first := range b.Row(0) {
		mean[c] = first + mean[c]/float64(b.Len)
	}
	for r := range b.Len {
		for c, v := range b.Row(r) {
			squares[c] += (v - mean[c]) * (v - mean[c])
		}
	}
	*m = moments{float64(b.Len), mean, squares}
	return nil
}

// merge adds the rows of other to those of m.
func (m *moments) merge(other *moments) {
	share := other.n / (m.n + other.n)
	for c := range m.mean {
		d := other.mean[c] - m.mean[c]
		m.mean[c] += d * share
		m.squares[c] += other.squares[c] + d*d*m.n*share
	}
	m.n += other.n
}
