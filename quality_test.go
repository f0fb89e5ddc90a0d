package topomap_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// chainOf returns the lattice 0 → 1 → … → n-1.
func chainOf(n int) graph.Graph {
	chain := simple.NewDirectedGraph()
	for i := 1; i < n; i++ {
		chain.SetEdge(simple.Edge{F: simple.Node(i - 1), T: simple.Node(i)})
	}
	return chain
}

func TestDistortionSumsColumnsAndAveragesRows(t *testing.T) {
	c := orFail(topomap.NewCodebook(mat.NewDense(1, 4, []float64{5, 6, 7, 8})))(t)
	x := mat.NewDense(2, 4, []float64{1, 2, 3, 4, 5, 6, 7, 8})
	if got := orFail(c.Distortion(t.Context(), x, nil))(t); got != 32 {
		t.Errorf("got %v, want 32", got)
	}
	if got := orFail(c.Distortion(t.Context(), x, []float64{3, 1}))(t); got != 48 {
		t.Errorf("with weights: got %v, want 48", got)
	}
}

func TestTopographicErrorIsTheShareOfUnlinkedPairs(t *testing.T) {
	c := orFail(topomap.NewCodebook(mat.NewDense(3, 1, []float64{0, 1, 2})))(t)
	g := orFail(topomap.NewGraph(c, []topomap.Link{{I: 0, J: 1}}))(t)
	x := mat.NewDense(2, 1, []float64{0.4, 1.6})
	if got := orFail(g.TopographicError(t.Context(), x, nil))(t); got != 0.5 {
		t.Errorf("got %v, want 0.5", got)
	}
	if got := orFail(g.TopographicError(t.Context(), x, []float64{3, 1}))(t); got != 0.25 {
		t.Errorf("with weights: got %v, want 0.25", got)
	}
}

