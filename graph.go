package topomap

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/graph"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/links"
)

// A Graph is a learned map: a codebook, and links between its units. It is
// immutable and safe for concurrent use.
//
// It is an undirected gonum graph, for the packages topo, path, traverse and
// encoding/dot. A node is a [gonum.org/v1/gonum/graph/simple.Node] whose ID is a unit's index. An edge's
// weight is its length in the codebook's [Space], which suits shortest paths
// and spanning trees. Algorithms that take a weight for an affinity, such as
// community.Modularize, need [Graph.ByCount] instead.
type Graph struct {
	codebook *Codebook
	links    []Link

	once              sync.Once
	byLength, byCount *links.Graph // see view
}

// A Link is an edge between two units. The edge exists whatever its count.
type Link struct {
	I, J     int     // I < J
	Count    float64 // the patterns that chose this edge, by weight
	Strength float64 // C_ij of Martinetz (1993), equation 4
}

// A UnitID names a unit of an online learner for as long as that unit lives,
// while its index changes as other units come and go.
type UnitID int64

// NewGraph returns the graph with a copy of the given links between the units
// of c. They may come in any order, and with either end first. It is an error
// to link a unit to itself or a pair twice, or to give a count or strength that
// is negative or not finite.
//
// To prune a graph, pass its codebook and some of its links.
func NewGraph(c *Codebook, links []Link) (*Graph, error) {
	if err := c.checkMade(); err != nil {
		return nil, err
	}
	sorted := make([]Link, len(links))
	for n, l := range links {
		if want := l.check(c.Len()); want != "" {
			return nil, &SettingError{Field: fmt.Sprintf("links[%d]", n), Value: fmt.Sprintf("%+v", l), Want: want}
		}
		sorted[n] = Link{min(l.I, l.J), max(l.I, l.J), l.Count, l.Strength}
	}
	slices.SortFunc(sorted, compareLinks)
	for n := 1; n < len(sorted); n++ {
		if l := sorted[n]; compareLinks(sorted[n-1], l) == 0 {
			return nil, fmt.Errorf("%w: links joins units %d and %d twice", ErrSetting, l.I, l.J)
		}
	}
	return newGraph(c, sorted), nil
}

// newGraph keeps links, which are valid and sorted. It ends every Hebb pass,
// so whatever only some callers need is better built on first use.
func newGraph(c *Codebook, links []Link) *Graph { return &Graph{codebook: c, links: links} }

// check returns what a link between so many units should be, or "" if it is that.
func (l Link) check(units int) (want string) {
	switch {
	case min(l.I, l.J) < 0 || max(l.I, l.J) >= units || l.I == l.J:
		return fmt.Sprintf("a link between two different units from 0 to %d", units-1)
	case !(l.Count >= 0 && l.Strength >= 0) || math.IsInf(max(l.Count, l.Strength), 0):
		return "a link whose count and strength are finite and at least 0"
	}
	return ""
}

func compareLinks(a, b Link) int { return cmp.Or(cmp.Compare(a.I, b.I), cmp.Compare(a.J, b.J)) }

// Codebook returns the units.
func (g *Graph) Codebook() *Codebook { return g.codebook }

// Links returns a copy of the links, sorted by I and then J.
func (g *Graph) Links() []Link { return slices.Clone(g.links) }

// WithColumns returns the same map with a name for each column; see [Codebook.WithColumns].
func (g *Graph) WithColumns(names []string) (*Graph, error) {
	named, err := g.codebook.WithColumns(names)
	if err != nil {
		return nil, err
	}
	return newGraph(named, g.links), nil
}

// Merge returns a graph with the links of both g and other, which must have
// equal units and spaces. Where both have a link, its counts and strengths add.
// So the Hebb graphs of shards of the rows merge into that of all the rows.
func (g *Graph) Merge(other *Graph) (*Graph, error) {
	if other == nil {
		return nil, errMergeNil
	}
	if err := g.codebook.checkSame(other.codebook); err != nil {
		return nil, err
	}
	var both links.Table
	both.Add(links.As[links.Link](g.links)...)
	both.Add(links.As[links.Link](other.links)...)
	return NewGraph(g.codebook, links.As[Link](both.Sorted(g.order()))) // which refuses a sum that overflowed
}

// UnitID returns the lasting name of a unit in an online learner's snapshot.
// For any other map it is the unit's index. IDs belong to the codebook, so they
// survive pruning and saving. UnitID panics if there is no such unit.
func (g *Graph) UnitID(unit int) UnitID {
	if unit < 0 || unit >= g.order() {
		panic(fmt.Sprintf("topomap: there is no unit %d among %d", unit, g.order()))
	}
	if ids := g.codebook.ids; ids != nil {
		return ids[unit]
	}
	return UnitID(unit)
}

// order returns the number of nodes.
func (g *Graph) order() int { return g.codebook.Len() }

// view returns the graph as gonum sees it, which it builds on first use.
func (g *Graph) view() *links.Graph {
	g.once.Do(func() {
		lengths := make([]float64, len(g.links))
		for n, l := range g.links {
			units := g.codebook.index.Units
			lengths[n] = math.Sqrt(kernel.Reference(units.Row(l.I), units.Row(l.J)))
		}
		g.byCount = links.NewGraph(g.order(), links.As[links.Link](g.links))
		g.byLength = g.byCount.Weighted(lengths, math.Inf(1))
	})
	return g.byLength
}

// Node returns the unit with the given index, or nil if there is none.
func (g *Graph) Node(id int64) graph.Node { return g.view().Node(id) }

// Nodes returns all the units, in order.
func (g *Graph) Nodes() graph.Nodes { return g.view().Nodes() }

// From returns the units that are linked to the given one, in order.
func (g *Graph) From(id int64) graph.Nodes { return g.view().From(id) }

// HasEdgeBetween reports whether two units are linked.
func (g *Graph) HasEdgeBetween(xid, yid int64) bool { return g.view().HasEdgeBetween(xid, yid) }

// Edge is the same as [Graph.WeightedEdge].
func (g *Graph) Edge(uid, vid int64) graph.Edge { return g.WeightedEdge(uid, vid) }

// EdgeBetween is the same as [Graph.WeightedEdge].
func (g *Graph) EdgeBetween(xid, yid int64) graph.Edge { return g.WeightedEdge(xid, yid) }

// WeightedEdgeBetween is the same as [Graph.WeightedEdge].
func (g *Graph) WeightedEdgeBetween(xid, yid int64) graph.WeightedEdge {
	return g.WeightedEdge(xid, yid)
}

// WeightedEdge returns the edge from one unit to another, or nil if they are
// not linked. For encoding/dot it has the attributes weight, count and strength.
func (g *Graph) WeightedEdge(uid, vid int64) graph.WeightedEdge {
	return g.view().WeightedEdge(uid, vid)
}

// Weight returns the length of the edge between two units. It is 0 from a unit
// to itself. If there is no edge, ok is false and the length is infinite.
func (g *Graph) Weight(xid, yid int64) (w float64, ok bool) { return g.view().Weight(xid, yid) }

// Edges returns every edge once, in the order of [Graph.Links].
func (g *Graph) Edges() graph.Edges { return g.view().Edges() }

// WeightedEdges returns every edge once, in the order of [Graph.Links].
func (g *Graph) WeightedEdges() graph.WeightedEdges { return g.view().WeightedEdges() }

// ByCount returns a view of g in which an edge's weight is its link's Count.
// The weight is 0 from a unit to itself, and where there is no edge. The view
// also has the methods Edges and WeightedEdges.
func (g *Graph) ByCount() graph.WeightedUndirected {
	g.view()
	return g.byCount
}
