package mapplot_test

import (
	"bytes"
	"context"
	"fmt"
	"image/color"
	"image/png"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapplot"
)

func ExampleNewBarcode() {
	ctx, x := context.Background(), manifold.Sphere(5000, 1)
	codebook, err := topomap.NeuralGas{Units: 100}.Fit(ctx, x, nil)
	if err != nil {
		log.Fatal(err)
	}
	shape, err := codebook.Topology(ctx, x, &topomap.TopologyOptions{SkipRefit: true})
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "bars")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	barcode := mapplot.NewBarcode(shape)
	fmt.Println(barcode.Axes.Title.Text, barcode.Save(filepath.Join(folder, "sphere.png")))
	// Output: Betti numbers 1, 0, 1 (not conclusive) <nil>
}

func TestBarsAreAsLongAsTheyLast(t *testing.T) {
	bars := append([]topomap.Bar{{Death: math.Inf(1)}, {Dim: 2, Birth: 0.5, Death: 0.75}}, slices.Repeat([]topomap.Bar{{Dim: 1, Death: 0.1}}, 1500)...)
	barcode := mapplot.NewBarcode(&topomap.Topology{Bars: bars})
	var picture, drawing bytes.Buffer
	if err := barcode.Encode(&picture, "png"); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&picture)
	if err != nil {
		t.Fatal(err)
	}
	extent := func(of color.RGBA) (from, to float64) {
		from = math.Inf(1)
		for y := range img.Bounds().Dy() {
			for x := range img.Bounds().Dx() {
				if color.RGBAModel.Convert(img.At(x, y)) == of {
					from, to = min(from, float64(x)), max(to, float64(x))
				}
			}
		}
		return from, to
	}
	zero, one := extent(color.RGBA{0x00, 0x72, 0xB2, 0xFF})
	birth, death := extent(color.RGBA{0x00, 0x9E, 0x73, 0xFF})
	if birth, death = (birth-zero)/(one-zero), (death-zero)/(one-zero); !(math.Abs(birth-0.5) < 0.01 && math.Abs(death-0.75) < 0.01) {
		t.Errorf("the cavity is drawn from %.3f to %.3f, want 0.5 to 0.75", birth, death)
	}
	if err := barcode.Encode(&drawing, "svg"); err != nil || !strings.Contains(drawing.String(), "20 of 1,500") {
		t.Errorf("the drawing does not say that loops are left out; %v", err)
	}
}
