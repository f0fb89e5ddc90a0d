package gas

import (
	"context"
	"math"
	"slices"
	"sort"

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

	err  *float64         // unless nil, it gets the weighted sum of the winners' squared distances
	pass rows.Pass[tally] // for its storage
}

// NewSums returns empty sums for the units.
func NewSums(units *rows.Block) *Sums {
	return &Sums{Mass: make([]float64, units.Len), Pull: rows.NewBlock(units.Len, units.Cols)}
}

// Add adds the rows of src, with the neighbourhood h and weights that may be
// nil. If it fails, some of the rows may have been added.
func (s *Sums) Add(ctx context.Context, stage string, ix *search.Index, src *rows.Source, weights, h []float64) error {
	return s.add(ctx, stage, ix, ix.Units, batch{Source: src, weights: weights}, len(h), h, nil)
}

// OfAllRanks returns the sums of a step with the range λ, in which every rank counts.
// It leaves out the ranks that together could not change any unit's mass by more
// than rounding. A unit that is near no row needs them all.
func OfAllRanks(ctx context.Context, units *rows.Block, src *rows.Source, weights []float64, lambda float64) (*Sums, error) {
	const rounding = 0x1p-46
	h, total, index := append(Neighbourhood(lambda, units.Len), 0), totalWeight(batch{Source: src, weights: weights}), search.New(units)
	for least := total / float64(64*units.Len); ; { // a guess at the least mass
		ranks := sort.Search(units.Len, func(k int) bool { return total*h[k] <= rounding*least })
		sums := NewSums(units)
		if err := sums.Add(ctx, "", index, src, weights, h[:max(1, ranks)]); err != nil {
			return nil, err
		}
		if least = slices.Min(sums.Mass); total*h[max(1, ranks)] <= rounding*least {
			return sums, nil
		}
	}
}

// Merge adds other, which is over the same units.
func (s *Sums) Merge(other *Sums) {
	floats.Add(s.Mass, other.Mass)
	floats.Add(s.Pull.Data, other.Pull.Data)
}

// A tally is what a block adds to the sums.
type tally struct {
	found []search.Match
	pulls []kernel.Pulling
}

// A shard adds to a range of units of its own.
type shard struct {
	pulls []kernel.Pulling
	spare kernel.Spare
}

// add finds k units for each row, and adds the first len(h). Before that it shows
// each block's matches to see, unless that is nil, concurrently.
//
// Every sum is in the order of the rows, however many workers there are.
func (s *Sums) add(ctx context.Context, stage string, by search.Searcher, units *rows.Block, data batch, k int, h []float64,
	see func(start int, found []search.Match),
) error {
	shards := make([]shard, (rows.Workers(ctx)+3)/4)
	pass := &s.pass
	pass.Stage, pass.BlockRows, pass.Raw, pass.Shards = stage, by.Prepare(ctx, data.Rows, k), true, len(shards)
	pass.Work = func(t *tally, b *rows.Block) error {
		t.found = rows.Resize(t.found, b.Len*k)
		if err := by.Block(ctx, t.found, b, k); err != nil {
			return err
		}
		if see != nil {
			see(b.Start, t.found)
		}
		t.listPulls(data.weights, b, k, h)
		return nil
	}
	pass.Commit = func(t *tally, b *rows.Block, i int) {
		own, pulls := &shards[i], t.pulls
		if len(shards) > 1 {
			low, high := int32(units.Len*i/len(shards)), int32(units.Len*(i+1)/len(shards))
			own.pulls = slices.DeleteFunc(append(own.pulls[:0], pulls...), func(p kernel.Pulling) bool { return p.Unit < low || p.Unit >= high })
			pulls = own.pulls
		}
		kernel.PullRows(s.Pull.Data, s.Mass, b.Stored(), units.Data, pulls, &own.spare)
		for r := 0; s.err != nil && i == 0 && r < b.Len; r++ {
			*s.err += data.weight(b.Start+r) * t.found[r*k].SqDist
		}
	}
	return pass.Run(ctx, data.Source)
}

func (t *tally) listPulls(weights []float64, b *rows.Block, k int, h []float64) {
	found, pulls, n := t.found, rows.Resize(t.pulls, b.Len*len(h)), 0
	for r := range b.Len {
		weight := rows.Weight(weights, b.Start+r)
		for rank, share := range h {
			if share *= weight; share > 0 {
				pulls[n] = kernel.Pulling{Row: int32(r), Unit: int32(found[r*k+rank].Unit), Weight: share}
				n++
			}
		}
	}
	t.pulls = pulls[:n]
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
