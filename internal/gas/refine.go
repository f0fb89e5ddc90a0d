package gas

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// Refine moves each unit to the mean of its cell and of its own starting place,
// which has the mass prior[unit], until the error hardly falls. Every step reads
// all the rows: a sample could miss those of a small cell. weights and prior may
// be nil. It returns the weight that each unit has won in all.
func Refine(ctx context.Context, units *rows.Block, src *rows.Source, weights, prior []float64) (won []float64, err error) {
	const steps, enough = 20, 1e-3
	start, index := units.Clone(), search.New(units)
	won = make([]float64, units.Len)
	for step, before := 0, math.Inf(1); step < steps; step++ {
		sums, now := NewSums(units), 0.0
		sums.err = &now
		if err := sums.Add(ctx, "", index, src, weights, []float64{1}); err != nil {
			return nil, err
		}
		floats.Add(won, sums.Mass)
		for u, mass := range prior {
			sums.Mass[u] += mass
			kernel.Pull(sums.Pull.Row(u), start.Row(u), units.Row(u), mass)
		}
		sums.Move(units, src.Space.Cosine)
		if now >= before*(1-enough) {
			break
		}
		before, index = now, index.Moved()
		rows.Report(ctx, "refining", step+1, steps+1)
	}
	rows.Report(ctx, "refining", steps+1, steps+1)
	return won, nil
}
