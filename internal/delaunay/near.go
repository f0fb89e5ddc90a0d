package delaunay

import (
	"math"
	"slices"
)

// leafSites is the most sites in a leaf of the k-d tree.
const leafSites = 4

// findNear lists the sites that may bound the cell, and measures them.
func (c *Cell) findNear() {
	if c.neighbours != nil || !c.fenced {
		if c.near = c.distinct; c.neighbours != nil {
			c.near = c.neighbours[c.site]
		}
		for _, k := range c.near {
			c.measure(k)
		}
		return
	}
	c.near, c.unit = c.near[:0], 0
	c.fence.reset()
	c.visit(1)
	c.near = slices.DeleteFunc(c.near, func(k int) bool {
		y := c.image(k)
		return c.fence.encloses(&y, &image{})
	})
}

// visit takes the nearer child first, so that the fence soon has its final shape.
func (c *Cell) visit(node int) {
	if sites := c.tree.Members[node]; len(sites) <= leafSites {
		for _, k := range sites {
			if int(k) != c.site {
				c.consider(int(k))
			}
		}
		return
	}
	var least, most [2]float64
	for i := range least {
		least[i], most[i] = c.squaresTo(c.tree.Box(2*node + i))
	}
	for i := range least {
		if least[1] < least[0] {
			i = 1 - i
		}
		if !c.rulesOut(c.tree.Box(2*node+i), least[i], most[i]) {
			c.visit(2*node + i)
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
func (c *Cell) squaresTo(box []float64) (least, most float64) {
	for col, v := range c.point(c.site) {
		gap, span := max(box[2*col]-v, v-box[2*col+1], 0), max(v-box[2*col], box[2*col+1]-v)
		least, most = least+gap*gap, most+span*span
	}
	return least, most
}

// rulesOut reports whether the fence encloses the images of all points in a box.
func (c *Cell) rulesOut(box []float64, least, most float64) bool {
	if least == 0 {
		return false
	}
	var middle, half image
	near, far := c.unit/least, c.unit/most
	for col, v := range c.point(c.site) {
		lo, hi := box[2*col]-v, box[2*col+1]-v
		lo, hi = min(lo*near, lo*far), max(hi*near, hi*far)
		middle[col], half[col] = (lo+hi)/2, (hi-lo)/2
	}
	return c.fence.encloses(&middle, &half)
}
