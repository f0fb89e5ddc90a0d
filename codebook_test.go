package topomap_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// rankByLoop returns all the units by their reference distance from x.
func rankByLoop(units *mat.Dense, x []float64) []topomap.Match {
	ranked := make([]topomap.Match, units.RawMatrix().Rows)
	for u := range ranked {
		ranked[u].Unit = u
		for c, w := range units.RawRowView(u) {
			d := x[c] - w
			ranked[u].SqDist += float64(d * d)
		}
	}
	slices.SortStableFunc(ranked, func(a, b topomap.Match) int { return cmp.Compare(a.SqDist, b.SqDist) })
	return ranked
}

// wantNearest checks c's search of x against a loop over the same points in its space.
func wantNearest(t *testing.T, c *topomap.Codebook, x mat.Matrix, k int, unitsInSpace, xInSpace *mat.Dense) {
	t.Helper()
	for i, got := range orFail(c.Search(t.Context(), x, k))(t) {
		want := rankByLoop(unitsInSpace, xInSpace.RawRowView(i/k))[i%k]
		if got.Unit != want.Unit || math.Abs(got.SqDist-want.SqDist) > 1e-12*want.SqDist {
			t.Fatalf("row %d, rank %d: got %v, want %v", i/k, i%k, got, want)
		}
	}
}

func TestFarFromTheOrigin(t *testing.T) {
	c := orFail(topomap.NewCodebook(column(1e9, 1e9+1)))(t)
	if got := orFail(c.Nearest(vector(1e9 + 0.75)))(t); got != (topomap.Match{Unit: 1, SqDist: 0.0625}) {
		t.Errorf("got %v", got)
	}
	for _, cols := range []int{3, 30} { // a survey, in metres from a distant origin
		units, x := affine(0.1, 6e5, gaussianCloud(200, cols, 1)), affine(0.1, 6e5, gaussianCloud(300, cols, 2))
		wantNearest(t, orFail(topomap.NewCodebook(units))(t), x, 2, units, x)
	}
}

// onlyAt hides all of a matrix but its interface.
type onlyAt struct{ mat.Matrix }

// layoutsOf returns the values of x, which float32 must hold, in every layout.
func layoutsOf(x *mat.Dense) map[string]mat.Matrix {
	n, cols := x.Dims()
	wider := affine(math.NaN(), 0, mat.NewDense(n+2, cols+3, nil)).Slice(1, n+1, 2, cols+2).(*mat.Dense)
	wider.Copy(x)
	var flat, turned []float32
	var singles [][]float32
	var doubles [][]float64
	for r := range n {
		for _, v := range x.RawRowView(r) {
			flat = append(flat, float32(v))
		}
		singles, doubles = append(singles, flat[r*cols:][:cols]), append(doubles, x.RawRowView(r))
	}
	for _, v := range mat.DenseCopyOf(x.T()).RawMatrix().Data {
		turned = append(turned, float32(v))
	}
	return map[string]mat.Matrix{
		"view":               wider,
		"transposed":         mat.DenseCopyOf(x.T()).T(),
		"Float32":            topomap.Float32(n, cols, flat),
		"Float32 transposed": topomap.Float32(cols, n, turned).T(),
		"Rows of float32":    topomap.Rows(singles),
		"Rows of float64":    topomap.Rows(doubles),
		"opaque":             onlyAt{x},
		"Stack": topomap.Stack(topomap.Rows(singles[:1]), nil, wider.Slice(1, n/2, 0, cols),
			topomap.Stack(topomap.Float32(n-n/2, cols, flat[n/2*cols:]))),
	}
}

func singlePrecision(x *mat.Dense) *mat.Dense {
	x.Apply(func(_, _ int, v float64) float64 { return float64(float32(v)) }, x)
	return x
}

