package online

import (
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

const (
	// absent stands for no unit, or no edge.
	absent = kd.Absent

	// roomyLeaf is the most units that a leaf gets in a new tree for a growing
	// map. Full leaves would soon be split into halves.
	roomyLeaf = 28

	// visitsPerBuild is the number of leaves searched, for each unit, after
	// which the tree is built anew.
	visitsPerBuild = 32
)

// index holds the positions of the units in a tree of bounding boxes. As units
// move, searches stay exact but grow slower, until their work has paid for a new
// tree. No result depends on the shape of the tree.
type index struct {
	cols    int
	sphere  bool // keep the units at length 1
	tree    kd.Wide
	live    int   // units that have not been removed
	visits  int64 // leaves searched since the tree was built
	growing bool  // a unit has been added since then

	query   query
	reaches reaches

	// The working memory of build.
	binary kd.Tree
	points []float64
	units  []int32
}

var oneWorker = rows.WithWorkers(context.Background(), 1)

// reset makes the index hold the given units, numbered from 0.
func (t *index) reset(positions []float64) {
	t.points, t.units = append(t.points[:0], positions...), t.units[:0]
	for unit := range len(positions) / t.cols {
		t.units = append(t.units, int32(unit))
	}
	t.build(len(t.units))
}

// renew builds a new tree if the searches have paid for one.
func (t *index) renew() {
	if t.visits > visitsPerBuild*int64(t.live+kd.Lanes) {
		t.rebuild()
	}
}

// rebuild makes a new tree in which every unit keeps its number.
func (t *index) rebuild() {
	n := len(t.tree.Levels[0].Slot)
	t.points, t.units = slices.Grow(t.points[:0], n*t.cols), t.units[:0]
	for unit := range n {
		if t.has(unit) {
			t.points, t.units = t.AppendPosition(t.points[:unit*t.cols], unit), append(t.units, int32(unit))
		}
	}
	t.build(n)
}

// build makes a tree of the listed units, whose numbers are below n.
func (t *index) build(n int) {
	leafSize := kd.Lanes
	if t.growing {
		leafSize = roomyLeaf
	}
	t.live, t.visits, t.growing = len(t.units), 0, false
	t.binary.Build(oneWorker, &rows.Block{Len: n, Cols: t.cols, Stride: t.cols, Data: t.points}, t.units, leafSize)
	t.tree.Reset(&t.binary)
	t.reaches = t.reaches[:0]
}

func (t *index) add(position []float64) {
	t.tree.Add(position)
	t.live, t.growing = t.live+1, true
	if len(t.reaches) > 0 {
		t.extendReaches()
		t.forgetReaches([]end{{other: int32(len(t.tree.Levels[0].Slot) - 1)}})
	}
}

func (t *index) remove(unit int) {
	t.tree.Remove(unit)
	t.live--
}

func (t *index) has(unit int) bool { return t.tree.Levels[0].Slot[unit] != absent }

// at returns the leaf of a unit, and its lane there.
func (t *index) at(unit int) ([]kernel.BlockRow, uint32) {
	return t.tree.Levels[0].At(t.tree.Levels[0].Slot[unit])
}

// AppendPosition appends the coordinates of a unit to dst.
func (t *index) AppendPosition(dst []float64, unit int) []float64 {
	block, lane := t.at(unit)
	for c := range block {
		dst = append(dst, block[c][lane])
	}
	return dst
}

// SqDist returns the reference distance from v to a unit.
func (t *index) SqDist(unit int, v []float64) (sum float64) {
	block, lane := t.at(unit)
	block = block[:len(v)]
	for c, x := range v {
		d := x - block[c][lane]
		sum += float64(d * d)
	}
	return sum
}

// Pull moves a unit the given fraction of the way to v.
func (t *index) Pull(unit int, v []float64, rate float64) {
	t.pull([]end{{other: int32(unit)}}, v, rate)
}

// pull is Pull for the far unit of each of the ends.
func (t *index) pull(ends []end, v []float64, rate float64) {
	if len(t.reaches) > 0 {
		t.forgetReaches(ends)
	}
	if len(v) == 3 && !t.sphere {
		t.pullThree(ends, v[0], v[1], v[2], rate)
		return
	}
	leaves, boxes := &t.tree.Levels[0], &t.tree.Levels[1]
	for _, end := range ends {
		slot := leaves.Slot[end.other]
		if t.sphere {
			t.pullOnSphere(slot, v, rate)
			continue
		}
		leaf := uint32(slot) / kd.Lanes
		box := uint32(boxes.Slot[leaf])
		if !pullWithin(v, rate, leaves.Rows[int(leaf)*len(v):], boxes.Rows[int(box/kd.Lanes)*2*len(v):], uint32(slot), box) {
			t.tree.Stretch(slot)
		}
	}
}

// pullThree is pull unrolled for three columns, where moves would otherwise
// cost as much as searches.
func (t *index) pullThree(ends []end, x, y, z, rate float64) {
	leaves, boxes := &t.tree.Levels[0], &t.tree.Levels[1]
	for _, end := range ends {
		slot := uint32(leaves.Slot[end.other])
		box := uint32(boxes.Slot[slot/kd.Lanes])
		at, from := 3*int(slot/kd.Lanes), 6*int(box/kd.Lanes)
		p, b := leaves.Rows[at:at+3], boxes.Rows[from:from+6]
		i, j := slot%kd.Lanes, box%kd.Lanes
		px, py, pz := towards(p[0][i], x, rate), towards(p[1][i], y, rate), towards(p[2][i], z, rate)
		p[0][i], p[1][i], p[2][i] = px, py, pz
		if px < b[0][j] || py < b[1][j] || pz < b[2][j] || px > b[3][j] || py > b[4][j] || pz > b[5][j] {
			t.tree.Stretch(int32(slot))
		}
	}
}

// towards returns w moved a fraction of the way to x, rounded alike on every platform.
func towards(w, x, rate float64) float64 { return w + float64(rate*(x-w)) }

// pullWithin moves the point in a slot, and reports whether it is still in the
// box of another. The rows start at the blocks of those slots.
func pullWithin(v []float64, rate float64, points, boxes []kernel.BlockRow, slot, box uint32) bool {
	points, lows, highs := points[:len(v)], boxes[:len(v)], boxes[len(v):][:len(v)]
	lane, boxLane, inside := slot%kd.Lanes, box%kd.Lanes, true
	for c, x := range v {
		w := towards(points[c][lane], x, rate)
		points[c][lane] = w
		if w < lows[c][boxLane] || w > highs[c][boxLane] {
			inside = false
		}
	}
	return inside
}

// pullOnSphere is Pull for units of length 1. A unit that would land on the
// centre, and so have no direction, stays where it is.
func (t *index) pullOnSphere(slot int32, v []float64, rate float64) {
	block, lane := t.tree.Levels[0].At(slot)
	sum := 0.0
	for c, x := range v {
		w := towards(block[c][lane], x, rate)
		sum += float64(w * w)
	}
	if sum < 0x1p-100 {
		return
	}
	scale := 1 / math.Sqrt(sum)
	for c, x := range v {
		block[c][lane] = towards(block[c][lane], x, rate) * scale
	}
	t.tree.Stretch(slot)
}
