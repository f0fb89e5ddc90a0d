package gas

import (
	"context"
	"math"
	"math/rand/v2"
	"sort"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A seeder draws starting units from rows, each with a chance in proportion to
// its weight and its squared distance from the units so far (Arthur and
// Vassilvitskii's k-means++).
//
// Distances are brought up to date only between rounds, by one quick search.
// Within a round a draw is kept with the chance by which the round's own latest
// units have lowered its distance, which gives the same distribution.
type seeder struct {
	from     batch
	rng      *rand.Rand
	units    *rows.Block
	drawn    int
	measured int       // the units that costs accounts for
	costs    []float64 // each row's squared distance from those
}

// seed draws n units. If too few rows differ, the rest repeat the first.
func seed(ctx context.Context, from batch, n int, rng *rand.Rand) (*rows.Block, error) {
	s := &seeder{from: from, rng: rng, units: rows.NewBlock(n, from.Cols), costs: make([]float64, from.Rows)}
	first, err := from.Read(new([]float64), byWeight(from, 1, rng)[0], 1)
	if err != nil {
		return nil, err
	}
	for u := range n {
		copy(s.units.Row(u), first.Data)
	}
	for r := range s.costs {
		s.costs[r] = math.Inf(1)
	}
	for s.drawn = 1; s.measured < s.drawn && s.drawn < n; {
		if err := s.measure(ctx); err != nil {
			return nil, err
		}
		if err := s.round(ctx, min(n, s.drawn+max(16, min(2*s.drawn, max(n/4, 128))))); err != nil {
			return nil, err
		}
	}
	return s.units, nil
}

// measure brings costs up to date.
func (s *seeder) measure(ctx context.Context) error {
	latest := s.units.Slice(s.measured, s.drawn)
	s.measured = s.drawn
	return search.New(&latest).Sweep(ctx, "", s.from.Source, 1, func(b *rows.Block, nearest []search.Match) {
		for r, m := range nearest {
			s.costs[b.Start+r] = min(s.costs[b.Start+r], m.SqDist)
		}
	})
}

// round draws units until there are n, or until most draws are refused.
func (s *seeder) round(ctx context.Context, n int) error {
	const recent = 128 // Older units of the round are too costly to check.
	running, total := make([]float64, len(s.costs)), 0.0
	for r, cost := range s.costs {
		total += cost * s.from.weight(r)
		running[r] = total
	}
	var buffer []float64
	for tries := 4 * (n - s.drawn); tries > 0 && s.drawn < n && total > 0 && ctx.Err() == nil; tries-- {
		target := s.rng.Float64() * total
		r := sort.Search(len(running)-1, func(r int) bool { return running[r] > target || running[r] == total })
		row, err := s.from.Read(&buffer, r, 1)
		if err != nil {
			return err
		}
		least := s.rng.Float64() * s.costs[r]
		keep := s.costs[r] > 0
		for u := max(s.measured, s.drawn-recent); u < s.drawn && keep; u++ {
			keep = kernel.SqDist(row.Data, s.units.Row(u)) > least
		}
		if keep {
			copy(s.units.Row(s.drawn), row.Data)
			s.costs[r] = 0
			s.drawn++
		}
	}
	return ctx.Err()
}
