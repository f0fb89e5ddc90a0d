package topomap

import (
	"context"
	"fmt"
	"math"

	"github.com/topomap/topomap/internal/cluster"
	"github.com/topomap/topomap/internal/disjoint"
)

// Clusters divides the units into k groups, and returns the group of each.
// Groups are numbered from 0, in the order of their first units. A row's group
// is that of its nearest unit, groups[cells.Labels[row]].
//
// Groups follow curved shapes, may differ greatly in size, and are not joined by
// a few stray rows. They need no tuning: leave [NeuralGas.Units] at zero. The
// groups for k are unions of those for k+1. [Graph.MergeTree] gives the rule.
func (g *Graph) Clusters(k int) ([]int, error) {
	tree, err := g.MergeTree(context.Background())
	if err != nil {
		return nil, err
	}
	return tree.Clusters(k)
}

// AutoClusters is [Graph.Clusters] with the number of groups that [MergeTree.Auto] chooses.
func (g *Graph) AutoClusters() ([]int, error) {
	tree, err := g.MergeTree(context.Background())
	if err != nil {
		return nil, err
	}
	return tree.Clusters(tree.Auto())
}

// A MergeTree holds the groups of a graph for every k. It is immutable and safe
// for concurrent use.
type MergeTree struct{ tree cluster.Tree }

// A Merge joins two groups. They are numbered as in SciPy's linkage: of n units,
// group i < n is unit i alone, and group n + i is what merge i made.
type Merge struct {
	A, B  int     // A < B
	Units int     // in the two together
	Score float64 // lower for groups that are better separated
}

// MergeTree starts with each unit alone, and merges the two groups A and B with
// the greatest score until one group is left. The score is
//
//	(cut/vol A + cut/vol B) · √(1/|A| + 1/|B|) · √(saddle/peak) + 1/min(vol A, vol B)³.
//
// The first factor is the normalised cut. A group's volume sums the counts of
// the links at each of its units. The cut sums those of the links between the
// two, each divided by (1 + length²/m)², where m is the median squared length
// of a link. Each edge of the units' minimum spanning tree adds four rows,
// which holds thin shapes together and joins separate components.
//
// The second factor merges groups of few units first, since their cuts are noisy.
// The third keeps groups apart where the density dips between them. A
// unit's density is its volume over the mean squared distance to its two nearest.
// The peak is the lower of the groups' greatest densities, and the saddle is the
// greatest that both ends of a link between them have. The last term keeps a
// few stray rows from taking a group, however far away they are. If some count
// is below 1, the least stands for one row.
//
// A unit that is a copy of another, or is in no link with a count, has no rows.
// It is first merged with the nearest unit that has some, at an infinite score.
// If no link has a count, all count alike.
func (g *Graph) MergeTree(ctx context.Context) (*MergeTree, error) {
	if g.order() == 0 {
		return nil, fmt.Errorf("%w: a graph of 0 units has no groups", ErrTooFewUnits)
	}
	links := make([]cluster.Link, len(g.links))
	for n, l := range g.links {
		links[n] = cluster.Link{I: l.I, J: l.J, Count: l.Count}
	}
	tree, err := cluster.Build(ctx, g.codebook.index.Units, links)
	if err != nil {
		return nil, err
	}
	return &MergeTree{*tree}, nil
}

// Clusters returns the groups that are left after all but the last k − 1 merges,
// as [Graph.Clusters] does. k may not exceed the number of units with rows.
func (t *MergeTree) Clusters(k int) ([]int, error) {
	switch units := len(t.tree.Merges) + min(1, t.tree.WithRows); {
	case k < 1:
		return nil, &SettingError{Field: "k, the number of groups,", Value: k, Want: "at least 1"}
	case k > units:
		return nil, fmt.Errorf("%w: %d units for %d groups", ErrTooFewUnits, units, k)
	case k > t.tree.WithRows:
		return nil, fmt.Errorf("%w: only %d of the %d units have rows, for %d groups", ErrTooFewUnits, t.tree.WithRows, units, k)
	}
	return t.tree.Cut(k), nil
}

// Auto returns the number of groups that the scores suggest, from 2 to half the
// units. It is the least k that comes within 0.2 of the greatest
//
//	h(k) − 1.75 log k + (3/d)⁴·(h(k) − h(k−1)),
//
// where h(k) is the logarithm of 10⁻⁵ plus the least score of the merges that
// leave k groups, and d estimates the data's dimension. Where the data fills few
// dimensions that is the widest gap in the scores, and where it fills many, their knee.
func (t *MergeTree) Auto() int { return t.tree.Auto() }

// Merges returns all the merges in order, one fewer than there are units.
// Their scores mostly fall, but a merge can make a pair with a higher one.
func (t *MergeTree) Merges() []Merge {
	merges, sets := make([]Merge, len(t.tree.Merges)), disjoint.New(len(t.tree.Merges)+1)
	numbers, sizes := make([]int, len(sets)), make([]int, len(sets))
	for u := range numbers {
		numbers[u], sizes[u] = u, 1
	}
	for n, m := range t.tree.Merges {
		i, j := sets.Find(m.I), sets.Find(m.J)
		merges[n] = Merge{min(numbers[i], numbers[j]), max(numbers[i], numbers[j]), sizes[i] + sizes[j], m.Score}
		sets.Join(i, j)
		numbers[sets.Find(i)], sizes[sets.Find(i)] = len(sets)+n, merges[n].Units
	}
	return merges
}

// defaultUnits returns the number of units for so many rows. Groups need a few
// rows for each unit, and gained nothing from more than 300 units.
func defaultUnits(rows int) int {
	return min(rows, max(10, min(rows/3, int(6*math.Sqrt(float64(rows))), 300)))
}
