package topomap_test

import (
	"bytes"
	"context"
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/plaingas"
	"github.com/topomap/topomap/manifold"
)

// onlineLearner is what OnlineGas and GrowingGas have in common.
type onlineLearner interface {
	Observe(mat.Vector) (first, second topomap.UnitID, err error)
	Learn(context.Context, mat.Matrix) error
	Clear(context.Context, mat.Matrix, float64) error
	Remove(topomap.UnitID) error
	Nearest(mat.Vector) (topomap.UnitMatch, error)
	NearestK([]topomap.UnitMatch, mat.Vector) error
	Within([]topomap.UnitMatch, mat.Vector, float64) ([]topomap.UnitMatch, error)
	Position([]float64, topomap.UnitID) ([]float64, error)
	Neighbours([]topomap.UnitID, topomap.UnitID) ([]topomap.UnitID, error)
	Notify(func(topomap.Change))
	Graph() *topomap.Graph
	Len() int
	Steps() uint64
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func newOnline(tb testing.TB, space topomap.Space, units mat.Matrix, opts topomap.OnlineOptions) *topomap.OnlineGas {
	tb.Helper()
	start, err := topomap.NewCodebookIn(space, units)
	if err != nil {
		tb.Fatal(err)
	}
	g, err := topomap.NewOnlineGas(start, &opts)
	if err != nil {
		tb.Fatal(err)
	}
	return g
}

func newGrowing(tb testing.TB, dim int, opts topomap.GrowingOptions) *topomap.GrowingGas {
	tb.Helper()
	g, err := topomap.NewGrowingGas(dim, &opts)
	if err != nil {
		tb.Fatal(err)
	}
	return g
}

// eachLearner runs a test with a maker of each kind of learner, for three columns.
func eachLearner(t *testing.T, test func(t *testing.T, build func(skipNaN bool) onlineLearner)) {
	t.Run("online", func(t *testing.T) {
		test(t, func(skipNaN bool) onlineLearner {
			opts := topomap.OnlineOptions{Steps: 800, MaxAge: 20, Seed: 5, SkipNaN: skipNaN}
			return newOnline(t, topomap.Space{Scale: []float64{1, 3, 0.7}}, manifold.Torus(70, 9), opts)
		})
	})
	for name, opts := range map[string]topomap.GrowingOptions{
		"forget":     {MaxUnits: 50, InsertEvery: 7, Forget: true, MaxAge: 9, Decay: 0.1},
		"resolution": {MaxUnits: 60, Resolution: 0.2, Forget: true, Space: topomap.Space{Cosine: true}},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(skipNaN bool) onlineLearner {
				opts.SkipNaN = skipNaN
				return newGrowing(t, 3, opts)
			})
		})
	}
}

func learnFrame(tb testing.TB, g onlineLearner, frame mat.Matrix) {
	tb.Helper()
	if err := g.Learn(context.Background(), frame); err != nil {
		tb.Fatal(err)
	}
}

func observeRows(tb testing.TB, g onlineLearner, x *mat.Dense) {
	tb.Helper()
	for r := range x.RawMatrix().Rows {
		if _, _, err := g.Observe(x.RowView(r)); err != nil {
			tb.Fatal(err)
		}
	}
}

