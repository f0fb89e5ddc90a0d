package topomap_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

// fitted returns the units of a fit, and the cells that they give its rows.
func fitted(t *testing.T, gas topomap.NeuralGas, x mat.Matrix, weights []float64) (*mat.Dense, *topomap.Cells) {
	t.Helper()
	c := orFail(gas.Fit(t.Context(), x, weights))(t)
	return c.Units(), orFail(c.Assign(t.Context(), x))(t)
}

func wantPlaces(t *testing.T, units *mat.Dense, within float64, want ...float64) {
	t.Helper()
	if got := slices.Sorted(slices.Values(units.RawMatrix().Data)); floats.Distance(got, want, math.Inf(1)) > within {
		t.Errorf("units at %v, want %v", got, want)
	}
}

func TestScheduleFollowsTheFormula(t *testing.T) {
	schedule := []float64{5, 1, 0.3, 0}
	for _, cols := range []int{3, 9} {
		x, weights := gaussianCloud(200, cols, 1), floats.Span(make([]float64, 200), 0, 3)
		for _, name := range []string{"scaled", "both"} {
			space, start := spacesFor(cols)[name], gaussianCloud(7, cols, 2)
			got, _ := fitted(t, topomap.NeuralGas{Start: start, Space: space, Schedule: schedule}, x, weights)
			want := start
			for _, lambda := range schedule {
				want = stepByFormula(want, x, weights, space, lambda)
			}
			if !mat.EqualApprox(got, want, 1e-11) {
				t.Errorf("%s, %d columns:\ngot  %v\nwant %v", name, cols, got, want)
			}
		}
	}
}

// farBlobs returns n rows in standard normal blobs of very unequal size, sorted
// by blob, with their distortion about each blob's own mean.
func farBlobs(n, cols, blobs int) (x *mat.Dense, best float64) {
	x, centres := gaussianCloud(n, cols, 1), affine(300, 0, gaussianCloud(blobs, cols, 2))
	end := func(blob int) int { return 5*blob + (n-5*blobs)*blob*blob/(blobs*blobs) }
	for blob := range blobs {
		mean, size := make([]float64, cols), float64(end(blob+1)-end(blob))
		for r := end(blob); r < end(blob+1); r++ {
			floats.AddScaled(mean, 1/size, x.RawRowView(r))
			best += floats.Dot(x.RawRowView(r), x.RawRowView(r))
			floats.Add(x.RawRowView(r), centres.RawRowView(blob))
		}
		best -= size * floats.Dot(mean, mean)
	}
	return x, best / float64(n)
}

func TestFitFindsEveryBlob(t *testing.T) {
	for _, shape := range [][3]int{{50, 2, 5}, {3000, 4, 40}, {40_000, 3, 12}, {3000, 20, 30}} {
		x, best := farBlobs(shape[0], shape[1], shape[2])
		for _, hard := range [][2]float64{{1, 0}, {1, 1e9}, {1e-100, 0}, {1e100, 0}} {
			_, cells := fitted(t, topomap.NeuralGas{Units: shape[2]}, affine(hard[0], hard[1], x), nil)
			if ratio := cells.Distortion / hard[0] / hard[0] / best; ratio > 1.005 {
				t.Errorf("shape %v, scale and offset %v: %.3f times the least error", shape, hard, ratio)
			}
		}
	}
}

func TestRelocationLeavesABadStart(t *testing.T) {
	x, best := farBlobs(2000, 3, 10)
	_, cells := fitted(t, topomap.NeuralGas{Start: x.Slice(1990, 2000, 0, 3)}, x, nil)
	if cells.Distortion > 1.005*best {
		t.Errorf("error %v, want %v", cells.Distortion, best)
	}
}

// No n cells of a square do better than regular hexagons (Fejes Tóth), and a
// square grid is 3.9% worse.
func TestFitNearsTheHexagonalBound(t *testing.T) {
	const n, units = 100_000, 200
	rng, x := rand.New(rand.NewPCG(1, 1)), mat.NewDense(n, 2, nil)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.Float64() }, x)
	_, cells := fitted(t, topomap.NeuralGas{Units: units}, x, nil)
	if ratio := cells.Distortion / (5 / (18 * math.Sqrt(3)) / units); ratio < 0.99 || ratio > 1.03 {
		t.Errorf("%.4f times the bound", ratio)
	}
}

