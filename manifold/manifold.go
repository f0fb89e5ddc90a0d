// Package manifold draws points from shapes whose topology is known, for
// examples and for testing learners.
//
// Every sampler returns one point a row, uniform by area and in random order.
// The same seed gives the same points, and a longer sample starts with the
// shorter one. If rows is not positive, the matrix is empty.
package manifold

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Torus returns a rows×3 sample of the torus whose tube, of radius 1, follows
// a circle of radius 2 about the z axis. Its Betti numbers are 1, 2, 1.
func Torus(rows int, seed uint64) *mat.Dense {
	const ring, tube = 2.0, 1.0
	return sample(rows, 3, seed, func(p []float64, rng *rand.Rand) bool {
		z, outward := math.Sincos(2 * math.Pi * rng.Float64())
		y, x := math.Sincos(2 * math.Pi * rng.Float64())
		radius := ring + tube*outward
		p[0], p[1], p[2] = radius*x, radius*y, tube*z
		// The area between fixed angles grows with the distance from the axis.
		return (ring+tube)*rng.Float64() < radius
	})
}

// Sphere returns a rows×3 sample of the surface of the unit sphere. Its Betti
// numbers are 1, 0, 1.
func Sphere(rows int, seed uint64) *mat.Dense {
	return sample(rows, 3, seed, func(p []float64, rng *rand.Rand) bool {
		// Slices of equal height have equal area.
		z := 2*rng.Float64() - 1
		y, x := math.Sincos(2 * math.Pi * rng.Float64())
		radius := math.Sqrt(1 - z*z)
		p[0], p[1], p[2] = radius*x, radius*y, z
		return true
	})
}

// TwoRegions returns a rows×2 sample of the two separate areas that
// [InTwoRegions] describes. Its Betti numbers are 2, 0, 0.
//
// It plays the part of the disconnected manifold in Figure 1 of Martinetz
// (1993): the Delaunay triangulation of units placed on it bridges the gap,
// and the induced one, which the Hebb rule learns, does not.
func TwoRegions(rows int, seed uint64) *mat.Dense {
	return sample(rows, 2, seed, func(p []float64, rng *rand.Rand) bool {
		p[0], p[1] = rng.Float64(), rng.Float64()
		return InTwoRegions(p[0], p[1])
	})
}

// InTwoRegions reports whether a point lies in either of two areas of the unit
// square: the left half of the ring with radii 0.3 and 0.5 about (0.5, 0.5),
// and the disc of radius 0.2 about (0.8, 0.5). They are more than 0.2 apart.
func InTwoRegions(x, y float64) bool {
	if x > 0.5 {
		return math.Hypot(x-0.8, y-0.5) <= 0.2
	}
	radius := math.Hypot(x-0.5, y-0.5)
	return 0.3 <= radius && radius <= 0.5
}

// sample fills each row with the first point that propose accepts.
func sample(rows, cols int, seed uint64, propose func(p []float64, rng *rand.Rand) bool) *mat.Dense {
	if rows < 1 {
		return new(mat.Dense)
	}
	// A stream of its own keeps the points apart from the draws of a learner
	// that is given the same seed.
	const stream = 0x6d616e69666f6c64 // "manifold"
	rng := rand.New(rand.NewPCG(seed, stream))
	points := mat.NewDense(rows, cols, nil)
	for row := 0; row < rows; {
		if propose(points.RawRowView(row), rng) {
			row++
		}
	}
	return points
}
