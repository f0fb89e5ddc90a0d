package mapio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func oneFace(east float64) *topomap.Surface {
	return &topomap.Surface{
		Vertices: mat.NewDense(3, 3, []float64{east, 0, 0.5, east + 1, 0, 0.5, east, 0.125, 0.5}),
		Faces:    [][3]int{{0, 1, 2}},
		Colors:   []color.RGBA{{255, 0, 0, 255}, {0, 51, 0, 255}, {0, 0, 1, 255}},
	}
}

func writtenSurface(t *testing.T, format string, s *topomap.Surface) string {
	t.Helper()
	var file strings.Builder
	if err := WriteSurface(&file, format, s); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestSurfaceFilesKeepSurveyCoordinates(t *testing.T) {
	for format, want := range map[string]string{
		"obj": "v 512000.001 0 0.5 1 0 0\nv 512001.001 0 0.5 0 0.2 0\nv 512000.001 0.125 0.5 0 0 0.004\nf 1 2 3\n",
		".PLY": "element vertex 3\nproperty double x\nproperty double y\nproperty double z\n" +
			"property uchar red\nproperty uchar green\nproperty uchar blue\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n" +
			"512000.001 0 0.5 255 0 0\n512001.001 0 0.5 0 51 0\n512000.001 0.125 0.5 0 0 1\n3 0 1 2\n",
	} {
		if got := writtenSurface(t, format, oneFace(512000.001)); !strings.HasSuffix(got, want) {
			t.Errorf("%s:\n%s", format, got)
		}
	}
	want := "solid topomap\nfacet normal 0 0 1\nouter loop\nvertex 512000.01 0 0.5\nvertex 512001.01 0 0.5\nvertex 512000.01 0.125 0.5\n" +
		"endloop\nendfacet\nendsolid topomap\n"
	if got := writtenSurface(t, "stl", oneFace(512000.01)); got != want {
		t.Errorf("stl:\n%s", got)
	}
}

func TestSTLIsBinaryWhereFloat32Will(t *testing.T) {
	var got struct {
		Header [80]byte
		Faces  uint32
		Values [12]float32
		Spare  uint16
	}
	file := writtenSurface(t, "stl", oneFace(2))
	n, err := binary.Decode([]byte(file), binary.LittleEndian, &got)
	if err != nil || n != len(file) || bytes.HasPrefix(got.Header[:], []byte("solid")) || got.Faces != 1 ||
		got.Values != [12]float32{0, 0, 1, 2, 0, 0.5, 3, 0, 0.5, 2, 0.125, 0.5} {
		t.Errorf("got %v in %d bytes (%v)", got, len(file), err)
	}
}

func TestFailedExportOfASurfaceLeavesTheFile(t *testing.T) {
	broken := oneFace(0)
	broken.Faces[0][1] = -1
	for name, s := range map[string]*topomap.Surface{"a.obj": broken, "a.ply": nil, "a.stl": {}, "a.off": oneFace(0)} {
		path := tempFile(t, name, "earlier")
		err := ExportSurface(path, s)
		if left, _ := os.ReadFile(path); err == nil || string(left) != "earlier" {
			t.Errorf("%s: got %v, and the file holds %q", name, err, left)
		}
	}
}

// TestRealToolsOpenMeshes runs where the environment's TOPOMAP_MESH_PYTHON is a
// Python with Open3D and VTK.
func TestRealToolsOpenMeshes(t *testing.T) {
	python := os.Getenv("TOPOMAP_MESH_PYTHON")
	if python == "" {
		t.Skip("TOPOMAP_MESH_PYTHON is not set")
	}
	x, dir := manifold.Torus(10_000, 1), t.TempDir()
	s, err := topomap.LearnSurface(t.Context(), x, topomap.NeuralGas{Units: 500})
	if err != nil {
		t.Fatal(err)
	}
	for range 500 {
		s.Colors = append(s.Colors, color.RGBA{200, 100, 1, 255})
	}
	for _, name := range []string{"near", "far"} {
		for _, format := range []string{"obj", "ply", "stl"} {
			err = errors.Join(err, ExportSurface(filepath.Join(dir, name+"."+format), s))
		}
		s.Vertices.Apply(func(_, _ int, v float64) float64 { return v + 20_000 }, s.Vertices)
	}
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(python, "testdata/open_meshes.py", dir).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func ExampleWriteSurface() {
	s := &topomap.Surface{Vertices: mat.NewDense(3, 2, []float64{0, 0, 1, 0, 0, 1}), Faces: [][3]int{{0, 1, 2}}}
	if err := WriteSurface(os.Stdout, "obj", s); err != nil {
		fmt.Println(err)
	}
	// Output:
	// # topomap mesh
	// v 0 0 0
	// v 1 0 0
	// v 0 1 0
	// f 1 2 3
}
