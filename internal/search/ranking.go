package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

const (
	// underflow exceeds all that underflow can do to a squared distance.
	underflow = 0x1p-1000
	// maxFastCols is the most columns for which kernel.SqDists is sure to be
	// within 1e-12 of the reference.
	maxFastCols = 4096
	// sortAtRanks is the k from which candidates are sorted before they are inserted.
	sortAtRanks = 256
)

// A ranker orders units as kernel.Reference does. It goes by the quicker
// kernel.SqDists, and asks the reference only about near ties.
type ranker struct {
	units *rows.Block
	// tolerance is twice the greatest relative difference between those two.
	tolerance float64
}

func newRanker(units *rows.Block) ranker {
	return ranker{units, float64(units.Cols+8) * 0x1p-51}
}

// match returns a unit with the distance that every method reports for it.
func (r *ranker) match(x []float64, unit int) Match {
	if len(x) < rows.Wide {
		return Match{Unit: unit, SqDist: kernel.Reference(x, r.units.Row(unit))}
	}
	return Match{Unit: unit, SqDist: kernel.SqDist(x, r.units.Row(unit))}
}

// above returns the distance past which a unit is surely farther than one at d.
func (r *ranker) above(d float64) float64 { return d + d*r.tolerance + underflow }

// limit returns the distance past which no unit can enter a list.
func (r *ranker) limit(list []Match) float64 {
	if len(list) < cap(list) {
		return math.Inf(1)
	}
	return r.above(list[len(list)-1].SqDist)
}

// merge adds the picked units to a list of the nearest to x so far, which
// it returns. The list's capacity is k.
func (r *ranker) merge(s *scratch, list []Match, x []float64, picks []int32) []Match {
	k, n := cap(list), len(picks)
	s.dists = rows.Resize(s.dists, n+8)[:n]
	kernel.SqDists(s.dists, x, r.units.Data, picks)
	switch fresh := len(list) == 0 && n >= k; {
	case fresh && k <= 2:
		if takeFew(list[:k], picks, s.dists) {
			return list[:k]
		}
	case k >= sortAtRanks && n >= sortAtRanks:
		return r.insertSorted(s, list, x, picks)
	case fresh && n <= 4*k+16 && kernel.Active().Vectors():
		if r.takeByRank(s, list[:k], picks) {
			return list[:k]
		}
	}
	limit := r.limit(list)
	for i, d := range s.dists {
		if d <= limit {
			list = r.insert(list, x, Match{Unit: int(picks[i]), SqDist: d})
			limit = r.limit(list)
		}
	}
	return list
}

// takeFew fills a list of one or two with no branch to mispredict. It reports
// false if there is a near tie: two distances that rounding may have swapped.
func takeFew(list []Match, picks []int32, dists []float64) bool {
	first, second, third := leastKeys(dists)
	list[0] = Match{Unit: int(picks[first&indexMask]), SqDist: dists[first&indexMask]}
	if len(list) == 1 {
		return second-first > 2*indexMask
	}
	list[1] = Match{Unit: int(picks[second&indexMask]), SqDist: dists[second&indexMask]}
	return second-first > 2*indexMask && third-second > 2*indexMask
}

// indexMask covers the low bits of a key, which hold the index of its distance.
const indexMask = 1<<kernel.UnitBits - 1

// leastKeys returns the three least distances, as keys. If it were inlined, the
// compiler would see that they are used as indices, and would branch.
//
//go:noinline
func leastKeys(dists []float64) (first, second, third uint64) {
	first, second, third = math.MaxInt64, math.MaxInt64, math.MaxInt64
	for i, d := range dists {
		key := math.Float64bits(d)&^indexMask | uint64(i)
		first, second, third = min(first, key), min(second, max(first, key)), min(third, max(second, key))
	}
	return first, second, third
}

