package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func init() {
	register("topology", "Topology without its refit, against GUDHI's witness complex", raceTopology)
	register("delaunay", "Delaunay against Qhull, whose links it must equal", raceDelaunay)
}

func raceTopology(ctx context.Context, a *arena) error {
	const rows, units = 100_000, 1000
	for _, shape := range []struct {
		name string
		x    *table
	}{
		{"torus", tableOf(manifold.Torus(rows, 1))},
		{"sphere", tableOf(manifold.Sphere(rows, 1))},
		{"regions", tableOf(manifold.TwoRegions(rows, 1))},
	} {
		if !a.wants(shape.name) {
			continue
		}
		fitted, err := topomap.NeuralGas{Units: units}.Fit(ctx, shape.x.float32(), nil)
		if err != nil {
			return err
		}
		landmarks, result := tableOf(fitted.Units()), outcome{name: shape.name}
		result.ours, err = fastest(func() error {
			codebook, err := topomap.NewCodebook(landmarks.float32())
			if err != nil {
				return err
			}
			found, err := codebook.Topology(ctx, shape.x.float32(), &topomap.TopologyOptions{SkipRefit: true})
			if err == nil {
				result.note = fmt.Sprint("Betti numbers ", found.Betti)
			}
			return err
		})
		if err != nil {
			return err
		}
		if err := a.fastestWitness(&result, shape.x, landmarks); err != nil {
			return err
		}
		fmt.Println(result)
	}
	return nil
}

// fastestWitness fills in the peer's half of an outcome.
func (a *arena) fastestWitness(result *outcome, x, landmarks *table) error {
	if *solo {
		return nil
	}
	found, err := a.call("shape.with_gudhi", args{"x": x, "landmarks": landmarks})
	if err == nil {
		result.peer, result.theirs = "gudhi", found.seconds
		result.note += fmt.Sprint(", peer ", found.result.data)
	}
	return err
}

func raceDelaunay(ctx context.Context, a *arena) error {
	for _, size := range [][2]int{{2000, 2}, {500, 3}, {2000, 3}, {8000, 3}, {2000, 4}, {1000, 5}, {1000, 6}, {200, 8}} {
		result := outcome{name: fmt.Sprintf("%dx%d", size[0], size[1])}
		if !a.wants(result.name) {
			continue
		}
		rng := rand.New(rand.NewPCG(1, 0))
		units := newTable(size[0], size[1], func(_ int, row []float32) {
			for c := range row {
				row[c] = rng.Float32()
			}
		})
		codebook, err := topomap.NewCodebook(units.float32())
		if err != nil {
			return err
		}
		var g *topomap.Graph
		result.ours, err = fastest(func() (err error) {
			g, err = codebook.Delaunay(ctx)
			return err
		})
		if err == nil && !*solo {
			err = a.checkWithQhull(&result, units, g)
		}
		if err != nil {
			return err
		}
		fmt.Println(result)
	}
	return nil
}

// checkWithQhull fills in the peer's half of an outcome, and fails unless g has its links.
func (a *arena) checkWithQhull(result *outcome, units *table, g *topomap.Graph) error {
	found, err := a.call("shape.with_qhull", args{"units": units})
	if err != nil {
		return err
	}
	theirs, ours, shared := found.result, len(g.Links()), 0
	for l := range theirs.rows {
		if g.HasEdgeBetween(int64(theirs.row(l)[0]), int64(theirs.row(l)[1])) {
			shared++
		}
	}
	if shared != ours || shared != theirs.rows {
		return fmt.Errorf("%s: %d links, Qhull has %d, and %d are shared", result.name, ours, theirs.rows, shared)
	}
	result.peer, result.theirs, result.note = "qhull", found.seconds, fmt.Sprintf("the same %d links", ours)
	return nil
}
