package search

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// On a line the triangle inequality is tight, and a row half way between two
// units has one on each side of the place where it may stop.
func TestAnchorsBoundHoldsAtNearTies(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 0))
	for _, cols := range []int{1, 3, 20} {
		for _, offset := range []float64{0, 1e4} {
			units, x := rows.NewBlock(700, cols), rows.NewBlock(300, cols)
			for c := range cols {
				for u := range units.Len {
					units.Row(u)[c] = offset + float64(u)/3
				}
			}
			for r := range x.Len {
				u := rng.IntN(units.Len - 1)
				copy(x.Row(r), units.Row(u))
				kernel.Pull(x.Row(r), units.Row(u+1), units.Row(u), 0.5+rng.NormFloat64()*math.Pow(10, -1-6*rng.Float64()))
			}
			checkRaw(t, units, x, 1+cols%2)
		}
	}
}

func TestAnchorsAreUsedOnlyWhileTheyPrune(t *testing.T) {
	if !kernel.Active().Vectors() {
		t.Skip("only vector tiers have anchors")
	}
	rng := rand.New(rand.NewPCG(9, 0))
	const n, cols, many = 1000, 24, 1 << 20
	noise, clusters := draw(rng, scaled(1, 0), n, cols, true), draw(rng, clustered(0.05), n, cols, true)
	for name, test := range map[string]struct {
		units, x       *rows.Block
		rows           int
		placed, chosen bool
	}{
		"noise":               {noise, noise, many, false, false},
		"clusters":            {clusters, clusters, many, true, true},
		"few rows":            {clusters, clusters, n, false, false},
		"rows far from units": {clusters, draw(rng, scaled(9, 0), 4*n, cols, false), many, true, false},
	} {
		ix := New(test.units)
		size := ix.Prepare(t.Context(), test.rows, 2)
		for range 2 {
			if err := ix.Block(t.Context(), make([]Match, 2*test.x.Len), test.x, 2); err != nil {
				t.Fatal(err)
			}
		}
		if m, _ := ix.choose(t.Context(), size, 2, methods); (ix.anchors.peek() != nil) != test.placed || (m == byAnchors) != test.chosen {
			t.Errorf("%s: method %d, with the anchors %+v", name, m, ix.anchors.peek())
		}
	}
}
