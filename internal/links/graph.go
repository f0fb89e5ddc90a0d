package links

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/encoding"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"
)

// A Graph is fixed links as a [graph.WeightedUndirected], whose node IDs are
// the units' indices. It is safe for concurrent use.
type Graph struct {
	links      []Link
	neighbours [][]neighbour // of each unit, in order
	weight     func(link int) float64
	absent     float64 // the weight where there is no edge
}

type neighbour struct{ unit, link int }

// NewGraph returns the graph of links between so many units, weighted by count.
// It keeps the links, which must be sorted by I and then J.
func NewGraph(units int, links []Link) *Graph {
	degrees := make([]int, units)
	for _, l := range links {
		degrees[l.I]++
		degrees[l.J]++
	}
	neighbours, room := make([][]neighbour, units), make([]neighbour, 2*len(links))
	for unit, degree := range degrees {
		neighbours[unit], room = room[:0:degree], room[degree:]
	}
	for n, l := range links {
		neighbours[l.I] = append(neighbours[l.I], neighbour{l.J, n})
		neighbours[l.J] = append(neighbours[l.J], neighbour{l.I, n})
	}
	return &Graph{links, neighbours, func(link int) float64 { return links[link].Count }, 0}
}

// Weighted returns the same graph with the given weight for each link, and
// another for units that are not linked.
func (g *Graph) Weighted(weights []float64, absent float64) *Graph {
	return &Graph{g.links, g.neighbours, func(link int) float64 { return weights[link] }, absent}
}

// Node returns a unit, or nil if there is none.
func (g *Graph) Node(id int64) graph.Node {
	if id < 0 || id >= int64(len(g.neighbours)) {
		return nil
	}
	return simple.Node(id)
}

// Nodes returns all the units, in order.
func (g *Graph) Nodes() graph.Nodes {
	return nodesOf(len(g.neighbours), func(unit int) int { return unit })
}

// From returns the units that are linked to the given one, in order.
func (g *Graph) From(id int64) graph.Nodes {
	around := g.around(id)
	return nodesOf(len(around), func(n int) int { return around[n].unit })
}

func nodesOf(count int, unit func(n int) int) graph.Nodes {
	if count == 0 {
		return graph.Empty
	}
	nodes := make([]graph.Node, count)
	for n := range nodes {
		nodes[n] = simple.Node(unit(n))
	}
	return iterator.NewOrderedNodes(nodes)
}

func (g *Graph) around(id int64) []neighbour {
	if id < 0 || id >= int64(len(g.neighbours)) {
		return nil
	}
	return g.neighbours[id]
}

// find returns the index of the link between two units.
func (g *Graph) find(x, y int64) (link int, ok bool) {
	around := g.around(x)
	at, ok := slices.BinarySearchFunc(around, y, func(n neighbour, id int64) int { return cmp.Compare(int64(n.unit), id) })
	if !ok {
		return 0, false
	}
	return around[at].link, true
}

// HasEdgeBetween reports whether two units are linked.
func (g *Graph) HasEdgeBetween(x, y int64) bool {
	_, ok := g.find(x, y)
	return ok
}

// Weight returns the weight between two units. It is 0 from a unit to itself.
func (g *Graph) Weight(x, y int64) (w float64, ok bool) {
	if link, ok := g.find(x, y); ok {
		return g.weight(link), true
	}
	if x == y {
		return 0, true
	}
	return g.absent, false
}

// WeightedEdge returns the edge from x to y, or nil if there is none.
func (g *Graph) WeightedEdge(x, y int64) graph.WeightedEdge {
	link, ok := g.find(x, y)
	if !ok {
		return nil
	}
	return edge{simple.Node(x), simple.Node(y), g.weight(link), &g.links[link]}
}

// WeightedEdgeBetween is WeightedEdge.
func (g *Graph) WeightedEdgeBetween(x, y int64) graph.WeightedEdge { return g.WeightedEdge(x, y) }

// Edge is WeightedEdge.
func (g *Graph) Edge(x, y int64) graph.Edge { return g.WeightedEdge(x, y) }

// EdgeBetween is WeightedEdge.
func (g *Graph) EdgeBetween(x, y int64) graph.Edge { return g.WeightedEdge(x, y) }

// WeightedEdges returns every edge once, in the order of the links.
func (g *Graph) WeightedEdges() graph.WeightedEdges {
	if len(g.links) == 0 {
		return graph.Empty
	}
	return &edgeIterator{g, -1}
}

// Edges is WeightedEdges.
func (g *Graph) Edges() graph.Edges { return g.WeightedEdges().(graph.Edges) }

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

// edgeIterator walks over the links of a graph. gonum's own would need a slice of all the edges.
type edgeIterator struct {
	g  *Graph
	at int
}

func (it *edgeIterator) Len() int         { return max(0, len(it.g.links)-it.at-1) }
func (it *edgeIterator) Reset()           { it.at = -1 }
func (it *edgeIterator) Edge() graph.Edge { return it.WeightedEdge() }

func (it *edgeIterator) Next() bool {
	it.at = min(it.at+1, len(it.g.links))
	return it.at < len(it.g.links)
}

func (it *edgeIterator) WeightedEdge() graph.WeightedEdge {
	if it.at < 0 || it.at == len(it.g.links) {
		return nil
	}
	l := &it.g.links[it.at]
	return edge{simple.Node(l.I), simple.Node(l.J), it.g.weight(it.at), l}
}
