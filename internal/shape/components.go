package shape

import (
	"cmp"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
)

// components returns the parts of the shape whose radius is above least, and the largest radius of any other.
// joins are the pairs of units by which thickening joins what the refit's links leave apart.
func (r *refit) components(joins [][]int32, least, noise float64) (found []Feature, doubt float64) {
	sets := disjoint.New(r.units.Len)
	for _, l := range r.links {
		sets.Join(int(l.A), int(l.B))
	}
	// join reports whether a link is short enough to join two parts.
	join := func(a, b int32) bool {
		half := r.distance(a, b) / 2
		if half <= least && sets.Join(int(a), int(b)) {
			doubt = max(doubt, half)
		}
		return half <= least
	}
	joins = slices.DeleteFunc(joins, func(ends []int32) bool { return join(ends[0], ends[1]) })
	var labels []int
	var gaps []float64
	for joined := true; joined; {
		var count int
		labels, count = sets.Labels()
		joined, gaps = false, make([]float64, count)
		for _, ends := range joins {
			for i, u := range ends {
				if part := labels[u]; labels[ends[0]] != labels[ends[1]] {
					a, b := r.narrowest(u, ends[1-i], labels)
					joined = join(a, b) || joined
					middle, half := r.enclose([]int32{a, b})
					gap := 2 * r.pastFringe(middle, half, noise)
					gaps[part] = min(gap, cmp.Or(gaps[part], gap))
				}
			}
		}
	}
	members := make([][]int32, len(gaps))
	for u, part := range labels {
		members[part] = append(members[part], int32(u))
	}
	for part, units := range members {
		centre, radius := r.enclose(units)
		found = append(found, Feature{Centre: centre, Radius: cmp.Or(gaps[part]/2, radius)})
	}
	return found, doubt
}

// narrowest returns the ends of the narrowest gap from a unit's part to another, near a link from it to a unit of another.
func (r *refit) narrowest(inner, outer int32, labels []int) (_, _ int32) {
	part, ends := labels[inner], [2]int32{inner, outer}
	for step := range 7 { // Each step moves one end to the nearest unit on its side of the gap.
		fixed, moved := ends[step%2], &ends[1-step%2]
		for _, u := range r.within(r.unit(fixed), r.distance(fixed, *moved)) {
			if (labels[u] == part) != (labels[fixed] == part) && r.distance(fixed, u) < r.distance(fixed, *moved) {
				*moved = u
			}
		}
	}
	return ends[0], ends[1]
}
