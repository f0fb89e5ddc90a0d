package shape

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/shape/homology"
)

// A Feature is a component, loop or cavity, in the space of the rows. Its points are padded as rows are.
type Feature struct {
	Dim    int
	Centre []float64
	Radius float64
	Cycle  [][]float64
}

// lax is the greatest strain of a link across a void. The strain is its length over the reaches of its two units.
const lax = 1.6

// fillingLength is, by dimension, how many times its radius the links must be that fill a hole (Jung's theorem).
var fillingLength = [3]float64{2, math.Sqrt(3), math.Sqrt(8.0 / 3)}

// A reading sorts the classes of a thickened refit into features, holes in doubt, and what thickening itself makes.
type reading struct {
	*refit
	blur
	usual, widest float64 // reaches
	longest       float64 // of the refit's links
	start         float64 // the most that one could be, and the time at which thickening starts
	loops         *loops
}

// read returns the statement that a refit supports. Whatever it does not list, it covers by the resolution.
func read(ctx context.Context, fit *refit, b blur) (*Statement, error) {
	least, usual, widest := fit.reaches()
	r := reading{refit: fit, blur: b, usual: usual, widest: widest, start: 2 * widest}
	classes, edges, err := homology.Classes(ctx, r.units.Len, r.thicken(ctx, r.start, 4*least))
	if err != nil {
		return nil, err
	}
	r.loops = newLoops(fit, classes, edges)
	for _, l := range r.links {
		r.longest = max(r.longest, l.At)
	}
	hidden := 0.75 * r.coarsest // A narrower hole can lie within a cell.
	// A narrower gap may be a void, or be bridged by rows that pass for strays.
	narrow := max(0.85*widest, 0.6*max(r.void, r.depth), r.unseen)
	var joins [][]int32
	var holes []hole
	for _, c := range classes {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case c.Death <= r.start:
			hidden = max(hidden, c.Death/fillingLength[c.Dim])
		case c.Dim == 0 && c.Filling != nil:
			joins = append(joins, c.Filling)
		// A hole that closes across more than such a gap is not the shape's.
		case c.Dim > 0 && r.distance(c.First.A, c.First.B) <= max(lax*r.start, 2*margin*max(r.void, narrow))+2*r.noise:
			holes = append(holes, r.locate(c))
		}
	}
	features, joined := r.components(joins, narrow, r.noise)
	spare := len(features) // the components, less the cavities
	slices.SortStableFunc(holes, func(a, b hole) int { return cmp.Compare(b.radius, a.radius) })
	for _, h := range holes {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !r.isFeature(h, spare > 0) {
			hidden = max(hidden, r.doubt(h))
			continue
		}
		features = append(features, r.feature(h))
		if h.Dim == 2 {
			spare--
		}
		hidden = max(hidden, h.link/fillingLength[h.Dim-1]) // Its last link may have closed a true opening.
	}
	slices.SortStableFunc(features, func(a, b Feature) int { return cmp.Or(a.Dim-b.Dim, cmp.Compare(b.Radius, a.Radius)) })
	return &Statement{Features: features, Resolution: r.resolution(max(hidden, joined)), Units: r.units.Len}, nil
}

// isFeature reports whether a hole is surely the shape's. first says that fewer cavities than components are listed so far.
func (r *reading) isFeature(h hole, first bool) bool {
	// A hole that is much narrower than the widest cells could be closed off among them, the more so if they are few.
	least := max(r.widest*min(max(0.65, 0.42*r.trend), 1.2), r.depth)
	if h.Birth > r.start { // Longer links than its last may have closed it elsewhere.
		least = max(least, r.longest/1.7)
	}
	if h.Dim == 2 && !first { // It could be part of another, beyond a neck that the links have closed.
		least = max(least, r.start)
	}
	return h.lasts() && h.radius > least && r.closesSurely(h) && r.lined(h)
}

// closesSurely reports whether the link that closes a hole crosses a void of the sampling, and no gap or neck of the shape.
func (r *reading) closesSurely(h hole) bool {
	a, b := r.cells[h.First.A], r.cells[h.First.B]
	strain := h.link / (a.reach + b.reach)
	if strain > lax || h.link > r.start {
		return false
	}
	if h.Dim == 1 {
		// A loop on a curve must cross every void. On a sheet it has many ways around, and closes early.
		return h.radius > 1.5*h.link && (strain <= 0.8 || r.sample.dimension(r.sample.near(a.seed, b.seed)) <= 1.6)
	}
	// Links plug a tube at √3 times its radius, or less where its walls are sparse. The later a
	// cavity closes, the more it must clear that by. In a tube of a few gaps, a row inside halves the length.
	rim, _ := r.nearest(h.centre)
	return h.radius > max(h.link/1.7+r.cells[rim].reach/10, h.link*(0.3+0.35*strain), min(0.88*h.link+0.6*(r.widest-r.usual), 3*r.usual), r.plug)
}

// lined reports whether so many rows line a hole that it is no void of the sampling. Out to √2 times its
// radius, a sheet has as many as the hole would have held. Rows count as if all were as sparse as the sparsest.
func (r *reading) lined(h hole) bool {
	rim, widest := r.rowsWithin(h.centre, math.Sqrt2*h.radius), 0.0
	for _, row := range rim {
		widest = max(widest, r.sample.gaps[row])
	}
	count, dimension := 0.0, min(3, r.sample.dimension(rim))
	for _, row := range rim {
		count += math.Pow(r.sample.gaps[row]/widest, dimension)
	}
	return count > 1.5*neighbours
}

// doubt returns how wide a feature a hole could be, if it is not listed. Strays that pass for rows may have narrowed it.
func (r *reading) doubt(h hole) float64 {
	switch {
	case h.span > 1.5*h.link || h.radius > h.link/1.5:
		return max(h.radius, h.span/2) + max(r.plug/4, min(r.widest-r.usual, r.usual))
	case h.link < r.start:
		return h.radius + r.plug/4
	}
	return 0 // Thickening has cut it off from a larger space, across its whole width.
}

// feature measures a hole to the shape's own edge, and gives a loop its cycle.
func (r *reading) feature(h hole) Feature {
	h.centre, h.radius = r.slide(h.Dim, h.centre, h.radius, min(h.radius, h.span/2.4), max(h.radius, h.span/1.55))
	f := Feature{Dim: h.Dim, Centre: h.centre, Radius: r.pastFringe(h.centre, h.radius, r.depth)}
	rim, _ := r.nearest(h.centre)
	if r.form >= plate && r.depth == 0 { // At a sharp edge, the ball reaches in between the rows.
		f.Radius -= r.cells[rim].reach / 4
	}
	if h.Dim == 1 {
		for _, u := range r.cycle(h, rim) {
			f.Cycle = append(f.Cycle, r.unit(u))
		}
	}
	return f
}
