package topomap_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/plaingas"
	"github.com/topomap/topomap/manifold"
)

// plainGrowing returns the transcription with the documented defaults.
func plainGrowing(o topomap.GrowingOptions) *plaingas.Growing {
	paper := &plaingas.Growing{
		Net:      plaingas.Net{Sphere: o.Space.Cosine},
		MaxUnits: cmp.Or(o.MaxUnits, 1000), InsertEvery: cmp.Or(o.InsertEvery, 100), MaxAge: cmp.Or(o.MaxAge, 88),
		WinnerRate: cmp.Or(o.WinnerRate, 0.05), NeighbourRate: cmp.Or(o.NeighbourRate, 0.0006),
		Decay: o.Decay, SplitError: cmp.Or(o.SplitError, 0.5), Resolution: o.Resolution,
	}
	if o.Forget {
		paper.ForgetRatio = cmp.Or(o.ForgetRatio, 3)
	}
	return paper
}

func TestGrowingGasFollowsThePapers(t *testing.T) {
	torus, drifting := manifold.Torus(5000, 1), cubeRows(5000, 2, 0, 1)
	drifting.Apply(func(r, _ int, v float64) float64 { return v + float64(r/500)*0.7 }, drifting)
	for name, c := range map[string]struct {
		x    *mat.Dense
		opts topomap.GrowingOptions
	}{
		"defaults":          {torus, topomap.GrowingOptions{}},
		"rates of 1995":     {torus, topomap.GrowingOptions{InsertEvery: 10, MaxUnits: 300, WinnerRate: 0.2, NeighbourRate: 0.006, MaxAge: 50, Decay: 0.005}},
		"short-lived edges": {torus, topomap.GrowingOptions{InsertEvery: 3, MaxAge: 1, Decay: 0.05, SplitError: 0.9}},
		"wide":              {cubeRows(3000, 33, 0, 1), topomap.GrowingOptions{InsertEvery: 20}},
		"cosine":            {torus, topomap.GrowingOptions{InsertEvery: 30, Space: topomap.Space{Cosine: true}}},
		"utility":           {drifting, topomap.GrowingOptions{InsertEvery: 10, MaxUnits: 40, Forget: true, Decay: 0.02, ForgetRatio: 50}},
		"utility of three":  {drifting, topomap.GrowingOptions{InsertEvery: 1, MaxUnits: 3, Forget: true}},
		"resolution":        {drifting, topomap.GrowingOptions{Resolution: 0.15, MaxAge: 10}},
		"coarse resolution": {drifting, topomap.GrowingOptions{Resolution: 1.5, MaxUnits: 4}},
		"resolution, full":  {drifting, topomap.GrowingOptions{Resolution: 0.15, MaxUnits: 50, Forget: true}},
	} {
		t.Run(name, func(t *testing.T) {
			paper := plainGrowing(c.opts)
			followPaper(t, newGrowing(t, c.x.RawMatrix().Cols, c.opts), &paper.Net, paper.Step, c.x, c.opts.Resolution)
		})
	}
}

func TestNeighbourMovesAlongItsOwnOffset(t *testing.T) {
	g := newGrowing(t, 1, topomap.GrowingOptions{WinnerRate: 0.5, NeighbourRate: 0.1})
	observeRows(t, g, mat.NewDense(3, 1, []float64{0, 10, 2}))
	if got := mat.Col(nil, 0, g.Graph().Codebook().Units()); !floats.EqualApprox(got, []float64{1, 9.2}, 1e-14) {
		t.Errorf("units at %v, want 1 and 9.2", got)
	}
}

func TestInsertionsCountStepsAcrossFrames(t *testing.T) {
	x, opts := cubeRows(1000, 2, 0, 1), topomap.GrowingOptions{InsertEvery: 100, MaxAge: math.MaxInt}
	singly, framed := newGrowing(t, 2, opts), newGrowing(t, 2, opts)
	observeRows(t, singly, x)
	for start := 0; start < 1000; start += 7 {
		learnFrame(t, framed, x.Slice(start, min(start+7, 1000), 0, 2))
	}
	if singly.Len() != 12 || framed.Len() != 12 {
		t.Errorf("%d units one at a time and %d in frames, want 12", singly.Len(), framed.Len())
	}
}

