package topomap_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap"
)

// takenInto returns a copy of x with the space applied.
func takenInto(space topomap.Space, x mat.Matrix) *mat.Dense {
	taken := mat.DenseCopyOf(x)
	for r := range taken.RawMatrix().Rows {
		row := taken.RawRowView(r)
		if space.Scale != nil {
			floats.Div(row, space.Scale)
		}
		if space.Cosine {
			floats.Scale(1/floats.Norm(row, 2), row)
		}
	}
	return taken
}

func spacesFor(cols int) map[string]topomap.Space {
	scale := floats.LogSpan(make([]float64, cols), 0.1, 10)
	return map[string]topomap.Space{"plain": {}, "scaled": {Scale: scale}, "cosine": {Cosine: true}, "both": {Scale: scale, Cosine: true}}
}

func TestSpaceIsAppliedToRawRows(t *testing.T) {
	for _, cols := range []int{4, 8, 13} {
		units, x := gaussianCloud(30, cols, 1), gaussianCloud(150, cols, 2)
		for name, space := range spacesFor(cols) {
			c := orFail(topomap.NewCodebookIn(space, units))(t)
			wantNearest(t, c, x, 2, takenInto(space, units), takenInto(space, x))
			for r, want := range orFail(c.Search(t.Context(), x, 1))(t) {
				if got := orFail(c.Nearest(x.RowView(r)))(t); got != want {
					t.Fatalf("%s: row %d alone gives %v, and in a batch %v", name, r, got, want)
				}
			}
			if !mat.Equal(c.Units(), units) {
				t.Errorf("%s: the units are not in their own coordinates", name)
			}
		}
	}
}

func TestCosineIgnoresLength(t *testing.T) {
	space := topomap.Space{Cosine: true}
	for _, cols := range []int{4, 13} {
		units, x := gaussianCloud(30, cols, 1), gaussianCloud(20, cols, 2)
		for _, length := range []float64{1e-300, 1e-160, 1e119} {
			c := orFail(topomap.NewCodebookIn(space, affine(length, 0, units)))(t)
			wantNearest(t, c, affine(length, 0, x), 2, takenInto(space, units), takenInto(space, x))
		}
	}
}

func TestSpaceRefuses(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{1, 2, 0, 0, 1e100, 4})
	for _, c := range []struct {
		space topomap.Space
		kind  error
		words string
	}{
		{topomap.Space{Scale: []float64{1, 1e-320}}, topomap.ErrValue, "row 0, column 1 is 2, above"},
		{topomap.Space{Cosine: true}, topomap.ErrValue, "row 1 is zero"},
		{topomap.Space{Scale: []float64{1}}, topomap.ErrDimension, "got 1 values in Space.Scale, want 2"},
		{topomap.Space{Scale: []float64{1, 0}}, topomap.ErrSetting, "Space.Scale[1]"},
		{topomap.Space{Scale: []float64{math.NaN(), 1}}, topomap.ErrSetting, "Space.Scale[0]"},
		{topomap.Space{Scale: []float64{1e-30, 1}}, topomap.ErrValue, "row 2, column 0 is 1e+100, above the limit of 1e+120 in size once divided"},
	} {
		_, err := topomap.NeuralGas{Units: 2, Space: c.space}.Fit(t.Context(), x, nil)
		wantRefusal(t, err, c.kind, c.words)
		_, err = topomap.NewCodebookIn(c.space, x)
		wantRefusal(t, err, c.kind, c.words)
	}
}

func TestStandardScale(t *testing.T) {
	const n = 20_000
	x, noise := mat.NewDense(n, 9, nil), gaussianCloud(n, 1, 1).RawMatrix().Data
	for r, v := range noise {
		x.SetRow(r, []float64{v, 1e9 + v, 1e-100 * v, 1e100 * v, float64(r), 0.1, 0, -3 * v, 1e9})
	}
	sd := stat.PopStdDev(noise, nil)
	want := []float64{sd, sd, 1e-100 * sd, 1e100 * sd, math.Sqrt((n*n - 1) / 12.0), 1, 1, 3 * sd, 1}
	got := orFail(topomap.StandardScale(x))(t)
	if !floats.EqualApprox(floats.DivTo(slices.Clone(got), got, want), slices.Repeat([]float64{1}, 9), 1e-8) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStandardScaleTellsRoundingFromSpread(t *testing.T) {
	for _, n := range []int{10, 20_000} {
		x, noise := mat.NewDense(n, 5, nil), gaussianCloud(n, 1, 1).RawMatrix().Data
		for r, v := range noise {
			a, b, c := math.Exp(v), float64(r), 0.1
			total, dose := a+b+c, []float64{0.3, 0.30000000000000004}[r%2]
			x.SetRow(r, []float64{dose, a/total + b/total + c/total, -1e6 * dose, 1e-15 * v, 1e12 + v})
		}
		sd, got := stat.PopStdDev(noise, nil), orFail(topomap.StandardScale(x))(t)
		if !slices.Equal(got[:3], []float64{1, 1, 1}) || !floats.EqualApprox([]float64{got[3] * 1e15, got[4]}, []float64{sd, sd}, 1e-4) {
			t.Errorf("%d rows with a deviation of %v: got %v", n, sd, got)
		}
	}
}

func BenchmarkStandardScale(b *testing.B) {
	eachShape(b, func(b *testing.B, _ *topomap.Codebook, x *mat.Dense, n int) {
		benchmarkPerRow(b, n, func() (any, error) { return topomap.StandardScale(x) })
	})
}

func BenchmarkSpace(b *testing.B) {
	eachShape(b, func(b *testing.B, c *topomap.Codebook, x *mat.Dense, n int) {
		for _, name := range []string{"plain", "scaled", "cosine"} {
			b.Run(name, func(b *testing.B) {
				space := spacesFor(c.Dim())[name]
				floats.Scale(0, space.Scale)
				floats.AddConst(3, space.Scale) // so that the search itself is the same
				c := orFail(topomap.NewCodebookIn(space, c.Units()))(b)
				benchmarkPerRow(b, n, func() (any, error) { return c.Assign(context.Background(), x) })
			})
		}
	})
}
