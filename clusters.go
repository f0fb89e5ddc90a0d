package topomap

import (
	"fmt"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/merge"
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
// may differ greatly in size, and are not joined by a few stray rows. A link
// whose count is zero counts as very slight. Groups with no link between them
// merge last, by the mean squared distance between their units.
//
// The groups for k are unions of those for k+1. Time and memory grow about in
// proportion to the links.
func (g *Graph) Clusters(k int) ([]int, error) {
	switch {
	case k < 1:
		return nil, &SettingError{Field: "k, the number of groups,", Value: k, Want: "at least 1"}
	case k > g.order():
		return nil, fmt.Errorf("%w: %d units for %d groups", ErrTooFewUnits, g.order(), k)
	}
	cuts := make([]merge.Cut, len(g.links))
	for n, l := range g.links {
		cuts[n] = merge.Cut{A: l.I, B: l.J, Count: l.Count}
	}
	groups := disjoint.New(g.order())
	left := merge.Linked(groups, cuts, k)
	if left > k {
		if err := merge.Nearest(groups, g.codebook.index.Units, k); err != nil {
			return nil, err
		}
	}
	labels, _ := groups.Labels()
	return labels, nil
}
