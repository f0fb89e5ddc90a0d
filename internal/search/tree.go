package search

import (
	"context"
	"math"
	"math/bits"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// A tree is a k-d tree with up to kernel.LeafUnits units in a leaf.
type tree struct {
	ranker
	kernel.Tree
	splits  []split   // for each inner node
	members [][]int32 // for each leaf
}

// A split sends a point to the second child if its column is at least the value.
type split struct {
	col   int
	value float64
}

// newTree builds on all workers.
func newTree(ctx context.Context, r ranker) *tree {
	units := r.units
	leaves := 1 << bits.Len(uint((units.Len-1)/kernel.LeafUnits))
	t := &tree{
		ranker: r,
		Tree: kernel.Tree{
			Cols:   units.Cols,
			Leaves: leaves,
			Boxes:  make([]float64, 4*leaves*units.Cols),
			Units:  make([]float64, leaves*(units.Cols+1)*kernel.LeafUnits),
		},
		splits:  make([]split, leaves),
		members: make([][]int32, leaves),
	}
	t.build(ctx, rows.Workers(ctx), 1, sequence(nil, 0, units.Len), make([]float64, units.Len))
	return t
}

func (t *tree) box(node int) []float64 { return t.Boxes[2*node*t.Cols:][:2*t.Cols] }

// build fills a node from its units. It keeps leaves full, and so leaves some
// empty. keys is as long as members, and is overwritten.
func (t *tree) build(ctx context.Context, workers, node int, members []int32, keys []float64) {
	if node >= t.Leaves {
		t.fillLeaf(node, members)
		return
	}
	if len(members) > 256 && ctx.Err() != nil {
		return
	}
	leaves := (len(members) + kernel.LeafUnits - 1) / kernel.LeafUnits
	half := min(len(members), (leaves+1)/2*kernel.LeafUnits)
	t.splits[node].value = kernel.Far
	if half < len(members) {
		col := t.widestColumn(members)
		for i, u := range members {
			keys[i] = t.units.Data[int(u)*t.units.Stride+col]
		}
		selectNth(keys, members, half)
		t.splits[node] = split{col, keys[half]}
	}
	if workers > 1 && len(members) > 2048 {
		t.buildChildren(ctx, workers, node, members, keys, half)
	} else {
		t.build(ctx, 1, 2*node, members[:half], keys[:half])
		t.build(ctx, 1, 2*node+1, members[half:], keys[half:])
	}

	box, second := t.box(node), t.box(2*node+1)
	copy(box, t.box(2*node))
	if half < len(members) {
		for c := 0; c < len(box); c += 2 {
			box[c], box[c+1] = min(box[c], second[c]), max(box[c+1], second[c+1])
		}
	}
}

// buildChildren builds both at once, with half the workers each.
func (t *tree) buildChildren(ctx context.Context, workers, node int, members []int32, keys []float64, half int) {
	ends := [3]int{0, half, len(members)}
	_ = rows.Each(ctx, 2, func(_, i int) { // A cancelled tree is thrown away.
		t.build(ctx, (workers+i)/2, 2*node+i, members[ends[i]:ends[i+1]], keys[ends[i]:ends[i+1]])
	})
}

func (t *tree) leaf(l int) []float64 { return t.Units[l*(t.Cols+1)*kernel.LeafUnits:] }

func (t *tree) fillLeaf(node int, members []int32) {
	leaf, box := node-t.Leaves, t.box(node)
	t.members[leaf] = members
	values := t.leaf(leaf)
	for c := range t.Cols {
		column, low, high := values[c*kernel.LeafUnits:][:kernel.LeafUnits], kernel.Far, -kernel.Far
		for i, u := range members {
			v := t.units.Data[int(u)*t.units.Stride+c]
			column[i], low, high = v, min(low, v), max(high, v)
		}
		for i := len(members); i < len(column); i++ {
			column[i] = kernel.Far
		}
		box[2*c], box[2*c+1] = low, max(low, high)
	}
	for i, u := range members {
		values[t.Cols*kernel.LeafUnits+i] = math.Float64frombits(uint64(u))
	}
}

// widestColumn returns the column that varies most in a sample of the units.
func (t *tree) widestColumn(members []int32) (widest int) {
	const sample = 16
	var room [2 * maxTreeCols]float64
	sums, squares := room[:t.Cols], room[t.Cols:][:t.Cols]
	origin, n := t.units.Row(int(members[0]))[:t.Cols], 0.0
	for i, step := 0, 1+len(members)/sample; i < len(members); i += step {
		for c, v := range t.units.Row(int(members[i]))[:t.Cols] {
			sums[c] += v - origin[c]
			squares[c] += (v - origin[c]) * (v - origin[c])
		}
		n++
	}
	for c := range origin {
		if squares[c] -= sums[c] * sums[c] / n; squares[c] > squares[widest] {
			widest = c
		}
	}
	return widest
}

// selectNth reorders keys, and members with them, so that keys[n] has none
// greater before it and none less after it.
func selectNth(keys []float64, members []int32, n int) {
	for draw := uint64(1); len(keys) > 1; {
		draw = draw*6364136223846793005 + 1442695040888963407
		at, _ := bits.Mul64(draw, uint64(len(keys)))
		pivot := keys[at]
		cut := partition(keys, members, pivot)
		if cut == 0 { // The pivot is the least, so split off all that equal it.
			if cut = partition(keys, members, math.Nextafter(pivot, kernel.Far)); n < cut {
				return
			}
		}
		if n < cut {
			keys, members = keys[:cut], members[:cut]
		} else {
			keys, members, n = keys[cut:], members[cut:], n-cut
		}
	}
}

// partition moves the keys below pivot to the front, and counts them.
// It has no branch to mispredict.
func partition(keys []float64, members []int32, pivot float64) (below int) {
	for i, key := range keys {
		keys[i], keys[below] = keys[below], key
		members[i], members[below] = members[below], members[i]
		below += oneIf(key < pivot)
	}
	return below
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
