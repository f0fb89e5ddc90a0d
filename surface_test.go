package topomap_test

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/mesh/meshtest"
	"github.com/topomap/topomap/manifold"
)

// checkSurface tests what every mesh promises, and returns its topology and its triangles.
func checkSurface(t *testing.T, s *topomap.Surface) (meshtest.Topology, []r3.Triangle) {
	t.Helper()
	found, err := meshtest.Check(s.Vertices.RawMatrix().Rows, s.Faces)
	noError(t, err, s.Check())
	if said := (meshtest.Topology{Parts: s.Parts, Rims: s.Rims, Handles: s.Handles}); said != found {
		t.Errorf("it says %+v, and has %+v", said, found)
	}
	triangles := meshtest.Triangles(s.Vertices, s.Faces)
	if n := meshtest.Crossings(triangles); n > 0 {
		t.Errorf("%d pairs of faces cross", n)
	}
	if s.Rims == 0 && meshtest.Volume(triangles) <= 0 {
		t.Error("the faces look inwards")
	}
	return found, triangles
}

func shapeCalled(name string) meshtest.Shape {
	all := meshtest.Tuned()
	return all[slices.IndexFunc(all, func(s meshtest.Shape) bool { return s.Name == name })]
}

func rowsOf(n, cols int, fill func(r int, row []float64)) *mat.Dense {
	x := mat.NewDense(n, cols, nil)
	for r := range n {
		fill(r, x.RawRowView(r))
	}
	return x
}

func TestSurfaceOfKnownShapes(t *testing.T) {
	names := []string{"cube", "sieve", "plate", "wedge", "cone", "pipe", "dome", "sleeve", "torus"}
	if testing.Short() {
		names = names[:1]
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			shape := shapeCalled(name)
			s := orFail(topomap.LearnSurface(t.Context(), shape.Sample(36_000, 1), topomap.NeuralGas{Units: 1000}))(t)
			found, triangles := checkSurface(t, s)
			if n := s.Vertices.RawMatrix().Rows; found != shape.Topology || n > 1000 || n < 950 {
				t.Errorf("got %+v with %d vertices, want %+v", found, n, shape.Topology)
			}
			// The units are about 0.05 apart, and their own mesh lies several times as far off.
			if d := meshtest.MeanDistance(shape.Sample(300, 2), triangles); d > 0.0015 {
				t.Errorf("fresh rows lie %.4f from the mesh", d)
			}
		})
	}
}

// spoiled returns a sample with some noise, strays, repeated rows and uneven density.
func spoiled(shape meshtest.Shape, n int, rng *rand.Rand) *mat.Dense {
	sometimes := func(most float64) float64 { return most * max(0, 1.5*rng.Float64()-0.5) }
	noise, strays, repeats, thinning, grid := sometimes(0.03), sometimes(0.1), sometimes(0.7), sometimes(6), sometimes(0.02)
	clean := shape.Sample(n, rng.Uint64())
	var kept [][]float64
	for r := range n {
		row, stray := clean.RawRowView(r), rng.Float64() < strays
		if rng.Float64() > math.Exp(-thinning*row[0]) {
			continue
		}
		for c := range row {
			if row[c] += noise * rng.NormFloat64(); stray {
				row[c] = 3*rng.Float64() - 1.5
			} else if grid > 0.01 {
				row[c] = grid * math.Round(row[c]/grid)
			}
		}
		for kept = append(kept, row); rng.Float64() < repeats; {
			kept = append(kept, row)
		}
	}
	return mat.DenseCopyOf(topomap.Rows(kept))
}

