package shape

import (
	"context"
	"slices"

	"github.com/topomap/topomap/internal/search"
	"github.com/topomap/topomap/internal/shape/homology"
)

// thicken returns the refit's links, and then ever longer ones until every hole is
// filled. Those enter at the time start plus their length.
//
// To keep them few, their greatest length doubles in steps from the given one, and before each the
// units merge into a coarser net. A unit merges by handing its links to another, which
// leaves the homology as if it were gone (Dey, Shi and Wang, "SimBa", 2016).
func (r *refit) thicken(ctx context.Context, start, length float64) []homology.Edge {
	all, linked := slices.Clone(r.links), make(pairs, 2*len(r.links))
	for _, l := range all {
		linked.add(l.A, l.B)
	}
	units, index, live := upTo(r.units.Len), r.index, r.links // what has not merged yet
	into := make([]int32, r.units.Len)
	for ; len(units) > 1 && ctx.Err() == nil; length *= 2 {
		seeds, cells := merge(ctx, index, length)
		for i, seed := range seeds {
			seeds[i] = units[seed]
		}
		for i, u := range units {
			into[u] = int32(seeds[cells[i]])
		}
		link := func(a, b int32) {
			if linked.add(a, b) {
				all = append(all, homology.Edge{A: a, B: b, At: start + r.distance(a, b)})
			}
		}
		before, kept := live, make(pairs)
		units, index, live = seeds, search.New(pick(r.units, seeds)), nil
		keep := func(a, b int32) {
			if kept.add(a, b) {
				live = append(live, homology.Edge{A: a, B: b})
				link(a, b)
			}
		}
		for _, l := range before { // The lower end merges first.
			link(into[min(l.A, l.B)], max(l.A, l.B))
			keep(into[l.A], into[l.B])
		}
		var near []search.Match
		for _, u := range units {
			near = index.Within(near[:0], r.units.Row(u), length*length)
			for _, m := range near {
				keep(int32(u), int32(units[m.Unit]))
			}
		}
	}
	return all
}

// merge returns a net of some units for links of some length. A finer one places holes better, so it is used if it is small.
func merge(ctx context.Context, index *search.Index, length float64) (seeds, cells []int) {
	const few = 250 // units, which may all be linked at little cost
	var near []search.Match
	for _, radius := range []float64{length / 3, length / 4.5, length / 7} {
		finer, finerCells := net(ctx, index.Units.Len, func(seed int) []search.Match {
			near = index.Within(near[:0], index.Units.Row(seed), radius*radius)
			return near
		})
		if seeds == nil || len(finer) <= few {
			seeds, cells = finer, finerCells
		}
		if len(finer) > few {
			break
		}
	}
	return seeds, cells
}

// pairs is a set of links.
type pairs map[uint64]struct{}

// add reports whether two units differ, and were not yet linked.
func (p pairs) add(a, b int32) bool {
	n := len(p)
	if a != b {
		p[uint64(min(a, b))<<32|uint64(max(a, b))] = struct{}{}
	}
	return len(p) > n
}
