package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAsinh(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 300 {
			x, cofactors := normals[float64](t, rng, n%40), normals[float64](t, rng, n%40)
			for i := range x {
				exponent := []int{3, 20, 330}[n%3]
				x[i] = math.Ldexp(x[i], rng.IntN(2*exponent)-exponent) * min(1, float64(rng.IntN(20)))
				cofactors[i] = []float64{0, 1, 5, 150, 1e-30, 1e30}[rng.IntN(6)]
			}
			before := slices.Clone(x)
			Asinh(x, cofactors)
			for i, v := range before {
				want := v
				if cofactors[i] != 0 {
					want = math.Asinh(v / cofactors[i])
				}
				Asinh(before[i:i+1], cofactors[i:])
				if !(math.Abs(x[i]-want) <= 1e-15*math.Abs(want)) || before[i] != x[i] {
					t.Fatalf("%v with cofactor %v: got %v, and %v alone; want %v", v, cofactors[i], x[i], before[i], want)
				}
			}
		}
	})
}

func BenchmarkAsinh(b *testing.B) {
	rng, raw, x := rand.New(rand.NewPCG(1, 1)), make([]float64, 2048), make([]float64, 2048)
	for i := range raw {
		raw[i] = 5 * math.Sinh(2*rng.NormFloat64())
	}
	cofactors := slices.Repeat([]float64{5}, len(x))
	for _, tier := range Tiers() {
		b.Run(tier.Name, func(b *testing.B) {
			defer Use(tier)()
			for b.Loop() {
				copy(x, raw)
				Asinh(x, cofactors)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(x)), "ns/value")
		})
	}
}
