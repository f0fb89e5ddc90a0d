package shape

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// hole returns the centre and radius of the hole that a simplex fills: an empty ball
// that is widest along the simplex's plane or space, and narrowest across it.
func (r *refit) hole(filling []int32) (centre []float64, radius float64) {
	var axes [][]float64
	for _, corner := range filling[1:] {
		axis := floats.SubTo(make([]float64, r.units.Stride), r.unit(corner), r.unit(filling[0]))
		for _, other := range axes {
			floats.AddScaled(axis, -floats.Dot(axis, other), other)
		}
		if rows.Normalize(axis) {
			axes = append(axes, axis)
		}
	}
	centre, size := r.enclose(filling)
	centre, radius = r.settle(centre, size, axes, 0)
	// If the simplex lies askew, moving across it ends at the wall and not in the throat.
	if throat, narrowest := r.settle(centre, size, axes, 1); narrowest > 0.8*radius {
		return throat, narrowest
	}
	return centre, radius
}

// cavityNear returns the centre and radius of a cavity of some width, given a point at its wall.
func (r *refit) cavityNear(x []float64, width float64) (centre []float64, radius float64) {
	inside, count := slices.Clone(x), 1.0
	for u := range r.units.Len {
		if unit := r.units.Row(u); kernel.SqDist(x, unit) < width*width {
			floats.Add(inside, unit)
			count++
		}
	}
	floats.Scale(1/count, inside)
	return r.settle(inside, width/2, nil, -1)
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
			if distance := math.Sqrt(kernel.SqDist(centre, r.unit(u))); distance > radius {
				farthest, radius = r.unit(u), distance
			}
		}
		for c, v := range farthest {
			centre[c] += (v - centre[c]) / float64(step+2)
		}
	}
	return centre, radius
}

func (r *refit) nearest(x []float64) (unit int32, distance float64) {
	var found [1]search.Match
	r.index.Nearest(found[:], x)
	return int32(found[0].Unit), math.Sqrt(found[0].SqDist)
}
