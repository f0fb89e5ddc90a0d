package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestDecayEqualsExp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 200_000 {
		x := math.Ldexp(rng.Float64(), 10-rng.IntN(30))
		if got, want := Decay(x), math.Exp(-x); math.Abs(got-want) > 0x1p-50*want {
			t.Fatalf("Decay(%v) = %v, want %v", x, got, want)
		}
	}
	if Decay(0) != 1 || Decay(math.Inf(1)) != 0 {
		t.Errorf("Decay goes from %v to %v", Decay(0), Decay(math.Inf(1)))
	}
}
