package topomap

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/encoding"
	"gonum.org/v1/gonum/graph/simple"

	"github.com/topomap/topomap/internal/kernel"
)

// adjacency is what gonum's algorithms need of a Graph beyond its links.
type adjacency struct {
	neighbours [][]neighbour // of each unit, in order
	lengths    []float64     // of each link
}

type neighbour struct{ unit, link int }

func (g *Graph) adjacency() *adjacency {
	g.once.Do(func() {
		degrees := make([]int, g.order())
		for _, l := range g.links {
			degrees[l.I]++
			degrees[l.J]++
		}
		a := adjacency{make([][]neighbour, len(degrees)), make([]float64, len(g.links))}
		room := make([]neighbour, 2*len(g.links))
		for unit, degree := range degrees {
			a.neighbours[unit], room = room[:0:degree], room[degree:]
		}
		units := g.codebook.index.Units
		for n, l := range g.links {
			a.neighbours[l.I] = append(a.neighbours[l.I], neighbour{l.J, n})
			a.neighbours[l.J] = append(a.neighbours[l.J], neighbour{l.I, n})
			a.lengths[n] = math.Sqrt(kernel.Reference(units.Row(l.I), units.Row(l.J)))
		}
		g.adjacent = a
	})
	return &g.adjacent
}

func (g *Graph) neighbours(id int64) []neighbour {
	if !g.has(id) {
		return nil
	}
	return g.adjacency().neighbours[id]
}

// find returns the index of the link between two nodes.
func (g *Graph) find(xid, yid int64) (link int, ok bool) {
	neighbours := g.neighbours(xid)
	at, ok := slices.BinarySearchFunc(neighbours, yid, func(n neighbour, id int64) int { return cmp.Compare(int64(n.unit), id) })
	if !ok {
		return 0, false
	}
	return neighbours[at].link, true
}

// A weighing gives a weight to the link with an index. There are two.
type weighing func(link int) float64

func (g *Graph) length(link int) float64 { return g.adjacency().lengths[link] }
func (g *Graph) count(link int) float64  { return g.links[link].Count }

func (g *Graph) weight(xid, yid int64, weigh weighing, absent float64) (w float64, ok bool) {
	if link, ok := g.find(xid, yid); ok {
		return weigh(link), true
	}
	if xid == yid {
		return 0, true
	}
	return absent, false
}

func (g *Graph) edge(uid, vid int64, weigh weighing) graph.WeightedEdge {
	link, ok := g.find(uid, vid)
	if !ok {
		return nil
	}
	return edge{simple.Node(uid), simple.Node(vid), weigh(link), &g.links[link]}
}

// countView is a Graph whose edges are weighted by count.
type countView struct{ g *Graph }

func (v countView) Node(id int64) graph.Node           { return v.g.Node(id) }
func (v countView) Nodes() graph.Nodes                 { return v.g.Nodes() }
func (v countView) From(id int64) graph.Nodes          { return v.g.From(id) }
func (v countView) HasEdgeBetween(x, y int64) bool     { return v.g.HasEdgeBetween(x, y) }
func (v countView) Edge(x, y int64) graph.Edge         { return v.WeightedEdge(x, y) }
func (v countView) EdgeBetween(x, y int64) graph.Edge  { return v.WeightedEdge(x, y) }
func (v countView) Edges() graph.Edges                 { return v.g.edges(v.g.count) }
func (v countView) WeightedEdges() graph.WeightedEdges { return v.g.edges(v.g.count) }
func (v countView) Weight(x, y int64) (float64, bool)  { return v.g.weight(x, y, v.g.count, 0) }

func (v countView) WeightedEdge(x, y int64) graph.WeightedEdge        { return v.g.edge(x, y, v.g.count) }
func (v countView) WeightedEdgeBetween(x, y int64) graph.WeightedEdge { return v.WeightedEdge(x, y) }

// An edge is a link with a direction and a weight.
type edge struct {
	from, to simple.Node
	weight   float64
	link     *Link
}

func (e edge) From() graph.Node         { return e.from }
func (e edge) To() graph.Node           { return e.to }
func (e edge) Weight() float64          { return e.weight }
func (e edge) ReversedEdge() graph.Edge { return edge{e.to, e.from, e.weight, e.link} }

func (e edge) Attributes() []encoding.Attribute {
	text := func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }
	return []encoding.Attribute{
		{Key: "weight", Value: text(e.weight)},
		{Key: "count", Value: text(e.link.Count)},
		{Key: "strength", Value: text(e.link.Strength)},
	}
}

// allEdges serves both Edges and WeightedEdges.
type allEdges interface {
	graph.Edges
	graph.WeightedEdges
}

func (g *Graph) edges(weigh weighing) allEdges {
	if len(g.links) == 0 {
		return graph.Empty
	}
	return &edgeIterator{g.links, weigh, -1}
}

// edgeIterator walks over the links of a graph.
type edgeIterator struct {
	links []Link
	weigh weighing
	at    int
}

func (it *edgeIterator) Len() int         { return max(0, len(it.links)-it.at-1) }
func (it *edgeIterator) Reset()           { it.at = -1 }
func (it *edgeIterator) Edge() graph.Edge { return it.WeightedEdge() }

func (it *edgeIterator) Next() bool {
	it.at = min(it.at+1, len(it.links))
	return it.at < len(it.links)
}

func (it *edgeIterator) WeightedEdge() graph.WeightedEdge {
	if it.at < 0 || it.at == len(it.links) {
		return nil
	}
	l := &it.links[it.at]
	return edge{simple.Node(l.I), simple.Node(l.J), it.weigh(it.at), l}
}
