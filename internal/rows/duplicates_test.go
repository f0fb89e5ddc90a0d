package rows

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestOriginals(t *testing.T) {
	const radius = 1e-3
	near := func(x, y []float64) bool { return floats.Distance(x, y, 2) < radius }
	for _, jitter := range []float64{0, radius / 2} {
		rng, b := rand.New(rand.NewPCG(1, 0)), NewBlock(600, 2)
		for i := range b.Data {
			b.Data[i] = float64(rng.IntN(15)-7) + jitter*rng.Float64()
		}
		for r, got := range [][]int32{b.Originals(t.Context()), b.NearOriginals(t.Context(), radius, near)} {
			same := []func(x, y []float64) bool{slices.Equal[[]float64], near}[r]
			for i := range b.Len {
				want := 0
				for !same(b.Row(i), b.Row(want)) {
					want++
				}
				if int(got[i]) != want {
					t.Fatalf("jitter %g, finder %d: row %d has the original %d, want %d", jitter, r, i, got[i], want)
				}
			}
		}
	}
}
