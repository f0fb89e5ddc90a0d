package topomap_test

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// equationFour is the rule as printed: all activities, then all their products.
func equationFour(units, x *mat.Dense, weights []float64, sigma float64) []topomap.Link {
	links, y := map[[2]int]topomap.Link{}, make([]float64, units.RawMatrix().Rows)
	for r, weight := range weights {
		for i := range y {
			d := floats.Distance(x.RawRowView(r), units.RawRowView(i), 2)
			y[i] = math.Exp(-d * d / (2 * sigma * sigma))
		}
		best := [2]int{0, 1}
		for i := range y {
			for j := i + 1; j < len(y); j++ {
				if y[i]*y[j] > y[best[0]]*y[best[1]] {
					best = [2]int{i, j}
				}
			}
		}
		if l := links[best]; weight > 0 {
			links[best] = topomap.Link{I: best[0], J: best[1], Count: l.Count + weight, Strength: l.Strength + weight*y[best[0]]*y[best[1]]}
		}
	}
	return slices.SortedFunc(maps.Values(links), func(a, b topomap.Link) int { return cmp.Or(a.I-b.I, a.J-b.J) })
}

func wantLinks(t *testing.T, got *topomap.Graph, want []topomap.Link) {
	t.Helper()
	same := func(a, b topomap.Link) bool {
		return a.I == b.I && a.J == b.J && a.Count == b.Count && math.Abs(a.Strength-b.Strength) <= 1e-12*b.Strength
	}
	if !slices.EqualFunc(got.Links(), want, same) {
		t.Errorf("got  %v\nwant %v", got.Links(), want)
	}
}

func TestHebbRuleIsEquationFour(t *testing.T) {
	const n = 2000
	for _, cols := range []int{2, 20} {
		units, x, weights := gaussianCloud(40, cols, 1), gaussianCloud(n, cols, 2), make([]float64, n)
		for r := range weights {
			weights[r] = float64(r%4) / 2
		}
		c := orFail(topomap.NewCodebook(units))(t)
		learner := func() *topomap.CompetitiveHebb {
			return orFail(topomap.NewCompetitiveHebb(c, &topomap.HebbOptions{Sigma: 1.5}))(t)
		}
		whole, twice, other := learner(), learner(), learner()
		noError(t, whole.Learn(t.Context(), x, weights),
			twice.Learn(t.Context(), x.Slice(0, 700, 0, cols), weights[:700]),
			twice.Learn(t.Context(), x.Slice(700, 900, 0, cols), weights[700:900]),
			other.Learn(t.Context(), x.Slice(900, n, 0, cols), weights[900:]),
			twice.Merge(other))
		want := equationFour(units, x, weights, 1.5)
		wantLinks(t, whole.Graph(), want)
		wantLinks(t, twice.Graph(), want)

		batch, single := learner(), learner()
		noError(t, batch.Learn(t.Context(), x, nil))
		for r := range n {
			first, second, err := single.Observe(x.RowView(r))
			if ranked := rankByLoop(units, x.RawRowView(r)); err != nil || first != ranked[0].Unit || second != ranked[1].Unit {
				t.Fatalf("row %d: got %d, %d, %v; want %v", r, first, second, err, ranked[:2])
			}
		}
		if !slices.Equal(single.Graph().Links(), batch.Graph().Links()) {
			t.Error("row by row differs from a batch")
		}
	}
}

func TestDefaultSigma(t *testing.T) {
	for want, units := range map[float64]*mat.Dense{
		2:   column(0, 2, 10),
		2.5: column(0, 1, 5, 11),
		4:   column(0, 0, 0, 0, 4),
		1:   column(7, 7),
	} {
		if got := orFail(topomap.NewCompetitiveHebb(orFail(topomap.NewCodebook(units))(t), nil))(t).Sigma(); got != want {
			t.Errorf("units %v: sigma %v, want %v", units.RawMatrix().Data, got, want)
		}
	}
}

