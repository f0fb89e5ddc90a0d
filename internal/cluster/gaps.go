package cluster

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/median"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A gap is two units and their squared distance.
type gap struct {
	i, j   int
	square float64
}

// neighbours are the few nearest of each unit, with the unit itself first.
type neighbours struct {
	k     int
	found []search.Match
}

// findNeighbours needs at least two units.
func findNeighbours(ctx context.Context, units *rows.Block) (neighbours, error) {
	k := min(9, units.Len)
	found, err := search.New(units).Search(ctx, "", units.Source(), k)
	return neighbours{k, found}, err
}

// square returns the squared distance from a unit to its nth nearest, or to the last if there are fewer.
func (near neighbours) square(unit, nth int) float64 {
	return max(near.found[unit*near.k+min(nth, near.k-1)].SqDist, leastSquare)
}

// spacing returns the mean squared distance from a unit to its two nearest.
func (near neighbours) spacing(unit int) float64 {
	return (near.square(unit, 1) + near.square(unit, 2)) / 2
}

// dimension estimates that of the space which the units fill: in d dimensions,
// the eighth nearest is about 4^(1/d) times as far as the second.
func (near neighbours) dimension() float64 {
	if near.k < 9 {
		return 1
	}
	ratios := make([]float64, len(near.found)/near.k)
	for u := range ratios {
		ratios[u] = near.square(u, 8) / near.square(u, 2)
	}
	return max(1, 2*math.Log(4)/math.Log(median.Of(ratios)))
}

// spanningTree joins the units by a tree that is nearly always the shortest.
// It joins them through their neighbours, and what is left in Borůvka's rounds.
func spanningTree(ctx context.Context, units *rows.Block, near neighbours) (tree []gap, err error) {
	sets, gaps := disjoint.New(units.Len), make([]gap, len(near.found))
	for n, m := range near.found {
		gaps[n] = gap{n / near.k, m.Unit, m.SqDist}
	}
	for {
		slices.SortFunc(gaps, func(a, b gap) int {
			if a.square != b.square {
				return cmp.Compare(a.square, b.square)
			}
			return cmp.Or(a.i-b.i, a.j-b.j)
		})
		for _, g := range gaps {
			if sets.Join(g.i, g.j) {
				tree = append(tree, g)
			}
		}
		labels, n := sets.Labels()
		if n == 1 {
			return tree, nil
		}
		if gaps, err = leastGaps(ctx, units, labels, n); err != nil {
			return nil, err
		}
	}
}

// leastGaps returns the least gap from each of n sets to another. Any two
// labels differ in some bit, so for each bit it searches from the units that
// have it among those that do not, and back.
func leastGaps(ctx context.Context, units *rows.Block, labels []int, n int) ([]gap, error) {
	least := slices.Repeat([]gap{{square: math.Inf(1)}}, n)
	for bit := range bits.Len(uint(n - 1)) {
		var sides [2][]int
		for u, label := range labels {
			sides[label>>bit&1] = append(sides[label>>bit&1], u)
		}
		for side, from := range sides {
			among := sides[1-side]
			found, err := nearestAmong(ctx, units, from, among)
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

func nearestAmong(ctx context.Context, units *rows.Block, from, among []int) ([]search.Match, error) {
	targets, err := units.Source().Pick(among).Copy(ctx)
	if err != nil {
		return nil, err
	}
	return search.New(targets).Search(ctx, "", units.Source().Pick(from), 1)
}