func TestInsertionsNameTheirParents(t *testing.T) {
	g := newGrowing(t, 1, topomap.GrowingOptions{InsertEvery: 3})
	var got []topomap.Change
	g.Notify(func(c topomap.Change) { got = append(got, c) })
	observeRows(t, g, mat.NewDense(3, 1, []float64{0, 10, 9}))
	const none = topomap.NoUnit
	want := []topomap.Change{
		{Unit: 0, Parents: [2]topomap.UnitID{none, none}},
		{Unit: 1, Parents: [2]topomap.UnitID{0, none}},
		{Unit: 2, Parents: [2]topomap.UnitID{1, 0}},
	}
	if !slices.Equal(got, want) {
		t.Errorf("heard %v, want %v", got, want)
	}
}

func TestForgetFollowsDataThatMoves(t *testing.T) {
	moved := func(forget bool) (count int) {
		g := newGrowing(t, 2, topomap.GrowingOptions{MaxUnits: 50, Forget: forget})
		for frame := range 80 {
			learnFrame(t, g, cubeRows(500, 2, float64(frame/40*10), uint64(frame)))
			checkSnapshot(t, g.Graph())
		}
		units := g.Graph().Codebook().Units()
		for unit := range g.Len() {
			if at := units.RawRowView(unit); floats.Min(at) >= 10 && floats.Max(at) <= 11 {
				count++
			}
		}
		return count
	}
	if with, without := moved(true), moved(false); with < 45 || without >= 45 {
		t.Errorf("%d of 50 units followed the data, and %d without Forget", with, without)
	}
}

func TestFrameInScanOrderIsLearnedAsWellAsAShuffledOne(t *testing.T) {
	shuffled := manifold.Torus(30000, 1)
	scan := make([][]float64, 30000)
	for r := range scan {
		scan[r] = shuffled.RawRowView(r)
	}
	slices.SortFunc(scan, slices.Compare)
	distortion := func(teach func(g onlineLearner)) float64 {
		g := newGrowing(t, 3, topomap.GrowingOptions{})
		teach(g)
		cells, err := g.Graph().Codebook().Assign(context.Background(), shuffled)
		if err != nil {
			t.Fatal(err)
		}
		return cells.Distortion
	}
	want := distortion(func(g onlineLearner) { observeRows(t, g, shuffled) })
	framed := distortion(func(g onlineLearner) { learnFrame(t, g, topomap.Rows(scan)) })
	singly := distortion(func(g onlineLearner) { observeRows(t, g, mat.DenseCopyOf(topomap.Rows(scan))) })
	if framed > 1.1*want || singly < 2*want {
		t.Errorf("error %.4f as a frame, %.4f row by row, and %.4f shuffled", framed, singly, want)
	}
}

// walkCorridor returns the frames of a walk down a corridor that is 40 long, 2
// wide and 2.5 high. Each holds its walls, floor and ceiling for 4 ahead, in
// the order of a scan.
func walkCorridor(seed uint64) (frames [][][]float64) {
	r := rand.New(rand.NewPCG(seed, 2))
	for position := 0.0; position <= 36; position += 0.5 {
		frame := make([][]float64, 1500)
		for i := range frame {
			around := 9 * float64(i) / 1500
			y := min(around, 2) - min(max(around-4.5, 0), 2)
			z := min(max(around-2, 0), 2.5) - max(around-6.5, 0)
			frame[i] = []float64{position + 4*r.Float64(), y + 0.01*r.NormFloat64(), z + 0.01*r.NormFloat64()}
		}
		frames = append(frames, frame)
	}
	return frames
}

func TestResolutionKeepsTheCorridorBehind(t *testing.T) {
	for seed, resolution := range []float64{0.15, 0.3, 0.6} {
		frames := walkCorridor(uint64(seed))
		g := newGrowing(t, 3, topomap.GrowingOptions{Resolution: resolution})
		for _, frame := range frames {
			learnFrame(t, g, topomap.Rows(frame))
		}
		snapshot := g.Graph()
		matches, err := snapshot.Codebook().Search(context.Background(), topomap.Rows(slices.Concat(frames...)), 1)
		if err != nil {
			t.Fatal(err)
		}
		all := float64(len(matches))
		covered := float64(len(slices.DeleteFunc(matches, func(m topomap.Match) bool { return math.Sqrt(m.SqDist) > 1.5*resolution }))) / all
		components := len(topo.ConnectedComponents(snapshot))
		t.Logf("resolution %v: %d units cover %.3f%% of the rows", resolution, g.Len(), 100*covered)
		if covered < 0.995 || components != 1 {
			t.Errorf("resolution %v: %.2f%% covered, in %d components", resolution, 100*covered, components)
		}
	}
}

