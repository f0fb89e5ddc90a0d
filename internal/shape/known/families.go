package known

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// A Family draws shapes of one kind, of a size near 1.
type Family struct {
	Name string
	Draw func(rng *rand.Rand) Shape
}

// Tuned are the families on which Topology's constants were chosen.
var Tuned = []Family{
	{"ring", func(*rand.Rand) Shape { return Sphere(2, 1) }},
	{"sphere", func(*rand.Rand) Shape { return Sphere(3, 1) }},
	{"torus", func(rng *rand.Rand) Shape { return Torus(between(rng, 0.1, 0.85)) }},
	{"plate", func(rng *rand.Rand) Shape { return Holed(2, between(rng, 0.01, 0.3), between(rng, 0.05, 0.3)) }},
	{"rings", func(rng *rand.Rand) Shape {
		return inRow(rng, Sphere(2, 0.6), Sphere(2, between(rng, 0.05, 0.5)), Sphere(2, between(rng, 0.05, 0.5)))
	}},
	{"box", func(rng *rand.Rand) Shape { return Box(between(rng, 0.03, 1)) }},
}

// HeldOut are the families that only check them.
var HeldOut = []Family{
	{"pipe", func(rng *rand.Rand) Shape { return pipe(between(rng, 0.05, 0.8)) }},
	{"eight", func(rng *rand.Rand) Shape { return eight(between(rng, 0.1, 0.8)) }},
	{"cheese", func(rng *rand.Rand) Shape { return Holed(3, between(rng, 0.1, 0.3), between(rng, 0.1, 0.3)) }},
	{"flat torus", func(rng *rand.Rand) Shape { return flatTorus(between(rng, 0.15, 1)) }},
	{"solid torus", func(rng *rand.Rand) Shape { return solidTorus(between(rng, 0.1, 0.7)) }},
	{"spheres", func(rng *rand.Rand) Shape { return inRow(rng, Sphere(3, 0.7), Sphere(3, between(rng, 0.15, 0.7))) }},
	{"islands", func(rng *rand.Rand) Shape {
		return inRow(rng, disc(0.5), disc(between(rng, 0.15, 0.5)), disc(between(rng, 0.15, 0.5)))
	}},
}

// between draws a number whose logarithm is uniform.
func between(rng *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, rng.Float64())
}

// OnSphere draws a point evenly from a sphere around the origin.
func OnSphere(rng *rand.Rand, cols int, radius float64) []float64 {
	p := make([]float64, cols)
	for c := range p {
		p[c] = rng.NormFloat64()
	}
	floats.Scale(radius/floats.Norm(p, 2), p)
	return p
}

// at returns a feature whose centre is on the first axis.
func at(dim int, radius, x float64) Feature {
	return Feature{dim, radius, func(p []float64) float64 { return math.Hypot(p[0]-x, floats.Norm(p[1:], 2)) }}
}

// whole is the only component of a shape, which no thickening ends.
var whole = Feature{Radius: math.Inf(1)}

// Sphere is a circle for 2 columns, and a sphere for 3.
func Sphere(cols int, radius float64) Shape {
	return Shape{cols - 1, radius, []Feature{whole, at(cols-1, radius, 0)}, func(rng *rand.Rand) []float64 { return OnSphere(rng, cols, radius) }}
}

func disc(radius float64) Shape {
	return Shape{2, radius, []Feature{whole}, func(rng *rand.Rand) []float64 { return OnSphere(rng, 2, radius*math.Sqrt(rng.Float64())) }}
}

// Torus is a tube around a ring of radius 1.
func Torus(tube float64) Shape {
	offRing := func(p []float64) float64 { return math.Hypot(math.Hypot(p[0], p[1])-1, p[2]) }
	return Shape{2, 1 + tube, []Feature{whole, at(1, 1-tube, 0), {1, tube, offRing}, {2, tube, offRing}}, func(rng *rand.Rand) []float64 {
		return aroundRing(rng, tube, func() float64 { return tube })
	}}
}

func solidTorus(tube float64) Shape {
	return Shape{3, 1 + tube, []Feature{whole, at(1, 1-tube, 0)}, func(rng *rand.Rand) []float64 {
		return aroundRing(rng, tube, func() float64 { return tube * math.Sqrt(rng.Float64()) })
	}}
}

