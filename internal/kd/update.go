package kd

import (
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// Stretch makes the boxes above a slot of a leaf contain its point.
func (w *Wide) Stretch(slot int32) {
	block, lane := w.Levels[0].At(slot)
	for height, grown := 1, true; grown && height < len(w.Levels); height++ {
		slot = w.Levels[height].Slot[slot/Lanes]
		box, boxLane := w.Levels[height].At(slot)
		grown = false
		for c := range block {
			x, low, high := block[c][lane], &box[c][boxLane], &box[w.cols+c][boxLane]
			if x < *low {
				*low, grown = x, true
			} else if x > *high {
				*high, grown = x, true
			}
		}
	}
}

// Add puts a point in the leaf that is nearest to it, as the next new item.
func (w *Wide) Add(point []float64) {
	var scan kernel.BlockScan
	b := int32(0)
	for height := len(w.Levels) - 1; height > 0; height-- {
		l := &w.Levels[height]
		kernel.ScanBoxes(&scan, point, l.block(b), kernel.Key(b*Lanes))
		b = int32(l.item[scan.Least[0]&kernel.IDMask])
	}
	if slot := w.Levels[0].freeSlot(b); slot != Absent {
		w.Levels[0].put(slot, int32(len(w.Levels[0].Slot)), point)
		w.Stretch(slot)
	} else {
		w.split(0, b)
		w.Add(point)
	}
}

// Remove takes out an item. The others keep their numbers.
func (w *Wide) Remove(item int) {
	w.Levels[0].vacate(w.Levels[0].Slot[item])
	w.Levels[0].Slot[item] = Absent
}

// freeSlot returns a vacant slot of block b, or Absent.
func (l *Level) freeSlot(b int32) int32 {
	lane := slices.Index(l.item[b*Lanes:][:Lanes], vacant)
	if lane < 0 {
		return Absent
	}
	return b*Lanes + int32(lane)
}

// split moves half of the full block b into a new block beside it.
func (w *Wide) split(height int, b int32) {
	if height == len(w.Levels)-1 {
		w.addLevel()
		w.Levels[height+1].addBlock()
		w.Levels[height+1].assign(0, b)
		w.fit(height+1, 0)
	}
	parent := func() int32 { return w.Levels[height+1].Slot[b] / Lanes }
	if w.Levels[height+1].freeSlot(parent()) == Absent {
		w.split(height+1, parent())
	}
	sibling := w.moveHalf(&w.Levels[height], b)
	above := &w.Levels[height+1]
	above.assign(above.freeSlot(parent()), sibling)
	w.fit(height+1, above.Slot[b])
	w.fit(height+1, above.Slot[sibling])
}

// moveHalf moves one side of the full block b to a new block, which it returns.
func (w *Wide) moveHalf(l *Level, b int32) (sibling int32) {
	sibling = l.addBlock()
	from, to := l.block(b), l.block(sibling)
	var order [Lanes]int32
	var keys [Lanes]float64
	w.centres = w.centres[:0]
	for lane := range order {
		order[lane] = int32(lane)
		for c := range w.cols {
			w.centres = append(w.centres, (from[c][lane]+from[l.highs+c][lane])/2)
		}
	}
	divide(&rows.Block{Len: Lanes, Cols: w.cols, Stride: w.cols, Data: w.centres}, order[:], keys[:], Lanes/2)
	for lane, old := range order[Lanes/2:] {
		for r := range from {
			to[r][lane] = from[r][old]
		}
		l.assign(sibling*Lanes+int32(lane), int32(l.item[b*Lanes+old]))
		l.vacate(b*Lanes + old)
	}
	return sibling
}

// fit shrinks the box in a slot to the block that it stands for. Only the
// single leaf of an empty tree has nothing to fit to, and gets the origin.
func (w *Wide) fit(height int, slot int32) {
	below, b := &w.Levels[height-1], int32(w.Levels[height].item[slot])
	block, items := below.block(b), below.item[b*Lanes:][:Lanes]
	box, boxLane := w.Levels[height].At(slot)
	for c := range w.cols {
		lows, highs := &block[c], &block[below.highs+c]
		low, high := math.Inf(1), math.Inf(-1)
		for lane, item := range items {
			if item != vacant {
				low, high = min(low, lows[lane]), max(high, highs[lane])
			}
		}
		if low > high {
			low, high = 0, 0
		}
		box[c][boxLane], box[w.cols+c][boxLane] = low, high
	}
}