func TestDefaultSigmaIgnoresRounding(t *testing.T) {
	c := orFail(topomap.NewCodebook(column(0.3, 0.30000000000000004, 0.7, 0.7000000000000001, 10, 12)))(t)
	if got := orFail(topomap.NewCompetitiveHebb(c, nil))(t).Sigma(); got != 2 {
		t.Errorf("σ = %v, want 2", got)
	}
}

func TestFarPatternStillLinks(t *testing.T) {
	for _, scale := range []float64{1e-100, 1, 1e100} {
		hebb := orFail(topomap.NewCompetitiveHebb(orFail(topomap.NewCodebook(column(0, scale, 2*scale)))(t), nil))(t)
		noError(t, hebb.Learn(t.Context(), column(0, 1e6*scale), nil))
		snapshot := hebb.Graph()
		noError(t, hebb.Learn(t.Context(), column(0), nil))
		wantLinks(t, snapshot, []topomap.Link{{I: 0, J: 1, Count: 1, Strength: math.Exp(-0.5)}, {I: 1, J: 2, Count: 1}})
	}
}

func TestHebbRefusesAndStaysAsItWas(t *testing.T) {
	c := orFail(topomap.NewCodebook(column(0, 1, 2)))(t)
	hebb := orFail(topomap.NewCompetitiveHebb(c, nil))(t)
	noError(t, hebb.Learn(t.Context(), column(1.8), nil))
	before := hebb.Graph().Links()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	wantRefusal(t, hebb.Learn(t.Context(), column(0, math.NaN(), 1), nil), topomap.ErrValue, "row 1")
	wantRefusal(t, hebb.Learn(t.Context(), column(0, 1), []float64{1}), topomap.ErrDimension, "got 1 weights, want 2")
	wantRefusal(t, hebb.Learn(t.Context(), column(0, 1), []float64{0, 0}), topomap.ErrWeight, "all weights are zero")
	for _, bad := range []float64{-1, math.NaN(), 2e30} {
		wantRefusal(t, hebb.Learn(t.Context(), column(0, 1), []float64{1, bad}), topomap.ErrWeight, "row 1")
	}
	wantRefusal(t, hebb.Learn(cancelled, column(0, 1), nil), context.Canceled, "")
	_, _, err := hebb.Observe(vector(math.Inf(1)))
	wantRefusal(t, err, topomap.ErrValue, "+Inf")
	wantRefusal(t, hebb.Merge(orFail(topomap.NewCompetitiveHebb(c, &topomap.HebbOptions{Sigma: 9}))(t)), topomap.ErrSetting, "Sigma")
	wantLinks(t, hebb.Graph(), before)

	_, err = topomap.NewCompetitiveHebb(orFail(topomap.NewCodebook(column(0)))(t), nil)
	wantRefusal(t, err, topomap.ErrTooFewUnits, "has 1")
	_, err = topomap.NewCompetitiveHebb(c, &topomap.HebbOptions{Sigma: -1})
	wantRefusal(t, err, topomap.ErrSetting, "HebbOptions.Sigma")
}

func BenchmarkHebbLearn(b *testing.B) {
	eachShape(b, func(b *testing.B, c *topomap.Codebook, x *mat.Dense, n int) {
		benchmarkPerRow(b, n, func() (any, error) {
			hebb := orFail(topomap.NewCompetitiveHebb(c, nil))(b)
			err := hebb.Learn(context.Background(), x, nil)
			return hebb.Graph(), err
		})
	})
}

func BenchmarkHebbObserve(b *testing.B) {
	eachShape(b, func(b *testing.B, c *topomap.Codebook, x *mat.Dense, _ int) {
		hebb := orFail(topomap.NewCompetitiveHebb(c, nil))(b)
		eachRow(b, x, func(v mat.Vector) error {
			_, _, err := hebb.Observe(v)
			return err
		})
	})
}