func aroundRing(rng *rand.Rand, tube float64, off func() float64) []float64 {
	for {
		if p := OnSphere(rng, 2, off()); (1+tube)*rng.Float64() < 1+p[0] {
			return append(OnSphere(rng, 2, 1+p[0]), p[1])
		}
	}
}

// flatTorus is the product of two circles, in four columns.
func flatTorus(second float64) Shape {
	offSecond := func(p []float64) float64 { return math.Hypot(math.Hypot(p[0], p[1])-1, math.Hypot(p[2], p[3])) }
	offFirst := func(p []float64) float64 { return math.Hypot(math.Hypot(p[2], p[3])-second, math.Hypot(p[0], p[1])) }
	return Shape{2, 1, []Feature{whole, {1, 1, offFirst}, {1, second, offSecond}, {2, second, offSecond}}, func(rng *rand.Rand) []float64 {
		return append(OnSphere(rng, 2, 1), OnSphere(rng, 2, second)...)
	}}
}

// pipe is open at both ends.
func pipe(radius float64) Shape {
	offAxis := func(p []float64) float64 { return math.Hypot(p[1], p[2]) }
	return Shape{2, 1, []Feature{whole, {1, radius, offAxis}}, func(rng *rand.Rand) []float64 {
		return append([]float64{2*rng.Float64() - 1}, OnSphere(rng, 2, radius)...)
	}}
}

// eight is two circles that touch.
func eight(second float64) Shape {
	return Shape{1, 2, []Feature{whole, at(1, 1, -1), at(1, second, second)}, func(rng *rand.Rand) []float64 {
		x := -1.0
		if (1+second)*rng.Float64() > 1 {
			x = second
		}
		p := OnSphere(rng, 2, math.Abs(x))
		return []float64{p[0] + x, p[1]}
	}}
}

// Holed is a row of solid unit squares or cubes, each with a round hole in its middle.
func Holed(cols int, radii ...float64) Shape {
	features, half := []Feature{whole}, float64(len(radii))/2
	for i, radius := range radii {
		features = append(features, at(cols-1, radius, float64(i)+0.5-half))
	}
	return Shape{cols, half, features, func(rng *rand.Rand) []float64 {
		for p := make([]float64, cols); ; {
			for c := range p {
				p[c] = rng.Float64() - 0.5
			}
			if i := rng.IntN(len(radii)); floats.Norm(p, 2) > radii[i] {
				p[0] += float64(i) + 0.5 - half
				return p
			}
		}
	}}
}

// Box is the faces of a box of 1 × 1 × height.
func Box(height float64) Shape {
	offMiddle := func(p []float64) float64 {
		side := (1 - height) / 2
		return floats.Norm([]float64{max(0, math.Abs(p[0])-side), max(0, math.Abs(p[1])-side), p[2]}, 2)
	}
	return Shape{2, 0.5, []Feature{whole, {2, height / 2, offMiddle}}, func(rng *rand.Rand) []float64 {
		p, face := []float64{rng.Float64() - 0.5, rng.Float64() - 0.5, rng.Float64() - 0.5}, 2
		if (1+2*height)*rng.Float64() > 1 {
			face = rng.IntN(2)
		}
		p[face] = math.Copysign(0.5, p[face])
		p[2] *= height
		return p
	}}
}

// inRow sets round shapes along the first axis, with gaps between them. They are equally dense.
func inRow(rng *rand.Rand, parts ...Shape) Shape {
	row, places, sizes := Shape{Dim: parts[0].Dim}, make([]float64, len(parts)), make([]float64, len(parts))
	before, end := math.Inf(1), 0.0
	for i, part := range parts {
		after := between(rng, 0.05, 1)
		if i == len(parts)-1 {
			after = math.Inf(1)
		}
		places[i], sizes[i] = end+part.Size, math.Pow(part.Size, float64(part.Dim))
		row.Features = append(row.Features, at(0, min(before, after)/2, places[i]))
		for _, f := range part.Features[1:] {
			row.Features = append(row.Features, at(f.Dim, f.Radius, places[i]))
		}
		row.Size = places[i] + part.Size
		before, end = after, row.Size+after
	}
	floats.CumSum(sizes, sizes)
	row.Point = func(rng *rand.Rand) []float64 {
		i, share := 0, rng.Float64()*sizes[len(sizes)-1]
		for sizes[i] < share {
			i++
		}
		p := parts[i].Point(rng)
		p[0] += places[i]
		return p
	}
	return row
}
