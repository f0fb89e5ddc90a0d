package manifold_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/manifold"
)

// Each shape comes with an equation that its points satisfy, and with parts
// whose share of the area is known in closed form.
var shapes = []struct {
	name   string
	sample func(rows int, seed uint64) *mat.Dense
	holds  func(p []float64) bool
	parts  map[float64]func(p []float64) bool
}{
	{
		"Torus", manifold.Torus,
		func(p []float64) bool { return math.Abs(math.Hypot(math.Hypot(p[0], p[1])-2, p[2])-1) < 1e-14 },
		map[float64]func([]float64) bool{
			0.5 + 0.5/math.Pi: func(p []float64) bool { return math.Hypot(p[0], p[1]) > 2 },
			0.125:             func(p []float64) bool { return p[0] < 0 && p[1] < 0 && p[2] < 0 },
		},
	},
	{
		"Sphere", manifold.Sphere,
		func(p []float64) bool { return math.Abs(math.Hypot(math.Hypot(p[0], p[1]), p[2])-1) < 1e-14 },
		map[float64]func([]float64) bool{
			0.25: func(p []float64) bool { return p[0] > 0.5 },
			0.1:  func(p []float64) bool { return p[1] < -0.8 },
			0.05: func(p []float64) bool { return p[2] < -0.9 },
		},
	},
	{
		"TwoRegions", manifold.TwoRegions,
		func(p []float64) bool { return manifold.InTwoRegions(p[0], p[1]) },
		map[float64]func([]float64) bool{
			1.0 / 3: func(p []float64) bool { return p[0] > 0.55 },
			0.5:     func(p []float64) bool { return p[1] > 0.5 },
		},
	},
}

func TestSamplesAreUniformOnTheirShape(t *testing.T) {
	const rows = 40_000
	for _, shape := range shapes {
		points := shape.sample(rows, 1)
		share := func(in func([]float64) bool) float64 {
			count := 0.0
			for row := range rows {
				if in(points.RawRowView(row)) {
					count++
				}
			}
			return count / rows
		}
		if got := share(shape.holds); got != 1 {
			t.Errorf("%s: only %v of the points are on the shape", shape.name, got)
		}
		for want, in := range shape.parts {
			if got := share(in); math.Abs(got-want) > 4*math.Sqrt(want*(1-want)/rows) {
				t.Errorf("%s: a part with %.4f of the area has %.4f of the points", shape.name, want, got)
			}
		}
	}
}

func TestSeedDecidesThePoints(t *testing.T) {
	for _, shape := range shapes {
		short := shape.sample(10, 0)
		_, cols := short.Dims()
		if !mat.Equal(short, shape.sample(50, 0).Slice(0, 10, 0, cols)) {
			t.Errorf("%s: a longer sample does not start with the shorter one", shape.name)
		}
		if mat.Equal(short, shape.sample(10, 1)) {
			t.Errorf("%s: two seeds give the same points", shape.name)
		}
	}
}

func TestNoRowsGiveAnEmptyMatrix(t *testing.T) {
	for _, shape := range shapes {
		if !shape.sample(0, 1).IsEmpty() || !shape.sample(-1, 1).IsEmpty() {
			t.Errorf("%s: the matrix is not empty", shape.name)
		}
	}
}

func BenchmarkSample(b *testing.B) {
	const rows = 100_000
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				shape.sample(rows, 1)
			}
			b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
