package topomap

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/online"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// NoUnit stands where there is no unit to name.
const NoUnit UnitID = online.NoUnit

// ErrNoUnit reports an ID that names no living unit.
var ErrNoUnit = online.ErrNoUnit

// defaultMaxAge is the age past which the online learners remove an edge.
const defaultMaxAge = 88

// stream has the methods that [OnlineGas] and [GrowingGas] share.
type stream struct {
	core       online.Stream
	units      *online.Store // of core, for the learner's rule; nil in a zero value
	resolution float64       // of a GrowingGas, or zero
}

func skipOf(nan, inf bool) (skip rows.Skip) {
	if nan {
		skip |= rows.SkipNaN
	}
	if inf {
		skip |= rows.SkipInf
	}
	return skip
}

// Observe learns one pattern, and returns the two units that were nearest to
// it, the nearer first. A pattern that becomes a unit is its own nearest, and
// second is [NoUnit] while there is no other. A bad pattern changes nothing.
// Observe allocates only to make room for new units and edges.
func (s *stream) Observe(v mat.Vector) (first, second UnitID, err error) {
	a, b, err := s.core.Observe(v)
	return UnitID(a), UnitID(b), err
}

// Learn takes one step for each row of frame. Sensors deliver neighbouring
// points together, which would drag the units along, so the rows are taken in
// an order drawn from the seed.
//
// A frame is learned whole or not at all: after an error, a cancelled context
// included, the learner is as it was and has announced no change. A frame in
// which every row is skipped is no error. A progress callback may call what other
// goroutines may, and gets an error if it tries to change or search the learner.
func (s *stream) Learn(ctx context.Context, frame mat.Matrix) error { return s.core.Learn(ctx, frame) }

// Remove takes out a unit and its edges. Its neighbours stay, even those that
// are left without an edge. An [OnlineGas] keeps its last two units.
func (s *stream) Remove(id UnitID) error { return s.core.RemoveID(int64(id)) }

// Clear takes the rows of x as places where the data is not. It removes every
// unit within the radius of one, and every edge that passes within it. Edges are
// straight lines, and the radius a distance, in the [Space]. For a map of free
// space pass a scan's hits, and for a map of surfaces points along its rays.
//
// Like Learn, it takes effect whole or not at all, and skips the same rows. Like
// Remove, it leaves the units that only lose edges. It removes units in the order
// of their IDs, and an [OnlineGas] keeps its last two, without their edges.
// Nothing is remembered, so later patterns may bring units and edges back.
func (s *stream) Clear(ctx context.Context, x mat.Matrix, radius float64) error {
	return s.core.Clear(ctx, x, radius)
}

// A Change is the insertion or removal of a unit by an online learner.
type Change struct {
	Unit    UnitID
	Removed bool
	// Parents are the two units between which a new one was put. A unit that was
	// put on a pattern has the nearest, if any, as its first. The rest are NoUnit.
	Parents [2]UnitID
}

// Notify has f hear of every later insertion and removal, in order, in place of
// any earlier listener; f may be nil. It is called just before Observe, Learn,
// Clear or Remove returns, on the same goroutine, and may itself use the learner.
// A listener is not saved.
func (s *stream) Notify(f func(Change)) {
	if f == nil {
		s.core.Notify(nil)
		return
	}
	s.core.Notify(func(c online.Change) {
		f(Change{UnitID(c.ID), c.Removed, [2]UnitID{UnitID(c.Parents[0]), UnitID(c.Parents[1])}})
	})
}

// Len returns the number of units.
func (s *stream) Len() int {
	units, _ := s.core.Counts()
	return units
}

// Steps returns the number of patterns that have been learned.
func (s *stream) Steps() uint64 {
	_, steps := s.core.Counts()
	return steps
}

// Graph returns an immutable snapshot of the map, with the units in the order
// of their IDs; see [Graph.UnitID]. While another goroutine learns a frame, it
// is the map from just before or just after that frame.
//
// A link's Count is the number of patterns that have chosen it since it was
// made, and its Strength is 1. The snapshot of a learner without units has no
// nodes; it can be saved, but not searched.
func (s *stream) Graph() *Graph {
	state := s.core.Snapshot()
	edges := state.Edges
	if s.resolution > 0 {
		edges = state.WithoutShortcuts(s.core.Cols, s.resolution)
	}
	links := make([]Link, len(edges))
	for n, edge := range edges {
		links[n] = Link{I: int(edge.I), J: int(edge.J), Count: float64(edge.Count), Strength: 1}
	}
	return newGraph(codebookOf(state, s.core.Input), links)
}

// codebookOf returns the units of a state.
func codebookOf(state *online.State, in online.Input) *Codebook {
	inSpace, ids := rows.NewBlock(len(state.Units), in.Cols), make([]UnitID, len(state.Units))
	if len(ids) == 0 {
		return emptyCodebook(in.Cols, in.Space)
	}
	for n, unit := range state.Units {
		ids[n] = UnitID(unit.ID)
		for c, x := range state.Points[n*in.Cols:][:in.Cols] {
			inSpace.Row(n)[c] = max(-fault.MaxValue, min(x, fault.MaxValue))
		}
	}
	units := inSpace.Clone()
	in.Space.Leave(units)
	c, err := newCodebook(context.Background(), units, in.Space)
	if err != nil { // At the very limits of size, rounding can put a unit out of the space's range.
		c = &Codebook{units: units, index: search.New(inSpace), space: in.Space}
	}
	c.columns, c.ids = in.Columns, ids
	return c
}
