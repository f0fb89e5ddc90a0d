package kd

import (
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

const (
	// Lanes is the number of slots in a block: the most points in a leaf of a
	// Wide, and the most children of its other nodes.
	Lanes = kernel.BlockLanes

	// Absent is the slot of an item that has none.
	Absent = -1

	// vacant is the item in a slot that is not in use.
	vacant = kernel.IDMask
)

// A Wide is a tree of bounding boxes whose nodes are blocks, which the kernels
// measure all at once. It holds copies of its points. A point that moves or is
// added stretches the boxes above it, so searches stay exact but grow slower.
type Wide struct {
	Levels []Level // the leaves, then at least one level of boxes; the last has one block

	cols    int
	centres []float64 // working memory of moveHalf
}

// A Level is one layer of a Wide. Its items are the points in the lowest level,
// and elsewhere the blocks of the level below. Slot s is lane s%Lanes of block s/Lanes.
type Level struct {
	// Rows has, block after block, a row for each column of the points, or for
	// each low side of the boxes and then for each high side.
	Rows []kernel.BlockRow
	Slot []int32 // of each item

	item  []kernel.Key // of each slot
	highs int          // the first row of high sides; 0 for points, which are their own
	depth int          // the rows of a block
}

// Reset makes w a copy of t, whose leaves must fit a block. It reuses w's memory.
func (w *Wide) Reset(t *Tree) {
	leaves := t.Leaves // the nodes of t that become leaves of w
	for size := 2 * t.leafSize; size <= Lanes && leaves > 1; size *= 2 {
		leaves /= 2
	}
	w.cols, w.Levels = t.points.Cols, w.Levels[:0]
	w.addLevel()
	w.addLevel()
	share := 1 // of those, under one slot of the highest level
	for ; share*Lanes < leaves; share *= Lanes {
		w.addLevel()
	}
	l := &w.Levels[0]
	l.Rows, l.item = slices.Grow(l.Rows, leaves*w.cols), slices.Grow(l.item, leaves*Lanes)
	l.Slot = rows.Resize(l.Slot, t.points.Len)
	for item := range l.Slot {
		l.Slot[item] = Absent
	}
	w.copyNode(t, len(w.Levels)-1, 1, leaves/share)
	if len(t.Members[1]) == 0 {
		w.fit(1, 0)
	}
}

// copyNode adds a block for a node of t, and returns it. Above the leaves, its
// slots are the node's descendants at the depth where there are so many.
func (w *Wide) copyNode(t *Tree, height, node, children int) int32 {
	l := &w.Levels[height]
	b := l.addBlock()
	if height == 0 {
		for lane, item := range t.Members[node] {
			l.put(b*Lanes+int32(lane), item, t.points.Row(int(item))[:w.cols])
		}
		return b
	}
	for lane := range children {
		if child := node*children + lane; lane == 0 || len(t.Members[child]) > 0 {
			l.assign(b*Lanes+int32(lane), w.copyNode(t, height-1, child, Lanes))
			box, block := t.Box(child), l.block(b)
			for c := range w.cols {
				block[c][lane], block[w.cols+c][lane] = box[2*c], box[2*c+1]
			}
		}
	}
	return b
}

// addLevel puts an empty level on top, in the memory of an earlier tree if it can.
func (w *Wide) addLevel() {
	height := len(w.Levels)
	w.Levels = slices.Grow(w.Levels, 1)[:height+1]
	l := &w.Levels[height]
	l.highs = min(height, 1) * w.cols
	l.depth, l.Rows, l.item, l.Slot = l.highs+w.cols, l.Rows[:0], l.item[:0], l.Slot[:0]
}

func (l *Level) block(b int32) []kernel.BlockRow { return l.Rows[int(b)*l.depth:][:l.depth] }

// At returns the block of a slot, and its lane there.
func (l *Level) At(slot int32) ([]kernel.BlockRow, uint32) {
	return l.block(int32(uint32(slot) / Lanes)), uint32(slot) % Lanes
}

// Blocks returns the number of blocks.
func (l *Level) Blocks() int { return len(l.item) / Lanes }

// ItemAt returns the item in a slot, or Absent.
func (l *Level) ItemAt(slot int32) int32 {
	if l.item[slot] == vacant {
		return Absent
	}
	return int32(l.item[slot])
}

// addBlock appends a vacant block and returns its number.
func (l *Level) addBlock() int32 {
	b := int32(l.Blocks())
	l.Rows = slices.Grow(l.Rows, l.depth)[:len(l.Rows)+l.depth]
	l.item = slices.Grow(l.item, Lanes)[:len(l.item)+Lanes]
	clear(l.block(b))
	for lane := range int32(Lanes) {
		l.vacate(b*Lanes + lane)
	}
	return b
}

// vacate moves a slot so far along the first column that no search reaches it.
func (l *Level) vacate(slot int32) {
	block, lane := l.At(slot)
	block[0][lane], block[l.highs][lane], l.item[slot] = kernel.Far, kernel.Far, vacant
}

// assign gives a slot to an item, which may be the next new one.
func (l *Level) assign(slot, item int32) {
	if int(item) == len(l.Slot) {
		l.Slot = append(l.Slot, Absent)
	}
	l.item[slot], l.Slot[item] = kernel.Key(item), slot
}

// put gives a slot in a leaf to a point.
func (l *Level) put(slot, item int32, point []float64) {
	l.assign(slot, item)
	block, lane := l.At(slot)
	for c, x := range point {
		block[c][lane] = x
	}
}