func stateBytes(tb testing.TB, g encoding.BinaryMarshaler) []byte {
	tb.Helper()
	data, err := g.MarshalBinary()
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// cubeRows returns points in the cube of side 1 whose lowest corner is at offset.
func cubeRows(n, cols int, offset float64, seed uint64) *mat.Dense {
	r, x := rand.New(rand.NewPCG(seed, 1)), mat.NewDense(n, cols, nil)
	x.Apply(func(int, int, float64) float64 { return offset + r.Float64() }, x)
	return x
}

func unitIDs(g *topomap.Graph) []topomap.UnitID {
	ids := make([]topomap.UnitID, g.Codebook().Len())
	for unit := range ids {
		ids[unit] = g.UnitID(unit)
	}
	return ids
}

// followPaper gives every row to a learner and to its transcription, and has
// the caller remove a unit now and then. They must agree all the way, except
// that with a resolution a snapshot may leave out long edges that it can spare.
func followPaper(t *testing.T, g onlineLearner, net *plaingas.Net, step func([]float64) (a, b *plaingas.Unit), x *mat.Dense, resolution float64) {
	t.Helper()
	id := func(unit *plaingas.Unit) topomap.UnitID {
		if unit == nil {
			return topomap.NoUnit
		}
		return topomap.UnitID(unit.ID)
	}
	n, _ := x.Dims()
	for r := range n {
		v := slices.Clone(x.RawRowView(r))
		if net.Sphere {
			floats.Scale(1/floats.Norm(v, 2), v)
		}
		a, b := step(v)
		if first, second, err := g.Observe(x.RowView(r)); err != nil || first != id(a) || second != id(b) {
			t.Fatalf("step %d: units %d and %d (%v), want %d and %d", r, first, second, err, id(a), id(b))
		}
		if r%401 == 400 && len(net.Units) > 2 {
			unit := net.Units[r%len(net.Units)]
			net.Remove(unit)
			if err := g.Remove(id(unit)); err != nil {
				t.Fatal(err)
			}
		}
		if r%250 == 0 || r == n-1 {
			checkAgainstNet(t, g.Graph(), net, resolution)
		}
	}
}

func checkAgainstNet(t *testing.T, g *topomap.Graph, net *plaingas.Net, resolution float64) {
	t.Helper()
	if g.Codebook().Len() != len(net.Units) {
		t.Fatalf("step %d: %d units, want %d", net.Steps, g.Codebook().Len(), len(net.Units))
	}
	units := g.Codebook().Units()
	var links []topomap.Link
	for i, unit := range net.Units {
		if g.UnitID(i) != topomap.UnitID(unit.ID) || !floats.EqualApprox(units.RawRowView(i), unit.Position, 1e-11) {
			t.Fatalf("step %d: unit %d is %d at %v, want %d at %v", net.Steps, i, g.UnitID(i), units.RawRowView(i), unit.ID, unit.Position)
		}
		for j, other := range net.Units {
			edge := unit.Edges[other]
			if edge == nil || j < i {
				continue
			}
			a, b := g.Node(int64(i)), g.Node(int64(j))
			long := resolution > 0 && floats.Distance(unit.Position, other.Position, 2) > 3*resolution
			if spared := long && !g.HasEdgeBetween(a.ID(), b.ID()) && topo.PathExistsIn(g, a, b); !spared {
				links = append(links, topomap.Link{I: i, J: j, Count: float64(edge.Count), Strength: 1})
			}
		}
	}
	if !slices.Equal(g.Links(), links) {
		t.Fatalf("step %d: links\n%v, want\n%v", net.Steps, g.Links(), links)
	}
}

// TestStreamInvariants keeps a list of units from the announced changes alone.
func TestStreamInvariants(t *testing.T) {
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		g, r := build(false), rand.New(rand.NewPCG(4, 4))
		alive := unitIDs(g.Graph())
		next := topomap.UnitID(len(alive))
		listen := func(c topomap.Change) {
			for _, id := range []topomap.UnitID{c.Parents[0], c.Parents[1]} {
				if id != topomap.NoUnit && !slices.Contains(alive, id) {
					t.Fatalf("%+v has a parent that is not alive", c)
				}
			}
			if at := slices.Index(alive, c.Unit); c.Removed && at >= 0 {
				alive = slices.Delete(alive, at, at+1)
			} else if !c.Removed && c.Unit == next {
				alive, next = append(alive, next), next+1
			} else {
				t.Fatalf("unexpected %+v", c)
			}
		}
		g.Notify(listen)
		for op := range uint64(400) {
			switch r.IntN(7) {
			case 0:
				learnFrame(t, g, cubeRows(1+r.IntN(200), 3, r.NormFloat64(), op))
			case 1:
				g = reloaded(t, g)
				g.Notify(listen)
			case 2:
				for range r.IntN(len(alive)/(1+r.IntN(20)) + 1) {
					if err := g.Remove(alive[r.IntN(len(alive))]); err != nil && (len(alive) != 2 || !errors.Is(err, topomap.ErrTooFewUnits)) {
						t.Fatal(err)
					}
				}
			case 3:
				noError(t, g.Clear(t.Context(), cubeRows(5, 3, -0.5, op), 0.2*r.Float64()))
			default:
				observeRows(t, g, cubeRows(1+r.IntN(3), 3, -0.5, op))
			}
			snapshot := g.Graph()
			if !slices.Equal(unitIDs(snapshot), alive) || g.Len() != len(alive) {
				t.Fatalf("operation %d: units %v, and the changes tell of %v", op, unitIDs(snapshot), alive)
			}
			checkSnapshot(t, snapshot)
		}
	})
}

