package topobeam_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/topomap/topomap"
	topobeam "github.com/topomap/topomap/beam"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapio"
)

// The program's main function has called beam.Init.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "regions.topomap")

	p, s := beam.NewPipelineWithRoot()
	rows := beam.Create(s,
		topobeam.Block{Source: "monday", Cols: 2, Float64: manifold.TwoRegions(5000, 1).RawMatrix().Data},
		topobeam.Block{Source: "tuesday", Cols: 2, Float64: manifold.TwoRegions(5000, 2).RawMatrix().Data},
	)
	codebook, err := topobeam.Fit(s, rows, topomap.NeuralGas{Units: 100}, nil)
	if err != nil {
		log.Fatal(err)
	}
	topobeam.Write(s, path, topobeam.Hebb(s, rows, codebook, nil))
	if _, err := prism.Execute(context.Background(), p); err != nil {
		log.Fatal(err)
	}

	g, err := mapio.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Codebook().Len(), "units in", len(topo.ConnectedComponents(g)), "components")
	// Output: 100 units in 2 components
}
