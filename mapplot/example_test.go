package mapplot_test

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"os"
	"path/filepath"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapplot"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func ExampleSave() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "mapplot")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	x := manifold.TwoRegions(10_000, 1)
	g, err := topomap.Learn(ctx, x, nil, topomap.NeuralGas{Units: 100})
	check(err)
	groups, err := g.Clusters(2)
	check(err)
	cells, err := g.Codebook().Assign(ctx, x)
	check(err)
	err = mapplot.Save(ctx, filepath.Join(dir, "regions.pdf"), g, &mapplot.Options{
		Title:  "Two regions",
		Rows:   x,
		Groups: groups,
		Size:   mapplot.Counts(cells),
	})
	fmt.Println(err)
	// Output: <nil>
}

// Any gonum plotter can be drawn over the map.
func ExampleNew() {
	ctx := context.Background()
	g, err := topomap.Learn(ctx, manifold.TwoRegions(10_000, 1), nil, topomap.NeuralGas{Units: 100})
	check(err)
	figure, err := mapplot.New(ctx, g, &mapplot.Options{Width: 4 * vg.Inch, Height: 4 * vg.Inch, DPI: 100})
	check(err)

	border, err := plotter.NewLine(plotter.XYs{{X: 0.55, Y: 0}, {X: 0.55, Y: 1}})
	check(err)
	figure.Axes.Add(border)
	figure.Axes.X.Label.Text = "East (km)"

	var file bytes.Buffer
	check(figure.Encode(&file, "png"))
	picture, err := png.Decode(&file)
	check(err)
	fmt.Println(picture.Bounds().Size())
	// Output: (400,400)
}

func ExampleNewHeatmap() {
	medians := topomap.Rows([][]float64{{9000, 20, 4000}, {30, 7000, 10}, {8000, 5, 40}})
	heat, err := mapplot.NewHeatmap(medians, &mapplot.HeatmapOptions{
		GroupNames: []string{"CD4 T cells", "B cells", "CD8 T cells"},
		Columns:    []string{"CD3", "CD19", "CD4"},
		Counts:     []int{5200, 3100, 1700},
		Asinh:      []float64{150, 150, 150},
	})
	check(err)
	var file bytes.Buffer
	check(heat.Encode(&file, "svg"))
	fmt.Println(bytes.Contains(file.Bytes(), []byte("31.0% (3,100)")))
	// Output: true
}

func ExampleLayout() {
	g, err := topomap.Learn(context.Background(), manifold.Sphere(500, 1), nil, topomap.NeuralGas{Units: 20})
	check(err)
	places, err := mapplot.Layout(context.Background(), g, 0)
	check(err)
	fmt.Println(places.Dims())
	// Output: 20 2
}