// checkSnapshot looks for dead ends, loops, double edges and disorder.
func checkSnapshot(t *testing.T, g *topomap.Graph) {
	t.Helper()
	if g.Codebook().Len() == 0 && len(g.Links()) == 0 {
		return
	}
	if again, err := topomap.NewGraph(g.Codebook(), g.Links()); err != nil || !slices.Equal(again.Links(), g.Links()) {
		t.Errorf("links %v: %v", g.Links(), err)
	}
}

func TestLearnIsObserveInAShuffledOrder(t *testing.T) {
	// Every row becomes a unit, so the units show the order.
	order := func(seed uint64, frames int) []float64 {
		g := newGrowing(t, 1, topomap.GrowingOptions{Resolution: 0.5, Seed: seed})
		for frame := range frames {
			x := mat.NewDense(100, 1, nil)
			x.Apply(func(r, _ int, _ float64) float64 { return float64(100*frame + r) }, x)
			learnFrame(t, g, x)
		}
		rows := mat.Col(nil, 0, g.Graph().Codebook().Units())[100*(frames-1):]
		floats.AddConst(-float64(100*(frames-1)), rows)
		return rows
	}
	got := order(0, 1)
	if sorted := slices.Sorted(slices.Values(got)); !slices.Equal(sorted, floats.Span(make([]float64, 100), 0, 99)) || slices.IsSorted(got) {
		t.Errorf("the order %v is no shuffle", got)
	}
	if !slices.Equal(got, order(0, 1)) || slices.Equal(got, order(1, 1)) || slices.Equal(got, order(0, 2)) {
		t.Error("the order must depend on the seed and on the frames before, and on nothing else")
	}

	x, learned := manifold.Torus(100, 1), newGrowing(t, 3, topomap.GrowingOptions{InsertEvery: 5})
	observed := newGrowing(t, 3, topomap.GrowingOptions{InsertEvery: 5})
	learnFrame(t, learned, x)
	for _, r := range got {
		observeRows(t, observed, mat.NewDense(1, 3, x.RawRowView(int(r))))
	}
	if !bytes.Equal(stateBytes(t, learned.Graph()), stateBytes(t, observed.Graph())) {
		t.Error("Learn differs from Observe in the same order")
	}
}

func TestLearnIgnoresLayoutAndWorkers(t *testing.T) {
	const n = 6000
	values, x := make([]float32, 3*n), manifold.Torus(n, 2)
	for i, v := range x.RawMatrix().Data {
		values[i], x.RawMatrix().Data[i] = float32(v), float64(float32(v))
	}
	var wider mat.Dense
	wider.Augment(x, x)
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		want := build(false)
		learnFrame(t, want, x)
		for i, frame := range []mat.Matrix{topomap.Float32(n, 3, values), wider.Slice(0, n, 3, 6), mat.DenseCopyOf(x.T()).T()} {
			g := build(false)
			if err := g.Learn(topomap.WithWorkers(context.Background(), 1+i), frame); err != nil || !bytes.Equal(stateBytes(t, g), stateBytes(t, want)) {
				t.Errorf("layout %d gives another state (%v)", i, err)
			}
		}
	})
}

