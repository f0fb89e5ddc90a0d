package topomap_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

// senseFloor returns a depth frame from (x, y) in a corridor that is 2 m wide,
// runs 12 m east, and then 12 m north. Readings that miss the floor are NaN.
func senseFloor(x, y float64) mat.Matrix {
	var frame [][]float64
	for i := range 41 * 41 {
		px, py := x+0.1*float64(i%41-20), y+0.1*float64(i/41-20)
		if min(px, py) < 0 || max(px, py) > 12 || px < 10 && py > 2 {
			px = math.NaN()
		}
		frame = append(frame, []float64{px, py})
	}
	return topomap.Rows(frame)
}

// A robot maps a corridor frame by frame, labels each new unit with the part of
// the walk on which it appeared, and plans its way back with A*.
func ExampleGrowingGas_corridor() {
	gas, err := topomap.NewGrowingGas(2, &topomap.GrowingOptions{Resolution: 0.4, SkipNaN: true})
	if err != nil {
		log.Fatal(err)
	}
	labels, heading := map[topomap.UnitID]string{}, "east"
	gas.Notify(func(c topomap.Change) {
		if c.Removed {
			delete(labels, c.Unit)
		} else {
			labels[c.Unit] = heading
		}
	})
	for walked := 0.0; walked <= 20; walked += 0.25 {
		if walked > 10 {
			heading = "north"
		}
		frame := senseFloor(1+min(walked, 10), 1+max(walked-10, 0))
		if err := gas.Learn(context.Background(), frame); err != nil {
			log.Fatal(err)
		}
	}

	g := gas.Graph() // Another goroutine could plan on this while learning goes on.
	units := g.Codebook().Units()
	unitAt := func(x, y float64) graph.Node {
		nearest, err := g.Codebook().Nearest(mat.NewVecDense(2, []float64{x, y}))
		if err != nil {
			log.Fatal(err)
		}
		return g.Node(int64(nearest.Unit))
	}
	straight := func(a, b graph.Node) float64 {
		p, q := units.RawRowView(int(a.ID())), units.RawRowView(int(b.ID()))
		return math.Hypot(p[0]-q[0], p[1]-q[1])
	}
	here, home := unitAt(11, 11), unitAt(1, 1)
	tree, _ := path.AStar(here, home, g, straight)
	route, length := tree.To(home.ID())

	fmt.Println("components:", len(topo.ConnectedComponents(g)))
	fmt.Printf("home is %.0f m away, and %.0f m round the corner\n", straight(here, home), length)
	label := func(n graph.Node) string { return labels[g.UnitID(int(n.ID()))] }
	fmt.Println("the route leads from the", label(route[0]), "wing to the", label(route[len(route)-1]), "wing")
	// Output:
	// components: 1
	// home is 14 m away, and 19 m round the corner
	// the route leads from the north wing to the east wing
}

func ExampleGrowingGas() {
	gas, err := topomap.NewGrowingGas(2, &topomap.GrowingOptions{MaxUnits: 100})
	if err != nil {
		log.Fatal(err)
	}
	for frame := range uint64(30) {
		if err := gas.Learn(context.Background(), manifold.TwoRegions(1000, frame)); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(gas.Len(), "units in", len(topo.ConnectedComponents(gas.Graph())), "components")
	// Output: 100 units in 2 components
}

// A learner that is saved and loaded goes on where it was.
func ExampleGrowingGas_UnmarshalBinary() {
	gas, err := topomap.NewGrowingGas(3, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := gas.Learn(context.Background(), manifold.Torus(550, 1)); err != nil {
		log.Fatal(err)
	}
	saved, err := gas.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}

	var resumed topomap.GrowingGas
	if err := resumed.UnmarshalBinary(saved); err != nil {
		log.Fatal(err)
	}
	if err := resumed.Learn(context.Background(), manifold.Torus(450, 2)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(resumed.Steps(), "steps,", resumed.Len(), "units")
	// Output: 1000 steps, 12 units
}

func ExampleOnlineGas() {
	x := manifold.TwoRegions(20000, 1)
	start, err := topomap.NewCodebook(x.Slice(0, 60, 0, 2))
	if err != nil {
		log.Fatal(err)
	}
	gas, err := topomap.NewOnlineGas(start, nil)
	if err != nil {
		log.Fatal(err)
	}
	for r := range 20000 {
		if _, _, err := gas.Observe(x.RowView(r)); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(gas.Len(), "units in", len(topo.ConnectedComponents(gas.Graph())), "components")
	// Output: 60 units in 2 components
}

// A full map follows its data to another place only if it may forget.
func ExampleGrowingGas_forget() {
	here, there := manifold.Sphere(20_000, 1), manifold.Sphere(20_000, 2)
	there.Apply(func(_, _ int, v float64) float64 { return v + 10 }, there)
	for _, forget := range []bool{false, true} {
		gas, err := topomap.NewGrowingGas(3, &topomap.GrowingOptions{MaxUnits: 50, Forget: forget})
		if err != nil {
			log.Fatal(err)
		}
		for _, frame := range []mat.Matrix{here, there} {
			if err := gas.Learn(context.Background(), frame); err != nil {
				log.Fatal(err)
			}
		}
		distortion, err := gas.Graph().Codebook().Distortion(context.Background(), there, nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("Forget %t: followed %t\n", forget, distortion < 0.1)
	}
	// Output:
	// Forget false: followed false
	// Forget true: followed true
}

// A robot takes the unit that is nearest to an obstacle out of its map.
func ExampleGrowingGas_Remove() {
	gas, err := topomap.NewGrowingGas(2, &topomap.GrowingOptions{Resolution: 0.4, SkipNaN: true})
	if err != nil {
		log.Fatal(err)
	}
	if err := gas.Learn(context.Background(), senseFloor(1, 1)); err != nil {
		log.Fatal(err)
	}
	blocked, _, err := gas.Observe(mat.NewVecDense(2, []float64{1.5, 1}))
	if err != nil {
		log.Fatal(err)
	}
	before := gas.Len()
	if err := gas.Remove(blocked); err != nil {
		log.Fatal(err)
	}
	fmt.Println(before-gas.Len(), "unit fewer")
	// Output: 1 unit fewer
}
