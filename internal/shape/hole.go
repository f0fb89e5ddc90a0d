package shape

import "github.com/topomap/topomap/internal/shape/homology"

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
