package median

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topomap/topomap/internal/rows"
)

func TestMedianMatchesSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		values, distinct := make([]float64, 1+rng.IntN(200)), 1<<rng.IntN(10)
		for i := range values {
			values[i] = float64(rng.IntN(distinct) - 1)
		}
		if rng.IntN(4) == 0 {
			slices.Sort(values[:rng.IntN(len(values))])
		}
		sorted, n := slices.Sorted(slices.Values(values)), len(values)
		if got := Of(values); got != (sorted[(n-1)/2]+sorted[n/2])/2 {
			t.Fatalf("the median of %v is %v", sorted, got)
		}
	}
}

func TestCellLargerThanTheRoom(t *testing.T) {
	cell := rows.NewBlock(5001, 9)
	for r := range cell.Len {
		for c := range cell.Cols {
			cell.Row(r)[c] = float64(r*7%cell.Len + c)
		}
	}
	for _, room := range []int{1, 4 * cell.Len} {
		w, got := worker{room: room}, make([]float64, cell.Cols)
		err := w.medians(t.Context(), got, cell.Source())
		if want := []float64{2500, 2501, 2502, 2503, 2504, 2505, 2506, 2507, 2508}; err != nil || !slices.Equal(got, want) {
			t.Errorf("room for %d: got %v, %v", room, got, err)
		}
		if cap(w.columns) > 5*cell.Len {
			t.Errorf("room for %d: %d values are held", room, cap(w.columns))
		}
	}
}
