// Package kd has the k-d trees of the search, the online learners and the
// Delaunay graph. A Tree is binary, and is built by selecting medians. A Wide is
// a Tree laid out for vector instructions, and can follow points that move.
package kd

import (
	"context"
	"math/bits"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// A Tree is a complete binary tree over some rows of a block, its items. The root
// is node 1, the children of node i are 2i and 2i+1, and leaf l is node Leaves+l.
// Leaves are kept full, so some are empty; a first child is never the smaller.
type Tree struct {
	Leaves  int       // a power of two
	Members [][]int32 // the items under each node
	Splits  []Split   // for each inner node
	// Boxes has, for each node and column, the least value and the greatest.
	// Both are kernel.Far if the node is empty.
	Boxes []float64

	points   rows.Block
	leafSize int
	keys     []float64 // working memory of Build
}

// A Split sends a point to the second child if its column is at least the value.
type Split struct {
	Col   int
	Value float64
}

// Build makes t a tree of the items, with up to leafSize in a leaf. It keeps the
// points and the items, and sorts those by leaf. It reuses t's memory and runs on
// all workers. If the context is cancelled, the tree is of no use.
func (t *Tree) Build(ctx context.Context, points *rows.Block, items []int32, leafSize int) {
	t.points, t.leafSize, t.Leaves = *points, leafSize, 1<<bits.Len(uint(max(0, len(items)-1)/leafSize))
	t.Splits, t.Members = rows.Resize(t.Splits, t.Leaves), rows.Resize(t.Members, 2*t.Leaves)
	t.Boxes, t.keys = rows.Resize(t.Boxes, 4*t.Leaves*points.Cols), rows.Resize(t.keys, len(items))
	t.build(ctx, rows.Workers(ctx), 1, items, t.keys)
}

// Box returns a node's part of Boxes.
func (t *Tree) Box(node int) []float64 { return t.Boxes[2*node*t.points.Cols:][:2*t.points.Cols] }

// build fills a node and those below it. It overwrites keys, one for each item.
func (t *Tree) build(ctx context.Context, workers, node int, items []int32, keys []float64) {
	if t.Members[node] = items; node >= t.Leaves {
		t.boundLeaf(node)
		return
	}
	if len(items)*t.points.Cols > 1024 && ctx.Err() != nil {
		return
	}
	leaves := (len(items) + t.leafSize - 1) / t.leafSize
	half := min(len(items), (leaves+1)/2*t.leafSize)
	if t.Splits[node] = (Split{0, kernel.Far}); half < len(items) {
		t.Splits[node] = divide(&t.points, items, keys, half)
	}
	if workers > 1 && len(items) > 2048 {
		ends := [3]int{0, half, len(items)}
		_ = rows.Each(ctx, 2, func(_, i int) { // The caller of Build looks at the context.
			t.build(ctx, (workers+i)/2, 2*node+i, items[ends[i]:ends[i+1]], keys[ends[i]:ends[i+1]])
		})
	} else {
		t.build(ctx, 1, 2*node, items[:half], keys[:half])
		t.build(ctx, 1, 2*node+1, items[half:], keys[half:])
	}

	box, second := t.Box(node), t.Box(2*node+1)
	copy(box, t.Box(2*node))
	if half < len(items) {
		for c := 0; c < len(box); c += 2 {
			box[c], box[c+1] = min(box[c], second[c]), max(box[c+1], second[c+1])
		}
	}
}

func (t *Tree) boundLeaf(node int) {
	box, items, stride := t.Box(node), t.Members[node], t.points.Stride
	for c := range t.points.Cols {
		low, high := kernel.Far, -kernel.Far
		for _, item := range items {
			v := t.points.Data[int(item)*stride+c]
			low, high = min(low, v), max(high, v)
		}
		box[2*c], box[2*c+1] = low, max(low, high)
	}
}

// divide reorders the items so that a split separates the first cut of them from
// the rest. It overwrites keys, one for each item.
func divide(points *rows.Block, items []int32, keys []float64, cut int) Split {
	col := widestColumn(points, items)
	for i, item := range items {
		keys[i] = points.Data[int(item)*points.Stride+col]
	}
	Select(keys, items, cut)
	return Split{col, keys[cut]}
}

// widestColumn returns the column that varies most in a sample of the items.
func widestColumn(points *rows.Block, items []int32) (widest int) {
	var room [32][]float64
	sample, most := room[:0], 0.0
	for i, step := 0, 1+len(items)/min(len(room), 8+len(items)/4); i < len(items); i += step {
		sample = append(sample, points.Row(int(items[i])))
	}
	for c, origin := range sample[0][:points.Cols] {
		var sum, squares float64
		for _, point := range sample {
			d := point[c] - origin
			sum, squares = sum+d, squares+d*d
		}
		if spread := squares - sum*sum/float64(len(sample)); spread > most {
			widest, most = c, spread
		}
	}
	return widest
}
