package coder

import (
	"context"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
)

// A Contest is the competition of a dictionary's units for one pattern. It
// keeps its storage from one pattern to the next.
//
// One pattern can take seconds if it has thousands of winners, so the methods
// give up once the context has ended. Their results are then meaningless.
type Contest struct {
	// Winners are the units that have won so far, in order.
	Winners []int
	// Projections holds one for each of them.
	Projections []float64
	// Outputs starts empty, for the rule to fill with one for each of them.
	Outputs []float64

	pattern []float64 // scratch: a padded row
	block   []float64 // the projections of the patterns in hand

	d      *Dictionary
	ctx    context.Context
	margin float64
	field  []float64 // each lane's projection, or 0 once it has won or is out
	leader int       // the lane with the greatest
	lanes  []int     // of the winners, if the dictionary has a table

	onDemand
	pairs
	solver
}

// Start begins the contest among the units whose projection is above margin.
func (c *Contest) Start(margin float64) {
	c.margin = margin
	c.Winners, c.Projections, c.Outputs, c.lanes = c.Winners[:0], c.Projections[:0], c.Outputs[:0], c.lanes[:0]
	c.entrants, c.panel, c.ready = c.d.entrants, &c.d.panel, c.ready[:0]
	c.leader = kernel.Eliminate(c.field, c.field, 0, margin)
}

// Open reports whether any unit has neither won nor been put out.
func (c *Contest) Open() bool { return c.field[c.leader] > 0 }

// AdmitLeader makes a winner of the open unit j with the greatest projection,
// the first of equals, and puts out each unit i with p_i − c_ij·p_j ≤ margin.
func (c *Contest) AdmitLeader() {
	var correlations []float64
	if c.d.table != nil {
		correlations = c.d.table[c.leader*len(c.field):][:len(c.field)]
		c.lanes = append(c.lanes, c.leader)
	} else {
		correlations = c.leaderCorrelations()
	}
	p := c.field[c.leader]
	c.Winners, c.Projections = append(c.Winners, c.entrants[c.leader]), append(c.Projections, p)
	c.field[c.leader] = 0
	c.leader = kernel.Eliminate(c.field, correlations, p, c.margin)
}

// mostAhead is the most rows of correlations that are computed together.
const mostAhead = 32

// onDemand is what a contest needs to compute correlations without a table.
type onDemand struct {
	entrants []int  // the unit in each lane of the field
	panel    *panel // of the entrants

	ready        []int     // the lanes whose correlations have been computed
	correlations []float64 // a row for each of them
	vectors      []float64 // scratch: weight vectors, one after another

	ownEntrants []int // what entrants and panel point to once the field is narrowed
	ownPanel    panel
}

// leaderCorrelations returns the leader's correlation with every lane. A pass
// over the panel is bound by memory, so it also serves the runners-up, many of
// which go on to win.
func (c *Contest) leaderCorrelations() []float64 {
	at := slices.Index(c.ready, c.leader)
	if at < 0 {
		if c.ctx.Err() != nil {
			clear(c.field)
			return c.field
		}
		c.narrow()
		c.listLeaders(min(mostAhead, 1+len(c.Winners)))
		c.vectors = c.vectors[:0]
		for _, lane := range c.ready {
			c.vectors = append(c.vectors, c.d.Units.Row(c.entrants[lane])...)
		}
		c.correlations = grow(c.correlations, len(c.ready)*len(c.field))
		c.panel.multiply(c.correlations, c.vectors)
		at = 0
	}
	return c.correlations[at*len(c.field):][:len(c.field)]
}

// listLeaders sets ready to the n open lanes with the greatest projections, in
// the order in which they would lead.
func (c *Contest) listLeaders(n int) {
	best, least := c.ready[:0], 0.0
	for lane, p := range c.field {
		if p <= least {
			continue
		}
		best = append(best[:min(len(best), n-1)], lane)
		for i := len(best) - 1; i > 0 && c.field[best[i-1]] < p; i-- {
			best[i-1], best[i] = lane, best[i-1]
		}
		if len(best) == n {
			least = c.field[best[n-1]]
		}
	}
	c.ready, c.leader = best, best[0]
}

// narrow drops the closed lanes, once they are so many that it pays to copy the
// others. The open ones keep their order.
func (c *Contest) narrow() {
	open := 0
	for _, p := range c.field {
		if p != 0 {
			open++
		}
	}
	if 2*open > len(c.field) || len(c.Winners) < 2 {
		return
	}
	kept := c.ownEntrants[:0]
	for lane, p := range c.field {
		if p != 0 {
			c.field[len(kept)] = p
			kept = append(kept, c.entrants[lane])
		}
	}
	c.field = c.field[:padded(open)]
	clear(c.field[open:])
	c.ownPanel.pack(c.d.Units, kept)
	c.ownEntrants, c.entrants, c.panel = kept, kept, &c.ownPanel
}
