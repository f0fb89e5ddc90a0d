package topomap_test

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/shape/known"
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

func TestTopologyUsesMoreUnitsThanTheCodebook(t *testing.T) {
	// With 20 units, this tube is a ring at every slack.
	got := shapeOf(t, tubeAroundRing(5000, 0.2), topomap.NeuralGas{Units: 20})
	if want := [3]int{1, 2, 1}; !got.Conclusive || got.Betti != want || got.Refits[0].Betti != want || got.Plateau.To != got.Plateau.From {
		t.Errorf("got %v (%s), with %v and %v", got.Betti, got.Reason, got.Plateau, got.Refits)
	}
}

func TestTopologyNeitherInventsNorMisses(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many refits")
	}
	trials := known.Hard(1)[:6]
	for seed := uint64(0); len(trials) < 20; seed++ {
		if trial := known.NewTrial(slices.Concat(known.Tuned, known.HeldOut), seed); trial.Rows*trial.Cols < 20_000 {
			trials = append(trials, trial)
		}
	}
	for _, trial := range trials {
		o := orFail(trial.Run(t.Context()))(t)
		if !o.Conclusive || o.Wrong != nil {
			t.Errorf("%v: %v at %g (%s): %q", trial, o.Betti, o.Resolution, o.Reason, o.Wrong)
		}
		if slices.Contains([]string{"fading torus", "half-sparse torus", "ring among strays"}, trial.Name) && (!o.Complete || o.Astray != nil) {
			t.Errorf("%v: %v: %q", trial, o.Betti, o.Astray)
		}
	}
}

// trialOf draws a trial from one of the tuned families.
func trialOf(family string, seed uint64) known.Trial {
	at := slices.IndexFunc(known.Tuned, func(f known.Family) bool { return f.Name == family })
	return known.NewTrial(known.Tuned[at:at+1], seed)
}

func TestTopologyIsSoundNearItsLimits(t *testing.T) {
	trials := map[string]known.Trial{
		"strays in a thin pipe":                     trialOf("pipe", 4_000_059),
		"two strays that plug a pipe":               trialOf("pipe", 7_000_035),
		"strays hardly sparser than a pipe":         trialOf("pipe", 61276),
		"strays that plug a cup":                    trialOf("cup", 1136),
		"strays that bridge two rings":              trialOf("nested rings", 4373),
		"a few strays in a ring":                    trialOf("ring", 462),
		"strays that span a noisy band":             trialOf("Möbius band", 93102),
		"a small ring in heavy noise":               trialOf("eight", 4_000_515),
		"noisy spheres that nearly touch":           trialOf("spheres", 8_000_529),
		"a sparse half of 50 rows":                  trialOf("flat torus", 9_000_365),
		"a cup with a sparse bottom":                trialOf("cup", 50372),
		"a cup with a sparse mouth":                 trialOf("cup", 982),
		"a capsule with a sparse waist":             trialOf("capsule", 55695),
		"a sparse stretch of a curve":               trialOf("arc", 2221),
		"sparse rings in noise, beside a dense one": trialOf("bouquet", 11_001_565),
		"a flat background around a thin torus":     trialOf("torus", 301_515),
		"spheres with dense bands":                  trialOf("spheres", 309_876),
		"a stray in a cavity that is not listed":    trialOf("spheres", 309_180),
		"strays that fill a box":                    trialOf("box", 505_243),
		"a ring that fades out":                     trialOf("eight", 3747),
		"a ring that fades out in noise":            trialOf("bouquet", 11_000_347),
		"a sparse ring beside dense ones":           trialOf("bouquet", 11_000_725),
	}
	for name, trial := range trials {
		if testing.Short() && trial.Rows*trial.Cols > 4000 {
			continue
		}
		if o := orFail(trial.Run(t.Context()))(t); !o.Conclusive || o.Wrong != nil {
			t.Errorf("%s (%v): %v at %g (%s): %q", name, trial, o.Betti, o.Resolution, o.Reason, o.Wrong)
		}
	}
}

func TestStraysAndNoiseDoNotHideAWideHole(t *testing.T) {
	for _, trial := range []known.Trial{
		{Shape: known.Sphere(2, 1), Rows: 2000, Cols: 2, Strays: 0.003},
		{Shape: known.Sphere(2, 1), Rows: 3000, Cols: 2, Strays: 0.05, Noise: 0.02},
		{Shape: known.Sphere(3, 1), Rows: 1500, Cols: 12, Strays: 0.3},
	} {
		if o := orFail(trial.Run(t.Context()))(t); !o.Complete || o.Astray != nil || o.Resolution > 0.5 {
			t.Errorf("%v: %v at %g: %q", trial, o.Betti, o.Resolution, o.Astray)
		}
	}
}

