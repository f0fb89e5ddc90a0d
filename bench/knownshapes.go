package main

import (
	"context"
	"flag"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/topomap/topomap/internal/shape/known"
	"github.com/topomap/topomap/mapio"
)

var shapesDir = flag.String("shapes", "", "the `folder` of betti's published shapes: NAME.npy, or meshes/NAME.vertices.npy and .faces.npy")

func publishedShapes() []knownShape {
	return []knownShape{
		{"torus1307", [3]int{1, 2, 1}, 250, cloud("torus1307")},
		{"chainlink", [3]int{2, 2, 0}, 40, cloud("chainlink")},
		{"cyclooctane", [3]int{1, 1, 2}, 300, cloud("cyclooctane")},
		{"optical_k300", [3]int{1, 1, 0}, 30, cloud("optical_k300")},
		{"bunny", [3]int{1, 4, 0}, 2000, cloud("bunny")}, // a sphere with five holes
		{"spot", [3]int{1, 0, 1}, 1000, mesh("spot")},
		{"rocker_arm", [3]int{1, 2, 1}, 1000, mesh("rocker_arm")},
		{"eight", [3]int{1, 4, 1}, 1000, mesh("eight")},
		{"knot", [3]int{1, 2, 1}, 3000, mesh("knot")},
		{"fertility", [3]int{1, 8, 1}, 3000, mesh("fertility")},
	}
}

func cloud(name string) func(*rand.Rand) (*table, error) {
	return func(*rand.Rand) (*table, error) { return readShape(name) }
}

func readShape(name string) (*table, error) {
	if *shapesDir == "" {
		return nil, errSkipped
	}
	data, err := mapio.Open(context.Background(), nil, filepath.Join(*shapesDir, name+".npy"))
	if err != nil {
		return nil, err
	}
	defer data.Close()
	return tableOf(data.X), nil
}

// mesh samples 150,000 points of a surface, evenly by area.
func mesh(name string) func(*rand.Rand) (*table, error) {
	return func(rng *rand.Rand) (*table, error) {
		vertices, err := readShape("meshes/" + name + ".vertices")
		if err != nil {
			return nil, err
		}
		faces, err := readShape("meshes/" + name + ".faces")
		if err != nil {
			return nil, err
		}
		triangles, upTo, area := make([]r3.Triangle, faces.rows), make([]float64, faces.rows), 0.0
		for f := range triangles {
			for corner, vertex := range faces.row(f) {
				v := vertices.row(int(vertex))
				triangles[f][corner] = r3.Vec{X: float64(v[0]), Y: float64(v[1]), Z: float64(v[2])}
			}
			area += r3.Norm(triangles[f].Normal())
			upTo[f] = area
		}
		return drawn(150_000, 3, 0, func(rng *rand.Rand) []float64 {
			f, _ := slices.BinarySearch(upTo, area*rng.Float64())
			t, a, b := triangles[f], math.Sqrt(rng.Float64()), rng.Float64()
			p := r3.Add(r3.Scale(1-a, t[0]), r3.Add(r3.Scale(a*(1-b), t[1]), r3.Scale(a*b, t[2])))
			return []float64{p.X, p.Y, p.Z}
		})(rng)
	}
}

// drawn returns rows that start with a point each, and have Gaussian noise in every column.
func drawn(rows, cols int, noise float64, point func(*rand.Rand) []float64) func(*rand.Rand) (*table, error) {
	return func(rng *rand.Rand) (*table, error) {
		return newTable(rows, cols, func(_ int, row []float32) {
			for c, v := range append(point(rng), make([]float64, cols)...)[:cols] {
				row[c] = float32(v + noise*rng.NormFloat64())
			}
		}), nil
	}
}

func drawnShapes() []knownShape {
	const n = 30_000
	return []knownShape{
		{"circle", [3]int{1, 1, 0}, 50, drawn(n, 2, 0, sphereOf(2))},
		{"noisy circle", [3]int{1, 1, 0}, 50, drawn(n, 2, 0.1, sphereOf(2))},
		{"three clusters", [3]int{3, 0, 0}, 50, drawn(n, 2, 1, func(rng *rand.Rand) []float64 { return []float64{float64(15 * rng.IntN(3))} })},
		{"noisy torus", [3]int{1, 2, 1}, 400, drawn(n, 3, 0.04, torusOf(func(*rand.Rand) float64 { return 0.5 }))},
		{"thin torus", [3]int{1, 2, 1}, 1000, drawn(n, 3, 0, torusOf(func(*rand.Rand) float64 { return 0.1 }))},
		{"tight torus", [3]int{1, 2, 1}, 1000, drawn(n, 3, 0, torusOf(func(*rand.Rand) float64 { return 0.8 }))},
		{"solid torus", [3]int{1, 1, 0}, 300, drawn(n, 3, 0, torusOf(func(rng *rand.Rand) float64 { return 0.5 * math.Sqrt(rng.Float64()) }))},
		{"nested spheres", [3]int{2, 0, 2}, 500, drawn(n, 3, 0, func(rng *rand.Rand) []float64 {
			return known.OnSphere(rng, 3, []float64{0.6, 1, 1, 1}[rng.IntN(4)])
		})},
		{"ball in a sphere", [3]int{2, 0, 1}, 300, drawn(n, 3, 0, func(rng *rand.Rand) []float64 {
			return known.OnSphere(rng, 3, []float64{0.4 * math.Cbrt(rng.Float64()), 1, 1}[rng.IntN(3)])
		})},
		{"Klein bottle", [3]int{1, 2, 1}, 400, drawn(n, 4, 0, func(rng *rand.Rand) []float64 {
			half, tube := known.OnSphere(rng, 2, 1), known.OnSphere(rng, 2, 1)
			ring := 2 + tube[0]
			return []float64{ring * (half[0]*half[0] - half[1]*half[1]), ring * 2 * half[0] * half[1], tube[1] * half[0], tube[1] * half[1]}
		})},
		{"projective plane", [3]int{1, 1, 1}, 300, drawn(n, 6, 0, func(rng *rand.Rand) []float64 {
			p := known.OnSphere(rng, 3, 1)
			return []float64{p[0] * p[0], p[1] * p[1], p[2] * p[2], p[0] * p[1], p[1] * p[2], p[2] * p[0]}
		})},
		{"3-sphere", [3]int{1, 0, 0}, 300, drawn(n, 4, 0, sphereOf(4))},
		{"drowned circle", [3]int{1, 1, 0}, 50, drawn(3000, 256, 0.25, sphereOf(2))},
		{"sphere in 64", [3]int{1, 0, 1}, 200, drawn(n, 64, 0.02, sphereOf(3))},
	}
}

func sphereOf(cols int) func(*rand.Rand) []float64 {
	return func(rng *rand.Rand) []float64 { return known.OnSphere(rng, cols, 1) }
}

// torusOf winds a tube around a ring of radius 1.
func torusOf(radius func(*rand.Rand) float64) func(*rand.Rand) []float64 {
	return func(rng *rand.Rand) []float64 {
		tube := known.OnSphere(rng, 2, radius(rng))
		return append(known.OnSphere(rng, 2, 1+tube[0]), tube[1])
	}
}
