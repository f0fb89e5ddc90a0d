package online

import (
	"cmp"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/kernel"
)

// WithoutShortcuts returns the edges, less those that are both long and not
// needed to hold the map together. An edge is long if it is over three times
// the resolution, and three times the shortest edge at each of its ends.
//
// Where units are within a resolution of every pattern, two that share a pattern
// are seldom that far apart. Such edges date from when the units were sparse,
// and may cross a gap that the units around them now show.
func (s *State) WithoutShortcuts(cols int, resolution float64) []Edge {
	point := func(unit int32) []float64 { return s.Points[int(unit)*cols:][:cols] }
	lengths, shortest := make([]float64, len(s.Edges)), slices.Repeat([]float64{math.Inf(1)}, len(s.Units))
	for n, e := range s.Edges {
		lengths[n] = math.Sqrt(kernel.Reference(point(e.I), point(e.J)))
		shortest[e.I], shortest[e.J] = min(shortest[e.I], lengths[n]), min(shortest[e.J], lengths[n])
	}
	var long []int
	parts := disjoint.New(len(s.Units))
	for n, e := range s.Edges {
		if isLong(lengths[n], max(resolution, shortest[e.I], shortest[e.J])) {
			long = append(long, n)
		} else {
			parts.Join(int(e.I), int(e.J))
		}
	}
	slices.SortStableFunc(long, func(a, b int) int { return cmp.Compare(lengths[a], lengths[b]) })
	kept := slices.Clone(s.Edges)
	for _, n := range long {
		if !parts.Join(int(kept[n].I), int(kept[n].J)) {
			kept[n].I = absent
		}
	}
	return slices.DeleteFunc(kept, func(e Edge) bool { return e.I == absent })
}

func isLong(length, beside float64) bool { return length > 3*beside }

// Neighbours returns, in order, the units that a snapshot links to the given one.
// The resolution is that of WithoutShortcuts, or zero. The next search reuses the slice.
func (s *Store) Neighbours(unit int, resolution float64) []int32 {
	others := s.query.units[:0]
	for _, end := range s.ends[unit] {
		if resolution == 0 || !s.isShortcut(s.segment(int32(unit), end.other), resolution) {
			others = append(others, end.other)
		}
	}
	slices.Sort(others)
	s.query.units = others
	return others
}

// A segment is an edge with its length.
type segment struct {
	length float64
	i, j   int32 // i < j
}

func (s *Store) segment(a, b int32) segment {
	s.positions = s.AppendPosition(s.positions[:0], int(a))
	return segment{math.Sqrt(s.SqDist(int(b), s.positions)), min(a, b), max(a, b)}
}

// before is the order in which WithoutShortcuts takes the long edges.
func (e segment) before(f segment) bool {
	return cmp.Or(cmp.Compare(e.length, f.length), cmp.Compare(e.i, f.i), cmp.Compare(e.j, f.j)) < 0
}

func (s *Store) isLong(edge segment, resolution float64) bool {
	longAt := func(unit int32) bool {
		return slices.ContainsFunc(s.ends[unit], func(e end) bool { return isLong(edge.length, s.segment(unit, e.other).length) })
	}
	return isLong(edge.length, resolution) && longAt(edge.i) && longAt(edge.j)
}

// detour is the working memory of isShortcut.
type detour struct {
	reached [2][]int32 // from each end
	side    []uint8    // for each unit, 1 or 2 once it is reached
}

// isShortcut reports whether WithoutShortcuts drops an edge: it is long, and its
// ends are joined by edges that are not, or that come before it. The search goes
// from both ends in turn, so at worst it exhausts the smaller of two parts.
func (s *Store) isShortcut(edge segment, resolution float64) bool {
	if !s.isLong(edge, resolution) {
		return false
	}
	d := &s.detour
	d.side = extend(d.side, len(s.ids))
	d.reached = [2][]int32{append(d.reached[0][:0], edge.i), append(d.reached[1][:0], edge.j)}
	d.side[edge.i], d.side[edge.j] = 1, 2
	defer func() {
		for _, units := range d.reached {
			for _, unit := range units {
				d.side[unit] = 0
			}
		}
	}()
	for next := 0; next/2 < len(d.reached[next%2]); next++ {
		unit := d.reached[next%2][next/2]
		for _, end := range s.ends[unit] {
			if d.side[end.other] == d.side[unit] {
				continue
			}
			if way := s.segment(unit, end.other); !way.before(edge) && s.isLong(way, resolution) {
				continue
			}
			if d.side[end.other] != 0 {
				return true
			}
			d.side[end.other], d.reached[next%2] = d.side[unit], append(d.reached[next%2], end.other)
		}
	}
	return false
}
