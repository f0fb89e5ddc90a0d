package topomap

import (
	"context"
	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/online"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// Len returns the number of units.
func (s *stream) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.before != nil:
		return len(s.before.state.Units)
	case s.rule == nil:
		return 0
	}
	return s.units.Len()
}

// Steps returns the number of patterns that have been learned.
func (s *stream) Steps() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.before != nil {
		return s.before.steps
	}
	return s.steps
}

// Graph returns an immutable snapshot of the map, with the units in the order
// of their IDs; see [Graph.UnitID]. While another goroutine learns a frame, it
// is the map from just before or just after that frame.
//
// A link's Count is the number of patterns that have chosen it since it was
// made, and its Strength is 1. The snapshot of a learner without units has no
// nodes; it can be saved, but not searched.
func (s *stream) Graph() *Graph {
	if s.rule == nil {
		return newGraph(emptyCodebook(0, rows.Space{}), nil)
	}
	s.mu.Lock()
	state := s.now().state
	s.mu.Unlock()
	edges := s.rule.shown(state)
	links := make([]Link, len(edges))
	for n, edge := range edges {
		links[n] = Link{I: int(edge.I), J: int(edge.J), Count: float64(edge.Count), Strength: 1}
	}
	return newGraph(s.codebook(state), links)
}

// codebook returns the units of a state.
func (in inputs) codebook(state *online.State) *Codebook {
	inSpace, ids := rows.NewBlock(len(state.Units), in.cols), make([]UnitID, len(state.Units))
	if len(ids) == 0 {
		return emptyCodebook(in.cols, in.space)
	}
	for n, unit := range state.Units {
		ids[n] = UnitID(unit.ID)
		for c, x := range state.Points[n*in.cols:][:in.cols] {
			inSpace.Row(n)[c] = max(-fault.MaxValue, min(x, fault.MaxValue))
		}
	}
	units := inSpace.Clone()
	in.space.Leave(units)
	c, err := newCodebook(context.Background(), units, in.space)
	if err != nil { // At the very limits of size, rounding can bar a unit's way back into the space.
		c = &Codebook{units: units, index: search.New(inSpace), space: in.space}
	}
	c.columns, c.ids = in.columns, ids
	return c
}
