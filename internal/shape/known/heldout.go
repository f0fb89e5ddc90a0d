package known

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// HeldOut are families on which nothing was tuned. They were written without sight of the method or its results.
var HeldOut = []Family{
	{"ladder", func(rng *rand.Rand) Shape {
		return rungLadder(0.6, between(rng, 0.06, 1), between(rng, 0.5, 1), between(rng, 0.06, 1))
	}},
	{"star", func(rng *rand.Rand) Shape {
		legs := []float64{1}
		for range 5 {
			legs = append(legs, between(rng, 0.3, 1))
		}
		return axisStar(legs)
	}},
	{"cyclide", func(rng *rand.Rand) Shape { return cyclide(between(rng, 0.08, 0.25), between(rng, 0.35, 0.7)) }},
	{"hourglass", func(rng *rand.Rand) Shape { return hourglass(between(rng, 0.1, 0.5), between(rng, 0.4, 0.9)) }},
	{"octahedra", func(rng *rand.Rand) Shape {
		return inRow(rng, octahedron(between(rng, 0.2, 0.6)), octahedron(0.6), octahedron(between(rng, 0.2, 0.6)))
	}},
	{"glome", func(rng *rand.Rand) Shape { return glome(between(rng, 0.7, 1.3)) }},
	{"brick", func(rng *rand.Rand) Shape {
		return brick(between(rng, 0.03, 0.35), [3]float64{between(rng, 0.15, 0.35), between(rng, 0.15, 0.35), between(rng, 0.06, 0.35)})
	}},
}

// rungLadder is two rails and the rungs between them, which enclose rectangles of the given widths.
func rungLadder(height float64, widths ...float64) Shape {
	features, rungs, end := []Feature{whole}, []float64{0}, 0.0
	for _, width := range widths {
		x, side := end+width/2, min(width, height)
		features = append(features, Feature{1, side / 2, func(p []float64) float64 {
			return math.Hypot(max(0, math.Abs(p[0]-x)-(width-side)/2), max(0, math.Abs(p[1])-(height-side)/2))
		}})
		end += width
		rungs = append(rungs, end)
	}
	return Shape{1, end, features, func(rng *rand.Rand) []float64 {
		y := height * (rng.Float64() - 0.5)
		if (2*end+height*float64(len(rungs)))*rng.Float64() < 2*end {
			return []float64{end * rng.Float64(), math.Copysign(height/2, y)}
		}
		return []float64{rungs[rng.IntN(len(rungs))], y}
	}}
}

// axisStar is a leg from the origin along each axis, none longer than 1.
func axisStar(legs []float64) Shape {
	return Shape{1, legs[0], []Feature{whole}, func(rng *rand.Rand) []float64 {
		for p := make([]float64, len(legs)); ; {
			if c, along := rng.IntN(len(legs)), rng.Float64(); along < legs[c] {
				p[c] = along
				return p
			}
		}
	}}
}

// cyclide is Dupin's torus, whose tube swells from a radius of thin at 1 on the first axis to thick at -1.
func cyclide(thin, thick float64) Shape {
	mean, swell := (thick+thin)/2, (thick-thin)/2
	minor, most := math.Sqrt(1-swell*swell), (1+mean)*thick/((1-swell)*(1-swell))
	return Shape{2, 1 + thin, []Feature{whole, at(1, 1-mean, swell), at(1, thin, 1), at(2, thick, -1)}, func(rng *rand.Rand) []float64 {
		for {
			u, v := OnSphere(rng, 2, 1), OnSphere(rng, 2, 1)
			ring, tube, scale := 1-mean*v[0], mean-swell*u[0], 1/(1-swell*u[0]*v[0])
			if most*rng.Float64() < ring*tube*scale*scale {
				x := mean*(swell-u[0]*v[0]) + minor*minor*u[0]
				return []float64{scale * x, scale * minor * ring * u[1], scale * minor * tube * v[1]}
			}
		}
	}}
}

// hourglass is a hyperboloid of one sheet, open at both ends, whose radius tends to the given slope.
func hourglass(waist, slope float64) Shape {
	steep := slope * math.Hypot(1, slope)
	return Shape{2, 1, []Feature{whole, at(1, waist, 0)}, func(rng *rand.Rand) []float64 {
		for {
			if x := 2*rng.Float64() - 1; math.Hypot(waist, steep)*rng.Float64() < math.Hypot(waist, steep*x) {
				return append([]float64{x}, OnSphere(rng, 2, math.Hypot(waist, slope*x))...)
			}
		}
	}}
}

// octahedron is eight faces, with corners on the axes.
func octahedron(size float64) Shape {
	return Shape{2, size, []Feature{whole, at(2, size/math.Sqrt(3), 0)}, func(rng *rand.Rand) []float64 {
		p := make([]float64, 3)
		for c := range p {
			p[c] = math.Copysign(rng.ExpFloat64(), rng.Float64()-0.5)
		}
		floats.Scale(size/floats.Norm(p, 1), p)
		return p
	}}
}

// glome is the sphere in four columns, whose only hole is of dimension 3.
func glome(radius float64) Shape {
	return Shape{3, radius, []Feature{whole}, func(rng *rand.Rand) []float64 { return OnSphere(rng, 4, radius) }}
}

// brick is a solid of 2 × 1 × 1, with a round bore through one half and a box of the given half-sides cut from the other.
func brick(bore float64, void [3]float64) Shape {
	offBore := func(p []float64) float64 { return math.Hypot(math.Hypot(p[0]+0.5, p[1]), max(0, math.Abs(p[2])-0.5)) }
	// offVoid is the distance to the box once it has shrunk by a margin.
	offVoid := func(p []float64, margin float64) (off float64) {
		for c, v := range [3]float64{p[0] - 0.5, p[1], p[2]} {
			off = math.Hypot(off, max(0, math.Abs(v)-void[c]+margin))
		}
		return off
	}
	radius := floats.Min(void[:])
	features := []Feature{whole, {1, bore, offBore}, {2, radius, func(p []float64) float64 { return offVoid(p, radius) }}}
	return Shape{3, 1, features, func(rng *rand.Rand) []float64 {
		for {
			if p := []float64{2*rng.Float64() - 1, rng.Float64() - 0.5, rng.Float64() - 0.5}; offBore(p) > bore && offVoid(p, 0) > 0 {
				return p
			}
		}
	}}
}
