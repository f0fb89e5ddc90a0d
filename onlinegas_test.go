package topomap_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/plaingas"
	"github.com/topomap/topomap/manifold"
)

func plainNeural(units *mat.Dense, settings plaingas.Neural) *plaingas.Neural {
	for r := range units.RawMatrix().Rows {
		unit := settings.Add(units.RawRowView(r))
		if settings.Sphere {
			floats.Scale(1/floats.Norm(unit.Position, 2), unit.Position)
		}
	}
	return &settings
}

func TestOnlineGasFollowsThePaper(t *testing.T) {
	for name, c := range map[string]struct {
		units, x *mat.Dense
		opts     topomap.OnlineOptions
		paper    plaingas.Neural
	}{
		"defaults": {
			manifold.Torus(12, 1), manifold.Torus(3000, 2), topomap.OnlineOptions{},
			plaingas.Neural{Length: 2400, Rate: [2]float64{0.5, 0.005}, Range: [2]float64{6, 0.01}, MaxAge: 88},
		},
		"all ranks at first": {
			cubeRows(250, 3, 0, 1), manifold.Torus(3000, 2),
			topomap.OnlineOptions{Steps: 2500, StartRate: 0.3, EndRate: 0.05, StartRange: 30, EndRange: 0.2, MaxAge: 5},
			plaingas.Neural{Length: 2500, Rate: [2]float64{0.3, 0.05}, Range: [2]float64{30, 0.2}, MaxAge: 5},
		},
		"wide, equal units, no edges": {
			mat.NewDense(70, 21, nil), cubeRows(2000, 21, 0, 2), topomap.OnlineOptions{Steps: 1500, NoEdges: true},
			plaingas.Neural{Length: 1500, Rate: [2]float64{0.5, 0.005}, Range: [2]float64{10, 0.01}},
		},
		"cosine": {
			cubeRows(50, 5, -0.5, 1), cubeRows(2000, 5, -0.3, 2), topomap.OnlineOptions{Steps: 1500},
			plaingas.Neural{Net: plaingas.Net{Sphere: true}, Length: 1500, Rate: [2]float64{0.5, 0.005}, Range: [2]float64{10, 0.01}, MaxAge: 88},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.paper.Tolerance = 1e-6
			paper := plainNeural(c.units, c.paper)
			followPaper(t, newOnline(t, topomap.Space{Cosine: paper.Sphere}, c.units, c.opts), &paper.Net, paper.Step, c.x, 0)
		})
	}
}

func TestDroppedRanksAreWithinTheirTolerance(t *testing.T) {
	units, v := cubeRows(500, 1, 0, 1), []float64{0.3}
	g := newOnline(t, topomap.Space{}, units, topomap.OnlineOptions{StartRate: 1})
	all := plainNeural(units, plaingas.Neural{Length: 1, Rate: [2]float64{1, 1}, Range: [2]float64{10, 10}})
	observeRows(t, g, mat.NewDense(1, 1, v))
	all.Step(v)
	for i, got := range mat.Col(nil, 0, g.Graph().Codebook().Units()) {
		if want := all.Units[i].Position[0]; math.Abs(got-want) > 1e-6*math.Abs(v[0]-units.At(i, 0)) {
			t.Errorf("unit %d is at %v, and with all ranks at %v", i, got, want)
		}
	}
}

func TestOnlineGasKeepsWhatItsStartKnows(t *testing.T) {
	scale := []float64{1, 1024, 0.25} // Powers of two scale without rounding.
	stretched := func(x mat.Matrix) *mat.Dense {
		var y mat.Dense
		y.Apply(func(_, c int, v float64) float64 { return v * scale[c] }, x)
		return &y
	}
	units, x := manifold.Torus(40, 1), manifold.Torus(2000, 2)
	plain := newOnline(t, topomap.Space{}, units, topomap.OnlineOptions{})
	scaled := newOnline(t, topomap.Space{Scale: scale}, stretched(units), topomap.OnlineOptions{})
	learnFrame(t, plain, x)
	learnFrame(t, scaled, stretched(x))
	got, want := scaled.Graph(), plain.Graph()
	if !mat.Equal(got.Codebook().Units(), stretched(want.Codebook().Units())) || !slices.Equal(got.Links(), want.Links()) {
		t.Error("a scaled space gives another map")
	}

	if err := scaled.Remove(7); err != nil {
		t.Fatal(err)
	}
	names := []string{"x", "y", "z"}
	start, err := scaled.Graph().Codebook().WithColumns(names)
	if err != nil {
		t.Fatal(err)
	}
	next, err := topomap.NewOnlineGas(start, nil)
	if err != nil {
		t.Fatal(err)
	}
	got = reloaded(t, next).Graph()
	if c := got.Codebook(); !slices.Equal(c.Columns(), names) || !slices.Equal(c.Space().Scale, scale) || got.UnitID(7) != 8 {
		t.Errorf("columns %v, space %v, and the eighth ID %d", c.Columns(), c.Space(), got.UnitID(7))
	}
}

