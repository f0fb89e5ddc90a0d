package coder

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// directions returns random rows of length 1. The greater the bias, the more alike they are.
func directions(n, cols int, bias float64, seed uint64) *rows.Block {
	b, rng := rows.NewBlock(n, cols), rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		for c := range cols {
			b.Row(i)[c] = bias + rng.NormFloat64()
		}
		rows.Normalize(b.Row(i))
	}
	return b
}

func contestOf(t *testing.T, units *rows.Block, limits Limits) *Contest {
	t.Helper()
	d, err := New(t.Context(), units, nil, limits)
	if err != nil {
		t.Fatal(err)
	}
	return d.contests.Get().(*Contest)
}

// hold selects and pairs the winners for x, and reports whether there are any.
func (c *Contest) hold(ctx context.Context, x []float64, gain float64) bool {
	c.ctx, c.field = ctx, make([]float64, c.d.panel.lanes)
	c.d.panel.multiply(c.field, x)
	for c.Start(1e-12); c.Open(); {
		c.AdmitLeader()
	}
	if len(c.Winners) > 0 {
		c.Pair(gain)
	}
	return len(c.Winners) > 0
}

func TestLimitsAndTiersChangeNoResult(t *testing.T) {
	units, x := directions(500, 45, 0, 1), directions(3, 45, 0.1, 2)
	results := func(limits Limits) (winners []int, values []float64) {
		c := contestOf(t, units, limits)
		for r := range x.Len {
			c.hold(t.Context(), x.Row(r), 1)
			if len(c.Winners) <= tileLanes || len(c.inhibition.data) > limits.Pairs {
				t.Fatalf("%d winners and %d pairs kept, under %+v", len(c.Winners), len(c.inhibition.data), limits)
			}
			strengths := c.Solve()
			winners, values = append(winners, c.Winners...), slices.Concat(values, strengths, c.Reproject(strengths))
		}
		return winners, values
	}
	wantWinners, want := results(DefaultLimits(units))
	for _, tier := range kernel.Tiers() {
		restore := kernel.Use(tier)
		for _, limits := range []Limits{{500, 1 << 20}, {500, 12_000}, {0, 1 << 20}, {0, 12_000}, {0, 0}} {
			if winners, got := results(limits); !slices.Equal(winners, wantWinners) || !floats.EqualApprox(got, want, 1e-9) {
				t.Errorf("%s with %+v gives other winners or values", tier.Name, limits)
			}
		}
		restore()
	}
}

func TestTiesGoToTheLowerUnit(t *testing.T) {
	const n = 150
	units, x, want := rows.NewBlock(n, n), make([]float64, rows.Stride(n)), []int(nil)
	for i := range n {
		units.Row(i)[i], x[i] = 1, float64(2-i%3)
	}
	for first := range 2 {
		for i := first; i < n; i += 3 {
			want = append(want, i)
		}
	}
	for _, table := range []int{0, n} {
		c := contestOf(t, units, Limits{Table: table})
		if c.hold(t.Context(), x, 1); !slices.Equal(c.Winners, want) {
			t.Errorf("with a table of %d, the winners are %v", table, c.Winners)
		}
	}
}

func TestExtrapolationAgreesWithTheDampedStepAndIsFaster(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	var fast, damped int
	for trial := range uint64(150) {
		cols, bias := 2+rng.IntN(40), []float64{0, 0.5, 30}[trial%3]
		units, x := directions(2+rng.IntN(150), cols, bias, trial), directions(1, cols, bias, trial+1000)
		c := contestOf(t, units, DefaultLimits(units))
		if !c.hold(t.Context(), x.Row(0), math.Pow(10, float64(rng.IntN(6)-3))) {
			continue
		}
		got := slices.Clone(c.Solve())
		if fast += c.Rounds; c.Rounds > fastRounds/2 {
			t.Errorf("trial %d took %d rounds", trial, c.Rounds)
		}
		if want := c.solve(0); !floats.EqualApprox(got, want, 1e-9) {
			t.Errorf("trial %d:\ngot  %v\nwant %v", trial, got, want)
		}
		damped += c.Rounds
	}
	if 3*fast > damped {
		t.Errorf("%d rounds in all, and the damped step takes %d", fast, damped)
	}
}

func TestContestGivesUpWhenCancelled(t *testing.T) {
	units, x := directions(500, 45, 0, 1), directions(1, 45, 0, 2).Row(0)
	c := contestOf(t, units, Limits{})
	ctx, cancel := context.WithCancel(t.Context())
	c.hold(ctx, x, 1)
	want := slices.Clone(c.Solve())

	cancel()
	if c.Solve(); c.Rounds != 1 {
		t.Errorf("the solver went on for %d rounds", c.Rounds)
	}
	if c.hold(ctx, x, 1); len(c.Winners) > 1 {
		t.Errorf("selection went on for %d winners", len(c.Winners))
	}
	if c.hold(t.Context(), x, 1); !slices.Equal(c.Solve(), want) {
		t.Error("the next pattern was affected")
	}
}

func TestDistinctDirectionsInANarrowCone(t *testing.T) {
	for _, cols := range []int{3, 20} {
		units := directions(400, cols, 7e5, 1)
		var want []int
		for unit := range units.Len {
			if !slices.ContainsFunc(want, func(other int) bool { return floats.Dot(units.Row(unit), units.Row(other)) >= sameDirection }) {
				want = append(want, unit)
			}
		}
		if got := distinctDirections(t.Context(), units); !slices.Equal(got, want) || len(want) < 5 || len(want) > 390 {
			t.Errorf("%d columns:\ngot  %v\nwant %v", cols, got, want)
		}
		ctx, cancel := context.WithCancel(t.Context())
		if cancel(); len(distinctDirections(ctx, units)) > 0 {
			t.Error("the search went on when cancelled")
		}
	}
}