func TestOnlyAnOpeningUnderTheResolutionCountsAsClosed(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many refits")
	}
	closed := 0
	for opening := 0.1; opening < 0.6; opening += 0.025 {
		bowl := known.Shape{Point: func(rng *rand.Rand) []float64 {
			for {
				if p := known.Sphere(3, 1).Point(rng); p[2] < math.Sqrt(1-opening*opening) {
					return p
				}
			}
		}}
		o := orFail(known.Trial{Shape: bowl, Rows: 1000, Cols: 3}.Run(t.Context()))(t)
		if closed += o.Betti[2]; o.Betti[2] > 0 && o.Resolution < opening {
			t.Errorf("an opening of %.3f is closed at a resolution of %.3f", opening, o.Resolution)
		}
	}
	if closed == 0 {
		t.Error("no opening was narrow enough")
	}
}

func TestDoubtfulNecksAndGapsAddNoNarrowFeatures(t *testing.T) {
	if testing.Short() {
		t.Skip("needs many refits")
	}
	// A tube whose waist and ends are narrower than the gaps between its rows.
	waisted := known.Shape{Point: func(rng *rand.Rand) []float64 {
		for {
			along := 2*rng.Float64() - 1
			if radius := 0.03 + 0.15*math.Abs(math.Sin(math.Pi*along)); 0.18*rng.Float64() < radius {
				return append(known.Sphere(2, radius).Point(rng), along)
			}
		}
	}}
	// A band that is rolled up until its edges are a little farther apart than the gaps between its rows.
	rolled := known.Shape{Point: func(rng *rand.Rand) []float64 {
		for {
			if p := known.Sphere(2, 0.15).Point(rng); p[0] < 0 || math.Abs(p[1]) > 0.055 {
				return append(p, known.Sphere(2, 0.5).Point(rng)...)
			}
		}
	}}
	for seed := range uint64(4) {
		// Bulbs that are wider than the resolution are two cavities at that scale.
		o := orFail(known.Trial{Shape: waisted, Seed: seed, Rows: 1000, Cols: 3}.Run(t.Context()))(t)
		if o.Betti[2] == 0 || o.Betti[2] > 1 && o.Features[len(o.Features)-1].Radius < o.Resolution {
			t.Errorf("seed %d: the waisted tube has %v at %g", seed, o.Betti, o.Resolution)
		}
		if o = orFail(known.Trial{Shape: rolled, Seed: seed, Rows: 2300, Cols: 4}.Run(t.Context()))(t); o.Betti[1] != 1 {
			t.Errorf("seed %d: the rolled band has %v at %g", seed, o.Betti, o.Resolution)
		}
	}
}

func TestResolutionIsAFewGaps(t *testing.T) {
	const rows = 2000
	gap := math.Sqrt(4*math.Pi/rows) / 2 // the mean distance from a row to the nearest
	if got := shapeOf(t, manifold.Sphere(rows, 1), topomap.NeuralGas{Units: 20}); got.Resolution < 4*gap || got.Resolution > 6*gap {
		t.Errorf("the resolution is %.2f gaps", got.Resolution/gap)
	}
}

func TestFeaturesAreInTheRowsOwnCoordinates(t *testing.T) {
	x := bent(1000, 2, func(p []float64) {
		toLength(1, p)
		p[0], p[1] = 5+p[0], 1000*p[1]-3000
	})
	got := shapeOf(t, x, topomap.NeuralGas{Units: 20, Space: topomap.Space{Scale: []float64{1, 1000}}})
	if len(got.Features) != 2 {
		t.Fatalf("got %v", got.Betti)
	}
	inSpace := func(p []float64) complex128 { return complex(p[0]-5, (p[1]+3000)/1000) }
	for dim, f := range got.Features {
		if f.Dim != dim || cmplx.Abs(inSpace(f.Centre)) > 0.05 || math.Abs(f.Radius-1) > 0.05 {
			t.Errorf("feature %d has the dimension %d, the centre %v and the radius %g", dim, f.Dim, f.Centre, f.Radius)
		}
	}
	cycle, angle := got.Features[1].Cycle, 0.0
	for i, p := range cycle {
		step := cmplx.Phase(inSpace(cycle[(i+1)%len(cycle)]) / inSpace(p))
		if angle += step; math.Abs(step) > 0.5 || math.Abs(cmplx.Abs(inSpace(p))-1) > 0.01 {
			t.Errorf("the cycle leaves the ring at %v", p)
		}
	}
	if math.Abs(math.Abs(angle)-2*math.Pi) > 1e-9 {
		t.Errorf("the cycle winds by %g", angle)
	}
}

