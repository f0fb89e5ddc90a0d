// Package cluster merges the units of a map into groups. Graph.MergeTree, in the
// root package, states the rule, and docs/groups.md gives the reasons.
package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/rows"
)

// A Link joins two units, and has the count of the rows that chose it.
type Link struct {
	I, J  int
	Count float64
}

// A Merge joins the groups that hold two units.
type Merge struct {
	I, J  int
	Score float64
}

// A Tree is all the merges, in order, that take the units to one group.
type Tree struct {
	Merges   []Merge
	WithRows int // the units that have rows; the others are merged first

	dimension float64
}

// Build merges the units, of which there is at least one.
func Build(ctx context.Context, units *rows.Block, links []Link) (*Tree, error) {
	kept, place, err := unitsWithRows(ctx, units, links)
	if err != nil {
		return nil, err
	}
	t := &Tree{WithRows: len(kept)}
	for u, p := range place {
		if kept[p] != u {
			t.Merges = append(t.Merges, Merge{kept[p], u, math.Inf(1)})
		}
	}
	if len(kept) == 1 {
		return t, nil
	}
	if units, err = units.Source().Pick(kept).Copy(ctx); err != nil {
		return nil, err
	}
	near, err := findNeighbours(ctx, units)
	if err != nil {
		return nil, err
	}
	spanning, err := spanningTree(ctx, units, near)
	if err != nil {
		return nil, err
	}
	links, oneRow := relativeCounts(links, place)
	m := newMerger(units, near, links, spanning, oneRow)
	for range len(kept) - 1 {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		best := m.mergeBest()
		t.Merges = append(t.Merges, Merge{kept[best.a], kept[best.b], best.score})
	}
	t.dimension = near.dimension()
	return t, nil
}

// Cut returns the group of each unit when k are left, numbered in the order of their first units.
func (t *Tree) Cut(k int) []int {
	sets := disjoint.New(len(t.Merges) + 1)
	for _, m := range t.Merges[:len(sets)-k] {
		sets.Join(m.I, m.J)
	}
	labels, _ := sets.Labels()
	return labels
}

// Auto returns the number of groups at which the scores start to fall faster
// than they do within one population.
func (t *Tree) Auto() int {
	const (
		apart = 1e-5 // Groups with a lower score are all equally far apart.
		slope = 1.75 // Within one population, scores grow as about this power of k.
		noise = 0.2  // A greater k must be better by more than this.
	)
	// In few dimensions a boundary shows as one sharp fall, and in many as a bend.
	sharpness := math.Pow(3/t.dimension, 4)
	values, made := make([]float64, max(0, t.WithRows/2-1)), math.Inf(1) // of each k from 2
	if len(values) == 0 {
		return min(2, t.WithRows)
	}
	for i, m := range t.Merges {
		k, next := len(t.Merges)+1-i, min(made, math.Log(m.Score+apart))
		if k-2 < len(values) {
			values[k-2] = made - slope*math.Log(float64(k)) + sharpness*(made-next)
		}
		made = next
	}
	enough := slices.Max(values) - noise
	return 2 + slices.IndexFunc(values, func(v float64) bool { return v >= enough })
}

// relativeCounts returns the links that have a count, between the units' places,
// and the count of one row. The greatest count becomes 1, so that no sum
// overflows. If none has a count, each stands for many rows.
func relativeCounts(links []Link, place []int) (counted []Link, oneRow float64) {
	const least, many = 1e-150, 1e6 // The first is such that no quotient overflows.
	most, oneRow := 0.0, 1.0
	for _, l := range links {
		most, oneRow = max(most, l.Count), min(oneRow, cmp.Or(l.Count, 1))
	}
	for _, l := range links {
		if most == 0 {
			counted = append(counted, Link{place[l.I], place[l.J], 1})
		} else if l.Count > 0 {
			counted = append(counted, Link{place[l.I], place[l.J], max(l.Count/most, least)})
		}
	}
	return counted, max(oneRow/cmp.Or(most, many), least)
}

// unitsWithRows leaves out the units that are nearest to no row: copies of an
// earlier unit, which lose every tie, and those in no link that a row chose.
// It also returns, for each of all the units, the place of its nearest in kept.
func unitsWithRows(ctx context.Context, units *rows.Block, links []Link) (kept, place []int, err error) {
	chosen := make([]bool, units.Len)
	for _, l := range links {
		if l.Count > 0 {
			chosen[l.I], chosen[l.J] = true, true
		}
	}
	var candidates []int
	for u, counted := 0, slices.Contains(chosen, true); u < units.Len; u++ {
		if chosen[u] || !counted {
			candidates = append(candidates, u)
		}
	}
	kept, err = units.Source().Pick(candidates).Distinct(ctx, units.Len, 0)
	if err != nil {
		return nil, nil, err
	}
	place = slices.Repeat([]int{-1}, units.Len)
	for i, c := range kept {
		kept[i], place[candidates[c]] = candidates[c], i
	}
	if len(kept) == units.Len {
		return kept, place, nil
	}
	var spare []int
	for u, p := range place {
		if p < 0 {
			spare = append(spare, u)
		}
	}
	found, err := nearestAmong(ctx, units, spare, kept)
	if err != nil {
		return nil, nil, err
	}
	for i, m := range found {
		place[spare[i]] = m.Unit
	}
	return kept, place, nil
}
