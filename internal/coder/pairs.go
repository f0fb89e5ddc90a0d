package coder

import "github.com/topomap/topomap/internal/kernel"

// pairs holds the matrices that relate each winner to each other one. Row j,
// lane i tells how winner j acts on winner i, and the diagonals are zero.
type pairs struct {
	gain       float64
	targets    []float64 // the winners' projections, padded with ones
	overlap    panel     // c_ij, if the dictionary has a table
	inhibition panel     // of as many lanes as the limit allows
	spare      []float64 // scratch: one tile of the other lanes, or a pattern
}

// Pair ends the selection, which must have found a winner, and sets the
// inhibition of each winner i by each other winner j to
//
//	gain·c_ij·(p_j − c_ij·p_i) / (p_i − c_ij·p_j),  or 0 if c_ij ≤ 0.
func (c *Contest) Pair(gain float64) {
	n := len(c.Winners)
	lanes := padded(n)
	c.gain, c.targets = gain, grow(c.targets, lanes)
	for i := copy(c.targets, c.Projections); i < lanes; i++ {
		c.targets[i] = 1
	}
	if c.d.table != nil {
		c.overlap.resize(n, lanes)
	} else {
		c.ownPanel.pack(c.d.Units, c.Winners)
		c.vectors = appendRows(c.vectors[:0], c.d.Units, c.Winners)
	}
	if room := c.d.limits.Pairs / n; lanes > room {
		lanes = room / tileLanes * tileLanes
	}
	c.inhibition.resize(n, lanes)
	for lane := 0; lane < lanes; lane += tileLanes {
		tile, width := c.inhibition.tile(lane)
		c.fillInhibition(tile, lane, width)
	}
}

// fillInhibition computes the tile of inhibitions that starts at a lane.
func (c *Contest) fillInhibition(tile []float64, lane, width int) {
	correlations, end := tile, min(lane+width, len(c.Winners))
	switch {
	case c.d.table != nil:
		correlations, _ = c.overlap.tile(lane)
		c.lookUp(correlations, c.lanes[lane:end], width)
	case c.ctx.Err() == nil:
		weights, _ := c.ownPanel.tile(lane)
		kernel.Multiply(tile, width, c.vectors, weights, width, len(c.Winners), c.ownPanel.depth)
	default:
		return
	}
	for i := lane; i < end; i++ {
		correlations[i*width+i-lane] = 0
	}
	kernel.Inhibit(tile, correlations, c.Projections, c.targets[lane:][:width], c.gain)
}

// lookUp fills a tile with every winner's correlations with the given lanes.
func (c *Contest) lookUp(tile []float64, lanes []int, width int) {
	n := c.d.panel.lanes
	for j, from := range c.lanes {
		dst, src := tile[j*width:][:width], c.d.table[from*n:][:n]
		clear(dst[len(lanes):])
		for i, lane := range lanes {
			dst[i] = src[lane]
		}
	}
}

// inhibit sets dst, which is padded, to the sum of the inhibitions on each
// winner, each times the strength of the winner that it comes from.
func (c *Contest) inhibit(dst, strengths []float64) {
	n := len(c.Winners)
	c.inhibition.multiply(dst, strengths[:n])
	for lane := c.inhibition.lanes; lane < len(dst); lane += tileLanes {
		width := min(tileLanes, len(dst)-lane)
		c.spare = grow(c.spare, n*width)
		c.fillInhibition(c.spare, lane, width)
		kernel.Multiply(dst[lane:], 0, strengths, c.spare, width, 1, n)
	}
}

// Reproject returns Σ_j c_ij·y_j for each winner i, with the sum over all the
// winners. It follows Pair, and its result lasts until the next Start.
func (c *Contest) Reproject(y []float64) []float64 {
	dst := c.targets
	if c.d.table != nil {
		c.overlap.multiply(dst, y)
		for i, own := range y {
			dst[i] += own
		}
	} else { // The sum is w_i·x̂.
		c.spare = grow(c.spare, c.d.Units.Stride)
		kernel.Combine(c.spare, c.d.Units.Data, c.Winners, y)
		c.ownPanel.multiply(dst, c.spare)
	}
	return dst[:len(y)]
}