func TestSurfaceIsAlwaysAManifold(t *testing.T) {
	cases, made, shapes := 80, 0, meshtest.Tuned()
	if testing.Short() {
		cases = 8
	}
	for seed := range uint64(cases) {
		rng := rand.New(rand.NewPCG(seed, 0))
		x := spoiled(shapes[rng.IntN(len(shapes))], 300+rng.IntN(5000), rng)
		units := min(x.RawMatrix().Rows, 8<<rng.IntN(8))
		s, err := topomap.LearnSurface(t.Context(), x, topomap.NeuralGas{Units: units, Seed: seed})
		if !errors.Is(err, topomap.ErrNotSurface) {
			made++
			t.Run(fmt.Sprint(seed), func(t *testing.T) { checkSurface(t, orFail(s, err)(t)) })
		}
	}
	if made < cases*2/3 {
		t.Errorf("only %d of %d samples gave a mesh", made, cases)
	}
}

func TestSurfaceSeesThroughFaultsOfAScan(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	rng := rand.New(rand.NewPCG(1, 0))
	const n = 20_000
	sphere := manifold.Sphere(n, 1)
	for name, fill := range map[string]func(r int, row []float64){
		"noise of two gaps between rows": func(r int, row []float64) {
			for c := range row {
				row[c] = sphere.At(r, c) + 0.04*rng.NormFloat64()
			}
		},
		"strays": func(r int, row []float64) {
			if copy(row, sphere.RawRowView(r)); r%40 == 0 {
				row[0], row[1], row[2] = 4*rng.Float64()-2, 4*rng.Float64()-2, 4*rng.Float64()-2
			}
		},
		"a few values that are huge": func(r int, row []float64) {
			if copy(row, sphere.RawRowView(r)); r < 30 {
				row[r%3] = math.Pow(-1e4, float64(r))
			}
		},
		"each row ten times": func(r int, row []float64) { copy(row, sphere.RawRowView(r/10)) },
		"one half 20 times as sparse": func(r int, row []float64) {
			if copy(row, sphere.RawRowView(r)); r%10 > 0 {
				row[0] = math.Abs(row[0])
			}
		},
		"lines 20 gaps apart": func(r int, row []float64) {
			sin, cos := math.Sincos(math.Pi / 25 * math.Round(25/math.Pi*math.Acos(sphere.At(r, 2))))
			y, x := math.Sincos(math.Atan2(sphere.At(r, 1), sphere.At(r, 0)))
			row[0], row[1], row[2] = sin*x, sin*y, cos
		},
		"lines that crowd around two open poles": func(r int, row []float64) {
			sin, cos := math.Sincos(math.Pi * (float64(r%25) + 0.5) / 25)
			y, x := math.Sincos(2 * math.Pi * float64(r/25) / (n / 25))
			row[0], row[1], row[2] = sin*x, sin*y, cos
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := orFail(topomap.LearnSurface(t.Context(), rowsOf(n, 3, fill), topomap.NeuralGas{Units: 1000}))(t)
			found, triangles := checkSurface(t, s)
			if volume := meshtest.Volume(triangles) / (4 * math.Pi / 3); found.Parts != 1 || found.Handles != 0 ||
				found.Rims > 2*strings.Count(name, "open poles") || math.Abs(volume-1) > 0.02 {
				t.Errorf("got %+v, with %.3f of the volume", found, volume)
			}
		})
	}
}

func TestSurfaceOfARoom(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	x := pointsIn(t, "room_scan1.npy")
	for seed := range uint64(3) {
		s := orFail(topomap.LearnSurface(t.Context(), x, topomap.NeuralGas{Units: 3000, Seed: seed}))(t)
		_, triangles := checkSurface(t, s)
		near := 0
		for i := range 200 {
			if meshtest.MeanDistance(mat.NewDense(1, 3, mat.Row(nil, 561*i, x)), triangles) < 0.05 {
				near++
			}
		}
		if near < 180 || s.Parts > 10 {
			t.Errorf("seed %d: %d of 200 rows are within 5 cm of the mesh, which has %d parts", seed, near, s.Parts)
		}
	}
}