func TestNoPathCrossesAWall(t *testing.T) {
	for seed := range uint64(20) {
		// One sparse frame of a floor, with a wall from x = 0.4 to 0.6 that ends at y = 0.8.
		var floor [][]float64
		for x, r := cubeRows(6000, 2, 0, seed), 0; r < 6000; r++ {
			if p := x.RawRowView(r); p[0] < 0.4 || p[0] > 0.6 || p[1] > 0.8 {
				floor = append(floor, p)
			}
		}
		g := newGrowing(t, 2, topomap.GrowingOptions{Resolution: 0.02})
		learnFrame(t, g, topomap.Rows(floor))
		snapshot := g.Graph()
		units := snapshot.Codebook().Units()
		for _, l := range snapshot.Links() {
			if a, b := units.RawRowView(l.I), units.RawRowView(l.J); (a[0] < 0.5) != (b[0] < 0.5) && a[1]+b[1] < 1.5 {
				t.Errorf("seed %d: a link from %.2f to %.2f", seed, a, b)
			}
		}
		if n := len(topo.ConnectedComponents(snapshot)); n != 1 {
			t.Errorf("seed %d: %d components", seed, n)
		}
	}
}

func TestCarriedColumnsChangeNothingElse(t *testing.T) {
	places, colours := manifold.Torus(3000, 1), cubeRows(3000, 6, 0, 2)
	colours.Scale(1e18, colours)
	var both mat.Dense
	both.Augment(places, colours)
	space := topomap.Space{Scale: append([]float64{1, 1, 1}, slices.Repeat([]float64{topomap.Carried}, 6)...)}
	plain, carrying := newGrowing(t, 3, topomap.GrowingOptions{Resolution: 0.2}), newGrowing(t, 9, topomap.GrowingOptions{Resolution: 0.2, Space: space})
	learnFrame(t, plain, places)
	learnFrame(t, carrying, &both)
	noError(t, plain.Clear(t.Context(), places.Slice(0, 20, 0, 3), 0.1), carrying.Clear(t.Context(), both.Slice(0, 20, 0, 9), 0.1))
	want, got := plain.Graph(), reloaded(t, carrying).Graph()
	units := got.Codebook().Units()
	if !slices.Equal(got.Links(), want.Links()) || !mat.Equal(units.Slice(0, carrying.Len(), 0, 3), want.Codebook().Units()) {
		t.Error("the maps differ")
	}
	same := func(a, b topomap.Match) bool { return a.Unit == b.Unit }
	if !slices.EqualFunc(orFail(got.Codebook().Search(t.Context(), &both, 2))(t), orFail(want.Codebook().Search(t.Context(), places, 2))(t), same) {
		t.Error("the searches differ")
	}

	// In a fit, a unit carries the mean of its cell.
	x := mat.NewDense(4, 2, []float64{0, 100, 1, 300, 10, 110, 11, 310})
	fit := orFail(topomap.NeuralGas{Units: 2, Space: topomap.Space{Scale: []float64{1, topomap.Carried}}}.Fit(t.Context(), x, nil))(t)
	if carried := slices.Sorted(slices.Values(mat.Col(nil, 1, fit.Units()))); !floats.EqualApprox(carried, []float64{200, 210}, 1e-9) {
		t.Errorf("the fitted units carry %v", carried)
	}
}

