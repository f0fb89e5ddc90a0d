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
		if lengths[n] > 3*max(resolution, shortest[e.I], shortest[e.J]) {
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
