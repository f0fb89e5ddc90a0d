package median

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOfColumnsAgainstSorting(t *testing.T) {
	rng, sizes := rand.New(rand.NewPCG(1, 1)), []int{0, 1, 2, 17, 5001, 30_000}
	columns := []func(r int) float64{
		func(int) float64 { return rng.NormFloat64() },
		func(int) float64 { return max(0, rng.NormFloat64()-0.01) },
		func(r int) float64 { return float64(r) },
		func(r int) float64 { return float64(min(r%16, 1)) + rng.Float64() }, // The sample sees only the low ones.
		func(r int) float64 { return []float64{math.NaN(), rng.Float64(), 7}[r%3] },
	}
	singles, doubles := NewColumns[float32](len(sizes), len(columns)), NewColumns[float64](len(sizes), len(columns))
	all := map[[2]int][]float64{}
	for group, size := range sizes {
		for r := range size {
			single, double := make([]float32, len(columns)), make([]float64, len(columns))
			for c, value := range columns {
				single[c] = float32(value(r))
				if double[c] = float64(single[c]); !math.IsNaN(double[c]) {
					all[[2]int{group, c}] = append(all[[2]int{group, c}], double[c])
				}
			}
			if r < size*3/4 {
				singles.Add(group, single)
			} else {
				doubles.Add(group, double)
			}
		}
	}
	got, err := OfColumns(t.Context(), len(sizes), len(columns), singles, doubles)
	if err != nil {
		t.Fatal(err)
	}
	for group := range sizes {
		for c := range columns {
			sorted, median := slices.Sorted(slices.Values(all[[2]int{group, c}])), got.At(group, c)
			if n := len(sorted); n == 0 && !math.IsNaN(median) || n > 0 && median != (sorted[(n-1)/2]+sorted[n/2])/2 {
				t.Errorf("%d values of column %d: got %v", n, c, median)
			}
		}
	}
}
