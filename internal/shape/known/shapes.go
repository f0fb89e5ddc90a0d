package known

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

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

// capped is a pipe with half a sphere at one end, or at both.
func capped(radius float64, ends int) Shape {
	features := []Feature{whole}
	if ends == 2 {
		features = append(features, Feature{2, radius, func(p []float64) float64 {
			return math.Hypot(max(0, math.Abs(p[0])-1), math.Hypot(p[1], p[2]))
		}})
	}
	return Shape{2, 1 + radius, features, func(rng *rand.Rand) []float64 {
		if (2+float64(ends)*radius)*rng.Float64() < 2 {
			return pipe(radius).Point(rng)
		}
		p := OnSphere(rng, 3, radius)
		if ends == 1 {
			p[0] = math.Abs(p[0])
		}
		p[0] += math.Copysign(1, p[0])
		return p
	}}
}

// shell is a solid disc or ball of radius 1, less a smaller one.
func shell(cols int, inner float64) Shape {
	return Shape{cols, 1, []Feature{whole, at(cols-1, inner, 0)}, func(rng *rand.Rand) []float64 {
		hollow := math.Pow(inner, float64(cols))
		return OnSphere(rng, cols, math.Pow(hollow+(1-hollow)*rng.Float64(), 1/float64(cols)))
	}}
}

// nested is a circle or a sphere of radius 1, around a smaller one.
func nested(cols int, inner float64) Shape {
	half := (1 - inner) / 2
	offMiddle := func(p []float64) float64 { return math.Abs(floats.Norm(p, 2) - inner - half) }
	features := []Feature{at(0, half, 0), at(0, half, 0), at(cols-1, inner, 0), {cols - 1, half, offMiddle}}
	return Shape{cols - 1, 1, features, func(rng *rand.Rand) []float64 {
		if (1+math.Pow(inner, float64(cols-1)))*rng.Float64() > 1 {
			return OnSphere(rng, cols, inner)
		}
		return OnSphere(rng, cols, 1)
	}}
}

// ladder is a row of squares of wire.
func ladder(squares int, side float64) Shape {
	features, length := []Feature{whole}, float64(squares)*side
	for i := range squares {
		features = append(features, at(1, side/2, (float64(i)+0.5)*side))
	}
	return Shape{1, length, features, func(rng *rand.Rand) []float64 {
		if rung := rng.IntN(3*squares + 1); rung <= squares {
			return []float64{float64(rung) * side, (rng.Float64() - 0.5) * side}
		}
		return []float64{length * rng.Float64(), (float64(rng.IntN(2)) - 0.5) * side}
	}}
}

// moebius is a band with half a twist, along a ring of radius 1. It is drawn nearly evenly.
func moebius(half float64) Shape {
	return Shape{2, 1 + half, []Feature{whole, at(1, 1-half/2, 0)}, func(rng *rand.Rand) []float64 {
		angle, across := 2*math.Pi*rng.Float64(), half*(2*rng.Float64()-1)
		ring := 1 + across*math.Cos(angle/2)
		return []float64{ring * math.Cos(angle), ring * math.Sin(angle), across * math.Sin(angle/2)}
	}}
}

// arc is part of a circle of radius 1.
func arc(angle float64) Shape {
	return Shape{1, 1, []Feature{whole}, func(rng *rand.Rand) []float64 {
		y, x := math.Sincos(angle * rng.Float64())
		return []float64{x, y}
	}}
}

// triangle is three sides, from -1 and 1 on the first axis to an apex at (x, y).
func triangle(x, y float64) Shape {
	left, right := math.Hypot(x+1, y), math.Hypot(x-1, y)
	length := 2 + left + right
	radius := 2 * y / length
	off := func(p []float64) float64 { return math.Hypot(p[0]-(left-right)/2, p[1]-radius) }
	return Shape{1, 1, []Feature{whole, {1, radius, off}}, func(rng *rand.Rand) []float64 {
		switch side, t := length*rng.Float64(), rng.Float64(); {
		case side < left:
			return []float64{t*(x+1) - 1, t * y}
		case side < left+right:
			return []float64{t*(x-1) + 1, t * y}
		default:
			return []float64{2*t - 1, 0}
		}
	}}
}

// bouquet is circles through the origin, each in two columns of its own.
func bouquet(radii ...float64) Shape {
	features := []Feature{whole}
	for i, radius := range radii {
		centre := make([]float64, 2*len(radii))
		centre[2*i] = radius
		features = append(features, Feature{1, radius, func(p []float64) float64 { return floats.Distance(p, centre, 2) }})
	}
	return Shape{1, 2 * radii[0], features, func(rng *rand.Rand) []float64 {
		for {
			if i := rng.IntN(len(radii)); floats.Max(radii)*rng.Float64() < radii[i] {
				p := make([]float64, 2*len(radii))
				copy(p[2*i:], OnSphere(rng, 2, radii[i]))
				p[2*i] += radii[i]
				return p
			}
		}
	}}
}

