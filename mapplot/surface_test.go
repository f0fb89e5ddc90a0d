package mapplot_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"log"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
	"github.com/topomap/topomap/mapplot"
)

// twoFaces returns a small face that lies over the middle of a large one. Both look up.
func twoFaces() *topomap.Surface {
	return &topomap.Surface{
		Vertices: mat.NewDense(6, 3, []float64{-1, -1, 1, 1, -1, 1, 0, 1, 1, -4, -4, 0, 4, -4, 0, 0, 4, 0}),
		Faces:    [][3]int{{0, 1, 2}, {3, 4, 5}},
	}
}

func shaded(t *testing.T, s *topomap.Surface, elevation float64) image.Image {
	t.Helper()
	f, err := mapplot.NewSurface(s, &mapplot.SurfaceOptions{View: &mapplot.View{Azimuth: -90, Elevation: elevation}, DPI: 40})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := f.Encode(&file, "png"); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	return img
}

// strongest names the strongest channel at a place, in shares of the picture from its top left.
func strongest(img image.Image, x, y float64) string {
	r, g, b, _ := img.At(int(x*float64(img.Bounds().Dx())), int(y*float64(img.Bounds().Dy()))).RGBA()
	switch max(r, g, b) {
	case min(r, g, b):
		return "none"
	case r:
		return "red"
	case g:
		return "green"
	}
	return "blue"
}

func TestSurfaceShowsWhatIsInFront(t *testing.T) {
	plain, painted := twoFaces(), twoFaces()
	green, blue := color.RGBA{0, 255, 0, 255}, color.RGBA{0, 0, 255, 255}
	painted.Colors = []color.RGBA{green, green, green, blue, blue, blue}
	for i, c := range []struct {
		s               *topomap.Surface
		elevation, x, y float64
		want            string
	}{
		{painted, 90, 0.5, 0.5, "green"}, {painted, 90, 0.2, 0.9, "blue"}, {painted, 90, 0.2, 0.1, "none"},
		{painted, -90, 0.5, 0.5, "blue"}, {plain, 90, 0.5, 0.5, "red"}, {plain, -90, 0.5, 0.5, "blue"},
	} {
		if got := strongest(shaded(t, c.s, c.elevation), c.x, c.y); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestSurfaceInEachFormatAndFromBadInput(t *testing.T) {
	point := &topomap.Surface{Vertices: mat.NewDense(3, 2, nil), Faces: [][3]int{{0, 1, 2}}}
	for _, name := range []string{"a.png", "a.svg", "a.pdf"} {
		for _, s := range []*topomap.Surface{twoFaces(), point} {
			if err := mapplot.SaveSurface(filepath.Join(t.TempDir(), name), s, &mapplot.SurfaceOptions{Title: "<a>", DPI: 30}); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	_, noSurface := mapplot.NewSurface(nil, nil)
	_, badView := mapplot.NewSurface(point, &mapplot.SurfaceOptions{View: &mapplot.View{Elevation: 91}})
	if empty := new(mapplot.SurfaceFigure).Encode(io.Discard, "png"); noSurface == nil || badView == nil || empty == nil {
		t.Errorf("got %v, %v and %v", noSurface, badView, empty)
	}
}

func ExampleSaveSurface() {
	s, err := topomap.LearnSurface(context.Background(), manifold.Torus(5000, 1), topomap.NeuralGas{Units: 400})
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(os.TempDir(), "topomap-example-mesh.png")
	defer os.Remove(path)
	fmt.Println(mapplot.SaveSurface(path, s, &mapplot.SurfaceOptions{Title: "A torus", DPI: 100}))
	// Output: <nil>
}
