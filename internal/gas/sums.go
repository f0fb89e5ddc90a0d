package gas

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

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
	return s.pass(ctx, stage, ix, batch{src, weights}, len(h), h).Run(ctx, src)
}

// Merge adds other, which is over the same units.
func (s *Sums) Merge(other *Sums) {
	floats.Add(s.Mass, other.Mass)
	floats.Add(s.Pull.Data, other.Pull.Data)
}

// pass returns a pass that finds k units for each row, and adds the first len(h).
//
// Each of its shards adds to a range of units of its own. So every sum is in
// the order of the rows, however many shards there are.
func (s *Sums) pass(ctx context.Context, stage string, ix *search.Index, data batch, k int, h []float64) *rows.Pass[[]search.Match] {
	pass, units, shards := search.Pass(ctx, stage, ix, data.Rows, k), ix.Units, (rows.Workers(ctx)+3)/4
	pass.Shards, pass.Raw = shards, false
	pass.Commit = func(found *[]search.Match, b *rows.Block, shard int) {
		low, high := units.Len*shard/shards, units.Len*(shard+1)/shards
		for r := range b.Len {
			if weight := data.weight(b.Start + r); weight > 0 {
				s.addRow(units, b.Row(r), weight, h, (*found)[r*k:][:len(h)], low, high)
			}
		}
	}
	return pass
}

func (s *Sums) addRow(units *rows.Block, x []float64, weight float64, h []float64, nearest []search.Match, low, high int) {
	for k, m := range nearest {
		if m.Unit < low || m.Unit >= high {
			continue
		}
		share, at := weight*h[k], m.Unit*len(x)
		pull, unit := s.Pull.Data[at:][:len(x)], units.Data[at:][:len(x)]
		s.Mass[m.Unit] += share
		if len(x) >= rows.Wide {
			kernel.Pull(pull, x, unit, share)
			continue
		}
		for c, v := range x { // A call would cost more than these few columns.
			pull[c] += share * (v - unit[c])
		}
	}
}

// Move puts each unit that has any mass at its weighted mean, which is on the
// unit sphere if sphere is set. The pulls are then zero, and the masses stay.
func (s *Sums) Move(units *rows.Block, sphere bool) { s.overshoot(units, sphere, 1) }

// overshoot is Move, with each unit going so many times as far.
func (s *Sums) overshoot(units *rows.Block, sphere bool, times float64) {
	zero := make([]float64, units.Stride)
	for u, mass := range s.Mass {
		unit, pull := units.Row(u), s.Pull.Row(u)
		switch {
		case mass == 0:
			continue
		case mass < 0x1p-1000: // Its reciprocal might overflow.
			kernel.Scale(pull, 0x1p200)
			mass *= 0x1p200
		}
		if sphere {
			kernel.Scale(pull, times/mass)
			if kernel.Pull(pull, unit, zero, 1); rows.Normalize(pull) {
				copy(unit, pull)
			}
		} else {
			kernel.Pull(unit, pull, zero, times/mass)
		}
		clear(pull)
	}
}
