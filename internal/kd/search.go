package kd

import (
	"math"
	"slices"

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

// Floor returns the least squared distance that a key may stand for.
func Floor(key kernel.Key) float64 { return math.Float64frombits(key &^ kernel.IDMask) }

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

// Within appends the keys of the points within a squared radius of x to dst, in
// no order. Those that are Near the radius may be just beyond it.
func (w *Wide) Within(dst []kernel.Key, x []float64, sqRadius float64) []kernel.Key {
	q := Query{k: math.MaxInt}
	q.Bound = min(math.Float64bits(sqRadius)|kernel.IDMask, unbounded)
	q.Least = [3]kernel.Key{unbounded, unbounded, unbounded}
	w.descend(&q, x, len(w.Levels)-1, 0, func() { dst = q.AppendKeys(dst) })
	return dst
}

// AppendKeys appends the keys of the latest leaf that do not exceed q.Bound.
func (q *Query) AppendKeys(dst []kernel.Key) []kernel.Key {
	n := len(dst)
	dst = slices.Grow(dst, Lanes)
	return dst[:n+KeepUpTo((*kernel.BlockKeys)(dst[n:n+Lanes]), &q.Keys, q.Bound)]
}

// Scan measures x against the points or boxes in block b of a level, for a
// search of the caller's own. The ID of a key is its lane.
func (w *Wide) Scan(scan *kernel.BlockScan, x []float64, height int, b int32) {
	if block := w.Levels[height].block(b); height > 0 {
		kernel.ScanBoxes(scan, x, block, 0)
	} else {
		ScanPoints(scan, x, block)
	}
}

// ScanPoints is Scan for any block of points.
func ScanPoints(scan *kernel.BlockScan, x []float64, block []kernel.BlockRow) {
	scan.Least, scan.Bound = [3]kernel.Key{unbounded, unbounded, unbounded}, unbounded
	kernel.ScanPoints(scan, x, block, 0)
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

// KeepUpTo copies the keys that do not exceed bound to dst, and counts them.
func KeepUpTo(dst, keys *kernel.BlockKeys, bound kernel.Key) (count int) {
	for i := range keys {
		key := keys[i]
		dst[count&(Lanes-1)] = key
		count += int((key - bound - 1) >> 63) // without a branch, which would often be mispredicted
	}
	return count
}
