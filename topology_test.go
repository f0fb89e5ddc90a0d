package topomap_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func shapeOf(t *testing.T, x mat.Matrix, gas topomap.NeuralGas) *topomap.Topology {
	t.Helper()
	c := orFail(gas.Fit(t.Context(), x, nil))(t)
	return orFail(c.Topology(t.Context(), x, &topomap.TopologyOptions{Seed: gas.Seed}))(t)
}

// bent returns Gaussian rows, each changed by f.
func bent(rows, cols int, f func(row []float64)) *mat.Dense {
	x := gaussianCloud(rows, cols, 7)
	for r := range rows {
		f(x.RawRowView(r))
	}
	return x
}

func toLength(length float64, v []float64) { floats.Scale(length/floats.Norm(v, 2), v) }

// tubeAroundRing samples a torus whose ring has the radius 1.
func tubeAroundRing(rows int, radius float64) mat.Matrix {
	return bent(rows, 4, func(p []float64) {
		toLength(radius, p[2:])
		toLength(1+p[3], p[:2])
	}).Slice(0, rows, 0, 3)
}

func stacked(a, b mat.Matrix) *mat.Dense {
	var both mat.Dense
	both.Stack(a, b)
	return &both
}

func TestTopologyOfKnownShapes(t *testing.T) {
	circle := bent(3000, 2, func(p []float64) { toLength(1, p) })
	noisy := turnedInto(32, circle)
	noisy.Add(noisy, affine(0.03, 0, gaussianCloud(3000, 32, 1)))
	shapes := []struct {
		name string
		x    mat.Matrix
		gas  topomap.NeuralGas
		want [3]int
	}{
		{"published torus", pointsIn(t, "torus1307.npy"), topomap.NeuralGas{Units: 250}, [3]int{1, 2, 1}},
		{"circle", circle, topomap.NeuralGas{Units: 30}, [3]int{1, 1, 0}},
		{"tiny circle", affine(1e-100, 0, circle), topomap.NeuralGas{Units: 30}, [3]int{1, 1, 0}},
		{"huge circle", affine(1e100, 1e105, circle), topomap.NeuralGas{Units: 30}, [3]int{1, 1, 0}},
		{"repeated circle", stacked(circle, stacked(circle, circle)), topomap.NeuralGas{Units: 30}, [3]int{1, 1, 0}},
		{"noisy circle in 32 columns", noisy, topomap.NeuralGas{Units: 30}, [3]int{1, 1, 0}},
		{"directions", gaussianCloud(3000, 2, 1), topomap.NeuralGas{Units: 30, Space: topomap.Space{Cosine: true}}, [3]int{1, 1, 0}},
		{"torus", manifold.Torus(25_000, 1), topomap.NeuralGas{Units: 300}, [3]int{1, 2, 1}},
		{"two regions", manifold.TwoRegions(25_000, 1), topomap.NeuralGas{Units: 50}, [3]int{2, 0, 0}},
		{"nested spheres", stacked(manifold.Sphere(20_000, 1), affine(0.5, 0, manifold.Sphere(5000, 2))), topomap.NeuralGas{Units: 400}, [3]int{2, 0, 2}},
		{"cluster with a fringe", gaussianCloud(30_000, 2, 1), topomap.NeuralGas{Units: 50}, [3]int{1, 0, 0}},
		{"solid", gaussianCloud(8000, 3, 1), topomap.NeuralGas{Units: 100}, [3]int{1, 0, 0}},
	}
	if testing.Short() {
		shapes = shapes[:3]
	}
	for _, s := range shapes {
		got := shapeOf(t, s.x, s.gas)
		if got.Betti != s.want || !got.Conclusive || got.Reason != "" {
			t.Errorf("%s: got %v (%s), want %v; refits %v", s.name, got.Betti, got.Reason, s.want, got.Refits)
		}
		if alive := aliveAt(got.Bars, (got.Plateau.From+got.Plateau.To)/2); alive != got.Betti {
			t.Errorf("%s: the bars add up to %v on %v", s.name, alive, got.Plateau)
		}
	}
}

