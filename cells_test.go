package topomap_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func TestAssign(t *testing.T) {
	c := orFail(topomap.NewCodebook(mat.NewDense(1, 4, []float64{5, 6, 7, 8})))(t)
	if got := orFail(c.Assign(t.Context(), mat.NewDense(1, 4, []float64{1, 2, 3, 4})))(t); got.Distortion != 64 {
		t.Errorf("distortion %v, want 64", got.Distortion)
	}
	cells := orFail(orFail(topomap.NewCodebook(column(0, 10, 20)))(t).Assign(t.Context(), column(19, 1, 5, 22)))(t)
	if !slices.Equal(cells.Labels, []int{2, 0, 0, 2}) || !slices.Equal(cells.Counts, []int{2, 0, 2}) ||
		cells.Distortion != 31.0/4 || !slices.Equal(cells.Rows(2), []int{0, 3}) || len(cells.Rows(1)) != 0 {
		t.Errorf("got %+v", cells)
	}
}

func TestMediansMatchSorting(t *testing.T) {
	for _, cols := range []int{1, 3, 11} {
		x, units := gaussianCloud(3000, cols, 1), gaussianCloud(9, cols, 2)
		units.Set(4, 0, 1e6) // Its cell is empty.
		space := topomap.Space{Scale: slices.Repeat([]float64{7}, cols)}
		cells := orFail(orFail(topomap.NewCodebookIn(space, units))(t).Assign(t.Context(), x))(t)
		got := orFail(cells.Medians(t.Context(), x))(t)
		for u := range 9 {
			for c := range cols {
				var values []float64
				for r, label := range cells.Labels {
					if label == u {
						values = append(values, x.At(r, c))
					}
				}
				slices.Sort(values)
				want := math.NaN()
				if n := len(values); n > 0 {
					want = (values[(n-1)/2] + values[n/2]) / 2
				}
				if fmt.Sprint(got.At(u, c)) != fmt.Sprint(want) {
					t.Errorf("unit %d, column %d of %d: got %v, want %v", u, c, cols, got.At(u, c), want)
				}
			}
		}
	}
}

func TestMediansRefuse(t *testing.T) {
	x := gaussianCloud(100, 2, 1)
	cells := orFail(orFail(topomap.NewCodebook(gaussianCloud(5, 2, 2)))(t).Assign(t.Context(), x))(t)
	_, err := cells.Medians(t.Context(), gaussianCloud(99, 2, 1))
	wantRefusal(t, err, topomap.ErrDimension, "got 99 rows, want 100")
	_, err = cells.Medians(t.Context(), nil)
	wantRefusal(t, err, topomap.ErrNoRows, "no rows")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = cells.Medians(cancelled, x); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	x.Set(57, 1, math.NaN())
	_, err = cells.Medians(t.Context(), x)
	wantRefusal(t, err, topomap.ErrValue, "row 57, column 1")
}

func BenchmarkAssign(b *testing.B) {
	eachShape(b, func(b *testing.B, c *topomap.Codebook, x *mat.Dense, n int) {
		layouts := layoutsOf(x)
		layouts["Dense"] = x
		for _, name := range []string{"Dense", "Float32", "Rows of float32", "transposed"} {
			b.Run(name, func(b *testing.B) {
				benchmarkPerRow(b, n, func() (any, error) { return c.Assign(context.Background(), layouts[name]) })
			})
		}
	})
}

func BenchmarkMedians(b *testing.B) {
	x := gaussianCloud(1_000_000, 30, 1)
	cells := orFail(orFail(topomap.NewCodebook(gaussianCloud(200, 30, 2)))(b).Assign(b.Context(), x))(b)
	benchmarkPerRow(b, len(cells.Labels), func() (any, error) { return cells.Medians(b.Context(), x) })
}

func ExampleCells_Medians() {
	codebook, err := topomap.NewCodebook(topomap.Rows([][]float64{{0, 0}, {100, 0}}))
	if err != nil {
		panic(err)
	}
	x := topomap.Rows([][]float64{{1, 5}, {2, 9}, {40, 6}, {98, 1}, {99, 2}})
	cells, err := codebook.Assign(context.Background(), x)
	if err != nil {
		panic(err)
	}
	medians, err := cells.Medians(context.Background(), x)
	if err != nil {
		panic(err)
	}
	for unit, count := range cells.Counts {
		fmt.Println(count, "rows, medians", mat.Row(nil, unit, medians))
	}
	// Output:
	// 3 rows, medians [2 6]
	// 2 rows, medians [98.5 1.5]
}

func TestCellsWithLabelsOfNoUnit(t *testing.T) {
	x := mat.NewDense(3, 1, nil)
	for _, label := range []int{-1, 2} {
		cells := &topomap.Cells{Labels: []int{0, label, 0}, Counts: []int{2, 1}}
		if got := cells.Rows(0); !slices.Equal(got, []int{0, 2}) {
			t.Errorf("with the label %d, unit 0 has the rows %v", label, got)
		}
		var bad *topomap.SettingError
		if _, err := cells.Medians(t.Context(), x); !errors.As(err, &bad) || bad.Field != "Cells.Labels[1]" {
			t.Errorf("with the label %d, Medians gives %v", label, err)
		}
	}
}