func TestBadPatternOrFrameChangesNothing(t *testing.T) {
	spoiled := func(value float64) *mat.Dense {
		x := manifold.Torus(40000, 3)
		x.Set(39000, 1, value)
		x.Set(39500, 0, value)
		return x
	}
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		g := build(false)
		learnFrame(t, g, manifold.Torus(300, 1))
		g.Notify(func(c topomap.Change) { t.Errorf("heard of %+v", c) })
		before := stateBytes(t, g)
		refused := func(err, kind error, words string) {
			t.Helper()
			if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) || !bytes.Equal(stateBytes(t, g), before) {
				t.Errorf("got %v, want %v with %q and no change", err, kind, words)
			}
		}
		observe := func(v mat.Vector) error {
			_, _, err := g.Observe(v)
			return err
		}
		ctx := context.Background()
		for _, value := range []float64{math.NaN(), math.Inf(-1), 2e120} {
			refused(g.Learn(ctx, spoiled(value)), topomap.ErrValue, "row 39000, column 1")
			refused(observe(mat.NewVecDense(3, []float64{1, 1, value})), topomap.ErrValue, "column 2")
		}
		refused(g.Learn(ctx, cubeRows(5, 2, 0, 0)), topomap.ErrDimension, "2 columns, want 3")
		refused(g.Learn(ctx, topomap.Rows([][]float64{{1, 2, 3}, {1}})), topomap.ErrDimension, "row 1")
		refused(g.Learn(ctx, nil), topomap.ErrNoRows, "no rows")
		refused(observe(mat.NewVecDense(4, nil)), topomap.ErrDimension, "4 columns, want 3")
		refused(observe(nil), topomap.ErrDimension, "0 columns")
		refused(g.Remove(1e6), topomap.ErrNoUnit, "1000000")
		refused(g.Remove(topomap.NoUnit), topomap.ErrNoUnit, "-1")
	})
}

func TestSkipNaNIsLikeAFrameWithoutThoseRows(t *testing.T) {
	clean, nan := manifold.Torus(500, 4), math.NaN()
	var holed [][]float64
	for r := range 500 {
		holed = append(holed, clean.RawRowView(r))
		for range 30 {
			holed = append(holed, []float64{0, nan, math.Inf(1)})
		}
	}
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		got, want := build(true), build(true)
		learnFrame(t, want, clean)
		learnFrame(t, got, topomap.Rows(holed))
		learnFrame(t, got, topomap.Rows([][]float64{{nan, nan, nan}}))
		var bad *topomap.ValueError
		if err := got.Learn(context.Background(), topomap.Rows([][]float64{{nan, 1, 1}, {1, 1, math.Inf(1)}})); !errors.As(err, &bad) || bad.Row != 1 {
			t.Errorf("an infinity in row 1 gives %v", err)
		}
		if got.Steps() != 500 || !bytes.Equal(stateBytes(t, got), stateBytes(t, want)) {
			t.Errorf("the states differ, after %d steps", got.Steps())
		}
	})
}

func TestSkipInfIsLikeAFrameWithoutThoseRows(t *testing.T) {
	clean, inf := manifold.Torus(500, 4), math.Inf(1)
	var holed [][]float64
	for r := range 500 {
		holed = append(holed, []float64{0, 0, -inf}, clean.RawRowView(r), []float64{inf, math.NaN(), 0})
	}
	for _, build := range []func() onlineLearner{
		func() onlineLearner { return newGrowing(t, 3, topomap.GrowingOptions{InsertEvery: 5, SkipInf: true}) },
		func() onlineLearner {
			return newOnline(t, topomap.Space{Asinh: []float64{1, 0, 0}}, manifold.Torus(70, 9), topomap.OnlineOptions{SkipInf: true})
		},
	} {
		got, want := reloaded(t, build()), build()
		learnFrame(t, got, topomap.Rows(holed))
		learnFrame(t, want, clean)
		noError(t, got.Clear(t.Context(), topomap.Rows(holed[:30]), 0.3), want.Clear(t.Context(), clean.Slice(0, 10, 0, 3), 0.3))
		var bad *topomap.ValueError
		if err := got.Learn(t.Context(), topomap.Rows([][]float64{{inf, 1, 1}, {1, 1, math.NaN()}})); !errors.As(err, &bad) || bad.Row != 1 {
			t.Errorf("a NaN in row 1 gives %v", err)
		}
		if got.Steps() != 500 || !bytes.Equal(stateBytes(t, got), stateBytes(t, want)) {
			t.Errorf("the states differ, after %d steps", got.Steps())
		}
	}
}

