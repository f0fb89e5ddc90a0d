// Package gas is the machinery of batch Neural Gas.
package gas

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// Seed draws n starting units by squared distance.
func Seed(ctx context.Context, src *rows.Source, weights []float64, n int, seed uint64) (*rows.Block, error) {
	if err := new(rows.Pass[struct{}]).Run(ctx, src); err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(seed, 1))
	picks := rng.Perm(src.Rows)[:min(src.Rows, 10*n)]
	sample, err := src.Pick(picks).All()
	if err != nil {
		return nil, err
	}
	units, far := rows.NewBlock(n, src.Cols), make([]float64, len(picks))
	for u := range n {
		best, at := -1.0, 0
		for r := range far {
			if u < 2 {
				far[r] = 1e250
			}
			if u > 0 {
				far[r] = min(far[r], kernel.Reference(sample.Row(r), units.Row(u-1)))
			}
			if key := far[r] * rows.Weight(weights, picks[r]) / rng.ExpFloat64(); key > best {
				best, at = key, r
			}
		}
		copy(units.Row(u), sample.Row(at))
	}
	return units, nil
}

// Place moves the units to fit the rows.
func Place(ctx context.Context, src *rows.Source, weights []float64, units *rows.Block) error {
	const steps = 10
	for step := range steps {
		sums := NewSums(units)
		h := Neighbourhood(math.Pow(0.5, float64(step)), min(units.Len, max(1, 5-step)))
		if err := sums.Add(ctx, "", search.New(units), src, weights, h); err != nil {
			return err
		}
		sums.Move(units, src.Space.Cosine)
		rows.Report(ctx, "placing", step+1, steps)
	}
	return nil
}
