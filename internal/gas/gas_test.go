package gas

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// With a unit on each of two rows, only the ranks can move a unit: a step of
// k-means leaves both where they are, and there is nothing to relocate.
func TestAnnealingUsesRanks(t *testing.T) {
	x := rows.NewBlock(2, 1)
	x.Data[1] = 1
	f, err := NewFit(t.Context(), x.Source(), nil, 2, 1, 0)
	if err != nil {
		t.Fatal(err)
	}
	f.Units = x.Clone()
	var steps [][]float64
	ctx := rows.WithProgress(t.Context(), func(rows.Progress) { steps = append(steps, slices.Clone(f.Units.Data)) })
	if err := f.anneal(ctx); err != nil {
		t.Fatal(err)
	}
	h := math.Exp(-1 / 0.5) // the weight of rank 1 at the first range
	if got, want := steps[0], h/(1+h); math.Abs(got[0]/want-1) > 0.02 || math.Abs((1-got[1])/want-1) > 0.02 {
		t.Errorf("the first step puts the units at %v, want each %v nearer to the other", got, want)
	}
	if last := steps[len(steps)-1]; math.Abs(last[0]) > 1e-6 || math.Abs(last[1]-1) > 1e-6 {
		t.Errorf("the units end at %v, want 0 and 1", last)
	}
}

func TestApportion(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		cells := 1 + rng.IntN(12)
		errors, sizes, rows, filled := make([]float64, cells), make([]int, cells), 0, 0
		for c := range sizes {
			sizes[c], errors[c] = rng.IntN(20), float64(rng.IntN(3))*math.Exp(60*rng.NormFloat64())
			rows, filled = rows+sizes[c], filled+min(1, sizes[c])
		}
		n, sum := filled+rng.IntN(rows-filled+1), 0
		for c, share := range apportion(n, errors, sizes) {
			if sum += share; share < min(1, sizes[c]) || share > sizes[c] {
				t.Fatalf("a cell of %d rows gets %d units", sizes[c], share)
			}
		}
		if sum != n {
			t.Fatalf("%d of %d units are shared out", sum, n)
		}
	}
	if got := apportion(43, []float64{1, 3, 0}, []int{99, 99, 99}); !slices.Equal(got, []int{11, 31, 1}) {
		t.Errorf("errors of 1, 3 and 0 get %v", got)
	}
}

// place returns the error of a fit, and the size of its least cell, by an exact search.
func place(t *testing.T, x *rows.Block, units int, change func(*budget)) (sum float64, least int) {
	f, err := NewFit(t.Context(), x.Source(), nil, units, 1, 0)
	if err == nil {
		change(&f.budget)
		err = f.Place(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	found, _ := search.New(f.Units).Search(t.Context(), "", x.Source(), 1)
	counts := make([]int, units)
	for _, m := range found {
		sum += m.SqDist
		counts[m.Unit]++
	}
	return sum, slices.Min(counts)
}

// The oracle is the same fit with every row searching all units, on whole batches.
func TestNeighboursCarryTheFit(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	for name, c := range map[string]struct {
		n, cols, units int
		value          func(rng *rand.Rand, r, c int) float64
	}{
		"cube":     {60_000, 3, 300, func(rng *rand.Rand, _, _ int) float64 { return 1e9 + rng.Float64() }},
		"clusters": {50_000, 12, 400, func(rng *rand.Rand, r, c int) float64 { return 9*math.Sin(float64(r%250*(c*c+1))) + rng.NormFloat64() }},
		"topics": {40_000, 48, 400, func(rng *rand.Rand, r, c int) float64 {
			return rand.New(rand.NewPCG(uint64(r%600), uint64(c))).NormFloat64() + rng.NormFloat64()
		}},
		"Cauchy":  {60_000, 3, 300, func(rng *rand.Rand, _, _ int) float64 { return rng.NormFloat64() / rng.NormFloat64() }},
		"regions": {30_000, 8, 4000, func(rng *rand.Rand, _, _ int) float64 { return rng.Float64() }},
	} {
		rng, x := rand.New(rand.NewPCG(2, 0)), rows.NewBlock(c.n, c.cols)
		for i := range c.n * c.cols {
			x.Row(i / c.cols)[i%c.cols] = c.value(rng, i/c.cols, i%c.cols)
		}
		got, least := place(t, x, c.units, func(b *budget) {
			if b.neighbours == 0 {
				t.Errorf("%s: rows search all units", name)
			}
		})
		want, _ := place(t, x, c.units, func(b *budget) {
			b.neighbours, b.steps, b.firstBatch, b.lastBatch = 0, 20, float64(b.sample), float64(b.sample)
		})
		if got > 1.03*want || least == 0 {
			t.Errorf("%s: the error is %.3f of an exact fit's, and the least cell has %d rows", name, got/want, least)
		}
	}
}

func TestNoCellIsEmptyAmongRepeatedRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for range 12 {
		distinct := 40 + rng.IntN(300)
		x := rows.NewBlock(3000, 2)
		for r := range x.Len { // Most rows are a few values, and the others come once each.
			v := min(r, distinct-1-r%3)
			x.Row(r)[0], x.Row(r)[1] = float64(v%17), float64(v/17)
		}
		units := distinct - 3 - rng.IntN(5)
		if _, least := place(t, x, units, func(b *budget) { b.neighbours, b.steps = 8, 0 }); least == 0 {
			t.Errorf("%d units on %d values leave a cell empty", units, distinct)
		}
	}
}

// One unit is far from all rows, so only the last rank pulls it.
func TestOfAllRanksEqualsEveryRank(t *testing.T) {
	rng, x := rand.New(rand.NewPCG(4, 0)), rows.NewBlock(400, 3)
	for i := range x.Data {
		x.Data[i] = rng.Float64()
	}
	for _, far := range []float64{0.5, 50} {
		for _, lambda := range []float64{0, 0.01, 0.3, 2, 100} {
			some := x.Slice(0, 120)
			units := some.Clone()
			units.Data[0] = far
			all := NewSums(units)
			got, err := OfAllRanks(t.Context(), units, x.Source(), nil, lambda)
			if err = cmp.Or(err, all.Add(t.Context(), "", search.New(units), x.Source(), nil, Neighbourhood(lambda, units.Len))); err != nil {
				t.Fatal(err)
			}
			want := units.Clone()
			got.Move(units, false)
			if all.Move(want, false); !floats.EqualApprox(units.Data, want.Data, 1e-13) {
				t.Errorf("λ %v, a unit at %v: the units differ by %v", lambda, far, floats.Distance(units.Data, want.Data, 1))
			}
		}
	}
}

func TestBudgetGrowsWithEffortWithinItsLimits(t *testing.T) {
	for _, units := range []int{1, 50, 1000, 1 << 20} {
		var less budget
		for _, effort := range []float64{1e-300, 0.01, 0.5, 1, 30, 1000} {
			b := newBudget(1<<24, 100, units, effort)
			if b.sample < max(units, less.sample) || b.neighbours > min(units, search.MaxNearby) || effort >= 1 && b.steps <= less.steps {
				t.Errorf("effort %g has %+v, after %+v", effort, b, less)
			}
			less = b
		}
	}
}
