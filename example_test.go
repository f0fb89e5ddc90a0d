package topomap_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

// The ends of a horseshoe are close, but the way along the data is long.
func Example() {
	var rows [][]float64
	for angle := 0.0; angle <= 6; angle += 0.001 {
		rows = append(rows, []float64{math.Cos(angle), math.Sin(angle)})
	}
	g, err := topomap.Learn(context.Background(), topomap.Rows(rows), nil, topomap.NeuralGas{Units: 50})
	if err != nil {
		log.Fatal(err)
	}

	ends, err := g.Codebook().Search(context.Background(), topomap.Rows([][]float64{rows[0], rows[len(rows)-1]}), 1)
	if err != nil {
		log.Fatal(err)
	}
	way, length := path.DijkstraFrom(g.Node(int64(ends[0].Unit)), g).To(int64(ends[1].Unit))
	fmt.Printf("through %d units, %.1f long\n", len(way), length)
	// Output: through 50 units, 5.9 long
}

func ExampleLearn() {
	x := manifold.TwoRegions(20_000, 1)
	g, err := topomap.Learn(context.Background(), x, nil, topomap.NeuralGas{Units: 100})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(topo.ConnectedComponents(g)), "regions")
	// Output: 2 regions
}

func ExampleNeuralGas_Fit() {
	x := topomap.Float32(4, 1, []float32{0, 2, 10, 14})
	weights := []float64{1, 1, 3, 1}
	c, err := topomap.NeuralGas{Units: 2}.Fit(context.Background(), x, weights)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("units at %.1f and %.1f\n", mat.Min(c.Units()), mat.Max(c.Units()))
	// Output: units at 1.0 and 11.0
}

// One step with a wide range pulls both units towards both rows.
func ExampleNeuralGas_textbook() {
	x := topomap.Rows([][]float64{{0}, {1}})
	c, err := topomap.NeuralGas{Start: x, Schedule: []float64{1}}.Fit(context.Background(), x, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", mat.Formatted(c.Units().T()))
	// Output: [0.269  0.731]
}

func ExampleCodebook() {
	c, err := topomap.NewCodebook(topomap.Rows([][]float64{{0, 0}, {4, 0}, {0, 4}}))
	if err != nil {
		log.Fatal(err)
	}
	v := mat.NewVecDense(2, []float64{3, 1})
	nearest, _ := c.Nearest(v)
	two := make([]topomap.Match, 2)
	_ = c.NearestK(two, v)
	fmt.Println(nearest, two)

	_, err = c.Nearest(mat.NewVecDense(2, []float64{3, math.NaN()}))
	fmt.Println(errors.Is(err, topomap.ErrValue), err)
	// Output:
	// {1 2} [{1 2} {0 10}]
	// true topomap: row 0, column 1 is NaN
}

func ExampleCodebook_Assign() {
	c, err := topomap.NewCodebook(topomap.Rows([][]float64{{0}, {10}}))
	if err != nil {
		log.Fatal(err)
	}
	monday, tuesday := topomap.Float32(2, 1, []float32{1, 9}), topomap.Float32(1, 1, []float32{12})
	cells, err := c.Assign(context.Background(), topomap.Stack(monday, tuesday))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cells.Labels, cells.Counts, cells.Rows(1), cells.Distortion)
	// Output: [0 1 1] [1 2] [1 2] 2
}

func ExampleCodebook_Refine() {
	c, err := topomap.NewCodebook(topomap.Rows([][]float64{{0}, {10}}))
	if err != nil {
		log.Fatal(err)
	}
	prior := []float64{3, 3} // Each unit already stands for three rows.
	c, err = c.Refine(context.Background(), topomap.Rows([][]float64{{14}}), nil, prior)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(c.Units().T()))
	// Output: [ 0  11]
}

func ExampleCompetitiveHebb() {
	c, err := topomap.NewCodebook(topomap.Rows([][]float64{{0}, {1}, {2}, {3}}))
	if err != nil {
		log.Fatal(err)
	}
	hebb, err := topomap.NewCompetitiveHebb(c, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := hebb.Learn(context.Background(), topomap.Rows([][]float64{{0.4}, {0.6}}), nil); err != nil {
		log.Fatal(err)
	}
	if _, _, err := hebb.Observe(mat.NewVecDense(1, []float64{2.5})); err != nil {
		log.Fatal(err)
	}
	for _, l := range hebb.Graph().Links() {
		fmt.Printf("%d–%d: count %g, strength %.2f\n", l.I, l.J, l.Count, l.Strength)
	}
	// Output:
	// 0–1: count 2, strength 1.54
	// 2–3: count 1, strength 0.78
}

// Grams would outweigh metres, if the columns were not scaled.
func ExampleSpace() {
	birds := topomap.Rows([][]float64{{0.2, 3000}, {0.6, 4000}})
	scale, err := topomap.StandardScale(birds)
	if err != nil {
		log.Fatal(err)
	}
	for _, space := range []topomap.Space{{}, {Scale: scale}} {
		c, err := topomap.NewCodebookIn(space, birds)
		if err != nil {
			log.Fatal(err)
		}
		nearest, _ := c.Nearest(mat.NewVecDense(2, []float64{0.6, 3400}))
		fmt.Println("unit", nearest.Unit)
	}
	// Output:
	// unit 0
	// unit 1
}

func ExampleWithProgress() {
	ctx := topomap.WithWorkers(context.Background(), 2)
	ctx = topomap.WithProgress(ctx, func(p topomap.Progress) {
		if p.Done == p.Total {
			fmt.Println("done", p.Stage)
		}
	})
	if _, err := topomap.Learn(ctx, manifold.Sphere(5000, 1), nil, topomap.NeuralGas{Units: 30}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// done reading
	// done placing
	// done linking
}

func ExampleValueError() {
	x := topomap.Rows([][]float64{{0, 1}, {2, 3}, {4, 1e200}})
	_, err := topomap.Learn(context.Background(), x, nil, topomap.NeuralGas{Units: 2})
	if bad := new(topomap.ValueError); errors.As(err, &bad) {
		fmt.Println("row", bad.Row, "column", bad.Col, "is", bad.Value)
	}
	// Output: row 2 column 1 is 1e+200
}