func TestOnlineGasStartsFromIDsInAnyOrder(t *testing.T) {
	data, err := os.ReadFile("testdata/saved/graph-v1.topomap") // Its IDs are 4, 2^40 and 0.
	if err != nil {
		t.Fatal(err)
	}
	var start topomap.Graph
	if err := start.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	g, err := topomap.NewOnlineGas(start.Codebook(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if first, _, err := reloaded(t, g).Observe(start.Codebook().Units().RowView(1)); err != nil || first != 1<<40 {
		t.Errorf("the second unit has the ID %d (%v)", first, err)
	}
}

func TestNewOnlineGasRefuses(t *testing.T) {
	pair := newOnline(t, topomap.Space{}, cubeRows(2, 1, 0, 0), topomap.OnlineOptions{})
	if err := pair.Remove(0); !errors.Is(err, topomap.ErrTooFewUnits) {
		t.Errorf("removing one of two units: %v", err)
	}
	single, _ := topomap.NewCodebook(cubeRows(1, 1, 0, 0))
	for _, start := range []*topomap.Codebook{nil, single} {
		if _, err := topomap.NewOnlineGas(start, nil); !errors.Is(err, topomap.ErrTooFewUnits) {
			t.Errorf("too few units: %v", err)
		}
	}
	for field, opts := range map[string]topomap.OnlineOptions{
		"Steps": {Steps: -1}, "StartRate": {StartRate: 1.1}, "EndRate": {EndRate: math.NaN()},
		"StartRange": {StartRange: math.Inf(1)}, "EndRange": {EndRange: -1}, "MaxAge": {MaxAge: -1},
	} {
		var bad *topomap.SettingError
		if _, err := topomap.NewOnlineGas(pair.Graph().Codebook(), &opts); !errors.As(err, &bad) || bad.Field != "OnlineOptions."+field {
			t.Errorf("%s: %v", field, err)
		}
	}
}

// BenchmarkOnlineGas runs a whole schedule, with λ from 10 to 0.01.
func BenchmarkOnlineGas(b *testing.B) {
	const steps = 50000
	for _, c := range []struct{ cols, units int }{{3, 300}, {3, 1024}, {3, 10000}, {12, 1024}, {64, 1024}, {784, 256}} {
		x := manifold.Torus(steps, 1)
		if c.cols != 3 {
			x = cubeRows(steps, c.cols, 0, 1)
		}
		start, name := x.Slice(0, c.units, 0, c.cols).(*mat.Dense), fmt.Sprintf("cols=%d/units=%d/", c.cols, c.units)
		b.Run(name+"topomap", func(b *testing.B) {
			for b.Loop() {
				learnFrame(b, newOnline(b, topomap.Space{}, start, topomap.OnlineOptions{Steps: steps}), x)
			}
			reportSteps(b, steps)
		})
		b.Run(name+"plain", func(b *testing.B) {
			const few = 500 // Its cost does not depend on the schedule.
			for b.Loop() {
				paper := plainNeural(start, plaingas.Neural{Length: few, Rate: [2]float64{0.5, 0.005}, Range: [2]float64{10, 0.01}, MaxAge: 88})
				for r := range few {
					paper.Step(x.RawRowView(steps - 1 - r))
				}
			}
			reportSteps(b, few)
		})
	}
}

// reportSteps reports the speed of a benchmark that takes that many steps an operation.
func reportSteps(b *testing.B, steps int) {
	b.ReportAllocs()
	all := float64(b.N) * float64(steps)
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/all, "ns/step")
	b.ReportMetric(all/b.Elapsed().Seconds(), "rows/s")
}
