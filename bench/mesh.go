package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/mesh/meshtest"
	"github.com/topomap/topomap/mapio"
)

var (
	meshFolder     = flag.String("meshes", "", "add the meshes NAME.vertices.npy and NAME.faces.npy in `folder` to the mesh races")
	meshUnits      = flag.Int("meshunits", 0, "give the mesh races `n` units, and not the default")
	poissonThreads = flag.Int("poissonthreads", 1, "run Poisson's solver on `n` threads")
)

func init() {
	register("mesh", "LearnSurface against Open3D's Poisson reconstruction, decimated to as many faces", raceMesh)
	register("meshshapes", "how often LearnSurface finds the known topology, and its faces that cross", raceMeshShapes)
	register("meshsizes", "Fit and Surface on growing scans, with 100 rows for each unit", raceMeshSizes)
}

const meshRows = 36_000

// meshShapes returns the selected shapes: the tuned ones, those held out, and those in -meshes.
func (a *arena) meshShapes(ctx context.Context) ([]meshtest.Shape, error) {
	shapes := append(meshtest.Tuned(), meshtest.HeldOut()...)
	paths, err := filepath.Glob(filepath.Join(*meshFolder, "*.faces.npy"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".faces.npy")
		var arrays [2]*mat.Dense
		for i, ending := range []string{".vertices.npy", ".faces.npy"} {
			data, err := mapio.Open(ctx, nil, stem+ending)
			if err != nil {
				return nil, err
			}
			arrays[i] = mat.DenseCopyOf(data.X)
			_ = data.Close() // It was only read.
		}
		shape := meshtest.FromFaces(arrays[0], arrays[1])
		shape.Name = filepath.Base(stem)
		shapes = append(shapes, shape)
	}
	return slices.DeleteFunc(shapes, func(s meshtest.Shape) bool { return !a.wants(s.Name) }), nil
}

// meshDistance returns the mean distance from a shape to a mesh and back, in
// percent of the diagonal of the shape's box.
func meshDistance(shape meshtest.Shape, mesh []r3.Triangle) float64 {
	const probes = 1500
	fresh, diagonal := shape.Sample(probes, 1000), 0.0
	for c := range 3 {
		diagonal = math.Hypot(diagonal, mat.Max(fresh.ColView(c))-mat.Min(fresh.ColView(c)))
	}
	back := meshtest.MeanDistance(meshtest.Shape{Triangles: mesh}.Sample(probes, 1000), shape.Triangles)
	return 100 * (meshtest.MeanDistance(fresh, mesh) + back) / 2 / diagonal
}

func raceMesh(ctx context.Context, a *arena) error {
	shapes, err := a.meshShapes(ctx)
	if err != nil {
		return err
	}
	var speeds, distances []float64
	for _, shape := range shapes {
		x, result := tableOf(shape.Sample(meshRows, 1)), outcome{name: shape.Name}
		var s *topomap.Surface
		result.ours, err = fastest(func() (err error) {
			s, err = topomap.LearnSurface(ctx, x.float32(), topomap.NeuralGas{Units: *meshUnits})
			return err
		})
		if err != nil {
			return err
		}
		ours := meshDistance(shape, meshtest.Triangles(s.Vertices, s.Faces))
		result.note = fmt.Sprintf("%d faces, distance %.4f%%", len(s.Faces), ours)
		if !*solo {
			found, err := a.call("poisson.mesh", args{"x": x, "faces": len(s.Faces), "threads": *poissonThreads})
			if err != nil {
				return err
			}
			corners, faces := mat.NewDense(3*found.result.rows, 3, found.result.dense().RawMatrix().Data), make([][3]int, found.result.rows)
			for i := range faces {
				faces[i] = [3]int{3 * i, 3*i + 1, 3*i + 2}
			}
			theirs := meshDistance(shape, meshtest.Triangles(corners, faces))
			result.peer, result.theirs, result.note = "open3d", found.seconds, fmt.Sprintf("%s, peer %.4f%%", result.note, theirs)
			speeds, distances = append(speeds, result.ratio()), append(distances, ours/theirs)
		}
		fmt.Println(result)
	}
	if speeds != nil {
		fmt.Printf("geometric means: %.1f times the speed, %.2f times the distance\n", stat.GeometricMean(speeds, nil), stat.GeometricMean(distances, nil))
	}
	return nil
}

func raceMeshShapes(ctx context.Context, a *arena) error {
	const runs = 10
	shapes, err := a.meshShapes(ctx)
	for _, shape := range shapes {
		var wrong []meshtest.Topology
		crossings := 0
		for seed := range uint64(runs) {
			s, err := topomap.LearnSurface(ctx, shape.Sample(meshRows, 100+seed), topomap.NeuralGas{Units: *meshUnits, Seed: seed})
			if err != nil {
				return err
			}
			found, err := meshtest.Check(s.Vertices.RawMatrix().Rows, s.Faces)
			if err != nil {
				return err
			}
			if crossings += meshtest.Crossings(meshtest.Triangles(s.Vertices, s.Faces)); found != shape.Topology {
				wrong = append(wrong, found)
			}
		}
		fmt.Printf("%-12s %+v in %d of %d, %d crossings %v\n", shape.Name, shape.Topology, runs-len(wrong), runs, crossings, wrong)
	}
	return err
}

func raceMeshSizes(ctx context.Context, a *arena) error {
	shape := meshtest.HeldOut()[0]
	for rows := 100_000; rows <= 10_000_000; rows *= 10 {
		if !a.wants(fmt.Sprint(rows)) {
			continue
		}
		x := tableOf(shape.Sample(rows, 1)).float32()
		var c *topomap.Codebook
		var s *topomap.Surface
		placing, err := fastest(func() (err error) {
			c, err = topomap.NeuralGas{Units: rows / 100}.Fit(ctx, x, nil)
			return err
		})
		if err != nil {
			return err
		}
		meshing, err := fastest(func() (err error) {
			s, err = c.Surface(ctx, x)
			return err
		})
		if err != nil {
			return err
		}
		fmt.Printf("%10d rows: Fit %s, Surface %s, %s a row in all; %d parts, %d rims, %d handles\n",
			rows, duration(placing), duration(meshing), duration((placing+meshing)/float64(rows)), s.Parts, s.Rims, s.Handles)
	}
	return nil
}
