package manifold_test

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/manifold"
)

func ExampleTorus() {
	points := manifold.Torus(10_000, 1)
	fmt.Println(points.Dims())
	fmt.Printf("x reaches %.1f and z %.1f\n", mat.Max(points.ColView(0)), mat.Max(points.ColView(2)))
	// Output:
	// 10000 3
	// x reaches 3.0 and z 1.0
}

func ExampleInTwoRegions() {
	fmt.Println("half ring:", manifold.InTwoRegions(0.1, 0.5))
	fmt.Println("gap:", manifold.InTwoRegions(0.4, 0.5))
	fmt.Println("disc:", manifold.InTwoRegions(0.8, 0.5))
	// Output:
	// half ring: true
	// gap: false
	// disc: true
}
