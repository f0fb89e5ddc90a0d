package gas

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// divide places many units quickly. It fits a few coarse ones, shares out the
// others by the error of their cells, and divides each cell in turn. It sorts the
// sample by the units, and sets where the rows of each end. There must be a row for each.
func (f *Fit) divide(ctx context.Context, s *sample, units rows.Block, ends []int, rng *rand.Rand) error {
	const mostParts = 128
	count := units.Len
	if levels := math.Ceil(math.Log(float64(count)) / math.Log(mostParts)); levels > 1 {
		count = int(math.Pow(float64(count), 1/levels))
	}
	coarse := &Fit{budget: f.budget.sketch(len(s.rows), count), sample: s, rng: rng, sphere: f.sphere}
	if err := coarse.Seed(ctx); err != nil {
		return err
	}
	if err := coarse.anneal(rows.WithProgress(ctx, nil)); err != nil {
		return err
	}
	cellEnds, errors, err := s.sortByNearest(ctx, coarse.Units)
	if err != nil {
		return err
	}
	starts, sizes, seeds := append([]int{0}, cellEnds...), make([]int, count), make([]uint64, count)
	for c := range sizes {
		sizes[c], seeds[c] = starts[c+1]-starts[c], rng.Uint64()
	}
	if count == units.Len || slices.Max(sizes) == len(s.rows) { // Rows that are all the same cannot be divided.
		for u := range units.Len {
			copy(units.Row(u), coarse.Units.Row(min(u, count-1)))
			ends[u] = cellEnds[min(u, count-1)]
		}
		return nil
	}

	shares, firsts := apportion(units.Len, errors, sizes), make([]int, count+1)
	for c, share := range shares {
		firsts[c+1] = firsts[c] + share
	}
	bySize, errs, alone := rising(sizes), make([]error, count), rows.WithWorkers(ctx, 1)
	err = rows.Each(ctx, count, func(_, i int) {
		c := bySize[count-1-i]
		if own := ends[firsts[c]:firsts[c+1]]; len(own) > 0 {
			errs[c] = f.divide(alone, s.slice(starts[c], starts[c+1]), units.Slice(firsts[c], firsts[c+1]), own, rand.New(rand.NewPCG(seeds[c], 1)))
			for u := range own {
				own[u] += starts[c]
			}
		}
	})
	return cmp.Or(err, cmp.Or(errs...))
}

// sortByNearest sorts the sample by its rows' nearest units. It returns the end
// and the error of each cell.
func (s *sample) sortByNearest(ctx context.Context, units *rows.Block) (ends []int, errors []float64, err error) {
	labels, errors := make([]int32, len(s.rows)), make([]float64, units.Len)
	err = search.New(units).Sweep(ctx, "", s.all.Pick(s.rows), 1, func(b *rows.Block, found []search.Match) {
		for r, m := range found {
			labels[b.Start+r] = int32(m.Unit)
			errors[m.Unit] += s.weights[b.Start+r] * m.SqDist
		}
	})
	if err != nil {
		return nil, nil, err
	}
	return s.sort(labels, units.Len), errors, nil
}

// apportion shares n units among cells in proportion to their errors. A cell
// with rows gets at least one, and at most one for each row.
func apportion(n int, errors []float64, sizes []int) []int {
	shares := make([]int, len(sizes))
	for c, size := range sizes {
		shares[c] = min(1, size)
		n -= shares[c]
	}
	for n > 0 {
		claims, total := make([]float64, len(sizes)), 0.0
		for c, size := range sizes {
			if shares[c] < size {
				claims[c] = max(errors[c], 0x1p-1000)
				total += claims[c]
			}
		}
		sum, given, left := 0.0, 0, n
		for c, claim := range claims {
			sum += claim
			due := int(math.Round(sum/total*float64(left))) - given
			more := min(due, sizes[c]-shares[c])
			shares[c], given, n = shares[c]+more, given+due, n-more
		}
	}
	return shares
}
