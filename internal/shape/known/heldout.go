package known

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// HeldOut are families on which nothing was tuned. They were written without sight of the method or its results.
var HeldOut = []Family{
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

// wheel is a unit circle with spokes that divide it in the given proportions, none above a half.
func wheel(shares ...float64) Shape {
	features, spokes, angle := []Feature{whole}, []float64(nil), 0.0
	for _, share := range shares {
		half := math.Pi * share / floats.Sum(shares)
		radius := math.Sin(half) / (1 + math.Sin(half))
		y, x := math.Sincos(angle + half)
		off := func(p []float64) float64 { return math.Hypot(p[0]-(1-radius)*x, p[1]-(1-radius)*y) }
		features, spokes = append(features, Feature{1, radius, off}), append(spokes, angle)
		angle += 2 * half
	}
	return Shape{1, 1, features, func(rng *rand.Rand) []float64 {
		i, along := math.Modf((float64(len(spokes)) + 2*math.Pi) * rng.Float64())
		if int(i) >= len(spokes) {
			return OnSphere(rng, 2, 1)
		}
		y, x := math.Sincos(spokes[int(i)])
		return []float64{along * x, along * y}
	}}
}

// skewRods is two segments, of half-lengths 1 and second, that cross at an angle with a gap between their middles.
func skewRods(second, angle, gap float64) Shape {
	offSecond := func(p []float64) float64 { return math.Hypot(math.Hypot(p[0], p[1]), p[2]-gap) }
	y, x := math.Sincos(angle)
	return Shape{1, 1, []Feature{at(0, gap/2, 0), {0, gap / 2, offSecond}}, func(rng *rand.Rand) []float64 {
		t := 2*rng.Float64() - 1
		if (1+second)*rng.Float64() < 1 {
			return []float64{t, 0, 0}
		}
		return []float64{t * second * x, t * second * y, gap}
	}}
}

// kleinBottle is a tube that takes half a turn, in four columns, on its way around a ring of radius 1.
func kleinBottle(tube float64) Shape {
	offRing := func(p []float64) float64 { return math.Hypot(math.Hypot(p[0], p[1])-1, math.Hypot(p[2], p[3])) }
	return Shape{2, 1 + tube, []Feature{whole, at(1, 1-tube, 0), {1, tube, offRing}, {2, tube, offRing}}, func(rng *rand.Rand) []float64 {
		for {
			if p := OnSphere(rng, 2, tube); (1+tube)*rng.Float64() < math.Hypot(1+p[0], p[1]/2) {
				sin, cos := math.Sincos(math.Pi * rng.Float64())
				return []float64{(1 + p[0]) * (cos*cos - sin*sin), (1 + p[0]) * 2 * sin * cos, p[1] * cos, p[1] * sin}
			}
		}
	}}
}

// chambers is a unit sphere with a flat wall inside, which leaves room on one side for a ball of radius small.
func chambers(small float64) Shape {
	x := 1 - 2*small
	wall := 1 - x*x
	return Shape{2, 1, []Feature{whole, at(2, small, 1-small), at(2, 1-small, -small)}, func(rng *rand.Rand) []float64 {
		if (4+wall)*rng.Float64() < 4 {
			return OnSphere(rng, 3, 1)
		}
		return append([]float64{x}, OnSphere(rng, 2, math.Sqrt(wall*rng.Float64()))...)
	}}
}

// windowFrame is a solid square of side 2, with a rectangle of the given half-sides cut from each quarter.
func windowFrame(panes [4][2]float64) Shape {
	middle := func(i int) (x, y float64) { return float64(i%2) - 0.5, float64(i/2) - 0.5 }
	features := []Feature{whole}
	for i, pane := range panes {
		x, y := middle(i)
		radius := min(pane[0], pane[1])
		features = append(features, Feature{1, radius, func(p []float64) float64 {
			return math.Hypot(max(0, math.Abs(p[0]-x)-pane[0]+radius), max(0, math.Abs(p[1]-y)-pane[1]+radius))
		}})
	}
	return Shape{2, 1, features, func(rng *rand.Rand) []float64 {
		for {
			if i, u, v := rng.IntN(4), rng.Float64()-0.5, rng.Float64()-0.5; math.Abs(u) > panes[i][0] || math.Abs(v) > panes[i][1] {
				x, y := middle(i)
				return []float64{x + u, y + v}
			}
		}
	}}
}

// sphereByCircle is the product of a sphere and a circle, in five columns.
func sphereByCircle(sphere, circle float64) Shape {
	offLoop := func(p []float64) float64 { return math.Hypot(floats.Norm(p[:3], 2)-sphere, floats.Norm(p[3:], 2)) }
	offCavity := func(p []float64) float64 { return math.Hypot(floats.Norm(p[:3], 2), floats.Norm(p[3:], 2)-circle) }
	return Shape{3, sphere, []Feature{whole, {1, circle, offLoop}, {2, sphere, offCavity}}, func(rng *rand.Rand) []float64 {
		return append(OnSphere(rng, 3, sphere), OnSphere(rng, 2, circle)...)
	}}
}

// satellites is a solid ball of radius 1/2, and a smaller one beyond a gap on each axis.
func satellites(radii, gaps [3]float64) Shape {
	features := []Feature{at(0, floats.Min(gaps[:])/2, 0)}
	var centres [3][3]float64
	for i, gap := range gaps {
		centres[i][i] = 0.5 + gap + radii[i]
		features = append(features, Feature{0, gap / 2, func(p []float64) float64 { return floats.Distance(p, centres[i][:], 2) }})
	}
	return Shape{3, centres[0][0] + radii[0], features, func(rng *rand.Rand) []float64 {
		for {
			i, radius := rng.IntN(4), 0.5*math.Cbrt(rng.Float64())
			if i == 3 {
				return OnSphere(rng, 3, radius)
			}
			if radius < radii[i] {
				p := OnSphere(rng, 3, radius)
				floats.Add(p, centres[i][:])
				return p
			}
		}
	}}
}
