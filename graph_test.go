package topomap_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/encoding/dot"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/testgraph"
	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func linkedUnits(tb testing.TB, space topomap.Space, units mat.Matrix, links ...topomap.Link) *topomap.Graph {
	tb.Helper()
	codebook, err := topomap.NewCodebookIn(space, units)
	if err != nil {
		tb.Fatal(err)
	}
	g, err := topomap.NewGraph(codebook, links)
	if err != nil {
		tb.Fatal(err)
	}
	return g
}

// linksAtRandom gives each unit about degree neighbours.
func linksAtRandom(units, degree int, seed uint64) (links []topomap.Link) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := range units {
		for j := range i {
			if rng.IntN(units) < degree {
				links = append(links, topomap.Link{I: i, J: j, Count: float64(rng.IntN(9)), Strength: rng.Float64()})
			}
		}
	}
	return links
}

// conformer builds the cases of gonum's conformance tests whose nodes can be
// unit indices. Unit i is at i*i, so that all lengths differ.
func conformer(t *testing.T, byCount bool, built *int) testgraph.Builder {
	return func(nodes []graph.Node, lines []testgraph.WeightedLine, _, _ float64) (graph.Graph, []graph.Node, []testgraph.Edge, float64, float64, bool) {
		var units [][]float64
		var all []graph.Node
		for _, line := range lines {
			nodes = append(slices.Clip(nodes), line.From(), line.To())
		}
		for _, node := range nodes {
			if node.ID() < 0 || node.ID() > 100 {
				return nil, nil, nil, 0, 0, false
			}
			for i := len(units); i <= int(node.ID()); i++ {
				units, all = append(units, []float64{float64(i * i)}), append(all, simple.Node(i))
			}
		}
		var links []topomap.Link
		for _, line := range lines {
			i, j := line.From().ID(), line.To().ID()
			if l := (topomap.Link{I: int(min(i, j)), J: int(max(i, j)), Count: float64(i + j)}); i != j && !slices.Contains(links, l) {
				links = append(links, l)
			}
		}
		g := new(topomap.Graph)
		if units != nil {
			g = linkedUnits(t, topomap.Space{}, topomap.Rows(units), links...)
		}
		view, absent := graph.Weighted(g), math.Inf(1)
		if byCount {
			view, absent = g.ByCount(), 0
		}
		// The suite compares edges by type too, so they must be the graph's own.
		var edges []testgraph.Edge
		for _, l := range links {
			e, weight := view.WeightedEdge(int64(l.I), int64(l.J)), units[l.J][0]-units[l.I][0]
			if byCount {
				weight = l.Count
			}
			if e == nil || e.From() != simple.Node(l.I) || e.To() != simple.Node(l.J) || e.Weight() != weight {
				t.Fatalf("the link %v of weight %v has the edge %v", l, weight, e)
			}
			edges = append(edges, e)
		}
		*built += len(links)
		return view, all, edges, 0, absent, true
	}
}

func TestGraphConformsToGonum(t *testing.T) {
	for _, byCount := range []bool{false, true} {
		t.Run(fmt.Sprint("byCount=", byCount), func(t *testing.T) {
			built := 0
			b := conformer(t, byCount, &built)
			testgraph.NodeExistence(t, b)
			testgraph.ReturnAllNodes(t, b, true)
			testgraph.ReturnNodeSlice(t, b, true)
			testgraph.EdgeExistence(t, b, true)
			testgraph.ReturnAdjacentNodes(t, b, true, true)
			testgraph.ReturnAllEdges(t, b, true)
			testgraph.ReturnAllWeightedEdges(t, b, true)
			testgraph.Weight(t, b)
			if built == 0 {
				t.Error("no case had an edge")
			}
		})
	}
}

func TestGraphAlgorithmsAgreeWithSimpleGraph(t *testing.T) {
	const n = 60
	for seed := range uint64(5) {
		units, links := manifold.Torus(n, seed), linksAtRandom(n, 3, seed)
		g := linkedUnits(t, topomap.Space{Scale: []float64{1, 2, 4}}, units, links...)
		lengths, counts := simple.NewWeightedUndirectedGraph(0, math.Inf(1)), simple.NewWeightedUndirectedGraph(0, 0)
		for unit := range n {
			lengths.AddNode(simple.Node(unit))
			counts.AddNode(simple.Node(unit))
		}
		for _, l := range links {
			a, b := units.RawRowView(l.I), units.RawRowView(l.J)
			length := math.Hypot(math.Hypot(a[0]-b[0], (a[1]-b[1])/2), (a[2]-b[2])/4)
			lengths.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(l.I), T: simple.Node(l.J), W: length})
			counts.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(l.I), T: simple.Node(l.J), W: l.Count})
		}
		groups := community.Modularize(g.ByCount(), 1, rand.NewPCG(seed, 0)).Communities()
		measure := func(g path.UndirectedWeightLister, byCount graph.Graph) []float64 {
			aStar, _ := path.AStar(simple.Node(0), simple.Node(n-1), g, nil)
			return []float64{
				path.DijkstraFrom(simple.Node(1), g).WeightTo(n - 2),
				aStar.WeightTo(n - 1),
				path.Prim(simple.NewWeightedUndirectedGraph(0, 0), g),
				path.Kruskal(simple.NewWeightedUndirectedGraph(0, 0), g),
				float64(len(topo.ConnectedComponents(g.(graph.Undirected)))),
				community.Q(byCount, groups, 1),
			}
		}
		want := measure(lengths, counts)
		// The first use builds the neighbour lists, so make it from several goroutines.
		fresh := linkedUnits(t, g.Codebook().Space(), units, links...)
		var wg sync.WaitGroup
		for range 4 {
			wg.Add(1)
			go func() {
				defer wg.Done()
				got := measure(fresh, fresh.ByCount())
				if !slices.EqualFunc(got, want, func(a, b float64) bool { return a == b || math.Abs(a-b) < 1e-12 }) {
					t.Errorf("seed %d: got %v, want %v", seed, got, want)
				}
			}()
		}
		wg.Wait()
	}
}

