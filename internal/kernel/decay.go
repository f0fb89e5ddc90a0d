package kernel

import "math"

// DecayLanes is what the length of a slice for Decay must be a multiple of.
const DecayLanes = 8

// Decay replaces each squared distance d² by exp(−d²/2σ²), to within 1e-15,
// relatively. With math.Exp that would be half of a Hebb pass over a few units.
func Decay(x []float64, sigma float64) {
	if len(x)%DecayLanes != 0 {
		panic("kernel: Decay needs whole vectors")
	}
	decay(x, sigma, &expTerms)
}

// expTerms holds the terms of the series for exp(r), of which the next is below 2⁻⁵⁷ for |r| ≤ ln 2/2.
var expTerms = func() (terms [14]float64) {
	for n := range terms {
		terms[n] = 1 / math.Round(math.Gamma(float64(n+1)))
	}
	return terms
}()

func decayGo(x []float64, sigma float64, _ *[14]float64) {
	for i, square := range x {
		x[i] = math.Exp(-square / sigma / (2 * sigma))
	}
}
