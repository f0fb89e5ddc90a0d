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
	{"pipe", func(rng *rand.Rand) Shape { return pipe(between(rng, 0.05, 0.8)) }},
	{"eight", func(rng *rand.Rand) Shape { return eight(between(rng, 0.1, 0.8)) }},
	{"cheese", func(rng *rand.Rand) Shape { return Holed(3, between(rng, 0.1, 0.3), between(rng, 0.1, 0.3)) }},
	{"flat torus", func(rng *rand.Rand) Shape { return flatTorus(between(rng, 0.15, 1)) }},
	{"solid torus", func(rng *rand.Rand) Shape { return solidTorus(between(rng, 0.1, 0.7)) }},
	{"spheres", func(rng *rand.Rand) Shape { return inRow(rng, Sphere(3, 0.7), Sphere(3, between(rng, 0.15, 0.7))) }},
	{"islands", func(rng *rand.Rand) Shape {
		return inRow(rng, disc(0.5), disc(between(rng, 0.15, 0.5)), disc(between(rng, 0.15, 0.5)))
	}},
	{"capsule", func(rng *rand.Rand) Shape { return capped(between(rng, 0.05, 0.8), 2) }},
	{"cup", func(rng *rand.Rand) Shape { return capped(between(rng, 0.05, 0.8), 1) }},
	{"annulus", func(rng *rand.Rand) Shape { return shell(2, between(rng, 0.03, 0.95)) }},
	{"shell", func(rng *rand.Rand) Shape { return shell(3, between(rng, 0.1, 0.95)) }},
	{"nested rings", func(rng *rand.Rand) Shape { return nested(2, 1-between(rng, 0.03, 0.8)) }},
	{"nested spheres", func(rng *rand.Rand) Shape { return nested(3, 1-between(rng, 0.05, 0.7)) }},
	{"ladder", func(rng *rand.Rand) Shape { return ladder(2+rng.IntN(3), between(rng, 0.1, 0.5)) }},
	{"Möbius band", func(rng *rand.Rand) Shape { return moebius(between(rng, 0.03, 0.3)) }},
	{"arc", func(rng *rand.Rand) Shape { return arc(between(rng, 0.5, 3)) }},
	{"triangle", func(rng *rand.Rand) Shape { return triangle(1.2*rng.Float64()-0.6, between(rng, 0.07, 1.7)) }},
	{"bouquet", func(rng *rand.Rand) Shape { return bouquet(0.8, between(rng, 0.1, 0.8), between(rng, 0.1, 0.8)) }},
	{"pretzel", func(rng *rand.Rand) Shape { return pretzel(0.7, between(rng, 0.35, 0.7), between(rng, 0.06, 0.25)) }},
	{"pancakes", func(rng *rand.Rand) Shape {
		return pancakes(between(rng, 0.55, 1), between(rng, 0.06, 0.6), between(rng, 0.06, 0.6))
	}},
	{"projective plane", func(rng *rand.Rand) Shape { return projectivePlane(between(rng, 0.6, 1.2)) }},
	{"beads", func(rng *rand.Rand) Shape {
		second := between(rng, 0.3, 0.6)
		return beads([2]float64{0.6, second}, [2]float64{between(rng, 0.06, 0.36), second * between(rng, 0.1, 0.6)}, between(rng, 0.06, 0.8))
	}},
	{"jack", func(rng *rand.Rand) Shape { return jack(between(rng, 0.05, 0.35)) }},
	{"wheel", func(rng *rand.Rand) Shape {
		return wheel(between(rng, 1, 3), between(rng, 1, 3), between(rng, 1, 3), between(rng, 1, 3))
	}},
	{"skew rods", func(rng *rand.Rand) Shape {
		return skewRods(between(rng, 0.2, 1), between(rng, 0.2, math.Pi/2), between(rng, 0.06, 0.8))
	}},
	{"Klein bottle", func(rng *rand.Rand) Shape { return kleinBottle(between(rng, 0.1, 0.45)) }},
	{"chambers", func(rng *rand.Rand) Shape { return chambers(between(rng, 0.06, 0.5)) }},
	{"window", func(rng *rand.Rand) Shape {
		var panes [4][2]float64
		for i := range panes {
			panes[i] = [2]float64{between(rng, 0.03, 0.35), between(rng, 0.1, 0.35)}
		}
		return windowFrame(panes)
	}},
	{"sphere by circle", func(rng *rand.Rand) Shape { return sphereByCircle(between(rng, 0.4, 1), between(rng, 0.1, 1)) }},
	{"satellites", func(rng *rand.Rand) Shape {
		var radii, gaps [3]float64
		for i := range radii {
			radii[i], gaps[i] = between(rng, 0.26, 0.45), between(rng, 0.06, 0.5)
		}
		return satellites(radii, gaps)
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
