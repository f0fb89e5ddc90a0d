package cluster

import (
	"math"
	"math/rand/v2"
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

func TestSpanningTreeIsLeast(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, clumps := range []int{1, 2, 3, 7, 120} {
		units := rows.NewBlock(120, 2)
		for u := range units.Len {
			units.Row(u)[0], units.Row(u)[1] = rng.Float64()+float64(u%clumps*10), rng.Float64()
		}
		near, err := findNeighbours(t.Context(), units)
		if err != nil {
			t.Fatal(err)
		}
		want, got := treeByKruskal(units, disjoint.New(units.Len)), 0.0
		tree, err := spanningTree(t.Context(), units, near)
		for _, g := range tree {
			got += g.square
		}
		if err != nil || len(tree) != units.Len-1 || math.Abs(got-want) > 1e-9 {
			t.Errorf("%d clumps: got %d gaps of %v in all, and %v; want %v", clumps, len(tree), got, err, want)
		}
	}
}

func TestDimension(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, dim := range []int{1, 2, 5} {
		units := rows.NewBlock(500, 7)
		for u := range units.Len {
			for c := range dim {
				units.Row(u)[c] = rng.Float64()
			}
		}
		near, err := findNeighbours(t.Context(), units)
		if got := near.dimension(); err != nil || math.Abs(got/float64(dim)-1) > 0.25 {
			t.Errorf("%d dimensions: got %v and %v", dim, got, err)
		}
	}
}