func TestCancelledFrameLeavesNoTrace(t *testing.T) {
	long := manifold.Torus(200000, 5)
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		g, twin := build(false), build(false)
		learnFrame(t, g, manifold.Torus(300, 1))
		learnFrame(t, twin, manifold.Torus(300, 1))
		g.Notify(func(c topomap.Change) { t.Errorf("heard of %+v", c) })
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		done := 0
		ctx = topomap.WithProgress(ctx, func(p topomap.Progress) {
			if done = p.Done; g.Steps() != 300 || g.Len() != twin.Len() || !bytes.Equal(stateBytes(t, g), stateBytes(t, twin)) {
				t.Error("part of a frame is visible")
			}
			cancel()
		})
		for _, frame := range []mat.Matrix{long, long.Slice(0, 5, 0, 3)} {
			if err := g.Learn(ctx, frame); !errors.Is(err, context.Canceled) || done == 0 || done > 20000 {
				t.Errorf("got %v after %d rows", err, done)
			}
		}
		g.Notify(nil)
		if !bytes.Equal(stateBytes(t, g), stateBytes(t, twin)) {
			t.Error("the cancelled frames changed the state")
		}
		learnFrame(t, g, manifold.Torus(300, 2))
		learnFrame(t, twin, manifold.Torus(300, 2))
		if !bytes.Equal(stateBytes(t, g), stateBytes(t, twin)) {
			t.Error("the learner goes on differently")
		}
	})
}

// A frame of few rows is slow if each of them ties with every unit.
func TestFrameOfTiesCanBeCancelled(t *testing.T) {
	const n = 5000
	for name, job := range map[string][2]*mat.Dense{
		"coinciding units": {mat.NewDense(n, 3, nil), mat.NewDense(n, 3, nil)},
		"far rows":         {manifold.Torus(n, 1), cubeRows(n, 3, 1e10, 1)},
	} {
		g := newOnline(t, topomap.Space{}, job[0], topomap.OnlineOptions{StartRange: 0.01, StartRate: 1e-30, EndRate: 1e-30})
		ctx, cancel := context.WithCancel(t.Context())
		frame := &watchedMatrix{Matrix: job[1], after: 3*n + 3*n/2, then: cancel} // once it is checked, and being learned
		if err := g.Learn(topomap.WithWorkers(ctx, 1), frame); !errors.Is(err, context.Canceled) || g.Steps() != 0 {
			t.Errorf("%s: got %v after %d steps", name, err, g.Steps())
		}
	}
}

// A watchedMatrix calls a function after some of its values have been read.
type watchedMatrix struct {
	mat.Matrix
	after int
	then  func()
}

func (m *watchedMatrix) At(i, j int) float64 {
	if m.after--; m.after == 0 {
		m.then()
	}
	return m.Matrix.At(i, j)
}

func TestProgressCallbackCannotChangeTheLearner(t *testing.T) {
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		g, twin := build(false), build(false)
		for _, frame := range []*mat.Dense{manifold.Torus(100, 1), manifold.Torus(5000, 2)} {
			calls := 0
			ctx := topomap.WithProgress(t.Context(), func(topomap.Progress) {
				calls++
				_, _, observing := g.Observe(frame.RowView(0))
				for _, err := range []error{observing, g.Remove(0), g.Learn(t.Context(), frame)} {
					if !errors.Is(err, topomap.ErrSetting) {
						t.Errorf("a change from the callback gave %v", err)
					}
				}
			})
			learnFrame(t, twin, frame)
			if err := g.Learn(ctx, frame); err != nil || calls == 0 || !bytes.Equal(stateBytes(t, g), stateBytes(t, twin)) {
				t.Errorf("after %d reports and %v, the learner differs from its twin", calls, err)
			}
		}
	})
}

func TestPanicInAProgressCallbackLeavesNoTrace(t *testing.T) {
	g := newGrowing(t, 3, topomap.GrowingOptions{})
	heard := 0
	g.Notify(func(topomap.Change) { heard++ })
	func() {
		defer func() { _ = recover() }()
		ctx := topomap.WithProgress(topomap.WithWorkers(t.Context(), 1), func(topomap.Progress) { panic("stop") })
		t.Errorf("Learn returned %v", g.Learn(ctx, manifold.Torus(5000, 1)))
	}()
	if learnFrame(t, g, manifold.Torus(2, 1)); heard != 2 || g.Len() != 2 {
		t.Errorf("heard of %d changes, with %d units", heard, g.Len())
	}
}

