package shape

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/shape/homology"
)

// A hole is a loop or a cavity that the refit's links leave open.
type hole struct {
	homology.Class
	centre     []float64
	radius     float64
	link, span float64 // the lengths of the links that close it, and of those that fill it
}

// lasts reports whether a hole outlasts those that cliques make by themselves, which links of 2/√3 times the length fill.
func (h hole) lasts() bool { return h.span > 1.15*h.link }

// locate finds the hole of a class that thickening ends.
func (r *reading) locate(c homology.Class) hole {
	h := hole{Class: c, link: r.distance(c.First.A, c.First.B), span: c.Death - r.start}
	h.centre, h.radius = r.throat(c.Dim, c.Filling)
	if !h.lasts() || h.span < r.widest { // It cannot be a feature.
		return h
	}
	// The simplex that fills it may be a sliver at its edge, or lie where the rows are sparsest.
	// The units around it then do better: there, or for a loop where it first closes.
	rim, _ := r.nearest(h.centre)
	for _, root := range []int32{rim, c.First.A}[:3-c.Dim] {
		if h.radius > h.span/2.3 && r.lined(h) {
			break
		}
		var around []int32
		if c.Dim == 1 {
			around = r.cycle(h, root)
		} else {
			around = append(r.within(h.centre, 0.9*h.span), root)
		}
		centre, radius := r.throat(c.Dim, around)
		if radius > 0.9*h.radius && radius < h.span/1.55 {
			h.centre, h.radius = centre, radius
		}
	}
	return h
}

// cycle returns a short way around a loop, near the unit root.
func (r *reading) cycle(h hole, root int32) []int32 {
	return r.loops.around(h.Class, root, max(r.start, h.Birth))
}

// throat returns the centre and radius of a hole of some dimension that lies among some units:
// an empty ball that is widest along their plane or space, and narrowest across it.
func (r *refit) throat(dim int, units []int32) (centre []float64, radius float64) {
	axes, _ := principalAxes(r.units, units)
	axes = axes[:min(len(axes), dim+1)]
	centre, size := r.enclose(units)
	centre, radius = r.settle(centre, size, axes, 0)
	// If the axes lie askew, moving across them ends at a wall, and not with units all around.
	throat, narrowest := r.settle(centre, size, axes, 1)
	if narrowest > radius/2 {
		if _, rim := r.enclose(r.within(throat, 1.2*narrowest)); rim > 0.95*narrowest {
			return throat, narrowest
		}
	}
	return centre, radius
}

// settle moves a point by shrinking steps: away from its nearest unit along some axes,
// and toward it across them at the given rate. It also returns the last distance.
func (r *refit) settle(from []float64, size float64, axes [][]float64, across float64) (at []float64, distance float64) {
	at, toward := slices.Clone(from), make([]float64, len(from))
	for step := size / 7; step > size/200; step *= 0.9 {
		unit, _ := r.nearest(at)
		rows.Normalize(floats.SubTo(toward, r.unit(unit), at))
		floats.AddScaled(at, across*step, toward)
		for _, axis := range axes {
			floats.AddScaled(at, -(1+across)*step*floats.Dot(axis, toward), axis)
		}
	}
	if kernel.SqDist(at, from) > size*size/2 { // It has run out into the open.
		at = from
	}
	_, distance = r.nearest(at)
	return at, distance
}

// enclose returns nearly the smallest ball around some units (Bădoiu and Clarkson, 2003).
func (r *refit) enclose(units []int32) (centre []float64, radius float64) {
	centre = slices.Clone(r.unit(units[0]))
	for step := range 200 {
		var farthest []float64
		radius = -1
		for _, u := range units {
			if square := kernel.SqDist(centre, r.unit(u)); square > radius {
				farthest, radius = r.unit(u), square
			}
		}
		addToMean(centre, farthest, 1/float64(step+2))
	}
	return centre, math.Sqrt(radius)
}

// rowsWithin returns the rows of the sample that the refit covers in a ball.
func (r *refit) rowsWithin(centre []float64, radius float64) (picks []int) {
	for _, m := range r.rows.Within(nil, centre, radius*radius) {
		picks = append(picks, r.kept[m.Unit])
	}
	return picks
}

// pastFringe widens an empty ball by up to some depth, until it meets the denser half of the rows there.
func (r *refit) pastFringe(centre []float64, radius, depth float64) float64 {
	s, near := r.sample, r.rowsWithin(centre, radius+min(depth, 0.7*radius))
	if len(near) == 0 {
		return radius
	}
	slices.SortFunc(near, func(a, b int) int { return cmp.Or(cmp.Compare(s.gaps[a], s.gaps[b]), a-b) })
	least := math.Inf(1)
	for _, row := range near[:(len(near)+1)/2] {
		least = min(least, kernel.SqDist(centre, s.Row(row)))
	}
	return max(radius, math.Sqrt(least))
}
