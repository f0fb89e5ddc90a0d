package rows

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
)

// MeanStdDev returns each column's mean and its population standard deviation.
func (s *Source) MeanStdDev(ctx context.Context) (mean, stdDev []float64, err error) {
	all := moments{mean: make([]float64, s.Cols), squares: make([]float64, s.Cols)}
	pass := Pass[moments]{
		Work:   (*moments).measure,
		Commit: func(m *moments, _ *Block, _ int) { all.merge(m) },
	}
	if err := pass.Run(ctx, s); err != nil {
		return nil, nil, err
	}
	stdDev = all.squares
	for c, squares := range all.squares {
		stdDev[c] = math.Sqrt(squares / all.n)
	}
	return all.mean, stdDev, nil
}

// moments are the columns' means over n rows, and their sums of squared deviations.
type moments struct {
	n             float64
	mean, squares []float64
}

// measure sets m to the moments of b. It sums offsets from the first row, so
// that a constant column has exactly no deviation.
func (m *moments) measure(b *Block) error {
	mean, squares := Resize(m.mean, b.Stride), Resize(m.squares, b.Stride)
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