func TestFitKeepsRareOutliers(t *testing.T) {
	x := gaussianCloud(100_000, 2, 1)
	for i, r := range []int{17, 50_001, 99_999} {
		x.Set(r, 0, math.Pow(10, float64(5+i)))
	}
	if _, cells := fitted(t, topomap.NeuralGas{Units: 4}, x, nil); cells.Distortion > 2.02 {
		t.Errorf("error %v, want 2", cells.Distortion)
	}
}

// Codes for missing values make far clusters that a small survey misses. They
// must not crowd lesser outliers out of the sample.
func TestFitWithMissingValueCodes(t *testing.T) {
	x := gaussianCloud(100_000, 3, 1)
	for i := range 1000 {
		x.Set(i*97, i%3, -9999)
	}
	for i := range 6 {
		x.Set(100+i*77, i%3, 1000*float64(1-i%2*2))
	}
	for seed := range uint64(10) {
		if _, cells := fitted(t, topomap.NeuralGas{Units: 10, Seed: seed}, x, nil); cells.Distortion > 3.05 {
			t.Errorf("seed %d: error %v, want 3", seed, cells.Distortion)
		}
	}
}

func TestFitWithExtremeWeights(t *testing.T) {
	for _, cols := range []int{3, 40} {
		weights := slices.Repeat([]float64{math.SmallestNonzeroFloat64}, 30)
		weights[0] = 1
		if _, cells := fitted(t, topomap.NeuralGas{Units: 30}, gaussianCloud(30, cols, 1), weights); slices.Contains(cells.Counts, 0) {
			t.Errorf("%d columns: cells of %v rows", cols, cells.Counts)
		}
	}
}

func TestCosineFitWithAHugeScale(t *testing.T) {
	space := topomap.Space{Scale: []float64{1e130, 1e130}, Cosine: true}
	if _, cells := fitted(t, topomap.NeuralGas{Units: 2, Space: space}, mat.NewDense(2, 2, []float64{1, 2, 2, 1}), nil); cells.Distortion > 1e-30 {
		t.Errorf("error %v", cells.Distortion)
	}
}

func TestFitBesideAHugeColumn(t *testing.T) {
	x, best := farBlobs(2000, 12, 16)
	for r := range 2000 {
		x.Set(r, 0, 1e12*float64(r/1500))
	}
	if _, cells := fitted(t, topomap.NeuralGas{Units: 17}, x, nil); cells.Distortion > best {
		t.Errorf("error %v, want under %v", cells.Distortion, best)
	}
}

