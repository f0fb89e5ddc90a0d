package topobeam_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	topobeam "github.com/topomap/topomap/beam"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapio"
)

// BenchmarkCost times Prism beside the library, from a float32 file to a graph.
func BenchmarkCost(b *testing.B) {
	gas := topomap.NeuralGas{Units: 1024}
	noise := randomRows(1_000_000, 64, func(rng *rand.Rand, _, _ int) float64 { return rng.NormFloat64() })
	for _, x := range []*mat.Dense{manifold.Torus(4_000_000, 1), noise} {
		n, cols := x.Dims()
		file := filepath.Join(b.TempDir(), "rows.npy")
		codebook, err := topomap.NewCodebook(x.Slice(0, gas.Units, 0, cols))
		must(b, err, os.WriteFile(file, npyOf(x), 0o600))

		run := func(name string, job func(b *testing.B)) {
			b.Run(fmt.Sprintf("%dx%d/%s", n, cols, name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					job(b)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(n), "ns/row")
			})
		}
		library := func(name string, job func(x mat.Matrix) error) {
			run(name+"/library", func(b *testing.B) {
				data, err := mapio.Open(b.Context(), nil, file)
				must(b, err)
				must(b, job(data.X), data.Close())
			})
		}
		pipeline := func(name string, build func(s beam.Scope, rows beam.PCollection) beam.PCollection) {
			run(name+"/Prism", func(b *testing.B) {
				_, err := learn(b, func(s beam.Scope) beam.PCollection {
					rows, _, err := topobeam.Read(b.Context(), s, file, nil)
					must(b, err)
					return build(s, rows)
				})
				must(b, err)
			})
		}

		library("Hebb", func(x mat.Matrix) error {
			hebb, err := topomap.NewCompetitiveHebb(codebook, nil)
			must(b, err)
			defer hebb.Graph()
			return hebb.Learn(b.Context(), x, nil)
		})
		pipeline("Hebb", func(s beam.Scope, rows beam.PCollection) beam.PCollection {
			return topobeam.Hebb(s, rows, beam.Create(s, codebook), nil)
		})
		library("Learn", func(x mat.Matrix) error {
			_, err := topomap.Learn(b.Context(), x, nil, gas)
			return err
		})
		pipeline("Learn", func(s beam.Scope, rows beam.PCollection) beam.PCollection { return fitAndLink(b, s, rows, gas, nil) })
	}
}
