package online

import "slices"

// usualDegree is the number of edges that a unit has room for at first.
const usualDegree = 8

// edges holds the edges between units, each with an age and a count.
type edges struct {
	ends     [][]end // of each unit, in no particular order
	ages     []int32
	counts   []uint64
	spare    []int32 // numbers of edges that are not in use
	isolated []int32 // the result of Hebb
}

// end is an edge as one of its units sees it.
type end struct{ other, edge int32 }

// addUnit makes room for the edges of the next unit.
func (e *edges) addUnit() {
	unit := len(e.ends)
	e.ends = slices.Grow(e.ends, 1)[:unit+1]
	e.ends[unit] = slices.Grow(e.ends[unit][:0], usualDegree)
}

// Link joins two units, which have no edge yet, by a new one.
func (e *edges) Link(a, b int) (edge int32) {
	if last := len(e.spare) - 1; last >= 0 {
		edge, e.spare = e.spare[last], e.spare[:last]
		e.ages[edge], e.counts[edge] = 0, 0
	} else {
		edge, e.ages, e.counts = int32(len(e.ages)), append(e.ages, 0), append(e.counts, 0)
	}
	e.ends[a] = append(e.ends[a], end{int32(b), edge})
	e.ends[b] = append(e.ends[b], end{int32(a), edge})
	return edge
}

// Unlink removes the edge between two units, if they have one.
func (e *edges) Unlink(a, b int) {
	if edge := e.detach(a, b); edge != absent {
		e.detach(b, a)
		e.spare = append(e.spare, edge)
	}
}

// isolate removes all the edges of a unit.
func (e *edges) isolate(unit int) {
	for len(e.ends[unit]) > 0 {
		e.Unlink(unit, int(e.ends[unit][0].other))
	}
}

// detach drops the end at a of its edge to b, and returns that edge or absent.
// The last end of a takes its place.
func (e *edges) detach(a, b int) int32 {
	ends := e.ends[a]
	for i, end := range ends {
		if int(end.other) == b {
			ends[i], e.ends[a] = ends[len(ends)-1], ends[:len(ends)-1]
			return end.edge
		}
	}
	return absent
}

// Hebb ages the edges of first, makes its edge to second new, and removes those
// that are older than maxAge. It returns the units that thereby lost their last
// edge, in order, in a slice that the next call reuses.
func (e *edges) Hebb(first, second int, maxAge int32) (isolated []int32) {
	chosen, oldest, ages := int32(absent), int32(0), e.ages
	for _, end := range e.ends[first] {
		ages[end.edge]++
		oldest = max(oldest, ages[end.edge])
		// This keeps the edge to second without a branch.
		match := int32(uint32(end.other^int32(second))-1) >> 31
		chosen += match & (end.edge + 1)
	}
	if chosen == absent {
		chosen = e.Link(first, second)
	}
	e.ages[chosen] = 0
	e.counts[chosen]++
	if oldest <= maxAge {
		return nil
	}
	return e.expire(first, maxAge)
}

func (e *edges) expire(unit int, maxAge int32) (isolated []int32) {
	e.isolated = e.isolated[:0]
	for _, end := range slices.Backward(e.ends[unit]) {
		if e.ages[end.edge] > maxAge {
			e.Unlink(unit, int(end.other))
			if len(e.ends[end.other]) == 0 {
				e.isolated = append(e.isolated, end.other)
			}
		}
	}
	slices.Sort(e.isolated)
	return e.isolated
}
