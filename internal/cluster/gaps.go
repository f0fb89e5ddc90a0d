package cluster

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A gap is two units and their squared distance.
type gap struct {
	i, j   int
	square float64
}

// manySets is the most sets whose gaps are found exactly.
const manySets = 64

// spanningGaps joins all the sets of units by a minimum spanning tree, in
// Borůvka's rounds, and returns its edges. Many sets are first joined through
// their units' few nearest, which takes one search and is nearly as short.
func spanningGaps(units *rows.Block, sets disjoint.Sets) (tree []gap, err error) {
	for round := 0; ; round++ {
		var gaps []gap
		switch labels, n := sets.Labels(); {
		case n == 1:
			return tree, nil
		case n > manySets && round == 0:
			gaps, err = nearGaps(units, labels)
		default:
			gaps, err = leastGaps(units, labels, n)
		}
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(a.square, b.square) })
		for _, g := range gaps {
			if sets.Join(g.i, g.j) {
				tree = append(tree, g)
			}
		}
	}
}

// nearGaps returns the gaps from each unit to those of its nearest that are in other sets.
func nearGaps(units *rows.Block, labels []int) (gaps []gap, err error) {
	const k = 8
	found, err := search.New(units).Search(context.Background(), "", units.Source(), k)
	for n, m := range found {
		if labels[n/k] != labels[m.Unit] {
			gaps = append(gaps, gap{n / k, m.Unit, m.SqDist})
		}
	}
	return gaps, err
}

// leastGaps returns the least gap from each of n sets to another. Any two
// labels differ in some bit, so for each bit it searches from the units that
// have it among those that do not, and back.
func leastGaps(units *rows.Block, labels []int, n int) ([]gap, error) {
	least := slices.Repeat([]gap{{square: math.Inf(1)}}, n)
	for bit := range bits.Len(uint(n - 1)) {
		var sides [2][]int
		for u, label := range labels {
			sides[label>>bit&1] = append(sides[label>>bit&1], u)
		}
		for side, from := range sides {
			among := sides[1-side]
			found, err := nearestAmong(units, from, among)
			if err != nil {
				return nil, err
			}
			for i, m := range found {
				if best := &least[labels[from[i]]]; m.SqDist < best.square {
					*best = gap{from[i], among[m.Unit], m.SqDist}
				}
			}
		}
	}
	return least, nil
}

func nearestAmong(units *rows.Block, from, among []int) ([]search.Match, error) {
	targets, err := units.Source().Pick(among).All()
	if err != nil {
		return nil, err
	}
	return search.New(targets).Search(context.Background(), "", units.Source().Pick(from), 1)
}
