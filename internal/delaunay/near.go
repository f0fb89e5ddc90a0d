package delaunay

import (
	"context"
	"math"
	"slices"
)

// leafSites is the most sites in a leaf of the k-d tree. The root is node 1, and has all the distinct sites. The
// children of a node have the first and the second half of its sites.
const leafSites = 6

// A box has its least and its greatest corner.
type box struct{ lo, hi [maxFenceDim]float64 }

// bound sets the boxes of a node and of those below it.
func (s *Sites) bound(ctx context.Context, node int, sites []int) {
	lo, hi := s.extent(ctx, sites)
	copy(s.boxes[node].lo[:], lo)
	copy(s.boxes[node].hi[:], hi)
	if len(sites) > leafSites {
		s.bound(ctx, 2*node, sites[:len(sites)/2])
		s.bound(ctx, 2*node+1, sites[len(sites)/2:])
	}
}

// findNear lists the sites that may bound the cell, and measures them.
func (c *Cell) findNear() {
	if c.boxes == nil {
		c.near = c.distinct
		for _, k := range c.near {
			c.measure(k)
		}
		return
	}
	c.near, c.unit = c.near[:0], 0
	c.fence.reset()
	c.visit(1, c.distinct)
	c.near = slices.DeleteFunc(c.near, func(k int) bool {
		y := c.image(k)
		return c.fence.encloses(&y, &image{})
	})
}

// visit takes the nearer child first, so that the fence soon has its final shape.
func (c *Cell) visit(node int, sites []int) {
	if len(sites) <= leafSites {
		for _, k := range sites {
			if k != c.site {
				c.consider(k)
			}
		}
		return
	}
	halves := [2][]int{sites[:len(sites)/2], sites[len(sites)/2:]}
	var least, most [2]float64
	for i := range halves {
		least[i], most[i] = c.squaresTo(&c.boxes[2*node+i])
	}
	order := [2]int{0, 1}
	if least[1] < least[0] {
		order = [2]int{1, 0}
	}
	for _, i := range order {
		if !c.rulesOut(&c.boxes[2*node+i], least[i], most[i]) {
			c.visit(2*node+i, halves[i])
		}
	}
}

func (c *Cell) consider(k int) {
	if c.measure(k); c.unit == 0 {
		c.unit = math.Sqrt(c.squares[k])
	}
	if y := c.image(k); !c.fence.encloses(&y, &image{}) {
		c.near = append(c.near, k)
		c.fence.extend(y)
	}
}

func (c *Cell) image(k int) (y image) {
	copy(y[:], c.offset(k))
	scale(y[:], c.unit/c.squares[k])
	return y
}

// squaresTo returns the least and the greatest squared distance to a box.
func (c *Cell) squaresTo(b *box) (least, most float64) {
	for col, v := range c.point(c.site) {
		gap, reach := max(b.lo[col]-v, v-b.hi[col], 0), max(v-b.lo[col], b.hi[col]-v)
		least, most = least+gap*gap, most+reach*reach
	}
	return least, most
}

// rulesOut reports whether the fence encloses the images of all points in a box.
func (c *Cell) rulesOut(b *box, least, most float64) bool {
	if least == 0 {
		return false
	}
	var middle, half image
	near, far := c.unit/least, c.unit/most
	for col, v := range c.point(c.site) {
		lo, hi := b.lo[col]-v, b.hi[col]-v
		lo, hi = min(lo*near, lo*far), max(hi*near, hi*far)
		middle[col], half[col] = (lo+hi)/2, (hi-lo)/2
	}
	return c.fence.encloses(&middle, &half)
}