func aliveAt(bars []topomap.Bar, slack float64) (betti [3]int) {
	for _, b := range bars {
		if b.Birth <= slack && slack < b.Death {
			betti[b.Dim]++
		}
	}
	return betti
}

func TestTopologyIsNotSureOfABlurredShape(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many fits")
	}
	// With 40 units or 80, this tube is a ring at every slack.
	got := shapeOf(t, tubeAroundRing(25_000, 0.1), topomap.NeuralGas{Units: 40})
	if got.Conclusive || got.Betti != [3]int{1, 1, 0} || !strings.Contains(got.Reason, "1, 2, 1") || !strings.Contains(got.Reason, "more units") {
		t.Errorf("too few units: got %v, %v (%s)", got.Betti, got.Conclusive, got.Reason)
	}
	for _, rows := range []int{30, 100, 300, 600, 1000, 2000} {
		for _, x := range []mat.Matrix{manifold.Torus(rows, uint64(rows)), tubeAroundRing(rows, 0.2)} {
			for _, units := range []int{8, 25, rows / 4} {
				if got := shapeOf(t, x, topomap.NeuralGas{Units: units}); got.Conclusive && got.Betti != [3]int{1, 2, 1} {
					t.Errorf("%d rows, %d units: sure of %v; refits %v", rows, units, got.Betti, got.Refits)
				}
			}
		}
	}
}

func TestTopologyIsNotSureWhereNoiseEvensOutDistances(t *testing.T) {
	x := affine(0.25, 0, gaussianCloud(1000, 256, 1))
	for r := range 1000 {
		sin, cos := math.Sincos(float64(r))
		floats.Add(x.RawRowView(r)[:2], []float64{cos, sin})
	}
	if got := shapeOf(t, x, topomap.NeuralGas{Units: 30}); got.Conclusive || !strings.Contains(got.Reason, "dimensions") {
		t.Errorf("got %v, %v (%s)", got.Betti, got.Conclusive, got.Reason)
	}
}

func TestSlackZeroIsTheHebbGraph(t *testing.T) {
	x := manifold.TwoRegions(300, 1)
	g := orFail(topomap.Learn(t.Context(), x, nil, topomap.NeuralGas{Units: 150}))(t)
	got := orFail(g.Codebook().Topology(t.Context(), x, &topomap.TopologyOptions{SkipRefit: true}))(t)
	if want := len(topo.ConnectedComponents(g)); aliveAt(got.Bars, 0)[0] != want || want < 3 {
		t.Errorf("got %v at slack 0, want %d components", aliveAt(got.Bars, 0), want)
	}
	if got.Conclusive || got.Refits != nil || got.Reason == "" {
		t.Errorf("without a refit: %v, %v, %q", got.Conclusive, got.Refits, got.Reason)
	}
}

func TestSlackIsRelativeToTheSecondDistance(t *testing.T) {
	// Row 2 has unit 0 second, at 2, and unit 5 at 3. No row has unit 100 first or second.
	c := orFail(topomap.NewCodebook(mat.NewDense(5, 1, []float64{0, 1, 5, 6, 100})))(t)
	got := orFail(c.Topology(t.Context(), mat.NewDense(2, 1, []float64{2, 5.5}), nil))(t)
	if want := []topomap.Bar{{Death: math.Inf(1)}, {Death: 0.5}}; !slices.Equal(got.Bars, want) {
		t.Errorf("got %v, want %v", got.Bars, want)
	}
}