// takeByRank is like takeFew for any length, if there are not many more candidates.
func (r *ranker) takeByRank(s *scratch, list []Match, picks []int32) bool {
	n, k, far := len(picks), len(list), math.Inf(1)
	*(*[8]float64)(s.dists[n : n+8]) = [8]float64{far, far, far, far, far, far, far, far}
	dists := s.dists[:(n+7)&^7]
	s.ranks, s.sorted = rows.Resize(s.ranks, len(dists)), rows.Resize(s.sorted, n+1)
	kernel.Ranks(s.ranks, dists)
	clear(s.sorted[:k+1]) // Equal distances share a rank, and leave the next one zero.
	s.sorted[n].SqDist = far
	for i, unit := range picks {
		s.sorted[int(s.ranks[i])] = Match{Unit: int(unit), SqDist: dists[i]}
	}
	for j := range list {
		if list[j] = s.sorted[j]; s.sorted[j+1].SqDist <= r.above(list[j].SqDist) {
			return false
		}
	}
	return true
}

// insertSorted inserts many candidates, nearest first, so that few are moved.
func (r *ranker) insertSorted(s *scratch, list []Match, x []float64, picks []int32) []Match {
	s.sorted = append(s.sorted[:0], list...)
	limit := r.limit(list)
	for i, d := range s.dists {
		if d <= limit {
			s.sorted = append(s.sorted, Match{Unit: int(picks[i]), SqDist: d})
		}
	}
	slices.SortFunc(s.sorted, func(a, b Match) int { return cmp.Or(cmp.Compare(a.SqDist, b.SqDist), a.Unit-b.Unit) })
	list = list[:0]
	for _, m := range s.sorted {
		if m.SqDist > r.limit(list) {
			break
		}
		list = r.insert(list, x, m)
	}
	return list
}

// insert puts m in its place in the list, unless the list is full of nearer units.
func (r *ranker) insert(list []Match, x []float64, m Match) []Match {
	at, above := len(list), r.above(m.SqDist)
	if at < cap(list) {
		list = list[:at+1]
	}
	for ; at > 0; at-- {
		other := list[at-1]
		if other.SqDist <= above && (m.SqDist > r.above(other.SqDist) || !r.precedes(x, m.Unit, other.Unit)) {
			break
		}
		if at < len(list) {
			list[at] = other
		}
	}
	if at < len(list) {
		list[at] = m
	}
	return list
}

// precedes is the definition: unit a comes before unit b if its reference
// distance is less, or if they are equal and its number is lower.
func (r *ranker) precedes(x []float64, a, b int) bool {
	da, db := kernel.Reference(x, r.units.Row(a)), kernel.Reference(x, r.units.Row(b))
	return da < db || da == db && a < b
}

// remeasureTies gives a finished list the reference distances if it has a near tie,
// so that its distances never fall and equal ones are equal.
func (r *ranker) remeasureTies(list []Match, x []float64) {
	redo := r.units.Cols > maxFastCols
	for i := 1; i < len(list) && !redo; i++ {
		redo = list[i].SqDist <= r.above(list[i-1].SqDist)
	}
	if redo {
		for i, m := range list {
			list[i].SqDist = kernel.Reference(x, r.units.Row(m.Unit))
		}
	}
}

// searchAll fills dst from every unit, unless the context is cancelled.
func (r *ranker) searchAll(ctx context.Context, s *scratch, dst []Match, x []float64) {
	list := dst[:0:len(dst)]
	for first := 0; first < r.units.Len && (first == 0 || ctx.Err() == nil); first += len(s.someUnits) {
		s.someUnits = sequence(s.someUnits, first, min(max(256, 4*len(dst)), r.units.Len-first))
		list = r.merge(s, list, x, s.someUnits)
	}
}

// sequence returns n numbers from first on, in dst if they fit.
func sequence(dst []int32, first, n int) []int32 {
	dst = rows.Resize(dst, n)
	for i := range dst {
		dst[i] = int32(first + i)
	}
	return dst
}

var firstUnits = [...]int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// searchTiny is searchAll with no scratch, for one or two of very few units.
// It reports false if there is a near tie.
func (r *ranker) searchTiny(dst []Match, x []float64) bool {
	n := r.units.Len
	var dists [len(firstUnits)]float64
	kernel.SqDists(dists[:n], x, r.units.Data, firstUnits[:n])
	return takeFew(dst, firstUnits[:n], dists[:n])
}
