package topomap_test

import (
	"context"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func TestRefineWeighsRowsAgainstThePrior(t *testing.T) {
	c := orFail(topomap.NewCodebookIn(topomap.Space{Scale: []float64{0.3}}, column(10, 0, 100.1, 50)))(t)
	c = orFail(c.WithColumns([]string{"depth"}))(t)
	for _, test := range []struct{ weights, prior, want []float64 }{
		{nil, nil, []float64{13, 1, 100.1, 50}},
		{nil, []float64{4, 0, 7, 0}, []float64{11, 1, 100.1, 50}},
		{[]float64{1, 1, 3}, []float64{4, 1, 0, 0}, []float64{11.75, 0.5, 100.1, 50}},
		{[]float64{1e-200, 1e-200, 3e-200}, []float64{4e-200, 1e30, 0, 0}, []float64{11.75, 0, 100.1, 50}},
	} {
		refined := orFail(c.Refine(t.Context(), column(1, 12, 14), test.weights, test.prior))(t)
		got := refined.Units().RawMatrix().Data
		if !floats.EqualApprox(got, test.want, 1e-12) || got[2] != 100.1 || !slices.Equal(refined.Columns(), c.Columns()) {
			t.Errorf("%v: got %v", test, got)
		}
	}
	if !mat.Equal(c.Units(), column(10, 0, 100.1, 50)) {
		t.Error("Refine changed its receiver")
	}
	_, err := c.Refine(t.Context(), column(1), nil, []float64{1})
	wantRefusal(t, err, topomap.ErrDimension, "got 1 masses in prior, want 4")
	_, err = c.Refine(t.Context(), column(1), nil, []float64{1, -1, 1, 1})
	wantRefusal(t, err, topomap.ErrSetting, "prior[1]")
}

func TestRefineFollowsADriftAndKeepsLabels(t *testing.T) {
	x, _ := farBlobs(30_000, 16, 10)
	drifted := affine(1, 5, x)
	for name, space := range spacesFor(16) {
		c := orFail(topomap.NeuralGas{Units: 10, Space: space}.Fit(t.Context(), x, nil))(t)
		before := orFail(c.Assign(t.Context(), x))(t)
		after := orFail(orFail(c.Refine(t.Context(), drifted, nil, nil))(t).Assign(t.Context(), drifted))(t)
		if !slices.Equal(after.Labels, before.Labels) || after.Distortion > 1.1*before.Distortion {
			t.Errorf("%s: error %v after %v, or other labels", name, after.Distortion, before.Distortion)
		}
	}
}

func TestRefineMovesUnitsWithFewRows(t *testing.T) {
	const piles, rare = 20, 10
	x, want := mat.NewDense(200_000, 1, nil), floats.Span(make([]float64, piles), 0, 10*(piles-1))
	x.Apply(func(r, _ int, _ float64) float64 { return want[r%piles] }, x)
	for u := range rare { // Single rows between the piles are no outliers, so a sample would miss most.
		want = append(want, 20*float64(u)+5)
		x.Set(7919*u, 0, want[piles+u])
	}
	c := orFail(topomap.NewCodebook(affine(1, 2, column(want...))))(t)
	if got := orFail(c.Refine(t.Context(), x, nil, nil))(t).Units().RawMatrix().Data; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("units at %v, want %v", got, want)
	}
}

func BenchmarkRefine(b *testing.B) {
	eachShape(b, func(b *testing.B, c *topomap.Codebook, x *mat.Dense, n int) {
		benchmarkPerRow(b, n, func() (any, error) { return c.Refine(context.Background(), x, nil, nil) })
	})
}
