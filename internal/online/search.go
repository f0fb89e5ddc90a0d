package online

import (
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
)

// unbounded is a key above those of all units and below those of vacant seats.
var unbounded = math.Float64bits(1e290) | kernel.IDMask

// query is the state of a search.
type query struct {
	want  int          // the number of units sought; 0 leaves the best three to the kernel
	bound kernel.Key   // no wanted unit has a greater key
	found []kernel.Key // candidates
	limit int          // the number of candidates at which they are next pruned
	last  tie          // no wanted unit ranks after this one
	units []int32      // the result

	sorter sorter
	tied   []tie
}

// tie is a unit whose key does not tell its rank.
type tie struct {
	sqDist float64
	unit   int32
	key    kernel.Key
}

func (a tie) before(b tie) bool {
	return a.sqDist < b.sqDist || a.sqDist == b.sqDist && a.unit < b.unit
}

// near reports whether the order of two keys may differ from that of their units.
func near(a, b kernel.Key) bool { return a^b <= kernel.IDMask }

// NearestTwo returns the two units that are nearest to v. There must be two.
func (t *index) NearestTwo(v []float64) (first, second int) {
	t.search(v, 0)
	leaves := &t.levels[0]
	least := &leaves.scan.Least
	if near(least[0], least[1]) || near(least[1], least[2]) {
		units := t.rank(v, 2)
		return int(units[0]), int(units[1])
	}
	return int(leaves.item[least[0]&kernel.IDMask]), int(leaves.item[least[1]&kernel.IDMask])
}

// Nearest returns the count units that are nearest to v, in order, with ties
// going to the lower number. There must be that many. The next search reuses
// the slice.
func (t *index) Nearest(v []float64, count int) []int32 {
	if count != 2 {
		return t.rank(v, count)
	}
	first, second := t.NearestTwo(v)
	t.query.units = append(t.query.units[:0], int32(first), int32(second))
	return t.query.units
}

// Searched returns the number of units that a search for v looks at.
func (t *index) Searched(v []float64) int {
	t.refresh()
	before := t.visits
	t.search(v, 0)
	return (t.visits - before) * lanes
}

// rank is Nearest for any count, and in spite of ties.
func (t *index) rank(v []float64, count int) []int32 {
	q := &t.query
	q.found, q.limit, q.last, q.units = q.found[:0], count, tie{key: math.MaxUint64}, q.units[:0]
	t.search(v, count)
	t.prune(v)
	for start, end := 0, 0; start < count; start = end {
		for end++; end < count && near(q.found[start], q.found[end]); {
			end++
		}
		if end-start > 1 {
			t.settle(v, q.found[start:end])
		}
	}
	for _, key := range q.found {
		q.units = append(q.units, t.levels[0].item[key&kernel.IDMask])
	}
	return q.units
}

// settle puts near keys in the true order of their units.
func (t *index) settle(v []float64, keys []kernel.Key) {
	q := &t.query
	q.tied = q.tied[:0]
	for _, key := range keys {
		q.tied = append(q.tied, t.measure(v, key))
	}
	slices.SortFunc(q.tied, func(a, b tie) int {
		if a.before(b) {
			return -1
		}
		return 1
	})
	for i, tied := range q.tied {
		keys[i] = tied.key
	}
}

func (t *index) measure(v []float64, key kernel.Key) tie {
	unit := t.levels[0].item[key&kernel.IDMask]
	return tie{t.SqDist(int(unit), v), unit, key}
}

// refresh builds a new tree once the searches have paid for it.
func (t *index) refresh() {
	if t.visits > visitsPerBuild*(t.live+lanes) {
		t.rebuild()
	}
}

// search scans every leaf that may hold a wanted unit.
func (t *index) search(v []float64, want int) {
	t.refresh()
	t.query.want, t.query.bound = want, unbounded
	t.levels[0].scan.Least = [3]kernel.Key{unbounded, unbounded, unbounded}
	t.visit(v, len(t.levels)-1, 0)
}

// visit searches under the boxes of block b, nearest first.
func (t *index) visit(v []float64, height, b int) {
	l, leaves, q := &t.levels[height], &t.levels[0], &t.query
	kernel.ScanBoxes(&l.scan, v, l.block(b), kernel.Key(b*lanes))
	boxes := l.scan.Least[:]
	for i := 0; i < len(boxes) && boxes[i] <= q.bound; i++ {
		child := int(l.item[boxes[i]&kernel.IDMask])
		if height > 1 {
			t.visit(v, height-1, child)
		} else {
			t.visits++
			leaves.scan.Bound = q.bound
			kernel.ScanPoints(&leaves.scan, v, leaves.block(child), kernel.Key(child*lanes))
			if q.want == 0 {
				q.bound = leaves.scan.Least[1] | kernel.IDMask
			} else {
				t.collect(v, &leaves.scan.Keys)
			}
		}
		if i == len(l.scan.Least)-1 { // the kernel has ordered no more
			boxes = l.scan.Keys[:keepUpTo(l.scan.Keys[:], &l.scan.Keys, max(q.bound, boxes[i]))]
			q.sorter.sort(boxes)
		}
	}
}

// keepUpTo copies the keys that do not exceed bound to dst, and counts them.
func keepUpTo(dst []kernel.Key, keys *[lanes]kernel.Key, bound kernel.Key) (count int) {
	kept := (*[lanes]kernel.Key)(dst)
	for i := range keys {
		key := keys[i]
		kept[count&(lanes-1)] = key
		count += int((key - bound - 1) >> 63) // without a branch, which would often be mispredicted
	}
	return count
}

// collect adds the candidates of a leaf.
func (t *index) collect(v []float64, keys *[lanes]kernel.Key) {
	q := &t.query
	n := len(q.found)
	q.found = slices.Grow(q.found, lanes)
	fresh := q.found[n:][:keepUpTo(q.found[n:n+lanes], keys, q.bound)]
	if near(q.last.key, q.bound) { // Any number of units may tie, so losers are dropped without a sort.
		kept := fresh[:0]
		for _, key := range fresh {
			if !near(key, q.bound) || t.measure(v, key).before(q.last) {
				kept = append(kept, key)
			}
		}
		fresh = kept
	}
	if q.found = q.found[:n+len(fresh)]; len(q.found) >= q.limit {
		t.prune(v)
	}
}

// prune sorts the candidates, and keeps the wanted number of them.
func (t *index) prune(v []float64) {
	q := &t.query
	q.sorter.sort(q.found)
	q.bound = q.found[q.want-1] | kernel.IDMask
	if len(q.found) > q.want && q.found[q.want] <= q.bound {
		start, _ := slices.BinarySearch(q.found, q.bound&^kernel.IDMask)
		end, _ := slices.BinarySearch(q.found, q.bound+1)
		t.settle(v, q.found[start:end])
		q.last = t.measure(v, q.found[q.want-1])
	}
	q.found, q.limit = q.found[:q.want], 2*q.want
}