func TestRepeatedRows(t *testing.T) {
	units, cells := fitted(t, topomap.NeuralGas{Units: 4}, affine(0, 0.1, mat.NewDense(100, 2, nil)), nil)
	if wantPlaces(t, units, 0, slices.Repeat([]float64{0.1}, 8)...); cells.Distortion != 0 {
		t.Errorf("error %v", cells.Distortion)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(60) {
		distinct := gaussianCloud(1+rng.IntN(30), 1+rng.IntN(10), seed)
		n, cols := distinct.Dims()
		rows := make([][]float64, n+rng.IntN([]int{5, 300, 20_000}[seed%3]))
		for r := range rows {
			rows[r] = distinct.RawRowView(rng.IntN(1 + n/4))
		}
		for r := range n {
			rows[r] = distinct.RawRowView(r)
		}
		units := min(len(rows), max(1, n-2+rng.IntN(5)))
		_, cells := fitted(t, topomap.NeuralGas{Units: units, Seed: seed}, topomap.Rows(rows), nil)
		used := len(slices.DeleteFunc(cells.Counts, func(count int) bool { return count == 0 }))
		if used != min(units, n) || units >= n && cells.Distortion != 0 {
			t.Errorf("%d of %d × %d rows differ, %d units: %d cells, error %g", n, len(rows), cols, units, used, cells.Distortion)
		}
	}
}

func TestScanHasNoEmptyCell(t *testing.T) {
	if _, cells := fitted(t, topomap.NeuralGas{Units: 500}, pointsIn(t, "room_scan1.npy"), nil); slices.Contains(cells.Counts, 0) {
		t.Error("a cell is empty")
	}
}

func TestOneUnitForEachRow(t *testing.T) {
	units, _ := fitted(t, topomap.NeuralGas{Units: 3}, column(0.7, 0.1, 0.3), nil)
	wantPlaces(t, units, 0, 0.1, 0.3, 0.7)
}

func TestFitRespectsWeights(t *testing.T) {
	for seed := range uint64(10) {
		gas := topomap.NeuralGas{Units: 2, Seed: seed}
		for _, by := range []float64{1, 1e22, 1e-300} {
			weights := []float64{1e8, 1e8, 1e8, 1e8, 1e-8, 1e-8}
			floats.Scale(by, weights)
			units, _ := fitted(t, gas, column(1e-90, 1e-90, 5e-90, 5e-90, 1e-88, 1e-88), weights)
			wantPlaces(t, units, 1e-99, 1e-90, 5e-90)
			units, _ = fitted(t, gas, column(1, 1, 5, 5, 100, 100), weights)
			wantPlaces(t, units, 1e-9, 1, 5)
		}
		units, _ := fitted(t, gas, column(0, 4, 1e6, 100, 110), []float64{3, 1, 0, 1, 4})
		wantPlaces(t, units, 1e-9, 1, 108)
	}
	// Two rows that outweigh all the others are in the sample.
	x, weights := gaussianCloud(50_000, 1, 1), slices.Repeat([]float64{1e-12}, 50_000)
	weights[11], weights[40_000] = 1, 1
	units, _ := fitted(t, topomap.NeuralGas{Units: 2}, x, weights)
	wantPlaces(t, units, 1e-6, min(x.At(11, 0), x.At(40_000, 0)), max(x.At(11, 0), x.At(40_000, 0)))
}

func TestFitInASpace(t *testing.T) {
	for _, cols := range []int{3, 10} {
		x := gaussianCloud(2000, cols, 1)
		for name, space := range spacesFor(cols) {
			units, cells := fitted(t, topomap.NeuralGas{Units: 20, Space: space}, x, nil)
			inSpace := takenInto(space, x)
			plain, _ := fitted(t, topomap.NeuralGas{Units: 20}, inSpace, nil)
			rival := orFail(topomap.NewCodebookIn(topomap.Space{Cosine: space.Cosine}, plain))(t)
			if want := orFail(rival.Assign(t.Context(), inSpace))(t).Distortion; cells.Distortion > 1.03*want {
				t.Errorf("%s: error %v, and %v on a copy in the space", name, cells.Distortion, want)
			}
			if scaled := takenInto(topomap.Space{Scale: space.Scale}, units); !mat.EqualApprox(scaled, takenInto(space, units), 1e-12) {
				t.Errorf("%s: the units are not of length 1", name)
			}
		}
	}
}

func TestLearnIsRepeatable(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	n := 10_000
	if testing.Short() {
		n = 2000
	}
	for _, cols := range []int{3, 24} {
		x := singlePrecision(gaussianCloud(n, cols, 1))
		learn := func(x mat.Matrix, seed uint64) []byte {
			return savedBytes(t, orFail(topomap.Learn(t.Context(), x, nil, topomap.NeuralGas{Units: 50, Seed: seed}))(t))
		}
		want := learn(x, 0)
		for _, procs := range []int{1, 7, 2} {
			if runtime.GOMAXPROCS(procs); !slices.Equal(learn(x, 0), want) {
				t.Errorf("%d columns: GOMAXPROCS %d changes the bytes", cols, procs)
			}
		}
		for name, m := range layoutsOf(x) {
			if !slices.Equal(learn(m, 0), want) {
				t.Errorf("%d columns: %s changes the bytes", cols, name)
			}
		}
		if slices.Equal(learn(x, 1), want) {
			t.Error("the seed changes nothing")
		}
	}
}

// Random shapes reach every stage: few and many units, heavy tails, repeats, weights, spaces and starts.
func TestFitKeepsItsPromisesOnAnyData(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	cases := 24
	if testing.Short() {
		cases = 2
	}
	for seed := range uint64(cases) {
		rng := rand.New(rand.NewPCG(seed, 5))
		upTo := func(most float64) int { return int(math.Pow(most, rng.Float64())) }
		n, cols, kind := 1+upTo(60_000), upTo(40), rng.IntN(6)
		size, offset := []float64{1, 1, 1e-30, 1e25}[rng.IntN(4)], []float64{0, 0, 1e4}[rng.IntN(3)]
		single, weights := make([]float32, n*cols), []float64(nil)
		for i := range single {
			v := rng.NormFloat64()
			v = []float64{v, v / rng.NormFloat64(), math.Round(v), v + 1e3*float64(i/cols%7), float64(i / cols % 50), math.Exp(3 * v)}[kind]
			single[i] = float32((v + offset + 0.25) * size)
		}
		x := topomap.Float32(n, cols, single)
		for weighted := rng.IntN(3) == 0; weighted && len(weights) < n; {
			weights = append(weights, float64((len(weights)+1)%3)*math.Exp(4*rng.NormFloat64()))
		}
		gas := topomap.NeuralGas{Units: upTo(float64(min(n, 6000))), Seed: seed, Effort: []float64{0, 0, 0.01, 0.3}[rng.IntN(4)]}
		if gas.Space.Cosine = rng.IntN(4) == 0; rng.IntN(5) == 0 {
			gas.Start = topomap.Float32(gas.Units, cols, single[:gas.Units*cols])
		}
		name := fmt.Sprintf("seed %d: %d × %d of kind %d, %d units", seed, n, cols, kind, gas.Units)
		c, err := gas.Fit(t.Context(), x, weights)
		alone, again := gas.Fit(topomap.WithWorkers(t.Context(), 1), mat.DenseCopyOf(x), weights)
		if err != nil || again != nil || !mat.Equal(c.Units(), alone.Units()) {
			t.Fatalf("%s: the layout or the workers show; errors %v and %v", name, err, again)
		}
		found, won, worst := orFail(c.Search(t.Context(), x, 1))(t), map[int]bool{}, 0.0
		for r, m := range found {
			if weights == nil || weights[r] > 0 {
				won[m.Unit], worst = true, max(worst, m.SqDist)
			}
		}
		if len(won) < gas.Units && worst > 0 && (!gas.Space.Cosine || worst > 1e-30) {
			t.Errorf("%s: %d have rows, and a row is %g from its unit", name, len(won), worst)
		}
	}
}

func TestFitRefuses(t *testing.T) {
	for _, c := range []struct {
		gas   topomap.NeuralGas
		kind  error
		words string
	}{
		{topomap.NeuralGas{Units: 4}, topomap.ErrTooFewRows, "3 rows for 4 units"},
		{topomap.NeuralGas{Units: -1}, topomap.ErrSetting, "NeuralGas.Units is -1"},
		{topomap.NeuralGas{Units: 1}, topomap.ErrTooFewUnits, "NeuralGas.Units is 1"},
		{topomap.NeuralGas{Units: 2, Effort: math.NaN()}, topomap.ErrSetting, "NeuralGas.Effort"},
		{topomap.NeuralGas{Units: 2, Schedule: []float64{1, -1}}, topomap.ErrSetting, "NeuralGas.Schedule[1]"},
		{topomap.NeuralGas{Units: 3, Start: column(1, 2)}, topomap.ErrDimension, "got 2 rows in NeuralGas.Start, want 3"},
		{topomap.NeuralGas{Start: column(1, math.NaN())}, topomap.ErrValue, "row 1, column 0 is NaN (in NeuralGas.Start)"},
		{topomap.NeuralGas{Start: gaussianCloud(2, 2, 1)}, topomap.ErrDimension, "got 2 columns, want 1 (in NeuralGas.Start)"},
	} {
		_, err := topomap.Learn(t.Context(), column(1, 2, 3), nil, c.gas)
		wantRefusal(t, err, c.kind, c.words)
	}
}

func TestProgressAndCancelling(t *testing.T) {
	x, gas := manifold.Torus(30_000, 1), topomap.NeuralGas{Units: 20}
	var reports []topomap.Progress
	orFail(topomap.Learn(topomap.WithProgress(t.Context(), func(p topomap.Progress) { reports = append(reports, p) }), x, nil, gas))(t)
	var stages []string
	for i, p := range reports {
		last := i+1 == len(reports) || reports[i+1].Stage != p.Stage
		if last && p.Done != p.Total || !last && p.Done >= reports[i+1].Done {
			t.Fatalf("report %d of %v", i, reports)
		}
		stages = append(stages, p.Stage)
	}
	if stages = slices.Compact(stages); !slices.Equal(stages, []string{"reading", "placing", "linking"}) {
		t.Errorf("stages %v", stages)
	}
	for _, stage := range stages {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := topomap.Learn(topomap.WithProgress(ctx, func(p topomap.Progress) {
			if p.Stage == stage {
				cancel()
			}
		}), x, nil, gas)
		cancel()
		wantRefusal(t, err, context.Canceled, "")
	}
}

func BenchmarkFit(b *testing.B) {
	eachShape(b, func(b *testing.B, _ *topomap.Codebook, x *mat.Dense, n int) {
		for _, units := range []int{16, 1024} {
			b.Run(fmt.Sprint(units, " units"), func(b *testing.B) {
				benchmarkPerRow(b, n, func() (any, error) { return topomap.NeuralGas{Units: units}.Fit(context.Background(), x, nil) })
			})
		}
	})
}

func BenchmarkLearn(b *testing.B) {
	eachShape(b, func(b *testing.B, _ *topomap.Codebook, x *mat.Dense, n int) {
		benchmarkPerRow(b, n, func() (any, error) { return topomap.Learn(context.Background(), x, nil, topomap.NeuralGas{Units: 256}) })
	})
}

func emptySums(tb testing.TB, c *topomap.Codebook, lambda float64) *topomap.GasSums {
	tb.Helper()
	sums, err := topomap.NewGasSums(c, lambda)
	noError(tb, err)
	return sums
}

// stepByFormula is one step of batch Neural Gas with every rank.
func stepByFormula(units, x *mat.Dense, weights []float64, space topomap.Space, lambda float64) *mat.Dense {
	normalise := func(v []float64) []float64 {
		if space.Cosine {
			floats.Scale(1/floats.Norm(v, 2), v)
		}
		return v
	}
	enter := func(v []float64) []float64 { return normalise(floats.DivTo(make([]float64, len(v)), v, space.Scale)) }
	n, cols := units.Dims()
	moved, mass := mat.NewDense(n, cols, nil), make([]float64, n)
	for row, weight := range weights {
		v, ranked := enter(x.RawRowView(row)), rand.New(rand.NewPCG(0, 0)).Perm(n)
		distance := func(unit int) float64 { return floats.Distance(v, enter(units.RawRowView(unit)), 2) }
		slices.SortFunc(ranked, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
		for k, unit := range ranked {
			h := weight * math.Exp(-float64(k)/max(lambda, 1e-9))
			floats.AddScaled(moved.RawRowView(unit), h, v)
			mass[unit] += h
		}
	}
	for unit := range n {
		floats.Scale(1/mass[unit], moved.RawRowView(unit))
		floats.Mul(normalise(moved.RawRowView(unit)), space.Scale)
	}
	return moved
}

func TestShardedStepFollowsTheFormula(t *testing.T) {
	const n = 300
	for seed, lambda := range []float64{0, 0.2, 3} {
		for _, cols := range []int{3, 9} {
			rng := rand.New(rand.NewPCG(uint64(seed), 1))
			x := mat.NewDense(n, cols, manifold.Torus(n*cols/3, uint64(seed)).RawMatrix().Data)
			units, weights := mat.DenseCopyOf(x.Slice(0, 12, 0, cols)), make([]float64, n)
			for row := range weights {
				weights[row] = 0.1 + rng.Float64()
			}
			space := topomap.Space{Scale: slices.Clone(weights[:cols]), Cosine: cols == 9}
			codebook := linkedUnits(t, space, units).Codebook()
			total := emptySums(t, codebook, lambda)
			for end := 0; end < n; {
				start := end
				end = min(n, start+1+rng.IntN(100))
				shard, received := emptySums(t, codebook, lambda), new(topomap.GasSums)
				noError(t, shard.Add(t.Context(), x.Slice(start, end, 0, cols), weights[start:end]))
				noError(t, received.UnmarshalBinary(savedBytes(t, shard)), total.Merge(received))
			}
			for range 2 { // Step leaves the sums as they were.
				moved, err := total.Step()
				noError(t, err)
				if want := stepByFormula(units, x, weights, space, lambda); !mat.EqualApprox(moved.Units(), want, 1e-9) {
					t.Errorf("λ %v, %d columns:\n%v\nwant\n%v", lambda, cols, mat.Formatted(moved.Units()), mat.Formatted(want))
				}
			}
		}
	}
}

func TestShardsRefuseWhatDoesNotFit(t *testing.T) {
	g := linkedUnits(t, topomap.Space{}, manifold.Sphere(5, 1))
	sums := emptySums(t, g.Codebook(), 1)
	before := savedBytes(t, sums)
	for _, other := range []*topomap.Graph{
		linkedUnits(t, topomap.Space{}, manifold.Sphere(5, 2)),
		linkedUnits(t, topomap.Space{Cosine: true}, manifold.Sphere(5, 1)),
		linkedUnits(t, topomap.Space{Scale: []float64{1, 2, 3}}, manifold.Sphere(5, 1)),
	} {
		_, err := g.Merge(other)
		if !errors.Is(err, topomap.ErrSetting) || !errors.Is(sums.Merge(emptySums(t, other.Codebook(), 1)), topomap.ErrSetting) {
			t.Errorf("another codebook was merged (%v)", err)
		}
	}
	_, badRange := topomap.NewGasSums(g.Codebook(), math.NaN())
	for _, err := range []error{badRange, sums.Merge(emptySums(t, g.Codebook(), 2)), sums.Merge(new(topomap.GasSums))} {
		if !errors.Is(err, topomap.ErrSetting) {
			t.Errorf("got %v, want a bad setting", err)
		}
	}
	x := manifold.Sphere(50_000, 1)
	x.Set(49_999, 0, math.NaN())
	if err := sums.Add(t.Context(), x, nil); !errors.Is(err, topomap.ErrValue) || !bytes.Equal(savedBytes(t, sums), before) {
		t.Errorf("a bad last row changed the sums (%v)", err)
	}
}

func BenchmarkGasSums(b *testing.B) {
	const n = 100_000
	x := manifold.Torus(n, 1)
	sums := emptySums(b, linkedUnits(b, topomap.Space{}, manifold.Torus(1024, 2)).Codebook(), 0)
	b.ReportAllocs()
	for b.Loop() {
		noError(b, sums.Add(b.Context(), x, nil))
	}
	b.ReportMetric(n*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}

// Two shards, which could be on two machines, make one step together.
func ExampleGasSums() {
	codebook, err := topomap.NewCodebook(topomap.Rows([][]float64{{0}, {10}}))
	if err != nil {
		log.Fatal(err)
	}
	var parts []*topomap.GasSums
	for _, shard := range [][][]float64{{{1}, {8}}, {{3}, {16}}} {
		sums, err := topomap.NewGasSums(codebook, 0)
		if err != nil {
			log.Fatal(err)
		}
		if err := sums.Add(context.Background(), topomap.Rows(shard), nil); err != nil {
			log.Fatal(err)
		}
		parts = append(parts, sums)
	}
	if err := parts[0].Merge(parts[1]); err != nil {
		log.Fatal(err)
	}
	moved, err := parts[0].Step()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(moved.Units().T()))
	// Output: [ 2  12]
}
