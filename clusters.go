package topomap

import (
	"fmt"

	"github.com/topomap/topomap/internal/cluster"
)

// Clusters divides the units into k groups, and returns the group of each.
// Groups are numbered from 0, in the order of their first units. A row's group
// is that of its nearest unit, groups[cells.Labels[row]].
//
// Each unit starts alone, and the two groups A and B with the greatest
//
//	cut/vol(A) + cut/vol(B)
//
// are merged until k are left. Here cut sums the counts of the links between
// them, and vol those at each of a group's units. So groups follow curved shapes,
// may differ greatly in size, and are not joined by a few stray rows.
//
// Two more rules serve rare groups and outliers. A link over √2 times the median
// length adds less to a cut, by the sixth power of its length but never below one
// row, so one far unit with many rows can be a group. And separate components,
// which stay apart while any score is above 0.01, are then bridged where they come
// closest: by less than one row, and less the wider the gap. So near components
// join before far ones, and a clump of stray rows does not take a whole group.
//
// A unit that is a copy of another, or is in no link with a count, has no rows.
// It is in the group of the nearest unit that has some, and k may not exceed the
// number of those. If no link has a count, all count alike.
//
// Learn about ten units for each group, and keep ten or more rows for each unit.
// The groups for k are unions of those for k+1.
func (g *Graph) Clusters(k int) ([]int, error) {
	switch {
	case k < 1:
		return nil, &SettingError{Field: "k", Value: k, Want: "at least 1"}
	case k > g.order():
		return nil, fmt.Errorf("%w: %d units for %d groups", ErrTooFewUnits, g.order(), k)
	}
	links := make([]cluster.Link, len(g.links))
	for n, l := range g.links {
		links[n] = cluster.Link{I: l.I, J: l.J, Count: l.Count}
	}
	return cluster.Groups(g.codebook.index.Units, links, k)
}
