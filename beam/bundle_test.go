package topobeam

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// Prism never retries, so this test plays a runner that abandons a bundle and
// then gives the same function another.
func TestAbandonedBundleLeavesNothingBehind(t *testing.T) {
	codebook, err := topomap.NewCodebook(mat.NewDense(2, 1, []float64{0, 10}))
	if err != nil {
		t.Fatal(err)
	}
	var (
		c      = []*topomap.Codebook{codebook}
		hebb   hebbFn
		sum    sumFn
		batch  batchFn
		counts []float64
		units  []float64
		rows   []float64
	)
	done := func(int64) {}
	emitGraph := func(g *topomap.Graph) { counts = append(counts, g.Links()[0].Count) }
	emitBlock := func(b Block) { rows = append(rows, b.Float64...) }
	emitSums := func(s *topomap.GasSums) {
		moved, err := s.Step()
		if err != nil {
			t.Fatal(err)
		}
		units = append(units, moved.Units().At(0, 0))
	}
	for _, bundle := range []struct {
		values   []float64
		finished bool
	}{{[]float64{1}, false}, {[]float64{1, 3}, true}, {nil, true}, {[]float64{4}, true}} {
		hebb.StartBundle(c, emitGraph, done)
		sum.StartBundle(c, emitSums, done)
		batch.StartBundle(emitBlock)
		for _, v := range bundle.values {
			b := Block{Cols: 1, Float64: []float64{v}}
			if hebb.ProcessElement(t.Context(), b, c, emitGraph, done) != nil || sum.ProcessElement(t.Context(), b, c, emitSums, done) != nil {
				t.Fatal("a good block failed")
			}
			batch.ProcessElement(Row{Values: b.Float64}, emitBlock)
		}
		if bundle.finished {
			hebb.FinishBundle(c, emitGraph, done)
			sum.FinishBundle(c, emitSums, done)
			batch.FinishBundle(emitBlock)
		}
	}
	if !slices.Equal(counts, []float64{2, 1}) || !slices.Equal(units, []float64{2, 4}) || !slices.Equal(rows, []float64{1, 3, 4}) {
		t.Errorf("the finished bundles gave the counts %v, the means %v and the rows %v", counts, units, rows)
	}
}

func TestSampleHasItsSizeAndStandsForTheWhole(t *testing.T) {
	const n, size = 200_000, 5000
	b, all := Block{Source: "x", Cols: 1}, totals{Rows: n}
	wantMean := 0.0
	for row := range n {
		weight := float64(1 + row*row/1e9)
		b.Float64, b.Weights = append(b.Float64, float64(row)), append(b.Weights, weight)
		all.Weight += weight
		wantMean += weight * float64(row)
	}
	wantMean /= all.Weight
	err := (&drawFn{Rows: size}).ProcessElement(t.Context(), b, nil, []totals{all}, func(drawn Block) { b = drawn })
	var weight, mean float64
	for row, w := range b.Weights {
		weight, mean = weight+w, mean+w*b.Float64[row]
	}
	// The bounds are about four standard deviations.
	if err != nil || math.Abs(float64(b.len())/size-1) > 0.06 || math.Abs(weight-1) > 0.06 || math.Abs(mean/weight/wantMean-1) > 0.02 {
		t.Errorf("%d rows of weight %v and mean %v, want %d, 1 and %v (%v)", b.len(), weight, mean/weight, size, wantMean, err)
	}
}
