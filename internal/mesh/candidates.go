package mesh

import (
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/search"
)

// The cost of a face is the sum of these weights times what they name.
const (
	tiltCost   = 4   // the share of its cells' variance that lies across it
	marginCost = 2   // 1 less its margin
	sizeCost   = 0.3 // its circumradius over its vertices' reach
	roomCost   = 0.4 // the room in its middle, from freeRoom to mostRoom
	bendCost   = 1   // 1 less the cosine of its angle to the face that it continues

	freeRoom, mostRoom = 2, 7
	maxCost            = 3
)

// A neighbourhood is the vertices, and those near each.
type neighbourhood struct {
	at      []vec
	near    [][]int32 // a vertex's nearest, in order, and then those that have it among theirs
	sqReach []float64 // the squared distance to the last of its own
}

func newNeighbourhood(ctx context.Context, at []vec) (*neighbourhood, error) {
	const count, room = 14, 18
	n := &neighbourhood{at, make([][]int32, len(at)), make([]float64, len(at))}
	store := make([]int32, room*len(at))
	err := newFinder(at).each(ctx, at, count+1, func(v int, nearest []search.Match) {
		n.near[v], n.sqReach[v] = store[room*v:][:0:room], nearest[len(nearest)-1].SqDist
		for _, m := range nearest {
			if m.Unit != v {
				n.near[v] = append(n.near[v], int32(m.Unit))
			}
		}
	})
	for v, list := range n.near {
		for _, w := range list {
			if len(n.near[w]) < 4*count && !slices.Contains(n.near[w], int32(v)) {
				n.near[w] = append(n.near[w], int32(v))
			}
		}
	}
	return n, err
}

// margin returns the distance from a triangle's circumcentre to the nearest other
// vertex, over its circumradius: at least 1 for a Delaunay triangle. Heights over
// the triangle count for more, since that vertex may be on another sheet. It
// returns 0 as soon as the triangle is ruled out.
func (n *neighbourhood) margin(f face, centre, normal vec, sqRadius float64) float64 {
	const lowest, highest = 0.7, 1.22
	least := highest * highest * sqRadius
	for _, corner := range f {
		for _, other := range n.near[corner] {
			to := n.at[other].sub(centre)
			if sq := to.sq(); sq < least && !f.has(other) {
				height := to.dot(normal)
				if least = min(least, sq+height*height); least < lowest*lowest*sqRadius {
					return 0
				}
			}
		}
	}
	return math.Sqrt(least / sqRadius)
}

// A candidate is a triangle that may become a face, either way round.
type candidate struct {
	face
	cost float64 // without its bend
}

// candidate reports whether a triangle is small, and nearly a Delaunay triangle.
// Its cost is without the room.
func (n *neighbourhood) candidate(f face, spreads []spread) (candidate, bool) {
	const maxSize = 1.3
	a, b, c := n.at[f[0]], n.at[f[1]], n.at[f[2]]
	centre := circumcentre(a, b, c)
	sqRadius, sqReach := centre.sqDist(a), (n.sqReach[f[0]]+n.sqReach[f[1]]+n.sqReach[f[2]])/3
	if !(sqRadius < maxSize*maxSize*sqReach && sqRadius > a.sqDist(b)/5) { // The second fails on a line.
		return candidate{}, false
	}
	normal := areaVector(a, b, c).unit()
	margin := n.margin(f, centre, normal, sqRadius)
	if margin == 0 {
		return candidate{}, false
	}
	across, all := 0.0, sqRadius/100
	for _, v := range f {
		across, all = across+spreads[v].times(normal).dot(normal), all+spreads[v].trace()
	}
	return candidate{f, tiltCost*across/all + marginCost*(1-margin) + sizeCost*math.Sqrt(sqRadius/sqReach)}, true
}

// candidates returns those that each vertex forms with two later neighbours.
func (n *neighbourhood) candidates(ctx context.Context, spreads []spread, d *density) []candidate {
	found := make([][]candidate, len(n.at))
	inParallel(ctx, len(n.at), func(v int) {
		later, list := make([]int32, 0, 32), make([]candidate, 0, 32)
		for _, b := range n.near[v] {
			if int(b) < v {
				continue
			}
			for _, c := range later {
				if t, ok := n.candidate(face{int32(v), b, c}, spreads); ok {
					list = append(list, t)
				}
			}
			later = append(later, b)
		}
		found[v] = slices.Clone(list)
	})
	all := slices.Concat(found...)
	faces := make([]face, len(all))
	for i, t := range all {
		faces[i] = t.face
	}
	for i, room := range d.rooms(ctx, faces) {
		all[i].cost += roomCost * max(0, min(room, mostRoom)-freeRoom)
	}
	return slices.DeleteFunc(all, func(t candidate) bool { return t.cost > maxCost })
}
