package shape

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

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

// slide moves a ball along a hole that tapers, which settle does too slowly: to where a slot or a cavity is
// widest, and a tube narrowest. The radius stays between least and most.
func (r *refit) slide(dim int, centre []float64, radius, least, most float64) ([]float64, float64) {
	for step, tries := radius, 0; step > radius/5 && tries < 24; tries++ {
		axes, _ := principalAxes(r.units, r.within(centre, 1.2*radius))
		from, was := centre, r.room(centre)
		gain := 0.0
		// The walls lie along the first axes. The hole goes on along the last of those, or the next.
		for along := dim; along < min(dim+2, len(axes)); along++ {
			for _, way := range []float64{-step, step} {
				to := floats.AddScaledTo(make([]float64, len(from)), from, way, axes[along])
				to, distance := r.settle(to, radius, axes[:along], 0)
				better := r.room(to) - was
				if along > dim {
					better = -better
				}
				if better > gain && distance > least && distance < most && r.amid(to, distance) {
					centre, radius, gain = to, distance, better
				}
			}
		}
		if gain == 0 {
			step /= 2
		}
	}
	return centre, radius
}

// amid reports whether an empty ball lies amid the units that it touches, and not to one side of them.
func (r *refit) amid(centre []float64, radius float64) bool {
	middle, _ := r.enclose(r.within(centre, 1.1*radius))
	return floats.Distance(middle, centre, 2) < radius/4
}

// room returns the mean distance to the nearest few units, which chance sways less than that to the nearest.
func (r *refit) room(x []float64) (mean float64) {
	found := make([]search.Match, min(neighbours/2, r.units.Len))
	r.index.Nearest(found, x)
	for _, m := range found {
		mean += math.Sqrt(m.SqDist) / float64(len(found))
	}
	return mean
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