func TestEdgeLengthIsInTheSpace(t *testing.T) {
	g := linkedUnits(t, topomap.Space{Cosine: true}, topomap.Rows([][]float64{{3, 0}, {0, 40}}), topomap.Link{J: 1})
	if got, ok := g.Weight(1, 0); !ok || math.Abs(got-math.Sqrt2) > 1e-15 {
		t.Errorf("two directions at right angles are %v apart (%v)", got, ok)
	}
}

func TestNewGraphSortsAndCopiesLinks(t *testing.T) {
	links := []topomap.Link{{I: 2, J: 1, Count: 1}, {I: 0, J: 2}, {I: 1, J: 0, Strength: 3}}
	g := linkedUnits(t, topomap.Space{}, manifold.Sphere(3, 1), links...)
	if links[0].I != 2 {
		t.Error("NewGraph wrote its input")
	}
	clear(links)
	clear(g.Links())
	clear(graph.NodesOf(g.From(0)))
	want := []topomap.Link{{I: 0, J: 1, Strength: 3}, {I: 0, J: 2}, {I: 1, J: 2, Count: 1}}
	if got := g.Links(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := graph.NodesOf(g.From(0)); !slices.Equal(got, []graph.Node{simple.Node(1), simple.Node(2)}) {
		t.Errorf("unit 0 has the neighbours %v", got)
	}
}

func TestNewGraphRefusesBadLinks(t *testing.T) {
	codebook := linkedUnits(t, topomap.Space{}, manifold.Sphere(3, 1)).Codebook()
	for bad, says := range map[*topomap.Link]string{
		{I: 2, J: 2}:                  "links[1] is {I:2 J:2",
		{I: 0, J: 3}:                  "from 0 to 2",
		{I: -1, J: 2}:                 "from 0 to 2",
		{I: 1, J: 0}:                  "units 0 and 1 twice",
		{J: 2, Count: -1}:             "Count:-1",
		{J: 2, Count: math.NaN()}:     "finite",
		{J: 2, Strength: math.Inf(1)}: "finite",
	} {
		_, err := topomap.NewGraph(codebook, []topomap.Link{{J: 1}, *bad})
		if !errors.Is(err, topomap.ErrSetting) || !strings.Contains(err.Error(), says) {
			t.Errorf("%+v: got %v, want %q", *bad, err, says)
		}
	}
	for _, empty := range []*topomap.Codebook{nil, {}} {
		if _, err := topomap.NewGraph(empty, nil); !errors.Is(err, topomap.ErrTooFewUnits) {
			t.Errorf("an empty codebook: %v", err)
		}
	}
}

func TestDotHasEdgeAttributes(t *testing.T) {
	g := linkedUnits(t, topomap.Space{}, topomap.Rows([][]float64{{0, 0}, {3, 4}}), topomap.Link{J: 1, Count: 7, Strength: 1e-30})
	for view, want := range map[graph.Graph]string{
		g:           `0 -- 1 [ weight=5 count=7 strength="1e-30" ];`,
		g.ByCount(): `0 -- 1 [ weight=7 count=7 strength="1e-30" ];`,
	} {
		text, err := dot.Marshal(view, "", "", " ")
		if got := strings.Join(strings.Fields(string(text)), " "); err != nil || !strings.Contains(got, want) {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}

func TestShardGraphsMergeIntoTheWhole(t *testing.T) {
	const n = 3000
	x, codebook := manifold.Torus(n, 1), linkedUnits(t, topomap.Space{}, manifold.Torus(60, 2)).Codebook()
	learn := func(start, end int) *topomap.Graph {
		hebb, err := topomap.NewCompetitiveHebb(codebook, nil)
		noError(t, err)
		noError(t, hebb.Learn(t.Context(), x.Slice(start, end, 0, 3), nil))
		return hebb.Graph()
	}
	merged, err := learn(0, 40).Merge(learn(40, 2950))
	noError(t, err)
	merged, err = merged.Merge(learn(2950, n))
	noError(t, err)
	if want := learn(0, n).Links(); !slices.EqualFunc(merged.Links(), want, func(a, b topomap.Link) bool {
		return a.I == b.I && a.J == b.J && a.Count == b.Count && math.Abs(a.Strength-b.Strength) < 1e-12*b.Count
	}) {
		t.Errorf("got %v\nwant %v", merged.Links(), want)
	}
}

func BenchmarkGraph(b *testing.B) {
	const units = 4096
	links := linksAtRandom(units, 8, 1)
	g := linkedUnits(b, topomap.Space{}, manifold.Torus(units, 1), links...)
	saved, _ := g.MarshalBinary()
	for _, call := range []struct {
		name string
		run  func() error
	}{
		{"NewGraph", func() error { _, err := topomap.NewGraph(g.Codebook(), links); return err }},
		{"Dijkstra", func() error { path.DijkstraFrom(simple.Node(0), g); return nil }},
		{"MarshalBinary", func() error { _, err := g.MarshalBinary(); return err }},
		{"UnmarshalBinary", func() error { return new(topomap.Graph).UnmarshalBinary(saved) }},
	} {
		b.Run(call.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := call.run(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(len(links))*float64(b.N)/b.Elapsed().Seconds(), "links/s")
		})
	}
}
