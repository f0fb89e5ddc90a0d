package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDecayEqualsExp(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for _, sigma := range []float64{1, 0.3, 1e-140, 1e100} {
			squares := make([]float64, 8000)
			for i := range squares {
				squares[i] = math.Ldexp(rng.Float64(), 12-rng.IntN(30)) * sigma * sigma
			}
			squares[0], squares[1] = 0, 1e240
			got := guarded(t, slices.Clone(squares), 7)
			Decay(got, sigma)
			for i, square := range squares {
				if want := math.Exp(-square / sigma / (2 * sigma)); !(math.Abs(got[i]-want) <= 0x1p-50*want+0x1p-1073) {
					t.Fatalf("%v with sigma %v decays to %v, want %v", square, sigma, got[i], want)
				}
			}
		}
	})
}
