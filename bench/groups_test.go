package main

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
)

func TestScoreGroups(t *testing.T) {
	// scikit-learn's adjusted_rand_score gives 4/7 for the first four rows.
	got := scoreGroups([]int{1, 1, 2, 3, 0}, []int{0, 0, 1, 1, 0}, 0)
	if math.Abs(got.rand-4.0/7) > 1e-12 || math.Abs(got.f1-(1+2.0/3)/3) > 1e-12 {
		t.Errorf("got %+v", got)
	}
}

func TestBestMatchingAgainstAllMatchings(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		gains, want := mat.NewDense(4, 5, nil), 0.0
		gains.Apply(func(int, int, float64) float64 { return float64(rng.IntN(9)) }, gains)
		for _, columns := range combin.Permutations(5, 4) {
			want = max(want, gains.At(0, columns[0])+gains.At(1, columns[1])+gains.At(2, columns[2])+gains.At(3, columns[3]))
		}
		if got := bestMatching(gains); got != want {
			t.Fatalf("got %v, want %v, of\n%v", got, want, mat.Formatted(gains))
		}
	}
}
