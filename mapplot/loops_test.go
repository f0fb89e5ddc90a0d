package mapplot_test

import (
	"bytes"
	"context"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"log"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapplot"
)

func ExampleNewLoops() {
	ctx, x := context.Background(), manifold.Torus(3000, 1)
	g, err := topomap.Learn(ctx, x, nil, topomap.NeuralGas{Units: 200})
	if err != nil {
		log.Fatal(err)
	}
	shape, err := g.Codebook().Topology(ctx, x, nil)
	if err != nil {
		log.Fatal(err)
	}
	figure, err := mapplot.NewLoops(ctx, g, shape, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shape.Betti[1], "loops:", figure.Encode(io.Discard, "svg")) // or figure.Save("loops.svg")
	// Output: 2 loops: <nil>
}

// A loop along a ring of units covers them, however the map is seen.
func TestLoopsLieOnTheMap(t *testing.T) {
	for _, cols := range []int{2, 3, 5} {
		x, loop := mat.NewDense(400, cols, nil), topomap.Feature{Dim: 1}
		for r := range 400 {
			row := x.RawRowView(r)
			row[0], row[1] = math.Sincos(2 * math.Pi * float64(r) / 400)
			row[cols-1] += row[0]
			loop.Cycle = append(loop.Cycle, row)
		}
		g, err := topomap.Learn(t.Context(), x, nil, topomap.NeuralGas{Units: 40})
		if err != nil {
			t.Fatal(err)
		}
		// span returns the range of columns of pixels in which a colour is the strongest.
		span := func(shape *topomap.Topology, is func(color.RGBA) bool) (from, to int) {
			figure, err := mapplot.NewLoops(t.Context(), g, shape, &mapplot.Options{DPI: 100})
			var picture bytes.Buffer
			if err != nil || figure.Encode(&picture, "png") != nil {
				t.Fatal(err)
			}
			img, _ := png.Decode(&picture)
			from, size := math.MaxInt, img.Bounds().Size()
			for i := range size.X * size.Y {
				if is(color.RGBAModel.Convert(img.At(i%size.X, i/size.X)).(color.RGBA)) {
					from, to = min(from, i%size.X), max(to, i%size.X)
				}
			}
			return from, to
		}
		mapFrom, mapTo := span(nil, func(c color.RGBA) bool { return int(c.B) > int(c.R)+20 })
		from, to := span(&topomap.Topology{Features: []topomap.Feature{loop}}, func(c color.RGBA) bool { return int(c.R) > int(c.B)+100 })
		if max(from-mapFrom, mapFrom-from, to-mapTo, mapTo-to) > 12 {
			t.Errorf("%d columns: the loop spans %d to %d, and the map %d to %d", cols, from, to, mapFrom, mapTo)
		}
	}
}