func TestSnapshotsWhileLearningGoesOn(t *testing.T) {
	const short, long = 100, 50000
	g := newGrowing(t, 3, topomap.GrowingOptions{InsertEvery: short, MaxAge: math.MaxInt})
	learnFrame(t, g, manifold.Torus(short, 0))
	early := g.Graph()
	want := stateBytes(t, early)

	look := func() {
		snapshot := g.Graph()
		checkSnapshot(t, snapshot)
		n := snapshot.Codebook().Len()
		if snapshot.UnitID(0) != 0 { // It is from after the removal below.
			n++
		}
		if n > 23 && n < 23+long/short {
			t.Errorf("a snapshot of %d units is from within the long frame", n)
		}
	}

	var stop atomic.Bool
	var readers sync.WaitGroup
	readers.Add(1)
	go func() {
		defer readers.Done()
		for !stop.Load() {
			look()
			if _, err := g.MarshalBinary(); err != nil || g.Steps() < short || g.Len() < 3 {
				t.Errorf("%d steps, %d units, %v", g.Steps(), g.Len(), err)
			}
		}
	}()
	for seed := range uint64(10) {
		learnFrame(t, g, manifold.Torus(short, seed))
		observeRows(t, g, manifold.Torus(short, seed))
		noError(t, g.Clear(t.Context(), manifold.Torus(2000, seed+10), 1e-3))
	}
	learnFrame(t, g, manifold.Torus(long, 1))
	if err := g.Remove(0); err != nil {
		t.Error(err)
	}
	look()
	stop.Store(true)
	readers.Wait()
	if !bytes.Equal(stateBytes(t, early), want) {
		t.Error("learning changed a snapshot")
	}
}

func TestListenerMayUseTheLearner(t *testing.T) {
	g := newGrowing(t, 1, topomap.GrowingOptions{Resolution: 1})
	var heard []string
	g.Notify(func(c topomap.Change) {
		heard = append(heard, fmt.Sprint(c.Unit, c.Removed, g.Graph().Codebook().Len()))
		if c.Unit == 0 && !c.Removed {
			if err := g.Remove(1); err != nil {
				t.Error(err)
			}
		}
	})
	learnFrame(t, g, mat.NewDense(3, 1, []float64{0, 10, 20}))
	if want := []string{"0 false 3", "1 false 2", "2 false 2", "1 true 2"}; !slices.Equal(heard, want) {
		t.Errorf("heard %q, want %q", heard, want)
	}
}

func TestStepDoesNotAllocate(t *testing.T) {
	x := manifold.Torus(20000, 6)
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		g := build(false)
		g.Notify(func(topomap.Change) {})
		learnFrame(t, g, x)
		var v mat.VecDense
		r := 0
		// Each run is long enough to insert, remove and build a new tree.
		allocs := testing.AllocsPerRun(10, func() {
			for range 3000 {
				r = (r + 1) % 20000
				v.RowViewOf(x, r)
				if _, _, err := g.Observe(&v); err != nil {
					t.Fatal(err)
				}
			}
		})
		if allocs > 0 {
			t.Errorf("%v allocations in 3,000 steps", allocs)
		}
	})
}

func TestLearnerWithoutUnits(t *testing.T) {
	v := mat.NewVecDense(2, nil)
	for _, g := range []onlineLearner{new(topomap.OnlineGas), new(topomap.GrowingGas), newGrowing(t, 2, topomap.GrowingOptions{})} {
		empty := g.Graph()
		if _, err := empty.Codebook().Nearest(v); !errors.Is(err, topomap.ErrTooFewUnits) {
			t.Errorf("searching an empty map: %v", err)
		}
		if g.Len() != 0 || empty.Nodes().Len() != 0 || !empty.Codebook().Units().IsEmpty() {
			t.Errorf("%T has units", g)
		}
	}
	for _, g := range []onlineLearner{new(topomap.OnlineGas), new(topomap.GrowingGas)} {
		_, _, observing := g.Observe(v)
		_, saving := g.MarshalBinary()
		for _, err := range []error{observing, saving, g.Learn(t.Context(), v.T()), g.Clear(t.Context(), v.T(), 1), g.Remove(0)} {
			if !errors.Is(err, topomap.ErrSetting) {
				t.Errorf("a zero %T gives %v", g, err)
			}
		}
	}
}