func TestNewGrowingGasRefuses(t *testing.T) {
	for _, dim := range []int{0, -1, 1 << 30} {
		if _, err := topomap.NewGrowingGas(dim, nil); !errors.Is(err, topomap.ErrSetting) {
			t.Errorf("%d columns: %v", dim, err)
		}
	}
	if _, err := topomap.NewGrowingGas(2, &topomap.GrowingOptions{Space: topomap.Space{Scale: []float64{1}}}); !errors.Is(err, topomap.ErrDimension) {
		t.Errorf("a short scale: %v", err)
	}
	for field, cases := range map[string][]topomap.GrowingOptions{
		"MaxUnits":      {{MaxUnits: 1}, {MaxUnits: 1<<22 + 1}, {MaxUnits: 2, Forget: true}},
		"InsertEvery":   {{InsertEvery: -1}},
		"Resolution":    {{Resolution: -1}, {Resolution: math.NaN()}, {Resolution: math.Inf(1)}},
		"ForgetRatio":   {{ForgetRatio: -1}},
		"WinnerRate":    {{WinnerRate: 2}},
		"NeighbourRate": {{NeighbourRate: -0.1}},
		"MaxAge":        {{MaxAge: -1}},
		"Decay":         {{Decay: 1}, {Decay: math.NaN()}},
		"SplitError":    {{SplitError: 1.5}},
	} {
		for _, opts := range cases {
			var bad *topomap.SettingError
			if _, err := topomap.NewGrowingGas(2, &opts); !errors.As(err, &bad) || bad.Field != "GrowingOptions."+field {
				t.Errorf("%+v: %v", opts, err)
			}
		}
	}
}

// BenchmarkGrowingGas grows a map of the torus, with a unit every 200 steps.
func BenchmarkGrowingGas(b *testing.B) {
	for _, units := range []int{1000, 10000} {
		x, opts := manifold.Torus(200*(units-2), 1), topomap.GrowingOptions{MaxUnits: units, InsertEvery: 200, MaxAge: 200}
		b.Run(fmt.Sprintf("units=%d/topomap", units), func(b *testing.B) {
			for b.Loop() {
				learnFrame(b, newGrowing(b, 3, opts), x)
			}
			reportSteps(b, 200*(units-2))
		})
		if units > 1000 {
			continue // The transcription takes a minute.
		}
		b.Run(fmt.Sprintf("units=%d/plain", units), func(b *testing.B) {
			for b.Loop() {
				paper := plainGrowing(opts)
				for r := range 200 * (units - 2) {
					paper.Step(x.RawRowView(r))
				}
			}
			reportSteps(b, 200*(units-2))
		})
	}
}

// BenchmarkStream times each call on a trained map of the torus.
func BenchmarkStream(b *testing.B) {
	const n = 500000
	x := manifold.Torus(n, 1)
	for _, units := range []int{300, 10000} {
		for _, g := range []onlineLearner{
			newGrowing(b, 3, topomap.GrowingOptions{MaxUnits: units, InsertEvery: 30}),
			newOnline(b, topomap.Space{}, x.Slice(0, units, 0, 3), topomap.OnlineOptions{Steps: n}),
		} {
			learnFrame(b, g, x)
			name, data := fmt.Sprintf("%T/units=%d/", g, units)[len("*topomap."):], stateBytes(b, g)
			b.Run(name+"Observe", func(b *testing.B) {
				var v mat.VecDense
				for r := 0; b.Loop(); r++ {
					v.RowViewOf(x, r%n)
					if _, _, err := g.Observe(&v); err != nil {
						b.Fatal(err)
					}
				}
				reportSteps(b, 1)
			})
			for query, call := range liveQueries(g, 10/math.Sqrt(float64(units))) {
				b.Run(name+query, func(b *testing.B) {
					for i := 0; b.Loop(); i++ {
						if err := call(i); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
			for _, size := range []int{10, 100000} {
				b.Run(fmt.Sprint(name, "Learn", size), func(b *testing.B) {
					for r := 0; b.Loop(); r = (r + size) % n {
						learnFrame(b, g, x.Slice(r, r+size, 0, 3))
					}
					reportSteps(b, size)
				})
			}
			for _, c := range []struct {
				name string
				call func() any
			}{
				{"Graph", func() any { return g.Graph() }},
				{"MarshalBinary", func() any { return stateBytes(b, g) }},
				{"UnmarshalBinary", func() any { return zeroLike(g).UnmarshalBinary(data) }},
			} {
				b.Run(name+c.name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						c.call()
					}
				})
			}
		}
	}
}

func TestCarriedIsRefusedWithCosine(t *testing.T) {
	space := topomap.Space{Scale: []float64{1, 1, topomap.Carried}, Cosine: true}
	if _, err := topomap.NewGrowingGas(3, &topomap.GrowingOptions{Space: space}); !errors.Is(err, topomap.ErrSetting) {
		t.Errorf("got %v, want a bad setting", err)
	}
}