func TestEachCycleGoesAroundItsOwnHole(t *testing.T) {
	o := orFail(known.Trial{Shape: known.Holed(2, 0.2, 0.4, 0.3), Rows: 3000, Cols: 2}.Run(t.Context()))(t)
	if !o.Complete || o.Astray != nil {
		t.Fatalf("got %v: %q", o.Betti, o.Astray)
	}
	for _, f := range o.Features[1:] {
		for _, p := range f.Cycle {
			if floats.Distance(p, f.Centre, 2) > 1.5*f.Radius {
				t.Errorf("the cycle around %v passes %v", f.Centre, p)
			}
		}
	}
}

func TestTopologyFindsAComponentThatItsSampleMisses(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a million rows")
	}
	ring := bent(1_000_000, 2, func(p []float64) { toLength(1, p) })
	got := shapeOf(t, stacked(ring, affine(0.01, 2, gaussianCloud(40, 2, 1))), topomap.NeuralGas{Units: 20})
	if got.Betti != [3]int{2, 1, 0} || got.Resolution > 0.2 {
		t.Errorf("got %v at %g", got.Betti, got.Resolution)
	}
}

// ringOf draws n rows on a unit circle, with noise.
func ringOf(n int, noise float64, angle func(row int) float64) *mat.Dense {
	x := affine(noise, 0, gaussianCloud(n, 2, 3))
	for r := range n {
		sin, cos := math.Sincos(angle(r))
		floats.Add(x.RawRowView(r), []float64{cos, sin})
	}
	return x
}

func TestASmallClusterAmongStraysIsAComponent(t *testing.T) {
	sizes := map[int]float64{5000: 0.02, 600_000: 1e-4} // The sample of the second has under a dozen of its rows.
	if testing.Short() {
		delete(sizes, 600_000)
	}
	for n, spread := range sizes {
		rng := rand.New(rand.NewPCG(1, 0))
		ring := ringOf(n, 0, func(int) float64 { return 2 * math.Pi * rng.Float64() })
		strays := bent(n/50, 2, func(p []float64) { p[0], p[1] = 2.4*rng.Float64()-1.2, 2.4*rng.Float64()-1.2 })
		x := stacked(stacked(ring, strays), affine(spread, 3, gaussianCloud(30, 2, 1)))
		if got := shapeOf(t, x, topomap.NeuralGas{Units: 20}); got.Betti != [3]int{2, 1, 0} {
			t.Errorf("%d rows: got %v at %g", n, got.Betti, got.Resolution)
		}
	}
}

func TestRepeatedMeasurementsCountOnce(t *testing.T) {
	angles := gaussianCloud(600, 1, 1)
	for _, copies := range []int{2, 5, 11} {
		x := ringOf(600*copies, 1e-6, func(r int) float64 { return 100 * angles.At(r%600, 0) })
		if got := shapeOf(t, x, topomap.NeuralGas{Units: 20}); got.Betti != [3]int{1, 1, 0} || got.Resolution > 0.15 {
			t.Errorf("%d copies: got %v at %g", copies, got.Betti, got.Resolution)
		}
	}
	// An orbit that is sampled at the same phases is a ring or a clump for each, but no disc.
	orbit := ringOf(3000, 0.001, func(r int) float64 { return 2 * math.Pi * float64(r) / 100 })
	if got := shapeOf(t, orbit, topomap.NeuralGas{Units: 20}); got.Betti == [3]int{1, 0, 0} && got.Resolution < 1 {
		t.Errorf("the orbit has %v at %g", got.Betti, got.Resolution)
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

func TestTopologyOfRowsAtEveryScale(t *testing.T) {
	for _, ratio := range []float64{1.01, 1.3, 3} {
		x := gaussianCloud(500, 2, 1)
		for r := range 500 {
			toLength(math.Pow(ratio, -float64(r)), x.RawRowView(r))
		}
		if got := shapeOf(t, x, topomap.NeuralGas{Units: 5}); got.Conclusive && !(got.Resolution > 0 && got.Resolution < 10) {
			t.Errorf("ratio %g: got %v at %g", ratio, got.Betti, got.Resolution)
		}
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