func TestNilLearnerIsNeitherSavedNorLoaded(t *testing.T) {
	for _, g := range []onlineLearner{(*topomap.OnlineGas)(nil), (*topomap.GrowingGas)(nil)} {
		if _, err := g.MarshalBinary(); err == nil || g.UnmarshalBinary(nil) == nil {
			t.Errorf("a nil %T gives no error", g)
		}
	}
}

func TestSnapshotWithoutUnitsIsSavedAndLoaded(t *testing.T) {
	space := topomap.Space{Scale: []float64{1, 2, 3}}
	g := newGrowing(t, 3, topomap.GrowingOptions{Space: space})
	learnFrame(t, g, manifold.Torus(2, 1))
	if err := errors.Join(g.Remove(0), g.Remove(1)); err != nil {
		t.Fatal(err)
	}
	named := orFail(g.Graph().WithColumns([]string{"x", "y", "z"}))(t)
	var loaded topomap.Graph
	var units topomap.Codebook
	if err := errors.Join(loaded.UnmarshalBinary(stateBytes(t, named)), units.UnmarshalBinary(stateBytes(t, named.Codebook()))); err != nil {
		t.Fatal(err)
	}
	for _, c := range []*topomap.Codebook{loaded.Codebook(), &units} {
		if c.Len() != 0 || c.Dim() != 3 || !slices.Equal(c.Space().Scale, space.Scale) || len(c.Columns()) != 3 {
			t.Errorf("%d units of %d columns, named %v, in %v", c.Len(), c.Dim(), c.Columns(), c.Space())
		}
		if _, err := c.Assign(t.Context(), manifold.Torus(2, 1)); !errors.Is(err, topomap.ErrTooFewUnits) {
			t.Errorf("searching no units: %v", err)
		}
	}
}

func zeroLike(g onlineLearner) onlineLearner {
	if _, ok := g.(*topomap.OnlineGas); ok {
		return new(topomap.OnlineGas)
	}
	return new(topomap.GrowingGas)
}

func reloaded(tb testing.TB, g onlineLearner) onlineLearner {
	tb.Helper()
	loaded := zeroLike(g)
	if err := loaded.UnmarshalBinary(stateBytes(tb, g)); err != nil {
		tb.Fatal(err)
	}
	return loaded
}

func TestLoadedLearnerGoesOnExactly(t *testing.T) {
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		steady, restarted := build(true), build(true)
		for seed := range uint64(6) {
			restarted = reloaded(t, restarted)
			for _, g := range []onlineLearner{steady, restarted} {
				learnFrame(t, g, manifold.Torus(400, seed))
				observeRows(t, g, manifold.Sphere(100, seed))
			}
			if !bytes.Equal(stateBytes(t, restarted), stateBytes(t, steady)) {
				t.Fatalf("the states differ after %d steps", steady.Steps())
			}
		}
		if err := steady.UnmarshalBinary(stateBytes(t, build(true))); err == nil || steady.Steps() != 3000 {
			t.Error("a learner in use was overwritten")
		}
	})
}

// firstVersions returns the learners that were saved in testdata, by file.
func firstVersions(tb testing.TB) map[string]onlineLearner {
	space := topomap.Space{Scale: []float64{1, 2}}
	x := mat.NewDense(6, 2, []float64{0, 0, 8, 0, 8, 16, 1, 2, 7, 12, 2, 14})
	learners := map[string]onlineLearner{
		"testdata/saved/onlinegas-v1.topomap": newOnline(tb, space, x.Slice(0, 4, 0, 2), topomap.OnlineOptions{Steps: 20, MaxAge: 3, Seed: 7}),
		"testdata/saved/growinggas-v1.topomap": newGrowing(tb, 2, topomap.GrowingOptions{
			MaxUnits: 4, InsertEvery: 3, Forget: true, MaxAge: 3, Space: space, Seed: 7, SkipNaN: true,
		}),
	}
	for _, g := range learners {
		learnFrame(tb, g, x)
		learnFrame(tb, g, x)
	}
	return learners
}