func TestTopographicErrorKeepsNothingPerRow(t *testing.T) {
	if testing.Short() {
		t.Skip("200,000 rows")
	}
	ctx, x := topomap.WithWorkers(t.Context(), 2), gaussianCloud(200_000, 2, 2)
	g := orFail(orFail(topomap.NewCodebook(gaussianCloud(1000, 2, 1)))(t).Delaunay(ctx))(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := orFail(g.TopographicError(ctx, x, nil))(t)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; got != 0 || used > 32<<20 {
		t.Errorf("got an error of %v in %d bytes; want 0 (Theorem 1), in far less than rows × units", got, used)
	}
}

func TestTopographicFunctionOfAChainOnARing(t *testing.T) {
	ring := mat.NewDense(6, 2, nil)
	for i := range 6 {
		y, x := math.Sincos(float64(i) * math.Pi / 3)
		ring.SetRow(i, []float64{x, y})
	}
	g := orFail(orFail(topomap.NewCodebook(ring))(t).Delaunay(t.Context()))(t)
	phi := orFail(g.TopographicFunction(t.Context(), chainOf(6)))(t)
	// Only units 0 and 5 are neighbours on the ring and not in the chain, where they are 5 steps apart.
	for k, want := range map[int]float64{math.MinInt: 0, -1: 0, 0: 2.0 / 6, 1: 2.0 / 6, 4: 2.0 / 6, 5: 0, math.MaxInt: 0} {
		if phi(k) != want {
			t.Errorf("Φ(%d) = %v, want %v", k, phi(k), want)
		}
	}
	if same := orFail(g.TopographicFunction(t.Context(), g))(t); same(0) != 0 {
		t.Errorf("against itself Φ(0) = %v", same(0))
	}
	if _, err := g.TopographicFunction(t.Context(), chainOf(7)); !errors.Is(err, topomap.ErrSetting) {
		t.Errorf("a node that is no unit: got %v", err)
	}
}

func TestTopographicFunctionEqualsItsFormula(t *testing.T) {
	const units = 30
	rng := rand.New(rand.NewPCG(1, 3))
	sparse := func() (*simple.UndirectedGraph, []topomap.Link) {
		g := simple.NewUndirectedGraph()
		var links []topomap.Link
		for j := range units {
			g.AddNode(simple.Node(j))
			for i := range j {
				if rng.IntN(units) < 2 {
					g.SetEdge(simple.Edge{F: simple.Node(i), T: simple.Node(j)})
					links = append(links, topomap.Link{I: i, J: j})
				}
			}
		}
		return g, links
	}
	formula := func(near, far graph.Graph, k int) (count float64) {
		steps := path.DijkstraAllPaths(far)
		for i := range int64(units) {
			for _, j := range graph.NodesOf(near.From(i)) {
				if steps.Weight(i, j.ID()) > float64(k) {
					count++
				}
			}
		}
		return count / units
	}
	c := orFail(topomap.NewCodebook(gaussianCloud(units, 1, 1)))(t)
	for range 5 {
		learned, links := sparse()
		lattice, _ := sparse()
		phi := orFail(orFail(topomap.NewGraph(c, links))(t).TopographicFunction(t.Context(), lattice))(t)
		for _, k := range []int{1, 2, 3, 5, 8, 100} {
			if above, below := formula(learned, lattice, k), formula(lattice, learned, k); phi(k) != above || phi(-k) != below {
				t.Fatalf("Φ(±%d) = %v and %v, want %v and %v", k, phi(k), phi(-k), above, below)
			}
		}
	}
}

func TestTopographicFunctionOfAGridOnASquare(t *testing.T) {
	const down, across = 8, 10
	rng, units, x := rand.New(rand.NewPCG(1, 4)), mat.NewDense(down*across, 2, nil), mat.NewDense(20_000, 2, nil)
	for u := range down * across {
		units.SetRow(u, []float64{float64(u/across) + 0.1*rng.Float64(), float64(u%across) + 0.1*rng.Float64()})
	}
	x.Apply(func(_, c int, _ float64) float64 { return []float64{down, across}[c]*rng.Float64() - 0.5 }, x)
	hebb := orFail(topomap.NewCompetitiveHebb(orFail(topomap.NewCodebook(units))(t), nil))(t)
	noError(t, hebb.Learn(t.Context(), x, nil))
	g := hebb.Graph()
	if axes := down*(across-1) + across*(down-1); len(g.Links()) <= axes {
		t.Fatal("no diagonal was learned")
	}
	if phi := orFail(g.TopographicFunctionOfGrid(t.Context(), down, across))(t); phi(0) != 0 {
		t.Errorf("Φ(0) = %v, want 0", phi(0))
	}

	// A grid of the wrong shape, against the definition.
	phi, paths := orFail(g.TopographicFunctionOfGrid(t.Context(), 4, 5, 4))(t), path.DijkstraAllPaths(struct{ graph.Graph }{g})
	place := func(u int64) []float64 { return []float64{float64(u / 20), float64(u / 4 % 5), float64(u % 4)} }
	for k := 1; k < 10; k++ {
		var above, below float64
		for pair := range int64(80 * 80) {
			i, j := pair/80, pair%80
			if g.HasEdgeBetween(i, j) && floats.Distance(place(i), place(j), math.Inf(1)) > float64(k) {
				above++
			}
			if floats.Distance(place(i), place(j), 2) == 1 && paths.Weight(i, j) > float64(k) {
				below++
			}
		}
		if phi(k) != above/80 || phi(-k) != below/80 {
			t.Errorf("Φ(±%d) = %v and %v, want %v and %v", k, phi(k), phi(-k), above/80, below/80)
		}
	}
	for _, sides := range [][]int{nil, {8, 9}, {-8, -10}, {math.MaxInt, math.MaxInt, 80}} {
		_, err := g.TopographicFunctionOfGrid(t.Context(), sides...)
		wantRefusal(t, err, topomap.ErrSetting, "product is the 80 units")
	}
}

func TestDistortionUnderTinyWeights(t *testing.T) {
	c, err := topomap.NewCodebook(mat.NewDense(1, 1, nil))
	if err != nil {
		t.Fatal(err)
	}
	got, err := c.Distortion(t.Context(), mat.NewDense(2, 1, []float64{1e-100, 3e-100}), []float64{3e-200, 1e-200})
	if err != nil || math.Abs(got/3e-200-1) > 1e-12 {
		t.Errorf("got %v, want 3e-200 (%v)", got, err)
	}
}

// drawnFrom returns n points of a region in [-1, 1]², none nearer than apart to another.
func drawnFrom(inside func([]float64) bool, n int, apart float64, seed uint64) *mat.Dense {
	rng := rand.New(rand.NewPCG(seed, 2))
	var points [][]float64
	for len(points) < n {
		p := []float64{2*rng.Float64() - 1, 2*rng.Float64() - 1}
		near := func(q []float64) bool { return math.Hypot(p[0]-q[0], p[1]-q[1]) < apart }
		if inside(p) && (apart == 0 || !slices.ContainsFunc(points, near)) {
			points = append(points, p)
		}
	}
	return mat.DenseCopyOf(topomap.Rows(points))
}

// inducedDelaunay follows Definition 3: it links units whose common face has a
// point in the region, and returns such a point for each link. borders lists
// where the line p + s·d may cross the region's border.
func inducedDelaunay(units *mat.Dense, inside func([]float64) bool, borders func(p, d []float64) []float64) (pairSet, mat.Matrix) {
	induced := pairSet{}
	var witnesses [][]float64
	for pair := range planarDelaunay(units) {
		lo, hi, at := planarFace(units, pair[0], pair[1])
		p, q := at(0), at(1)
		cuts := append(borders(p, []float64{q[0] - p[0], q[1] - p[1]}), lo, hi)
		slices.Sort(cuts)
		for i := 1; i < len(cuts) && !induced[pair]; i++ {
			if s := (cuts[i-1] + cuts[i]) / 2; lo < s && s < hi && inside(at(s)) {
				induced[pair], witnesses = true, append(witnesses, at(s))
			}
		}
	}
	return induced, topomap.Rows(witnesses)
}

func inTwoRectangles(p []float64) bool {
	return 0.3 <= math.Abs(p[0]) && math.Abs(p[0]) <= 1 && math.Abs(p[1]) <= 1
}

func rectangleBorders(p, d []float64) (cuts []float64) {
	for _, v := range []float64{-1, -0.3, 0.3, 1} {
		cuts = append(cuts, (v-p[0])/d[0], (v-p[1])/d[1])
	}
	return cuts
}

// inAnnulus and annulusBorders describe the ring between two radii.
func inAnnulus(inner, outer float64) func([]float64) bool {
	return func(p []float64) bool { return inner <= math.Hypot(p[0], p[1]) && math.Hypot(p[0], p[1]) <= outer }
}

func annulusBorders(p, d []float64) (cuts []float64) {
	a, b := d[0]*d[0]+d[1]*d[1], p[0]*d[0]+p[1]*d[1]
	for _, radius := range []float64{0.5, 1} {
		if square := b*b - a*(p[0]*p[0]+p[1]*p[1]-radius*radius); square > 0 {
			cuts = append(cuts, (-b-math.Sqrt(square))/a, (-b+math.Sqrt(square))/a)
		}
	}
	return cuts
}

func TestTheorem2(t *testing.T) {
	for _, region := range []struct {
		name           string
		inside, padded func([]float64) bool
		borders        func(p, d []float64) []float64
	}{
		{"rectangles", inTwoRectangles, inTwoRectangles, rectangleBorders},
		// Triangles at the inner rim cut across it by a little, however many units there are.
		{"annulus", inAnnulus(0.5, 1), inAnnulus(0.45, 1), annulusBorders},
	} {
		for seed := range uint64(4) {
			units, x := drawnFrom(region.inside, 110, 0.11, seed), drawnFrom(region.inside, 5000, 0, seed+10)
			c := orFail(topomap.NewCodebook(units))(t)
			if d := orFail(c.Density(t.Context(), x, region.padded))(t); !d.Dense() {
				t.Fatalf("%s, seed %d: the units are not dense: %v", region.name, seed, d)
			}
			induced, witnesses := inducedDelaunay(units, region.inside, region.borders)
			if len(induced) >= len(delaunayOf(t, units)) {
				t.Fatalf("%s, seed %d: the region masks no link", region.name, seed)
			}
			hebbPairs(t, c, witnesses).mustEqual(t, region.name, induced)
			learned := hebbPairs(t, c, x)
			if extra := learned.without(induced); extra != nil || len(learned) < len(induced)*8/10 {
				t.Errorf("%s, seed %d: learned %d of %d links, and also %v", region.name, seed, len(learned), len(induced), extra)
			}
		}
	}
}

func TestDensityNamesTheEvidence(t *testing.T) {
	// Unit 1 is alone in the left rectangle, and unit 3 is outside both.
	units := mat.NewDense(4, 2, []float64{0.4, 0, -0.4, 0, 0.9, 0, 1.5, 1.5})
	x := mat.NewDense(3, 2, []float64{0.6, 0.2, -0.9, 0, 1, 1})
	for _, space := range []topomap.Space{{}, {Scale: []float64{8, 8}}} {
		d := orFail(orFail(topomap.NewCodebookIn(space, units))(t).Density(t.Context(), x, inTwoRectangles))(t)
		if d.Dense() || !slices.Equal(d.UnitsOutside, []int{3}) || !slices.Equal(d.RowsLeaving, []int{1, 2}) {
			t.Errorf("%v: got %+v", space, d)
		}
	}
}

func TestDensityInACosineSpaceAsksAboutTheSphere(t *testing.T) {
	c := orFail(topomap.NewCodebookIn(topomap.Space{Cosine: true}, gaussianCloud(30, 3, 1)))(t)
	onSphere := func(p []float64) bool { return math.Abs(p[0]*p[0]+p[1]*p[1]+p[2]*p[2]-1) < 1e-12 }
	if d := orFail(c.Density(t.Context(), gaussianCloud(100, 3, 2), onSphere))(t); !d.Dense() {
		t.Errorf("got %+v", d)
	}
}

// Dividing by a scale and multiplying again must not take a point over the manifold's edge.
func TestDensityKeepsTheEdgeInAScaledSpace(t *testing.T) {
	for scale := 1.0; scale < 40; scale++ {
		const lo, hi = 0.1, 0.9
		x := mat.NewDense(3, 1, []float64{lo, hi, 0.4})
		c := orFail(topomap.NewCodebookIn(topomap.Space{Scale: []float64{scale}}, x.Slice(0, 2, 0, 1)))(t)
		if d := orFail(c.Density(t.Context(), x, func(p []float64) bool { return lo <= p[0] && p[0] <= hi }))(t); !d.Dense() {
			t.Errorf("scale %v: %+v", scale, d)
		}
	}
}

func TestTypicalDistanceIsAboveTheMeanButNotFar(t *testing.T) {
	for _, shape := range [][2]int{{1, 10}, {2, 300}, {10, 100}, {300, 4}} {
		x := gaussianCloud(1000, shape[0], 1)
		g, mean := orFail(topomap.Learn(t.Context(), x, nil, topomap.NeuralGas{Units: shape[1]}))(t), 0.0
		for _, m := range orFail(g.Codebook().Search(t.Context(), x, 1))(t) {
			mean += math.Sqrt(m.SqDist) / 1000
		}
		if got := orFail(g.TypicalDistance(t.Context()))(t); got < 0.95*mean || got > 6*mean {
			t.Errorf("%d columns and %d units: got %v, and the mean is %v", shape[0], shape[1], got, mean)
		}
	}
}
