package topomap_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

// senseFloor returns a depth frame from (x, y) in a hall of 12 by 4 m, as points
// on the floor and points on obstacles. A wall, 10 cm thick, runs down its middle
// for 10 m and has a door at x = 2 to 3. Readings that miss are infinite.
func senseFloor(x, y float64, doorOpen bool) (floor, obstacles mat.Matrix) {
	var free, hits [][]float64
	for i := range 61 * 61 {
		px, py := x+0.05*float64(i%61-30), y+0.05*float64(i/61-30)
		switch {
		case px < 0 || px > 12 || py < 0 || py > 4:
			free = append(free, []float64{math.Inf(1), math.Inf(1)})
		case math.Abs(py-2) < 0.06 && px < 10 && !(doorOpen && px > 2 && px < 3):
			hits = append(hits, []float64{px, py})
		default:
			free = append(free, []float64{px, py})
		}
	}
	return topomap.Rows(free), topomap.Rows(hits)
}

// A robot maps a corridor that turns back along a thin wall. It labels each new
// unit with the part of the walk on which it appeared, and plans its way home
// with A*, before and after a door in the wall closes.
func ExampleGrowingGas_corridor() {
	gas, err := topomap.NewGrowingGas(2, &topomap.GrowingOptions{Resolution: 0.3, SkipInf: true})
	if err != nil {
		log.Fatal(err)
	}
	labels, heading := map[topomap.UnitID]string{}, "outward"
	gas.Notify(func(c topomap.Change) {
		if c.Removed {
			delete(labels, c.Unit)
		} else {
			labels[c.Unit] = heading
		}
	})
	look := func(x, y float64, doorOpen bool) {
		floor, obstacles := senseFloor(x, y, doorOpen)
		if err := gas.Learn(context.Background(), floor); err != nil {
			log.Fatal(err)
		}
		if err := gas.Clear(context.Background(), obstacles, 0.15); err != nil {
			log.Fatal(err)
		}
	}
	planHome := func() {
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
			return floats.Distance(units.RawRowView(int(a.ID())), units.RawRowView(int(b.ID())), 2)
		}
		here, home := unitAt(1, 3.5), unitAt(1, 0.5)
		tree, _ := path.AStar(here, home, g, straight)
		route, length := tree.To(home.ID())
		label := func(n graph.Node) string { return labels[g.UnitID(int(n.ID()))] }
		way := "through the door" // about 4 m, against 20 m
		if length > 10 {
			way = "round the wall"
		}
		fmt.Printf("%s, from the %s leg to the %s leg\n", way, label(route[0]), label(route[len(route)-1]))
	}

	for x := 1.0; x <= 11; x += 0.5 {
		look(x, 1, true)
	}
	heading = "return"
	for x := 11.0; x >= 1; x -= 0.5 {
		look(x, 3, true)
	}
	planHome()
	look(2, 3, false)
	planHome()
	// Output:
	// through the door, from the return leg to the outward leg
	// round the wall, from the return leg to the outward leg
}

// Between frames, the goroutine that teaches reads the map without a snapshot.
func ExampleGrowingGas_Nearest() {
	gas, err := topomap.NewGrowingGas(1, &topomap.GrowingOptions{Resolution: 0.5})
	if err != nil {
		log.Fatal(err)
	}
	for _, x := range []float64{10, 11, 12, 13} {
		if _, _, err := gas.Observe(mat.NewVecDense(1, []float64{x})); err != nil {
			log.Fatal(err)
		}
	}
	here := mat.NewVecDense(1, []float64{12.25})
	nearest, err := gas.Nearest(here)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(gas.Position(nil, nearest.Unit))
	fmt.Println(gas.Neighbours(nil, nearest.Unit))
	fmt.Println(gas.Within(nil, here, 1))
	// Output:
	// [12] <nil>
	// [1 3] <nil>
	// [{2 0.0625} {3 0.5625}] <nil>
}

// Units learn the brightness of a striped floor, and are placed as if it had none.
func ExampleCarried() {
	gas, err := topomap.NewGrowingGas(3, &topomap.GrowingOptions{
		Resolution: 0.1,
		Space:      topomap.Space{Scale: []float64{1, 1, topomap.Carried}},
	})
	if err != nil {
		log.Fatal(err)
	}
	var frame [][]float64
	for i := range 100 * 100 {
		x, y := float64(i%100)/50, float64(i/100)/50
		frame = append(frame, []float64{x, y, 40 + 200*math.Floor(x)})
	}
	if err := gas.Learn(context.Background(), topomap.Rows(frame)); err != nil {
		log.Fatal(err)
	}
	for _, x := range []float64{0.5, 1.5} {
		nearest, err := gas.Nearest(mat.NewVecDense(3, []float64{x, 1, 0})) // Any brightness will do.
		if err != nil {
			log.Fatal(err)
		}
		unit, _ := gas.Position(nil, nearest.Unit)
		fmt.Printf("at x = %v: %.0f\n", x, unit[2])
	}
	// Output:
	// at x = 0.5: 40
	// at x = 1.5: 240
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
	gas, err := topomap.NewGrowingGas(2, &topomap.GrowingOptions{Resolution: 0.4, SkipInf: true})
	if err != nil {
		log.Fatal(err)
	}
	floor, _ := senseFloor(1, 1, true)
	if err := gas.Learn(context.Background(), floor); err != nil {
		log.Fatal(err)
	}
	blocked, err := gas.Nearest(mat.NewVecDense(2, []float64{1.5, 1}))
	if err != nil {
		log.Fatal(err)
	}
	before := gas.Len()
	if err := gas.Remove(blocked.Unit); err != nil {
		log.Fatal(err)
	}
	fmt.Println(before-gas.Len(), "unit fewer")
	// Output: 1 unit fewer
}
