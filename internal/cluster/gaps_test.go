package cluster

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// treeByKruskal returns the total of the least gaps that join the sets.
func treeByKruskal(units *rows.Block, sets disjoint.Sets) (total float64) {
	for {
		best := gap{square: math.Inf(1)}
		for i := range units.Len {
			for j := range i {
				if d := kernel.Reference(units.Row(i), units.Row(j)); d < best.square && sets.Find(i) != sets.Find(j) {
					best = gap{i, j, d}
				}
			}
		}
		if !sets.Join(best.i, best.j) {
			return total
		}
		total += best.square
	}
}

func TestSpanningGapsAreLeast(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 3, 17, manySets, 120} {
		units, sets := rows.NewBlock(120, 2), disjoint.New(120)
		for u := range units.Len {
			units.Row(u)[0], units.Row(u)[1] = rng.Float64()+float64(u%n%4*10), rng.Float64()
			sets.Join(u, u%n)
		}
		want, got := treeByKruskal(units, slices.Clone(sets)), 0.0
		tree, err := spanningGaps(units, sets)
		for _, g := range tree {
			got += g.square
		}
		if err != nil || len(tree) != n-1 || math.Abs(got-want) > 1e-9 {
			t.Errorf("%d sets: got %d gaps of %v in all, and %v; want %v", n, len(tree), got, err, want)
		}
	}
}