// pretzel is the surface of genus 2 around two circles that touch.
func pretzel(first, second, tube float64) Shape {
	offRing := func(x float64, p []float64) float64 { return math.Hypot(math.Hypot(p[0]-x, p[1])-math.Abs(x), p[2]) }
	offFirst := func(p []float64) float64 { return offRing(first, p) }
	offSecond := func(p []float64) float64 { return offRing(-second, p) }
	offEither := func(p []float64) float64 { return min(offFirst(p), offSecond(p)) }
	features := []Feature{whole, at(1, first-tube, first), at(1, second-tube, -second), {1, tube, offFirst}, {1, tube, offSecond}, {2, tube, offEither}}
	return Shape{2, 2*first + tube, features, func(rng *rand.Rand) []float64 {
		for {
			x, offOther := first, offSecond
			if (first+second)*rng.Float64() > first {
				x, offOther = -second, offFirst
			}
			thin := tube / math.Abs(x)
			p := aroundRing(rng, thin, func() float64 { return thin })
			floats.Scale(x, p)
			if p[0] += x; offOther(p) > tube {
				return p
			}
		}
	}}
}

// pancakes is a stack of three discs, each narrower than the last by a ratio.
func pancakes(ratio, lower, upper float64) Shape {
	radii, heights := []float64{1, ratio, ratio * ratio}, []float64{-lower, 0, upper}
	var features []Feature
	for i, gap := range []float64{lower, min(lower, upper), upper} {
		centre := []float64{0, 0, heights[i]}
		features = append(features, Feature{0, gap / 2, func(p []float64) float64 { return floats.Distance(p, centre, 2) }})
	}
	return Shape{2, 1, features, func(rng *rand.Rand) []float64 {
		for {
			if i, radius := rng.IntN(3), math.Sqrt(rng.Float64()); radius < radii[i] {
				return append(OnSphere(rng, 2, radius), heights[i])
			}
		}
	}}
}

// projectivePlane is Veronese's surface in five columns, whose lines are circles of the given radius.
func projectivePlane(radius float64) Shape {
	root3 := math.Sqrt(3)
	// The lines' centres form the surface times -1/2. The least eigenvalue of p as a quadratic form picks the nearest.
	off := func(p []float64) float64 {
		var eigen mat.EigenSym
		third := p[4] / root3
		eigen.Factorize(mat.NewSymDense(3, []float64{p[0] - third, p[1], p[2], p[1], -p[0] - third, p[3], p[2], p[3], 2 * third}), false)
		return math.Sqrt(max(0, floats.Dot(p, p)+radius*radius/3+radius*eigen.Values(nil)[0]))
	}
	return Shape{2, radius, []Feature{whole, {1, radius, off}, {2, radius, off}}, func(rng *rand.Rand) []float64 {
		p := OnSphere(rng, 3, math.Sqrt(radius))
		x, y, z := p[0], p[1], p[2]
		return []float64{x*x - y*y, 2 * x * y, 2 * x * z, 2 * y * z, (3*z*z - radius) / root3}
	}}
}

// beads is two balls with a gap between them, one bored along the second axis and one along the third.
func beads(radii, bores [2]float64, gap float64) Shape {
	places := [2]float64{-radii[0] - gap/2, radii[1] + gap/2}
	var features []Feature
	for i, x := range places {
		half := math.Sqrt(radii[i]*radii[i] - bores[i]*bores[i])
		offBore := func(p []float64) float64 {
			return math.Hypot(math.Hypot(p[0]-x, p[2-i]), max(0, math.Abs(p[1+i])-half))
		}
		features = append(features, at(0, gap/2, x), Feature{1, bores[i], offBore})
	}
	return Shape{3, places[1] + radii[1], features, func(rng *rand.Rand) []float64 {
		for {
			i, radius := rng.IntN(2), max(radii[0], radii[1])*math.Cbrt(rng.Float64())
			if p := OnSphere(rng, 3, radius); radius < radii[i] && math.Hypot(p[0], p[2-i]) > bores[i] {
				p[0] += places[i]
				return p
			}
		}
	}}
}

// jack is three solid square bars that cross at their middles.
func jack(halfWidth float64) Shape {
	return Shape{3, 1, []Feature{whole}, func(rng *rand.Rand) []float64 {
		for p := make([]float64, 3); ; {
			for c := range p {
				p[c] = halfWidth * (2*rng.Float64() - 1)
			}
			bar := rng.IntN(3)
			if p[bar] /= halfWidth; bar == 0 || math.Abs(p[bar]) > halfWidth {
				return p
			}
		}
	}}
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