func TestSearchReadsEveryLayout(t *testing.T) {
	for _, cols := range []int{2, 10, 16} {
		units, x := gaussianCloud(50, cols, 1), singlePrecision(gaussianCloud(20, cols, 2))
		c := orFail(topomap.NewCodebook(units))(t)
		wantNearest(t, c, x, 3, units, x)
		want := orFail(c.Search(t.Context(), x, 3))(t)
		for name, m := range layoutsOf(x) {
			if !mat.Equal(m, x) || !slices.Equal(orFail(c.Search(t.Context(), m, 3))(t), want) {
				t.Errorf("%s with %d columns differs from a plain copy", name, cols)
			}
		}
		columns, got := mat.DenseCopyOf(x.T()), make([]topomap.Match, 3)
		for r := range 20 {
			for _, v := range []mat.Vector{x.RowView(r), columns.ColView(r), columns.ColView(r).(*mat.VecDense).TVec()} {
				if noError(t, c.NearestK(got, v)); !slices.Equal(got, want[3*r:][:3]) {
					t.Errorf("row %d alone: got %v, want %v", r, got, want[3*r:][:3])
				}
			}
		}
	}
}

func TestSearchRefuses(t *testing.T) {
	c := orFail(topomap.NewCodebook(gaussianCloud(3, 10, 1)))(t)
	search := func(x mat.Matrix, k int) error {
		_, err := c.Search(t.Context(), x, k)
		return err
	}
	for _, n := range []int{1, 1000} {
		wantRefusal(t, search(gaussianCloud(n, 10, 1), 6), topomap.ErrTooFewUnits, "the 6 nearest are needed, and the codebook has 3")
	}
	wantRefusal(t, search(gaussianCloud(1, 10, 1), 0), topomap.ErrSetting, "k")
	wantRefusal(t, search(gaussianCloud(20, 9, 1), 1), topomap.ErrDimension, "got 9 columns, want 10")
	wantRefusal(t, c.NearestK(make([]topomap.Match, 1), mat.NewVecDense(9, nil)), topomap.ErrDimension, "got 9 columns, want 10")
	wantRefusal(t, c.NearestK(make([]topomap.Match, 1), nil), topomap.ErrDimension, "got 0 columns")
	ragged := topomap.Rows([][]float32{make([]float32, 10), make([]float32, 9)})
	wantRefusal(t, search(ragged, 1), topomap.ErrDimension, "9 columns in row 1")
	wantRefusal(t, search(topomap.Stack(gaussianCloud(5, 10, 1), ragged), 1), topomap.ErrDimension, "9 columns in row 6")
	wantRefusal(t, search(topomap.Stack(gaussianCloud(5, 10, 1), gaussianCloud(5, 2, 1)), 1), topomap.ErrDimension, "2 columns in row 5")
	for _, empty := range []mat.Matrix{nil, (*mat.Dense)(nil), (*mat.VecDense)(nil), new(mat.Dense), topomap.Rows[float64](nil), topomap.Float32(0, 10, nil), topomap.Stack()} {
		wantRefusal(t, search(empty, 1), topomap.ErrNoRows, "no rows")
	}
	_, err := new(topomap.Codebook).Nearest(vector(1))
	wantRefusal(t, err, topomap.ErrTooFewUnits, "empty")
}

func TestTheFirstBadValueIsNamed(t *testing.T) {
	for _, cols := range []int{3, 11} {
		c := orFail(topomap.NewCodebook(gaussianCloud(3, cols, 1)))(t)
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -1.0001e120} {
			x := mat.NewDense(30_000, cols, nil)
			x.Set(5, 1, 1e120)
			for r := 12_345; r < 30_000; r++ {
				x.Set(r, 2, bad)
			}
			_, assign := c.Assign(t.Context(), x)
			_, fit := topomap.NeuralGas{Units: 2}.Fit(t.Context(), x, nil)
			_, scale := topomap.StandardScale(x)
			_, units := topomap.NewCodebook(x)
			for _, err := range []error{assign, fit, scale, units} {
				wantRefusal(t, err, topomap.ErrValue, fmt.Sprint("row 12345, column 2 is ", bad))
				if at := new(topomap.ValueError); !errors.As(err, &at) || at.Row != 12_345 || at.Col != 2 {
					t.Errorf("got %#v", err)
				}
			}
		}
	}
}

