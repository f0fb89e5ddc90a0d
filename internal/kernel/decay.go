package kernel

import "math"

// decaySteps is the number of parts into which Decay divides a halving.
const decaySteps = 256

var halvings = func() (table [decaySteps]float64) {
	for i := range table {
		table[i] = math.Exp2(-float64(i) / decaySteps)
	}
	return table
}()

// Decay returns exp(−t) for t ≥ 0, to within 1e-15, relatively. It is several
// times as fast as math.Exp, which would be a fifth of a Hebb pass.
func Decay(t float64) float64 {
	// The step ln 2/256 is in two parts, of which the first has few enough digits to be multiplied exactly.
	const step, coarse = math.Ln2 / decaySteps, 0x1.62e42fep-9
	if !(t < 700) {
		return math.Exp(-t)
	}
	n := int64(t*(1/step) + 0.5)
	r := float64(n)*coarse - t + float64(n)*(step-coarse)
	rest := r + r*r*(1.0/2+r*(1.0/6+r*(1.0/24)))
	whole := math.Float64frombits(math.Float64bits(halvings[n&(decaySteps-1)]) - uint64(n)/decaySteps<<52)
	return whole + whole*rest
}
