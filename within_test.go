package topomap_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func TestWithinIsTheStartOfTheRanking(t *testing.T) {
	for _, cols := range []int{3, 40} {
		x := gaussianCloud(700, cols, 2)
		c := orFail(topomap.NewCodebookIn(topomap.Space{Cosine: true}, gaussianCloud(300, cols, 1)))(t)
		ranked := orFail(c.Search(t.Context(), x, c.Len()))(t)
		radius := math.Sqrt((ranked[9].SqDist + ranked[10].SqDist) / 2)
		for r, got := range orFail(c.SearchWithin(t.Context(), x, radius))(t) {
			want := slices.DeleteFunc(ranked[r*c.Len():][:c.Len()], func(m topomap.Match) bool { return m.SqDist > radius*radius })
			alone := orFail(c.Within([]topomap.Match{{Unit: -1}}, x.RowView(r), radius))(t)
			same := func(a, b topomap.Match) bool { return a.Unit == b.Unit && math.Abs(a.SqDist-b.SqDist) < 1e-12 }
			if !slices.EqualFunc(got, want, same) || alone[0].Unit != -1 || !slices.EqualFunc(alone[1:], want, same) {
				t.Fatalf("%d columns, row %d: got %v and %v, want %v", cols, r, got, alone, want)
			}
		}
	}
}

func TestWithinRefuses(t *testing.T) {
	c := orFail(topomap.NewCodebook(column(0, 1, 2)))(t)
	for _, bad := range []struct {
		v      *mat.VecDense
		radius float64
		want   error
	}{
		{vector(1), -1, topomap.ErrSetting},
		{vector(1), math.NaN(), topomap.ErrSetting},
		{vector(1, 2), 1, topomap.ErrDimension},
		{vector(math.Inf(1)), 1, topomap.ErrValue},
	} {
		_, alone := c.Within(nil, bad.v, bad.radius)
		if _, all := c.SearchWithin(t.Context(), bad.v.T(), bad.radius); !errors.Is(alone, bad.want) || !errors.Is(all, bad.want) {
			t.Errorf("got %v and %v, want %v", alone, all, bad.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.SearchWithin(ctx, column(1), 1); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gives %v", err)
	}
}

func ExampleCodebook_Within() {
	c, err := topomap.NewCodebook(topomap.Rows([][]float64{{3, 4}, {9, 9}, {1, 0}}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Within(nil, mat.NewVecDense(2, []float64{0, 0}), 5))
	fmt.Println(c.SearchWithin(context.Background(), topomap.Rows([][]float64{{9, 8}, {6, 6}}), 2))
	// Output:
	// [{2 1} {0 25}] <nil>
	// [[{1 1}] []] <nil>
}
