package topomap_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func noError(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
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

func TestShardGraphsMergeIntoTheWhole(t *testing.T) {
	const n = 3000
	x, codebook := manifold.Torus(n, 1), linkedUnits(t, topomap.Space{}, manifold.Torus(60, 2)).Codebook()
	learn := func(start, end int) *topomap.Graph {
		hebb, err := topomap.NewCompetitiveHebb(codebook, nil)
		noError(t, err)
		noError(t, hebb.Learn(t.Context(), x.Slice(start, end, 0, 3), nil))
		return hebb.Graph()
	}
	merged, err := learn(0, 40).Merge(learn(40, 2950))
	noError(t, err)
	merged, err = merged.Merge(learn(2950, n))
	noError(t, err)
	if want := learn(0, n).Links(); !slices.EqualFunc(merged.Links(), want, func(a, b topomap.Link) bool {
		return a.I == b.I && a.J == b.J && a.Count == b.Count && math.Abs(a.Strength-b.Strength) < 1e-12*b.Count
	}) {
		t.Errorf("got %v\nwant %v", merged.Links(), want)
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

func TestKeptSumsOpen(t *testing.T) {
	data := keptFile(t, "gassums-v1.topomap")
	var sums topomap.GasSums
	noError(t, sums.UnmarshalBinary(data))
	moved, err := sums.Step()
	noError(t, err)
	// Units 1 and 10 in a column of scale 2, with masses 4 and 0 and pulls 6 and 0.
	if got := moved.Units().RawMatrix().Data; !slices.Equal(got, []float64{4, 10}) || !slices.Equal(moved.Columns(), []string{"x"}) {
		t.Errorf("the units moved to %v, in the columns %q", got, moved.Columns())
	}
	for fromEnd, bad := range map[int]float64{12: math.Inf(1), 36: -1, 44: 1e-310, 60: -1} { // a pull, the masses, the range
		changed := slices.Clone(data)
		binary.LittleEndian.PutUint64(changed[len(data)-fromEnd:], math.Float64bits(bad))
		if err := new(topomap.GasSums).UnmarshalBinary(resealed(changed)); !errors.Is(err, topomap.ErrFormat) {
			t.Errorf("%v at %d from the end: %v", bad, fromEnd, err)
		}
	}
}

func FuzzUnmarshalGasSums(f *testing.F) {
	f.Add(keptFile(f, "gassums-v1.topomap"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var sums topomap.GasSums
		if len(data) < 28 || sums.UnmarshalBinary(resealed(data)) != nil {
			return
		}
		if !bytes.Equal(savedBytes(t, &sums), resealed(data)) {
			t.Error("saving changed the sums")
		}
		if moved, err := sums.Step(); err != nil && !errors.Is(err, topomap.ErrValue) {
			t.Error(err)
		} else if err == nil && !(mat.Norm(moved.Units(), 1) < math.MaxFloat64) {
			t.Error("a unit is not finite")
		}
	})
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
