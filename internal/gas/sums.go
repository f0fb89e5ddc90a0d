package gas

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// Neighbourhood returns h(k) = exp(−k/λ) for the first n ranks.
// A range λ of zero leaves all to the winner.
func Neighbourhood(lambda float64, n int) []float64 {
	h := make([]float64, n)
	h[0] = 1
	for k := 1; k < n; k++ {
		h[k] = math.Exp(-float64(k) / lambda)
	}
	return h
}

// Sums are the two sums of a batch step, for each unit w over the patterns v
// for which it has rank k. They hold offsets from the unit rather than values,
// so that large coordinates and repeated rows lose nothing. Sums over the same
// units merge by addition.
type Sums struct {
	Mass []float64   // Σ h(k)
	Pull *rows.Block // Σ h(k)·(v − w)
}

// NewSums returns empty sums for the units.
func NewSums(units *rows.Block) *Sums {
	return &Sums{Mass: make([]float64, units.Len), Pull: rows.NewBlock(units.Len, units.Cols)}
}

// Add adds the rows of src, with the neighbourhood h and weights that may be
// nil. If it fails, some of the rows may have been added.
func (s *Sums) Add(ctx context.Context, stage string, ix *search.Index, src *rows.Source, weights, h []float64) error {
	return ix.Sweep(ctx, stage, src, len(h), func(b *rows.Block, found []search.Match) {
		for r := range b.Len {
			w := rows.Weight(weights, b.Start+r)
			for k, m := range found[r*len(h):][:len(h)] {
				s.Mass[m.Unit] += w * h[k]
				kernel.Pull(s.Pull.Row(m.Unit), b.Row(r), ix.Units.Row(m.Unit), w*h[k])
			}
		}
	})
}

// Move puts each unit that has any mass at its weighted mean, which is on the
// unit sphere if sphere is set. The pulls are then zero, and the masses stay.
func (s *Sums) Move(units *rows.Block, sphere bool) {
	for u, mass := range s.Mass {
		if mass == 0 {
			continue
		}
		unit, mean := units.Row(u), s.Pull.Row(u)
		for c := range mean {
			mean[c] = unit[c] + mean[c]/mass
		}
		if !sphere || rows.Normalize(mean) {
			copy(unit, mean)
		}
		clear(mean)
	}
}