func TestWhichWayAnOpenSurfaceFaces(t *testing.T) {
	rough := func(x, y float64) float64 { return 0.12 * (math.Sin(5*math.Pi*x) + math.Sin(5*math.Pi*y)) }
	for name, c := range map[string]struct {
		height func(x, y float64) float64
		up     bool
	}{
		"a rough hill":   {func(x, y float64) float64 { return rough(x, y) - 0.1*x*x }, true},
		"a rough valley": {func(x, y float64) float64 { return rough(x, y) + 0.1*x*x }, true},
		"a bowl":         {func(x, y float64) float64 { return x*x + y*y }, false},
	} {
		x := rowsOf(80*80, 3, func(r int, row []float64) {
			row[0], row[1] = float64(r%80)/39.5-1, float64(r/80)/39.5-1
			row[2] = c.height(row[0], row[1])
		})
		_, triangles := checkSurface(t, orFail(topomap.LearnSurface(t.Context(), x, topomap.NeuralGas{}))(t))
		shadow := 0.0 // of the square, whose area is 4
		for _, f := range triangles {
			shadow += f.Normal().Z / 2
		}
		if math.Abs(shadow) < 3 || shadow > 0 != c.up {
			t.Errorf("%s: an area of %.2f faces up", name, shadow)
		}
	}
}

func TestSurfaceOfAGridInSurveyCoordinates(t *testing.T) {
	const east, north = 512_000.125, 5_403_000.5
	for cols := 2; cols <= 3; cols++ {
		x := rowsOf(3600, cols, func(r int, row []float64) {
			copy(row, []float64{east + 0.01*float64(r%60), north + 0.01*float64(r/60), 300})
		})
		s := orFail(topomap.LearnSurface(t.Context(), x, topomap.NeuralGas{Units: 300, Space: topomap.Space{Scale: []float64{2, 3, 4}[:cols]}}))(t)
		area := 0.0
		for _, f := range s.Faces {
			a, b, c := s.Vertices.RawRowView(f[0]), s.Vertices.RawRowView(f[1]), s.Vertices.RawRowView(f[2])
			up := ((b[0]-a[0])*(c[1]-a[1]) - (b[1]-a[1])*(c[0]-a[0])) / 2
			if area += up; up <= 0 || math.Abs(a[0]-east-0.295) > 0.31 || math.Abs(a[1]-north-0.295) > 0.31 {
				t.Fatalf("the face %v, %v, %v looks down or is off the grid", a, b, c)
			}
		}
		if s.Vertices.RawMatrix().Cols != cols || s.Parts != 1 || s.Rims != 1 || math.Abs(area/(0.59*0.59)-1) > 0.03 {
			t.Errorf("%d columns: %d parts, %d rims, and an area of %g", cols, s.Parts, s.Rims, area)
		}
	}
}

func TestSurfaceIsRepeatableAtAnyScale(t *testing.T) {
	x := shapeCalled("cone").Sample(4000, 1)
	units := orFail(topomap.NeuralGas{Units: 300}.Fit(t.Context(), x, nil))(t).Units()
	mesh := func(workers int, scale float64) *topomap.Surface {
		var scaledRows, scaledUnits mat.Dense
		scaledRows.Scale(scale, x)
		scaledUnits.Scale(scale, units)
		s := orFail(orFail(topomap.NewCodebook(&scaledUnits))(t).Surface(topomap.WithWorkers(t.Context(), workers), &scaledRows))(t)
		s.Vertices.Scale(1/scale, s.Vertices)
		return s
	}
	want := mesh(1, 1)
	for _, scale := range []float64{1, 0x1p380, 0x1p-300} {
		if !reflect.DeepEqual(mesh(4, scale), want) {
			t.Errorf("the mesh differs at a scale of %g", scale)
		}
	}
}

