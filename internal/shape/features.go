package shape

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/median"
	"github.com/topomap/topomap/internal/shape/homology"
)

// A Feature is a component, loop or cavity, in the space of the rows. Its points are padded as rows are.
type Feature struct {
	Dim    int
	Centre []float64
	Radius float64
	Cycle  [][]float64
}

// margin is the factor by which a hole in doubt, or the depth of noise or strays, may exceed its measure.
const margin = 1.2

// features returns what the refit's links leave open, and the radius of the largest
// feature that its cells could hide or its links could fill.
func (r *refit) features(ctx context.Context, noise float64) (found []Feature, hidden float64, err error) {
	start, usual := slices.Max(r.reach), median.Of(slices.Clone(r.reach))
	classes, edges, err := homology.Classes(ctx, r.units.Len, r.thicken(ctx, start))
	if err != nil {
		return nil, 0, err
	}
	found, hidden = r.components(edges), start/2
	slices.SortStableFunc(classes, func(a, b homology.Class) int { return cmp.Compare(a.Birth, b.Birth) })
	loops, pinched := newLoops(r, classes, edges), false
	solid, pocket := len(found), 0.0 // the components less their cavities, and the widest cavity in doubt
	for _, c := range classes {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		// A hole that only thickening makes is none, unless the gap that it has to close could itself be false.
		if c.Dim == 0 && c.Death > start || c.Birth > start && r.distance(c.First.A, c.First.B) > 1.3*start+2*noise {
			continue
		}
		// Cliques fill a round hole when their links are this many times its radius.
		f, counts := Feature{Dim: c.Dim, Radius: c.Death / []float64{2, math.Sqrt(3), math.Sqrt(8.0 / 3)}[c.Dim]}, false
		switch {
		case c.Death > start:
			f.Centre, f.Radius = r.hole(c.Filling)
			if length := lengthAt(c.Death, start); f.Radius < length/4 { // The filling is a sliver at the hole's edge.
				if c.Dim == 2 {
					f.Centre, f.Radius = r.cavityNear(f.Centre, length)
				}
				f.Radius = max(f.Radius, length/5)
			}
			counts = c.Birth <= start && (c.Dim == 2 || !r.bridges(c.First, f.Radius))
			if counts && c.Dim == 1 {
				f = loops.trace(c, f, start)
			}
			counts = counts && r.standsOut(c, f, usual)
			if strain := r.strain(c.First); c.Dim == 2 && c.Birth <= start {
				// A narrow cavity that closes late may be a nook, or a part of an earlier one beyond a neck.
				if counts = counts && (f.Radius > usual || strain < 0.9) && (f.Radius > start || strain < 0.8 || solid > 0); counts {
					solid--
					hidden = max(hidden, margin*c.Birth/math.Sqrt(3)) // Its last link may have closed a true opening.
				} else {
					pocket = max(pocket, f.Radius)
				}
			}
		case c.Dim == 1 && c.Death > 4*c.Birth && !pinched:
			// A tube can be plain where the rows are dense, and yet be pinched shut where they are sparse.
			// Unlike the rim of a sparse patch, its loop is no larger than the triangle that fills it.
			// Only one counts, since a second may be the same tube, beyond the pinch.
			cycle := loops.around(c, c.First.A, c.Death/4)
			if centre, radius := r.enclose(cycle); radius < 1.2*f.Radius && radius > 2*c.Birth {
				f, counts, pinched = Feature{1, centre, radius, r.positions(cycle)}, true, true
			}
		}
		if counts {
			found = append(found, f)
		} else {
			hidden = max(hidden, margin*f.Radius)
		}
	}
	// Where some narrow cavities are in doubt, so are the others of their size.
	return slices.DeleteFunc(found, func(f Feature) bool { return f.Dim == 2 && f.Radius < min(usual, margin*pocket) }), hidden, nil
}

// strain returns an edge's length, as a share of what its units reach.
func (r *refit) strain(e homology.Edge) float64 {
	return r.distance(e.A, e.B) / max(r.reach[e.A], r.reach[e.B])
}

// bridges reports whether the link that closes a loop may join parts that are only near. A true loop
// has many ways around, and so closes early. One that is narrower than the link's reach must close earlier still.
func (r *refit) bridges(e homology.Edge, radius float64) bool {
	return r.strain(e) > 0.7 || r.strain(e) > 0.5 && radius < max(r.reach[e.A], r.reach[e.B])
}

// standsOut reports whether a hole is the shape's, rather than made by the link that closes it.
func (r *refit) standsOut(c homology.Class, f Feature, usualReach float64) bool {
	// Links that span a narrow gap here and there leave pockets of half their length, and a little more between units.
	rim, _ := r.nearest(f.Centre)
	pocket := f.Radius < 0.6*c.Birth+0.12*r.reach[rim]
	// A stray in a tube or between sheets reaches farther than is usual, and divides the space that it reaches across.
	reach := max(r.reach[c.First.A], r.reach[c.First.B])
	plug := f.Radius < min(1.5*usualReach, 0.8*reach-usualReach/4) || c.Dim == 1 && f.Radius < reach/2
	return !pocket && !plug
}

// components returns the parts that the refit's links leave apart. edges are those of thicken, in order of time.
func (r *refit) components(edges []homology.Edge) []Feature {
	sets := disjoint.New(r.units.Len)
	for _, l := range r.links {
		sets.Join(int(l.A), int(l.B))
	}
	labels, count := sets.Labels()
	members, found := make([][]int32, count), make([]Feature, count)
	for u, label := range labels {
		members[label] = append(members[label], int32(u))
	}
	for i, units := range members {
		centre, radius := r.enclose(units)
		found[i] = Feature{Centre: centre, Radius: radius}
	}
	met := make([]bool, count)
	for _, e := range edges {
		for _, u := range [2]int32{e.A, e.B} {
			if part := labels[u]; labels[e.A] != labels[e.B] && !met[part] {
				met[part], found[part].Radius = true, r.gapNear(u, labels)/2
			}
		}
	}
	return found
}

// gapNear returns the narrowest gap, near a unit, from its component to another.
func (r *refit) gapNear(unit int32, labels []int) (gap float64) {
	part := labels[unit]
	for step := range 7 { // Each step crosses the gap, to the nearest unit on the other side.
		from := unit
		gap = math.Inf(1)
		for u, label := range labels {
			if (label == part) == (step%2 == 1) && r.distance(from, int32(u)) < gap {
				unit, gap = int32(u), r.distance(from, int32(u))
			}
		}
	}
	return gap
}
