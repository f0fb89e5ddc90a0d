package formats

import (
	"math"
	"testing"
)

func TestEveryHalfFloat(t *testing.T) {
	for half := range 1 << 16 {
		exponent, fraction := half>>10&31, float64(half&1023)
		want := math.Ldexp(1024+fraction, exponent-25)
		switch {
		case exponent == 0:
			want = math.Ldexp(fraction, -24)
		case exponent == 31 && fraction == 0:
			want = math.Inf(1)
		case exponent == 31:
			want = math.NaN()
		}
		want *= float64(1 - half>>15*2)
		got := make([]float32, 1)
		loadHalf(got, 1, []byte{byte(half >> 8), byte(half)}, 2, 1, true)
		if g := float64(got[0]); g != want && (!math.IsNaN(g) || !math.IsNaN(want)) {
			t.Fatalf("%#04x gives %v, want %v", half, g, want)
		}
	}
}
