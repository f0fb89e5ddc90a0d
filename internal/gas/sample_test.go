package gas

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/rows"
)

func TestSampleStandsForTheDataAndKeepsItsSize(t *testing.T) {
	const n, size = 100_000, 20_000
	rng, ones := rand.New(rand.NewPCG(1, 1)), slices.Repeat([]float64{1}, n)
	for name, c := range map[string]struct {
		value   func(r int) float64
		weights []float64
	}{
		"sorted":        {func(r int) float64 { return float64(r) }, nil},
		"periodic":      {func(r int) float64 { return float64(r % parts) }, nil},
		"heavy tails":   {func(int) float64 { return math.Exp(4 * rng.NormFloat64()) }, nil},
		"one heavy row": {func(r int) float64 { return float64(r) }, append([]float64{1e9}, ones[1:]...)},
	} {
		x := rows.NewBlock(n, 1)
		for r := range x.Data {
			x.Data[r] = c.value(r)
		}
		all := batch{Source: x.Source(), weights: c.weights}
		p, err := newSample(t.Context(), all, size, rng)
		if err != nil || len(p.rows) > 2*size {
			t.Fatalf("%s: %d rows in a sample for %d; error %v", name, len(p.rows), size, err)
		}
		squares := func(b batch, _ []int) (sum float64) {
			values, _ := b.All()
			for r, v := range values.Data {
				sum += b.weight(r) * v * v
			}
			return sum
		}
		want := squares(all, nil)
		quarter, _ := p.draw(len(p.rows) / 4) // or all of it, if its tail is heavy
		got := []float64{squares(p.draw(math.MaxInt)) / want, squares(quarter, nil) * float64(len(p.rows)) / float64(quarter.Rows) / want}
		if floats.Distance(got, ones[:2], math.Inf(1)) > 0.1 {
			t.Errorf("%s: the sample and a quarter of it have %.3f of the data's sum of squares", name, got)
		}
	}
}
