package topomap_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func ExampleCodebook_Topology() {
	ctx, x := context.Background(), manifold.Torus(8000, 1)
	codebook, err := topomap.NeuralGas{Units: 200}.Fit(ctx, x, nil)
	if err != nil {
		log.Fatal(err)
	}
	shape, err := codebook.Topology(ctx, x, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("components, loops, cavities:", shape.Betti, "conclusive:", shape.Conclusive)
	fmt.Println("a hole of radius 0.5 could be missed:", shape.Resolution > 0.5)
	for _, f := range shape.Features[1:] {
		fmt.Printf("dimension %d, radius %.1f\n", f.Dim, f.Radius)
	}
	// Output:
	// components, loops, cavities: [1 2 1] conclusive: true
	// a hole of radius 0.5 could be missed: false
	// dimension 1, radius 1.0
	// dimension 1, radius 1.0
	// dimension 2, radius 1.0
}

// unitSquare returns a unit at each corner of a square, in order around it.
func unitSquare() *topomap.Codebook {
	codebook, err := topomap.NewCodebook(topomap.Rows([][]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}))
	if err != nil {
		log.Fatal(err)
	}
	return codebook
}

// The cells at opposite corners of a square meet only in a point, so there are no diagonals.
func ExampleCodebook_Delaunay() {
	ctx, codebook := context.Background(), unitSquare()
	g, err := codebook.Delaunay(ctx)
	if err != nil {
		log.Fatal(err)
	}
	witnesses, err := codebook.Witnesses(ctx, g.Links())
	if err != nil {
		log.Fatal(err)
	}
	for r, l := range g.Links() {
		fmt.Printf("%d–%d, as seen from %.1f\n", l.I, l.J, witnesses.RawRowView(r))
	}
	// Output:
	// 0–1, as seen from [0.5 0.0]
	// 0–3, as seen from [0.0 0.5]
	// 1–2, as seen from [1.0 0.5]
	// 2–3, as seen from [0.5 1.0]
}

func ExampleCodebook_InCell() {
	codebook, v := unitSquare(), mat.NewVecDense(2, []float64{0.3, 0.1})
	for _, units := range [][]int{{0}, {1}, {0, 1}, {0, 3}} {
		in, err := codebook.InCell(v, units...)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(units, in)
	}
	// Output:
	// [0] true
	// [1] false
	// [0 1] true
	// [0 3] false
}

func ExampleCodebook_AssignPairs() {
	x := topomap.Rows([][]float64{{0.3, 0.1}, {0.9, 0.6}, {0.8, 0}})
	cells, err := unitSquare().AssignPairs(context.Background(), x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cells)
	// Output: map[[0 1]:[0 2] [1 2]:[1]]
}

// One unit for each region is too few: every triangle crosses the gap.
func ExampleCodebook_Density() {
	codebook, err := topomap.NewCodebook(topomap.Rows([][]float64{{0.1, 0.5}, {0.8, 0.5}}))
	if err != nil {
		log.Fatal(err)
	}
	inside := func(p []float64) bool { return manifold.InTwoRegions(p[0], p[1]) }
	d, err := codebook.Density(context.Background(), manifold.TwoRegions(100, 1), inside)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("dense:", d.Dense(), "units outside:", len(d.UnitsOutside), "rows leaving:", len(d.RowsLeaving))
	// Output: dense: false units outside: 0 rows leaving: 100
}

func ExampleGraph_TopographicError() {
	ctx := context.Background()
	g, err := topomap.NewGraph(unitSquare(), []topomap.Link{{I: 0, J: 1}, {I: 1, J: 2}, {I: 2, J: 3}})
	if err != nil {
		log.Fatal(err)
	}
	x := topomap.Rows([][]float64{{0.5, 0}, {1, 0.5}, {0.5, 1}, {0, 0.5}})
	missed, err := g.TopographicError(ctx, x, nil)
	if err != nil {
		log.Fatal(err)
	}
	distortion, err := g.Codebook().Distortion(ctx, x, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("topographic error:", missed, "distortion:", distortion)
	// Output: topographic error: 0.25 distortion: 0.25
}

// A chain cannot map a ring: its two ends are neighbours there, but three steps apart.
func ExampleGraph_TopographicFunction() {
	ctx := context.Background()
	ring, err := unitSquare().Delaunay(ctx)
	if err != nil {
		log.Fatal(err)
	}
	chain := simple.NewUndirectedGraph()
	for i := range 3 {
		chain.SetEdge(simple.Edge{F: simple.Node(i), T: simple.Node(i + 1)})
	}
	phi, err := ring.TopographicFunction(ctx, chain)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(phi(-1), phi(0), phi(1), phi(2), phi(3))
	// Output: 0 0.5 0.5 0.5 0
}

func ExampleGraph_TopographicFunctionOfGrid() {
	ctx := context.Background()
	// The units of a 2 × 3 self-organising map, row by row.
	som, err := topomap.NewCodebook(topomap.Rows([][]float64{{0, 0}, {1, 0}, {2, 0}, {0.1, 1}, {1.1, 1}, {2.1, 1}}))
	if err != nil {
		log.Fatal(err)
	}
	g, err := som.Delaunay(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, sides := range [][]int{{2, 3}, {6}} {
		phi, err := g.TopographicFunctionOfGrid(ctx, sides...)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("as a grid of %v, Φ(0) = %.2f\n", sides, phi(0))
	}
	// Output:
	// as a grid of [2 3], Φ(0) = 0.00
	// as a grid of [6], Φ(0) = 2.00
}
