package rows

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/kernel"
)

func TestReaderLoadsWhatReadGives(t *testing.T) {
	for _, tier := range kernel.Tiers() {
		restore, rng := kernel.Use(tier), rand.New(rand.NewPCG(1, 0))
		var reader Reader
		for range 300 {
			n, cols := 1+rng.IntN(90), 1+rng.IntN(45)
			single, wider := &Float32{Rows: n, Cols: cols}, mat.NewDense(n, cols+1, slices.Repeat([]float64{math.NaN()}, n*(cols+1)))
			view, apart := wider.Slice(0, n, 0, cols).(*mat.Dense), make(Slices[float64], n)
			for i := range n * cols {
				single.Data = append(single.Data, float32(rng.NormFloat64()))
				view.Set(i/cols, i%cols, rng.NormFloat64())
				apart[i/cols] = view.RawRowView(i / cols)
			}
			odd := []float64{1, 1, 1, math.NaN(), 2e120, 1e119}[rng.IntN(6)]
			view.Set(rng.IntN(n), rng.IntN(cols), odd)
			space := Space{Cosine: rng.IntN(2) == 0}
			if size := []float64{0, 1, 1e150, 1e-20}[rng.IntN(4)]; size > 0 {
				for range cols {
					space.Scale = append(space.Scale, size*(1+rng.Float64()))
				}
			}
			src, _ := Open([]mat.Matrix{single, view, apart, NewStack([]mat.Matrix{single, view})}[rng.IntN(4)], 0, space)
			if rng.IntN(2) == 0 {
				src = src.Pick(rng.Perm(src.Rows))
			}
			start := rng.IntN(src.Rows)
			want, wantErr := src.Read(new([]float64), start, src.Rows-start)
			got, err := reader.Read(src, start, src.Rows-start)
			if err == nil {
				err = got.Load()
			}
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !slices.Equal(got.Data, want.Data) {
				t.Fatalf("%s: %d columns in %+v differ; errors %v and %v", tier.Name, cols, space, err, wantErr)
			}
		}
		restore()
	}
}