func TestCodebookSharesNothing(t *testing.T) {
	x, scale := gaussianCloud(500, 12, 1), slices.Repeat([]float64{2}, 12)
	queries := mat.DenseCopyOf(x)
	g := orFail(topomap.Learn(t.Context(), x, nil, topomap.NeuralGas{Units: 40, Space: topomap.Space{Scale: scale}}))(t)
	c := g.Codebook()
	if !mat.Equal(x, queries) {
		t.Error("Learn wrote its input")
	}
	saved, want := savedBytes(t, g), orFail(orFail(topomap.NewCodebookIn(c.Space(), c.Units()))(t).Search(t.Context(), x, 2))(t)
	x.Zero()
	c.Units().Zero()
	clear(scale)
	clear(c.Space().Scale)
	clear(g.Links())

	var wg sync.WaitGroup
	for r := range 8 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			one, _ := c.Nearest(queries.RowView(r))
			if got, err := c.Search(t.Context(), queries, 2); !slices.Equal(got, want) || one != want[2*r] {
				t.Errorf("the answers changed (error: %v)", err)
			}
		}()
	}
	wg.Wait()
	if !slices.Equal(savedBytes(t, g), saved) {
		t.Error("the graph changed")
	}
}

func TestOnePatternDoesNotAllocate(t *testing.T) {
	for _, cols := range []int{3, 100} {
		c := orFail(topomap.NewCodebookIn(topomap.Space{Cosine: true}, gaussianCloud(300, cols, 1)))(t)
		hebb, v, five := orFail(topomap.NewCompetitiveHebb(c, nil))(t), gaussianCloud(1, cols, 2).RowView(0), make([]topomap.Match, 5)
		for name, call := range map[string]func(){
			"Nearest":  func() { _, _ = c.Nearest(v) },
			"Observe":  func() { _, _, _ = hebb.Observe(v) },
			"NearestK": func() { _ = c.NearestK(five, v) },
		} {
			least := math.Inf(1) // The race detector empties pools at random, so the best run counts.
			for try := 0; try < 200 && least > 0; try++ {
				least = min(least, testing.AllocsPerRun(1, call))
			}
			if least > 0 {
				t.Errorf("%s on %d columns: %v allocations", name, cols, least)
			}
		}
	}
}

// eachShape runs a benchmark on narrow and on wide rows, with 1,024 units.
func eachShape(b *testing.B, run func(b *testing.B, c *topomap.Codebook, x *mat.Dense, n int)) {
	for _, shape := range [][2]int{{200_000, 3}, {50_000, 64}, {10_000, 768}} {
		n, cols := shape[0], shape[1]
		b.Run(fmt.Sprint(cols, " columns"), func(b *testing.B) {
			run(b, orFail(topomap.NewCodebook(gaussianCloud(1024, cols, 1)))(b), singlePrecision(gaussianCloud(n, cols, 2)), n)
		})
	}
}

// eachRow runs a benchmark of one pattern at a time.
func eachRow(b *testing.B, x *mat.Dense, call func(v mat.Vector) error) {
	patterns := make([]mat.Vector, 1000)
	for r := range patterns {
		patterns[r] = x.RowView(r)
	}
	benchmarkPerRow(b, len(patterns), func() (_ any, err error) {
		for _, v := range patterns {
			err = cmp.Or(err, call(v))
		}
		return nil, err
	})
}

func BenchmarkNewCodebook(b *testing.B) {
	eachShape(b, func(b *testing.B, c *topomap.Codebook, _ *mat.Dense, _ int) {
		units := c.Units()
		benchmarkPerRow(b, c.Len(), func() (any, error) { return topomap.NewCodebook(units) })
	})
}

func BenchmarkNearest(b *testing.B) {
	eachShape(b, func(b *testing.B, c *topomap.Codebook, x *mat.Dense, _ int) {
		eachRow(b, x, func(v mat.Vector) error {
			_, err := c.Nearest(v)
			return err
		})
	})
}

func BenchmarkNearestK(b *testing.B) {
	eachShape(b, func(b *testing.B, c *topomap.Codebook, x *mat.Dense, _ int) {
		ten := make([]topomap.Match, 10)
		eachRow(b, x, func(v mat.Vector) error { return c.NearestK(ten, v) })
	})
}

func BenchmarkSearch(b *testing.B) {
	eachShape(b, func(b *testing.B, c *topomap.Codebook, x *mat.Dense, n int) {
		for _, k := range []int{1, 10, 100} {
			b.Run(fmt.Sprint("k=", k), func(b *testing.B) {
				benchmarkPerRow(b, n, func() (any, error) { return c.Search(context.Background(), x, k) })
			})
		}
	})
}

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
