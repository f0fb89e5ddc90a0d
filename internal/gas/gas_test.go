package gas

import (
	"math"
	"slices"
	"testing"

	"github.com/topomap/topomap/internal/rows"
)

// With a unit on each of two rows, only the ranks can move a unit: a step of
// k-means leaves both where they are, and there is nothing to relocate.
func TestAnnealingUsesRanks(t *testing.T) {
	x := rows.NewBlock(2, 1)
	x.Data[1] = 1
	f, err := NewFit(t.Context(), x.Source(), nil, 2, 1, 0)
	if err != nil {
		t.Fatal(err)
	}
	f.Units = x.Clone()
	var steps [][]float64
	ctx := rows.WithProgress(t.Context(), func(rows.Progress) { steps = append(steps, slices.Clone(f.Units.Data)) })
	if err := f.Anneal(ctx); err != nil {
		t.Fatal(err)
	}
	h := math.Exp(-1 / 0.5) // the weight of rank 1 at the first range
	if got, want := steps[0], h/(1+h); math.Abs(got[0]/want-1) > 0.02 || math.Abs((1-got[1])/want-1) > 0.02 {
		t.Errorf("the first step puts the units at %v, want each %v nearer to the other", got, want)
	}
	if last := steps[len(steps)-1]; math.Abs(last[0]) > 1e-6 || math.Abs(last[1]-1) > 1e-6 {
		t.Errorf("the units end at %v, want 0 and 1", last)
	}
}
