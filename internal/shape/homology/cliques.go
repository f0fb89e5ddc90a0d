package homology

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const vertexBits = 20

// A simplex holds the rank of its last edge, then its other vertices, the lesser first: none for an edge, one for a
// triangle and two for a tetrahedron. Within a dimension, simplices enter the complex in numerical order.
type simplex uint64

func newSimplex(rank, v, w int32) simplex {
	return simplex(rank)<<(2*vertexBits) | simplex(v)<<vertexBits | simplex(w)
}

func (s simplex) parts() (rank, v, w int32) {
	const mask = 1<<vertexBits - 1
	return int32(s >> (2 * vertexBits)), int32(s >> vertexBits & mask), int32(s & mask)
}

// An arc leads to a vertex by the edge of the given rank.
type arc struct{ to, rank int32 }

// cliques is the clique complex of a graph. Only its edges are stored.
type cliques struct {
	edges  []Edge  // by rank
	around [][]arc // each vertex's arcs, by the vertex that they lead to
	apex   []int32 // the least vertex that makes a triangle with each edge as it enters, or -1
}

func newCliques(vertices int, edges []Edge) *cliques {
	c := &cliques{edges: slices.Clone(edges), around: make([][]arc, vertices), apex: make([]int32, len(edges))}
	slices.SortFunc(c.edges, func(a, b Edge) int { return cmp.Compare(a.At, b.At) })
	for rank, e := range c.edges {
		c.around[e.A] = append(c.around[e.A], arc{e.B, int32(rank)})
		c.around[e.B] = append(c.around[e.B], arc{e.A, int32(rank)})
	}
	for _, arcs := range c.around {
		slices.SortFunc(arcs, func(a, b arc) int { return int(a.to - b.to) })
	}
	return c
}

func (c *cliques) time(s simplex) float64 {
	rank, _, _ := s.parts()
	return c.edges[rank].At
}

// critical fills in apex and returns, in order, the edges and triangles that are in no apparent pair.
//
// The link of an entering edge is the graph on the vertices that make triangles with it. The edge pairs with the
// triangle on the link's least vertex, and any triangle whose vertex has a lesser neighbour in the link pairs with a
// tetrahedron.
func (c *cliques) critical(ctx context.Context) (edges, triangles []simplex, err error) {
	inLink := make([]int32, len(c.around)) // 1 + the rank of the last edge whose link held the vertex
	for i, e := range c.edges {
		if i%256 == 0 && ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		rank := int32(i)
		c.apex[rank] = -1
		others := cursor(c.around[e.B])
		for _, a := range c.around[e.A] {
			if a.rank >= rank || others.rankTo(a.to) >= rank {
				continue
			}
			inLink[a.to] = rank + 1
			if c.apex[rank] < 0 {
				c.apex[rank] = a.to
			} else if !c.hasLesserInLink(a.to, rank, inLink) {
				triangles = append(triangles, newSimplex(rank, a.to, 0))
			}
		}
		if c.apex[rank] < 0 {
			edges = append(edges, newSimplex(rank, 0, 0))
		}
	}
	return edges, triangles, nil
}

func (c *cliques) hasLesserInLink(v, rank int32, inLink []int32) bool {
	for _, a := range c.around[v] {
		if a.to > v {
			break
		}
		if a.rank < rank && inLink[a.to] == rank+1 {
			return true
		}
	}
	return false
}

// apparentFace returns the face of dimension dim with which s makes an apparent pair, if it does.
func (c *cliques) apparentFace(dim int, s simplex) (simplex, bool) {
	rank, v, w := s.parts()
	if dim == 1 {
		return newSimplex(rank, 0, 0), c.apex[rank] == v
	}
	e := c.edges[rank]
	fromA, fromB := cursor(c.around[e.A]), cursor(c.around[e.B])
	for _, a := range c.around[w] {
		if a.to >= v {
			break
		}
		if a.rank < rank && fromA.rankTo(a.to) < rank && fromB.rankTo(a.to) < rank {
			return 0, false
		}
	}
	return newSimplex(rank, w, 0), true
}

// cofaces appends to dst the simplices of which s, an edge or a triangle, is a face.
func (c *cliques) cofaces(dst []simplex, dim int, s simplex) []simplex {
	rank, v, _ := s.parts()
	a, b := c.edges[rank].A, c.edges[rank].B
	fromB, fromV := cursor(c.around[b]), cursor(c.around[v])
	for _, next := range c.around[a] {
		byA, byB, byV := next.rank, fromB.rankTo(next.to), int32(0)
		if dim == 2 && byB != absent {
			byV = fromV.rankTo(next.to)
		}
		last := max(rank, byA, byB, byV)
		p, q := next.to, v // the vertices that the last edge leaves out
		switch last {
		case absent:
			continue
		case rank:
		case byA:
			p = b
		case byB:
			p = a
		default:
			p, q = a, b
		}
		if dim == 1 {
			dst = append(dst, newSimplex(last, p, 0))
		} else {
			dst = append(dst, newSimplex(last, min(p, q), max(p, q)))
		}
	}
	return dst
}

// absent is the rank of an edge that never enters.
const absent = math.MaxInt32

// A cursor looks up a vertex's arcs, for rising vertices.
type cursor []arc

func (c *cursor) rankTo(v int32) int32 {
	arcs := *c
	for i, a := range arcs {
		if a.to >= v {
			*c = arcs[i:]
			if a.to == v {
				return a.rank
			}
			return absent
		}
	}
	*c = nil
	return absent
}
