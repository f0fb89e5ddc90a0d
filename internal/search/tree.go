package search

import (
	"context"
	"math"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// A tree is a k-d tree of the units, with its leaves laid out for kernel.Tree.Walk.
type tree struct {
	ranker
	kernel.Tree
	nodes kd.Tree
}

// newTree builds on all workers.
func newTree(ctx context.Context, r ranker) *tree {
	const together = 256 // leaves
	t, cols := &tree{ranker: r}, r.units.Cols
	t.nodes.Build(ctx, r.units, sequence(nil, 0, r.units.Len), kernel.LeafUnits)
	leaves := t.nodes.Leaves
	t.Tree = kernel.Tree{Cols: cols, Leaves: leaves, Boxes: t.nodes.Boxes, Units: make([]float64, leaves*(cols+1)*kernel.LeafUnits)}
	_ = rows.Each(ctx, (leaves+together-1)/together, func(_, i int) { // A cancelled tree is thrown away.
		for leaf := i * together; leaf < min(leaves, (i+1)*together); leaf++ {
			t.fillLeaf(leaf)
		}
	})
	return t
}

func (t *tree) fillLeaf(leaf int) {
	values, members := t.Units[leaf*(t.Cols+1)*kernel.LeafUnits:], t.nodes.Members[t.Leaves+leaf]
	for i, u := range members {
		for c, v := range t.units.Row(int(u))[:t.Cols] {
			values[c*kernel.LeafUnits+i] = v
		}
		values[t.Cols*kernel.LeafUnits+i] = math.Float64frombits(uint64(u))
	}
	for i := len(members); i < kernel.LeafUnits; i++ {
		for c := range t.Cols {
			values[c*kernel.LeafUnits+i] = kernel.Far
		}
	}
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
