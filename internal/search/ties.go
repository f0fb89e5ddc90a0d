package search

import (
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// leaveOut keeps a match that missed a full list, if that was by a near tie.
func (r *ranker) leaveOut(s *scratch, list []Match, m Match) {
	if r.units.Cols >= rows.Wide && m.SqDist <= r.above(list[len(list)-1].SqDist) {
		s.tied = append(s.tied, m)
	}
}

// breakTies lets the units that were left out of a list by a near tie compete
// for its last places, by their reference distances.
func (r *ranker) breakTies(s *scratch, list []Match, x []float64) {
	if len(s.tied) == 0 {
		return
	}
	tied, least, limit := s.tied[:0], math.Inf(1), r.limit(list)
	for _, m := range s.tied {
		if m.SqDist <= limit {
			tied, least = append(tied, m), min(least, m.SqDist)
		}
	}
	if s.tied = s.tied[:0]; len(tied) == 0 || r.exact(x, limit) {
		return
	}
	contested := list[slices.IndexFunc(list, func(m Match) bool { return least <= r.above(m.SqDist) }):]
	r.remeasure(contested, x)
	r.remeasure(tied, x)
	if len(contested) > maxTied/4 {
		tied = append(tied, contested...)
		slices.SortFunc(tied, compare)
		copy(contested, tied)
	} else {
		slices.SortFunc(contested, compare)
		for _, m := range tied {
			if before(m, contested[len(contested)-1]) {
				replaceLast(contested, m)
			}
		}
	}
	for i, m := range contested { // Which distance is reported must not depend on the method.
		contested[i] = r.match(x, m.Unit)
	}
	slices.SortFunc(list, compare)
}

// needsReference reports whether a finished list has a near tie, or distances that may be too coarse.
func (r *ranker) needsReference(list []Match) bool {
	redo := r.units.Cols > maxFastCols
	for i := 1; i < len(list) && !redo; i++ {
		redo = list[i].SqDist <= r.above(list[i-1].SqDist)
	}
	return redo && r.units.Cols >= rows.Wide
}

// remeasureTies gives such a list the reference's distances
// and order, so that its distances never fall and equal ones are equal.
func (r *ranker) remeasureTies(list []Match, x []float64) {
	if !r.exact(x, list[len(list)-1].SqDist) {
		r.remeasure(list, x)
		slices.SortFunc(list, compare)
	}
}

// remeasure gives the matches their kernel.Reference distances. One such sum waits
// for each addition, so four go side by side.
func (r *ranker) remeasure(matches []Match, x []float64) {
	for i, last := 0, len(matches)-1; i <= last; i += 4 {
		a, b, c, d := &matches[i], &matches[min(i+1, last)], &matches[min(i+2, last)], &matches[min(i+3, last)]
		a.SqDist, b.SqDist, c.SqDist, d.SqDist = fourReferences(x, r.units.Row(a.Unit), r.units.Row(b.Unit), r.units.Row(c.Unit), r.units.Row(d.Unit))
	}
}

func fourReferences(x, a, b, c, d []float64) (sa, sb, sc, sd float64) {
	a, b, c, d = a[:len(x)], b[:len(x)], c[:len(x)], d[:len(x)]
	for i, v := range x {
		da, db, dc, dd := a[i]-v, b[i]-v, c[i]-v, d[i]-v
		sa, sb, sc, sd = sa+float64(da*da), sb+float64(db*db), sc+float64(dc*dc), sd+float64(dd*dd)
	}
	return sa, sb, sc, sd
}

// exact reports whether squared distances from x, up to d, have no rounding in
// any order of summing. That is so for counts and the like: if all values are
// multiples of g, every term and partial sum is a multiple of g², and float64 has
// all of those that are under 2⁵³·g².
func (r *ranker) exact(x []float64, d float64) bool {
	under := func(g float64) bool { return g > 0x1p-500 && d < 0x1p53*g*g }
	return under(grain(x)) && under(r.grain())
}

// exactKeys reports whether keys for distances up to d order the units exactly, ties
// included. They do if the low bits that hold a unit's number were zeros.
func (r *ranker) exactKeys(x []float64, d float64) bool {
	return r.exact(x, d*4*float64(kernel.IDMask+1))
}

// grain returns the greatest power of two that divides all the values. It gives
// up, and returns 0, at a value whose own square would be rounded.
func grain(values []float64) float64 {
	const fraction, lowHalf = 1<<52 - 1, 1<<26 - 1
	least := math.Inf(1)
	for _, v := range values {
		bits := math.Float64bits(v) &^ (1 << 63)
		if bits&lowHalf != 0 {
			return 0
		}
		rest := bits & (bits - 1) // without its lowest bit
		if bits&fraction == 0 {
			rest = 0
		}
		if low := math.Float64frombits(bits) - math.Float64frombits(rest); low < least && low > 0 {
			least = low
		}
	}
	return least
}
