package delaunay

import (
	"context"
	"math"
	"slices"
)

const (
	// tolerance is the margin under which cells share no face. From twice this margin, they always do.
	tolerance = 1e-9

	ample    = 1e-3 // a margin that is not worth improving
	infinity = -1   // the site at infinity, whose constraint is t > 0
)

// A Cell finds the faces of one site's cell at a time. It is not safe for concurrent use.
type Cell struct {
	*Sites
	site    int
	near    []int     // the sites that may bound the cell
	offsets []float64 // of those from this one, by site
	squares []float64 // the offsets' squared lengths
	walls   []int     // the sites that have been seen to bound the cell
	fence   fence
	unit    float64 // the length that inversion keeps

	other     int       // the site across the face in question
	axis      []float64 // the unit vector towards it
	length    float64   // the distance to it
	hull      hull
	direction []float64 // t times the axis, plus p
	scratch   []float64
	blockers  []int // the sites that ruled out the last face, and may well rule out the next
}

// NewCell returns a Cell over the sites.
func (s *Sites) NewCell() *Cell {
	return &Cell{
		Sites: s, offsets: make([]float64, len(s.points.Data)), squares: make([]float64, len(s.original)),
		axis: make([]float64, s.dim), direction: make([]float64, s.dim), scratch: make([]float64, s.dim),
		hull: hull{dim: s.dim}, fence: fence{dim: s.dim}, site: -1,
	}
}

// Links returns some of the sites that are linked to i: over all i, each link is returned once. Copies of a site are
// linked to the lowest of them, and to nothing else. If ctx is cancelled, links are missing.
func (c *Cell) Links(ctx context.Context, i int) []int {
	if int(c.original[i]) != i {
		return []int{int(c.original[i])}
	}
	c.moveTo(i)
	var linked []int
	for at, j := range c.near {
		if at%16 == 0 && ctx.Err() != nil {
			break
		}
		if c.rank[j] > c.rank[i] && c.hasFace(ctx, j, tolerance) {
			linked = append(linked, j)
		}
	}
	return linked
}

// Witness reports whether i and j are linked. If so, it sets dst to a point that is equally near both and farther
// from the rest.
func (c *Cell) Witness(ctx context.Context, dst []float64, i, j int) bool {
	i, j = min(i, j), max(i, j)
	switch {
	case i != j && int(c.original[j]) == i:
		clear(dst)
	case i == j || int(c.original[i]) != i || int(c.original[j]) != j:
		return false
	default:
		// It asks for less than Links does, so that each link has a witness, however narrowly it passed.
		if c.moveTo(i); !slices.Contains(c.near, j) || !c.hasFace(ctx, j, tolerance/4) {
			return false
		}
		c.centre(dst)
	}
	for col, v := range c.point(i) {
		dst[col] = math.Ldexp(v+dst[col], -c.shift)
	}
	return true
}

// moveTo turns to the cell of i, and forgets what it has learned, so that no answer depends on the one before.
func (c *Cell) moveTo(i int) {
	c.walls, c.blockers = c.walls[:0], c.blockers[:0]
	if c.site == i {
		return
	}
	c.site = i
	c.findNear()
}

func (c *Cell) measure(k int) {
	from, offset := c.point(c.site), c.offset(k)
	for col, v := range c.point(k) {
		offset[col] = v - from[col]
	}
	c.squares[k] = dot(offset, offset)
}

func (c *Cell) offset(k int) []float64 { return c.offsets[k*c.dim:][:c.dim] }

// hasFace reports whether the cell shares a face with that of j: always if its margin is twice the least, and
// never if it is under the least. If so, direction leads to a witness.
//
// The hull's nearest point bounds the margin from above and proposes a direction. A site that the direction fails
// joins the hull. The known walls are asked before all the sites are, and they decide most pairs (Clarkson, 1994).
func (c *Cell) hasFace(ctx context.Context, j int, least float64) bool {
	c.other, c.length = j, math.Sqrt(c.squares[j])
	copy(c.axis, c.offset(j))
	scale(c.axis, 1/c.length)
	c.hull.reset()
	if len(c.blockers) == 0 || slices.Contains(c.blockers, j) {
		c.blockers = append(c.blockers[:0], infinity)
	}
	for _, k := range c.blockers {
		c.constraint(c.hull.add(k, 1/float64(len(c.blockers))), k)
	}
	// The bound falls at every round, so the limit only guards against a cycle through rounding.
	for range 1000 + 100*c.dim {
		bound := c.hull.minimize()
		if bound < 2*least {
			c.blockers = append(c.blockers[:0], c.hull.ids...)
			return false
		}
		if ctx.Err() != nil {
			return false
		}
		copy(c.direction, c.hull.nearest)
		scale(c.direction, 1/bound)
		k, found := c.objector(min(bound/2, ample))
		if !found {
			c.blockers = c.blockers[:0]
			return true
		}
		c.constraint(c.hull.add(k, 0), k)
	}
	return false
}

// objector returns a site whose constraint leaves the direction less than the given margin.
func (c *Cell) objector(margin float64) (k int, found bool) {
	if dot(c.direction, c.axis) < margin {
		return infinity, true
	}
	if k, found = c.firstWall(c.walls, margin); found {
		return k, true
	}
	if k, found = c.firstWall(c.near, margin); found {
		c.walls = append(c.walls, k)
	}
	return k, found
}

// firstWall returns, of the sites that object, the one whose bisector comes first on the way to the sphere's centre.
func (c *Cell) firstWall(sites []int, margin float64) (first int, found bool) {
	t := dot(c.direction, c.axis)
	centre := c.centre(c.scratch)
	// A site k has the product t·(|ik|² − 2·centre·ik)/(|ik|·|jk|), and |ik|·|jk| ≤ 1.5·|ik|² + 0.5·|ij|².
	// The constraint itself is needed only where that leaves doubt. The added 1e-12 covers rounding.
	doubt := (margin + 1e-12) / t
	own, fixed := 0.5-0.75*doubt, 0.25*doubt*c.squares[c.other]
	nearest := math.Inf(-1)
	for _, k := range sites {
		along, square := dot(centre, c.offset(k)), c.squares[k]
		if along < own*square-fixed || k == c.site || k == c.other || along/square <= nearest {
			continue
		}
		if c.constraint(c.hull.nearest, k); dot(c.hull.nearest, c.direction) < margin {
			first, found, nearest = k, true, along/square
		}
	}
	return first, found
}

// centre sets dst to the offset of the centre that the direction stands for.
func (c *Cell) centre(dst []float64) []float64 {
	copy(dst, c.direction)
	scale(dst, c.length/2/dot(c.direction, c.axis))
	return dst
}

// constraint sets dst to cos θ times the axis, less n·sin θ, for site k.
func (c *Cell) constraint(dst []float64, k int) {
	axis := c.axis[:len(dst)]
	if k == infinity {
		copy(dst, axis)
		return
	}
	fromSite, point, other := c.offset(k)[:len(dst)], c.point(k)[:len(dst)], c.point(c.other)[:len(dst)]
	var square, product float64
	for col := range dst {
		d := point[col] - other[col]
		dst[col] = d
		square += d * d
		product += d * fromSite[col]
	}
	shorter := dst // both offsets have the same part off the axis, and the shorter has it more exactly
	if c.squares[k] < square {
		shorter = fromSite
	}
	inverse := 1 / (math.Sqrt(square) * math.Sqrt(c.squares[k]))
	across := c.length * inverse
	along := product*inverse + across*dot(shorter, axis)
	for col := range dst {
		dst[col] = along*axis[col] - across*shorter[col]
	}
}
