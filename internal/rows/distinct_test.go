package rows

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestDistinct(t *testing.T) {
	const values = 1000
	x := mat.NewDense(50*values, 2, nil)
	for r := range 50 * values {
		x.SetRow(r, []float64{float64(r % values / 40), math.Copysign(float64(r%40), float64(r%40)-float64(r/values%2)/2)})
	}
	src, err := Open(x, 0, Space{})
	if err != nil {
		t.Fatal(err)
	}
	distinct := func(most int, seed uint64) []int {
		picks, err := src.Distinct(t.Context(), most, seed)
		if err != nil || !slices.IsSorted(picks) || len(picks) != min(most, values) || slices.Max(picks) >= values {
			t.Fatalf("at most %d: got %d rows, %v; want the first of each value, with -0 the same as 0", most, len(picks), err)
		}
		return picks
	}
	distinct(2*values, 0)
	sample := distinct(200, 0)
	if median := sample[100]; median < 400 || median > 600 || slices.Equal(sample, distinct(200, 1)) {
		t.Errorf("the sample is uneven, or ignores the seed: %v", sample)
	}
}
