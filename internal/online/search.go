package online

import (
	"cmp"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
)

// query is the state of a search. It ranks the keys themselves. Package search
// measures its candidates again instead, from rows that are not kept here.
type query struct {
	kd.Query
	want  int          // the number of units sought
	found []kernel.Key // candidates
	limit int          // the number of candidates at which they are next pruned
	last  tie          // no wanted unit ranks after this one
	units []int32      // the result

	sorter kd.Sorter
	tied   []tie
}

// tie is a unit whose key does not tell its rank.
type tie struct {
	sqDist float64
	key    kernel.Key
}

func compareTies(a, b tie) int {
	return cmp.Or(cmp.Compare(a.sqDist, b.sqDist), cmp.Compare(kd.Item(a.key), kd.Item(b.key)))
}

// NearestTwo returns the two units that are nearest to v. There must be two.
func (t *index) NearestTwo(v []float64) (first, second int) {
	t.search(v, 2, nil)
	least := &t.query.Least
	if kd.Near(least[0], least[1]) || kd.Near(least[1], least[2]) {
		units := t.rank(v, 2)
		return int(units[0]), int(units[1])
	}
	return int(kd.Item(least[0])), int(kd.Item(least[1]))
}

// Nearest returns the count units that are nearest to v, in order, with ties
// going to the lower number. There must be that many. The next search reuses
// the slice.
func (t *index) Nearest(v []float64, count int) []int32 {
	if count > 2 || t.live < 2 {
		return t.rank(v, count)
	}
	first, second := t.NearestTwo(v)
	t.query.units = append(t.query.units[:0], int32(first), int32(second))
	return t.query.units[:count]
}

// Within is like Nearest, for all the units within a squared radius of v.
func (t *index) Within(v []float64, sqRadius float64) []int32 {
	q := &t.query
	q.found = t.tree.Within(q.found[:0], v, sqRadius)
	q.sorter.Sort(q.found)
	units := t.ranked(v)
	for len(units) > 0 && t.SqDist(int(units[len(units)-1]), v) > sqRadius {
		units = units[:len(units)-1]
	}
	return units
}

// Searched returns the number of units that a search for v looks at.
func (t *index) Searched(v []float64) int {
	t.search(v, 2, nil)
	return t.query.Leaves * kd.Lanes
}

// rank is Nearest for any count, and in spite of ties.
func (t *index) rank(v []float64, count int) []int32 {
	q := &t.query
	q.want, q.found, q.limit, q.last = count, q.found[:0], count, tie{key: math.MaxUint64}
	t.search(v, count, func() { t.collect(v) })
	t.prune(v)
	return t.ranked(v)
}

// ranked returns the units of the candidates, which are sorted, in their true order.
func (t *index) ranked(v []float64) []int32 {
	q := &t.query
	q.units = q.units[:0]
	for start, end := 0, 0; start < len(q.found); start = end {
		for end++; end < len(q.found) && kd.Near(q.found[start], q.found[end]); {
			end++
		}
		if end-start > 1 {
			t.sortTies(v, q.found[start:end])
		}
	}
	for _, key := range q.found {
		q.units = append(q.units, kd.Item(key))
	}
	return q.units
}

// sortTies puts near keys in the true order of their units.
func (t *index) sortTies(v []float64, keys []kernel.Key) {
	q := &t.query
	q.tied = q.tied[:0]
	for _, key := range keys {
		q.tied = append(q.tied, t.measure(v, key))
	}
	slices.SortFunc(q.tied, compareTies)
	for i, tied := range q.tied {
		keys[i] = tied.key
	}
}

func (t *index) measure(v []float64, key kernel.Key) tie {
	return tie{t.SqDist(int(kd.Item(key)), v), key}
}

// search is kd.Wide.Search, with its work counted.
func (t *index) search(v []float64, want int, visit func()) {
	t.tree.Search(&t.query.Query, v, want, visit)
	t.visits += int64(t.query.Leaves)
}

// collect adds the candidates of the latest leaf.
func (t *index) collect(v []float64) {
	q := &t.query
	n := len(q.found)
	q.found = q.AppendKeys(q.found)
	fresh := q.found[n:]
	if kd.Near(q.last.key, q.Bound) { // Any number of units may tie, so losers are dropped without a sort.
		fresh = slices.DeleteFunc(fresh, func(key kernel.Key) bool {
			return kd.Near(key, q.Bound) && compareTies(t.measure(v, key), q.last) >= 0
		})
	}
	if q.found = q.found[:n+len(fresh)]; len(q.found) >= q.limit {
		t.prune(v)
	}
}

// prune sorts the candidates, and keeps the wanted number of them.
func (t *index) prune(v []float64) {
	q := &t.query
	q.sorter.Sort(q.found)
	q.Bound = q.found[q.want-1] | kernel.IDMask
	if len(q.found) > q.want && q.found[q.want] <= q.Bound {
		start, _ := slices.BinarySearch(q.found, q.Bound&^kernel.IDMask)
		end, _ := slices.BinarySearch(q.found, q.Bound+1)
		t.sortTies(v, q.found[start:end])
		q.last = t.measure(v, q.found[q.want-1])
	}
	q.found, q.limit = q.found[:q.want], 2*q.want
}
