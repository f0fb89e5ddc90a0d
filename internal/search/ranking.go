package search

import (
	"context"
	"math"
	"sync"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

const (
	// underflow exceeds all that underflow can do to a squared distance.
	underflow = 0x1p-1000
	// maxFastCols is the most columns for which kernel.SqDists is sure to be
	// within 1e-12 of the reference.
	maxFastCols = 4096
	// sortAtRanks is the k from which many candidates are sorted before they are inserted.
	sortAtRanks = 32
	// maxTied limits the units that wait for breakTies, and so the time that it takes.
	maxTied = 1024
)

// A ranker orders units as kernel.Reference does, with ties going to the lower
// number. It goes by the quicker kernel.SqDists, and asks the reference only about
// near ties: distances so close that rounding may have swapped them. Those for a
// list's last place are decided as candidates are merged (breakTies), and the
// others once it is finished (remeasureTies).
type ranker struct {
	units *rows.Block
	// tolerance is twice the greatest relative difference between the two distances.
	tolerance float64
	grain     func() float64 // of the units
}

func newRanker(units *rows.Block) ranker {
	return ranker{units, float64(units.Cols+8) * 0x1p-51, sync.OnceValue(func() float64 { return grain(units.Data) })}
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

// merge adds the picked units to a list of the nearest to x so far, which it
// returns. The list's capacity is k.
func (r *ranker) merge(s *scratch, list []Match, x []float64, picks []int32) []Match {
	list = r.add(s, list, x, picks)
	if len(s.tied) > 0 {
		r.breakTies(s, list, x)
	}
	return list
}

// add is merge for one of several lots of candidates. Units that are left out by a
// near tie wait in s, so breakTies must be called before s is used for another row.
func (r *ranker) add(s *scratch, list []Match, x []float64, picks []int32) []Match {
	k, n := cap(list), len(picks)
	if len(s.tied) > maxTied+4*k {
		r.breakTies(s, list, x)
	}
	s.dists = rows.Resize(s.dists, n)
	kernel.SqDists(s.dists, x, r.units.Data, picks)
	limit, fresh := r.limit(list), len(list) == 0 && n >= k
	if fresh && k <= 2 && takeFew(list[:k], picks, s.dists) {
		return list[:k]
	}
	if k > 2 && fresh && n <= 4*k+16 || k >= sortAtRanks && countUpTo(s.dists, limit) > k/4 {
		return r.addSorted(s, list, picks)
	}
	for i, d := range s.dists {
		if d <= limit {
			list = r.insert(s, list, Match{Unit: int(picks[i]), SqDist: d})
			limit = r.limit(list)
		}
	}
	return list
}

// takeFew fills a list of one or two with no branch to mispredict. It reports
// false if there is a near tie.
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

func countUpTo(dists []float64, limit float64) (n int) {
	for _, d := range dists {
		n += oneIf(d <= limit)
	}
	return n
}

// addSorted is the rest of add for many candidates. It first sorts them by
// keys, which all differ and are nearly in the right order, so that few have to be moved.
func (r *ranker) addSorted(s *scratch, list []Match, picks []int32) []Match {
	n, most, limit := len(list), len(list)+len(picks), r.limit(list)
	if len(s.sortKeys) < most+8 {
		s.sortKeys, s.ranks, s.unsorted, s.sorted = make([]float64, 2*most+8), make([]float64, 2*most+8), make([]Match, 2*most), make([]Match, 2*most)
	}
	keys, all := s.sortKeys, s.unsorted
	for i, m := range list {
		all[i], keys[i] = m, keyOf(m)
	}
	for i, d := range s.dists {
		m := Match{Unit: int(picks[i]), SqDist: d}
		all[n], keys[n] = m, keyOf(m)
		n += oneIf(d <= limit)
	}
	s.sortByKeys(0, n, cap(list))
	list = list[:min(n, cap(list))]
	previous := -1.0
	for i, m := range s.sorted[:len(list)] {
		if list[i] = m; m.SqDist <= previous {
			replaceLast(list[:i+1], m)
		} else {
			previous = m.SqDist
		}
	}
	limit = r.limit(list)
	for _, m := range s.sorted[len(list):n] {
		if m.SqDist <= limit {
			r.insert(s, list, m)
		}
	}
	return list
}

func keyOf(m Match) float64 {
	return math.Float64frombits(math.Float64bits(m.SqDist)&^indexMask | uint64(m.Unit))
}

// sortScratch is the memory of addSorted. The keys have room for padding.
type sortScratch struct {
	sortKeys, ranks  []float64
	unsorted, sorted []Match
}

// sortByKeys moves the unsorted matches from lo up to hi into sorted. Those from
// k on may stay in any order. It has few branches to mispredict.
func (s *sortScratch) sortByKeys(lo, hi, k int) {
	switch n := hi - lo; {
	case lo >= k:
		copy(s.sorted[lo:], s.unsorted[lo:hi])
	case n > 16*kernel.Active().Lanes():
		mid := min(lo+n/2, k)
		kd.Select(s.sortKeys[lo:hi], s.unsorted[lo:hi], mid-lo)
		s.sortByKeys(mid, hi, k) // first, since the other's padding overwrites its keys
		s.sortByKeys(lo, mid, k)
	default:
		far, ranks, sorted := math.Inf(1), s.ranks, s.sorted[lo:]
		*(*[8]float64)(s.sortKeys[hi:]) = [8]float64{far, far, far, far, far, far, far, far}
		kernel.Ranks(ranks, s.sortKeys[lo:][:(n+7)&^7])
		for i, m := range s.unsorted[lo:hi] {
			sorted[int(ranks[i])] = m
		}
	}
}

// insert puts m in its place in the list, and leaves out the last if that is then too long.
func (r *ranker) insert(s *scratch, list []Match, m Match) []Match {
	if n := len(list); n < cap(list) {
		list = list[:n+1]
		replaceLast(list, m)
		return list
	}
	if last := list[len(list)-1]; before(m, last) {
		replaceLast(list, m)
		m = last
	}
	r.leaveOut(s, list, m)
	return list
}

// replaceLast drops the last match of a sorted list, and puts m in its place in the order.
func replaceLast(list []Match, m Match) {
	at := len(list) - 1
	for ; at > 0 && before(m, list[at-1]); at-- {
		list[at] = list[at-1]
	}
	list[at] = m
}

func before(a, b Match) bool { return a.SqDist < b.SqDist || a.SqDist == b.SqDist && a.Unit < b.Unit }

func compare(a, b Match) int { return oneIf(before(b, a)) - oneIf(before(a, b)) }

// searchAll fills dst from every unit, unless the context is cancelled.
func (r *ranker) searchAll(ctx context.Context, s *scratch, dst []Match, x []float64) {
	list := dst[:0:len(dst)]
	for first := 0; first < r.units.Len && (first == 0 || ctx.Err() == nil); first += len(s.someUnits) {
		s.someUnits = sequence(s.someUnits, first, min(max(256, 4*len(dst)), r.units.Len-first))
		list = r.add(s, list, x, s.someUnits)
	}
	r.breakTies(s, list, x)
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