func TestWhatIsNotASurface(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	random := func(_ int, row []float64) {
		for c := range row {
			row[c] = rng.Float64()
		}
	}
	knot := func(noise float64) *mat.Dense {
		return rowsOf(4000, 3, func(_ int, row []float64) {
			a := 2 * math.Pi * rng.Float64()
			for c, v := range []float64{math.Sin(a) + 2*math.Sin(2*a), math.Cos(a) - 2*math.Cos(2*a), math.Sin(3 * a)} {
				row[c] = v + noise*rng.NormFloat64()
			}
		})
	}
	for _, c := range []struct {
		x    mat.Matrix
		kind error
		says string
	}{
		{rowsOf(4000, 3, random), topomap.ErrNotSurface, "fill a volume"},
		{rowsOf(250_000, 3, random), topomap.ErrNotSurface, "fill a volume"},
		{knot(0), topomap.ErrNotSurface, "along a curve"},
		{knot(0.02), topomap.ErrNotSurface, "along a curve"},
		{rowsOf(500, 2, func(r int, row []float64) { row[0], row[1] = math.Sincos(float64(r)) }), topomap.ErrNotSurface, "along a curve"},
		{manifold.Sphere(20, 1), topomap.ErrNotSurface, "20 are too few"},
		{rowsOf(4000, 30, random), topomap.ErrNotSurface, "they have 30"},
		{rowsOf(100, 1, random), topomap.ErrNotSurface, "they have 1"},
		{rowsOf(100, 3, func(r int, row []float64) { row[r%3] = 1 }), topomap.ErrTooFewRows, "there are 3"},
		{rowsOf(100, 3, func(r int, row []float64) { row[1] = 1 / float64(r-50) }), topomap.ErrValue, "row 50"},
	} {
		if _, err := topomap.LearnSurface(t.Context(), c.x, topomap.NeuralGas{}); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %q", err, c.says)
		}
	}
}

// A fuse is a context that is cancelled once it has been asked some number of times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestSurfaceCanBeCancelledAtAnyMoment(t *testing.T) {
	x := shapeCalled("wedge").Sample(600, 1)
	c := orFail(topomap.NeuralGas{Units: 40}.Fit(t.Context(), x, nil))(t)
	want := orFail(c.Surface(t.Context(), x))(t)
	for asked := int64(0); ; asked += 1 + asked/30 {
		ctx := &fuse{Context: t.Context()}
		ctx.left.Store(asked)
		if got, err := c.Surface(ctx, x); !errors.Is(err, context.Canceled) {
			if !reflect.DeepEqual(got, want) {
				t.Errorf("after %d looks at the context: another mesh, and %v", asked, err)
			}
			return
		}
	}
}

func TestPaint(t *testing.T) {
	s := &topomap.Surface{Vertices: mat.NewDense(3, 2, []float64{0, 0, 10, 0, 0, 10}), Faces: [][3]int{{0, 1, 2}}}
	x := mat.NewDense(3, 2, []float64{1, 0, 0, 1, 9, 0})
	noError(t, s.Paint(t.Context(), x, mat.NewDense(3, 3, []float64{10, 20, 30, 20, 41, 30, 300, -4, 7})))
	want := []color.RGBA{{15, 31, 30, 255}, {255, 0, 7, 255}, {15, 31, 30, 255}}
	if err := s.Paint(t.Context(), x, mat.NewDense(2, 3, nil)); !errors.Is(err, topomap.ErrDimension) || !slices.Equal(s.Colors, want) {
		t.Errorf("got %v, and for too few colours %v", s.Colors, err)
	}
	if s.Faces[0][2] = 3; !errors.Is(s.Check(), topomap.ErrSetting) {
		t.Error("a face without a vertex passes")
	}
}

func ExampleLearnSurface() {
	scan := manifold.Torus(10_000, 1)
	s, err := topomap.LearnSurface(context.Background(), scan, topomap.NeuralGas{Units: 500})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(len(s.Faces), "faces;", s.Parts, "part,", s.Rims, "rims,", s.Handles, "handle")
	// Output: 1000 faces; 1 part, 0 rims, 1 handle
}

func BenchmarkSurface(b *testing.B) {
	x := shapeCalled("cone").Sample(36_000, 1)
	c := orFail(topomap.NeuralGas{Units: 3000}.Fit(b.Context(), x, nil))(b)
	benchmarkPerRow(b, 36_000, func() (any, error) { return c.Surface(b.Context(), x) })
}