func TestFirstSavedLearnersStillOpen(t *testing.T) {
	for file, want := range firstVersions(t) {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		got := zeroLike(want)
		if err := got.UnmarshalBinary(data); err != nil {
			t.Fatal(err)
		}
		learnFrame(t, got, cubeRows(30, 2, 3, 1))
		learnFrame(t, want, cubeRows(30, 2, 3, 1))
		a, b := got.Graph(), want.Graph()
		if !mat.EqualApprox(a.Codebook().Units(), b.Codebook().Units(), 1e-12) || !slices.Equal(a.Links(), b.Links()) || !slices.Equal(unitIDs(a), unitIDs(b)) {
			t.Errorf("%s goes on differently", file)
		}
	}
}

func TestSavedSkipInfStillOpens(t *testing.T) {
	g, data := new(topomap.GrowingGas), keptFile(t, "growinggas-v2-skipinf.topomap")
	noError(t, g.UnmarshalBinary(data))
	learnFrame(t, g, topomap.Rows([][]float64{{math.Inf(1), 0}, {0, math.NaN()}}))
	if g.Steps() != 12 || !bytes.Equal(stateBytes(t, g), data) {
		t.Error("the learner saves other bytes than it loaded")
	}
}

// checkSavedLearner gives data the size and checksum that it should have. Each
// kind of learner must then refuse it, or save it unchanged and be able to learn.
func checkSavedLearner(t *testing.T, data []byte) {
	t.Helper()
	if data = slices.Clone(data); len(data) >= 28 {
		end := len(data) - 4
		binary.LittleEndian.PutUint64(data[16:], uint64(len(data)))
		binary.LittleEndian.PutUint32(data[end:], crc32.ChecksumIEEE(data[:end]))
	}
	for _, g := range []onlineLearner{new(topomap.OnlineGas), new(topomap.GrowingGas)} {
		if err := g.UnmarshalBinary(data); err != nil {
			if !errors.Is(err, topomap.ErrFormat) && !errors.Is(err, topomap.ErrVersion) || g.Len() != 0 {
				t.Fatalf("refused with %v, leaving %d units", err, g.Len())
			}
			continue
		}
		if !bytes.Equal(stateBytes(t, g), data) {
			t.Fatal("the learner saves other bytes than it loaded")
		}
		if cols := g.Graph().Codebook().Dim(); cols < 100 {
			// A tiny scale can put these rows out of range.
			if err := g.Learn(t.Context(), cubeRows(20, cols, 1, 1)); err != nil && !errors.Is(err, topomap.ErrValue) {
				t.Fatal(err)
			}
		}
		checkSnapshot(t, g.Graph())
	}
}

func TestEveryFieldOfASavedLearnerIsChecked(t *testing.T) {
	words := []uint64{0, 1, 2, 3, 1 << 31, 1 << 62, math.MaxInt64, math.MaxUint64}
	for _, v := range []float64{math.NaN(), math.Inf(1), -1, 1, 1e-300, 1e120, 1e300} {
		words = append(words, math.Float64bits(v))
	}
	for _, g := range firstVersions(t) {
		data := stateBytes(t, g)
		for at := 8; at+8 <= len(data); at += 4 {
			checkSavedLearner(t, data[:at])
			for _, word := range words {
				changed := slices.Clone(data)
				binary.LittleEndian.PutUint64(changed[at:], word)
				checkSavedLearner(t, changed)
			}
		}
	}
}

func FuzzSavedLearner(f *testing.F) {
	for _, g := range firstVersions(f) {
		f.Add(stateBytes(f, g))
	}
	f.Add(stateBytes(f, newGrowing(f, 3, topomap.GrowingOptions{Resolution: 0.1, Space: topomap.Space{Cosine: true}, SkipInf: true})))
	f.Fuzz(checkSavedLearner)
}
