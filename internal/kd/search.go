package kd

import (
	"math"

	"github.com/topomap/topomap/internal/kernel"
)

// A Query is the state of a search. Its keys are reference distances with an item
// for their ID. So they order the points exactly, unless they are Near.
type Query struct {
	// Keys are those of the latest leaf, and Least the least of all leaves.
	// No point with a key above Bound is wanted.
	kernel.BlockScan
	Leaves int // visited so far

	k int
}

// unbounded is above the key of every point, and below those of vacant slots.
var unbounded = math.Float64bits(kernel.Far*kernel.Far/2) | kernel.IDMask

// Near reports whether the order of two keys may differ from that of their points.
func Near(a, b kernel.Key) bool { return a^b <= kernel.IDMask }

// Item returns the item of a key.
func Item(key kernel.Key) int32 { return int32(key & kernel.IDMask) }

// Search scans every leaf that may hold one of the k points nearest to x, the
// nearest boxes first. After each it calls visit, unless that is nil. For a k
// above 3, it is for visit to lower q.Bound.
func (w *Wide) Search(q *Query, x []float64, k int, visit func()) {
	q.k, q.Leaves, q.Bound = k, 0, unbounded
	q.Least[0], q.Least[1], q.Least[2] = unbounded, unbounded, unbounded
	if len(w.Levels[0].item) == Lanes {
		w.scanLeaf(q, x, 0, visit)
	} else {
		w.descend(q, x, len(w.Levels)-1, 0, visit)
	}
}

func (w *Wide) scanLeaf(q *Query, x []float64, b int32, visit func()) {
	l := &w.Levels[0]
	kernel.ScanUnits(&q.BlockScan, x, l.Rows[int(b)*len(x):], (*kernel.BlockKeys)(l.item[b*Lanes:]))
	if q.Leaves++; q.k <= len(q.Least) {
		q.Bound = min(q.Bound, q.Least[q.k-1]|kernel.IDMask)
	}
	if visit != nil {
		visit()
	}
}

func (w *Wide) descend(q *Query, x []float64, height int, b int32, visit func()) {
	var boxes kernel.BlockScan
	l := &w.Levels[height]
	kernel.ScanBoxes(&boxes, x, l.Rows[int(b)*2*len(x):], kernel.Key(b*Lanes))
	for i, keys := 0, boxes.Least[:]; i < len(keys) && keys[i] <= q.Bound; i++ {
		if child := int32(l.item[Item(keys[i])]); height > 1 {
			w.descend(q, x, height-1, child, visit)
		} else {
			w.scanLeaf(q, x, child, visit)
		}
		if i == len(boxes.Least)-1 && keys[i] <= q.Bound { // The kernel has sorted no more.
			if keys = boxes.Keys[:KeepUpTo(&boxes.Keys, &boxes.Keys, q.Bound)]; len(keys) > len(boxes.Least) {
				sortKeys(keys)
			}
		}
	}
}

// sortKeys sorts up to a block of different keys, with no branch to mispredict.
func sortKeys(keys []kernel.Key) {
	var values, ranks kernel.BlockRow
	padded := values[:(len(keys)+7)&^7]
	for i := range padded {
		if values[i] = math.MaxFloat64; i < len(keys) {
			values[i] = math.Float64frombits(keys[i])
		}
	}
	kernel.Ranks(ranks[:], padded)
	for i, rank := range ranks[:len(keys)] {
		keys[int(rank)] = math.Float64bits(values[i])
	}
}

// KeepUpTo copies the keys that do not exceed bound to dst, and counts them.
func KeepUpTo(dst, keys *kernel.BlockKeys, bound kernel.Key) (count int) {
	for i := range keys {
		key := keys[i]
		dst[count&(Lanes-1)] = key
		count += int((key - bound - 1) >> 63) // without a branch, which would often be mispredicted
	}
	return count
}