func TestTopologyOfRepeatedUnitsAndRows(t *testing.T) {
	same := mat.NewDense(50, 2, nil)
	if got := shapeOf(t, same, topomap.NeuralGas{Units: 20}); got.Betti != [3]int{1, 0, 0} || got.Conclusive {
		t.Errorf("one point: got %+v", got)
	}
	x := bent(3000, 2, func(p []float64) { toLength(1, p) })
	units := orFail(topomap.NeuralGas{Units: 30}.Fit(t.Context(), x, nil))(t).Units()
	c := orFail(topomap.NewCodebook(stacked(units, stacked(units, units))))(t)
	if got := orFail(c.Topology(t.Context(), x, nil))(t); got.Betti != [3]int{1, 1, 0} {
		t.Errorf("three copies of each unit: got %v", got.Betti)
	}
}

// Scaling rows to length 1 rounds them, which must not pass for more evidence.
func TestTopologyCountsEachDirectionOnce(t *testing.T) {
	const directions = 300
	x, lengths := mat.NewDense(20*directions, 3, nil), gaussianCloud(20*directions, 1, 1)
	for r := range 20 * directions {
		angle, length := 2*math.Pi*float64(r%directions)/directions, math.Exp(lengths.At(r, 0))
		x.SetRow(r, []float64{length * math.Cos(angle), length * math.Cos(angle+1), length * math.Cos(angle+2)})
	}
	got := shapeOf(t, x, topomap.NeuralGas{Units: 30, Space: topomap.Space{Cosine: true}})
	if got.Conclusive || !strings.Contains(got.Reason, "distinct rows (300)") {
		t.Errorf("got %v (%s); refits %v", got.Betti, got.Reason, got.Refits)
	}
}

func TestTopologyIsRepeatable(t *testing.T) {
	x := manifold.Sphere(3000, 1)
	c := orFail(topomap.NeuralGas{Units: 100}.Fit(t.Context(), x, nil))(t)
	one := orFail(c.Topology(topomap.WithWorkers(t.Context(), 1), x, nil))(t)
	all := orFail(c.Topology(t.Context(), mat.DenseCopyOf(x.T()).T(), nil))(t)
	if !reflect.DeepEqual(one, all) {
		t.Errorf("one worker gives %v, and all of them %v", one.Refits, all.Refits)
	}
}

func TestTopologyErrors(t *testing.T) {
	x := manifold.Sphere(3000, 1)
	c := orFail(topomap.NewCodebook(x.Slice(0, 50, 0, 3)))(t)
	for _, stage := range []string{"relaxing", "confirming"} {
		ctx, cancel := context.WithCancel(t.Context())
		ctx = topomap.WithProgress(ctx, func(p topomap.Progress) {
			if p.Stage == stage {
				cancel()
			}
		})
		if _, err := c.Topology(ctx, x, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled while %s: got %v", stage, err)
		}
		cancel()
	}
	if _, err := c.Topology(t.Context(), manifold.TwoRegions(9, 1), nil); !errors.Is(err, topomap.ErrDimension) {
		t.Errorf("two columns: got %v", err)
	}
	if _, err := orFail(topomap.NewCodebook(x.Slice(0, 1, 0, 3)))(t).Topology(t.Context(), x, nil); !errors.Is(err, topomap.ErrTooFewUnits) {
		t.Errorf("one unit: got %v", err)
	}
	noise := orFail(topomap.NewCodebook(gaussianCloud(1500, 30, 1)))(t)
	if _, err := noise.Topology(t.Context(), gaussianCloud(20_000, 30, 2), nil); !errors.Is(err, topomap.ErrTooLarge) || !strings.Contains(err.Error(), "fewer units") {
		t.Errorf("noise: got %v", err)
	}
}

func BenchmarkTopology(b *testing.B) {
	x := manifold.Torus(100_000, 1)
	c := orFail(topomap.NeuralGas{Units: 1000}.Fit(b.Context(), x, nil))(b)
	for name, opts := range map[string]*topomap.TopologyOptions{"bars": {SkipRefit: true}, "confirmed": nil} {
		b.Run(name, func(b *testing.B) {
			benchmarkPerRow(b, 100_000, func() (any, error) { return c.Topology(b.Context(), x, opts) })
		})
	}
}
