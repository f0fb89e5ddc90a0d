package online

import (
	"cmp"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/fault"
)

// State is all that a Store knows, as plain values. Stores that behave alike
// have equal states.
type State struct {
	Units  []Unit
	Points []float64 // the units' positions, row after row
	Edges  []Edge    // sorted by I and then J
	NextID int64
	Weight float64 // errors and utilities are this times their true values
}

// Unit is a unit of a State.
type Unit struct {
	ID             int64
	Error, Utility float64
}

// Edge is an edge of a State.
type Edge struct {
	I, J  int32 // I < J
	Age   int32
	Count uint64 // the times that Hebb chose it
}

// Initial returns the state of new units, with IDs from 0, at the given points.
func Initial(points []float64, cols int) *State {
	units := make([]Unit, len(points)/cols)
	for i := range units {
		units[i].ID = int64(i)
	}
	return &State{Units: units, Points: points, NextID: int64(len(units)), Weight: 1}
}

// New returns a store in the given state, which it does not keep. On the
// sphere, units are scaled back to length 1 whenever they move.
func New(state *State, cols int, sphere bool) *Store {
	s := &Store{index: index{cols: cols, sphere: sphere}, ledger: ledger{weight: state.Weight}, nextID: state.NextID}
	s.reset(state.Points)
	for _, unit := range state.Units {
		s.addUnit()
		s.open(unit.Error, unit.Utility)
		s.ids = append(s.ids, unit.ID)
	}
	for _, e := range state.Edges {
		edge := s.Link(int(e.I), int(e.J))
		s.ages[edge], s.counts[edge] = e.Age, e.Count
	}
	return s
}

// State returns a copy of the store's state.
func (s *Store) State() *State {
	state := &State{
		Units:  make([]Unit, 0, s.live),
		Points: make([]float64, 0, s.live*s.cols),
		Edges:  make([]Edge, 0, len(s.ages)-len(s.spare)),
		NextID: s.nextID,
		Weight: s.weight,
	}
	numbers := s.appendNumbers(make([]int32, 0, len(s.ids)))
	for unit, i := range numbers {
		if i == absent {
			continue
		}
		state.Units = append(state.Units, Unit{s.ids[unit], s.errors.values[unit], -s.useless.values[unit]})
		state.Points = s.appendPosition(state.Points, unit)
		start := len(state.Edges)
		for _, end := range s.ends[unit] {
			if j := numbers[end.other]; i < j {
				state.Edges = append(state.Edges, Edge{i, j, s.ages[end.edge], s.counts[end.edge]})
			}
		}
		slices.SortFunc(state.Edges[start:], compareEdges)
	}
	return state
}

func compareEdges(a, b Edge) int { return cmp.Or(cmp.Compare(a.I, b.I), cmp.Compare(a.J, b.J)) }

// Encode writes the state.
func (s *State) Encode(e *container.Encoder) {
	e.Uint64(uint64(s.NextID))
	e.Float(s.Weight)
	container.WriteList(e, s.Units, func(unit Unit) {
		e.Uint64(uint64(unit.ID))
		e.Float(unit.Error)
		e.Float(unit.Utility)
	})
	e.Floats(s.Points)
	container.WriteList(e, s.Edges, func(edge Edge) {
		e.Int(int(edge.I))
		e.Int(int(edge.J))
		e.Int(int(edge.Age))
		e.Uint64(edge.Count)
	})
}

// Decode reads a state of units with cols columns. It makes d fail unless a
// store can work with the state.
func Decode(d *container.Decoder, cols int) *State {
	s := &State{NextID: int64(d.Uint64()), Weight: d.Float()}
	s.Units = container.ReadList(d, 3*container.Word, func() Unit {
		return Unit{int64(d.Uint64()), d.Float(), d.Float()}
	})
	s.Points = d.Floats()
	s.Edges = container.ReadList(d, 4*container.Word, func() Edge {
		return Edge{int32(d.Index(len(s.Units))), int32(d.Index(len(s.Units))), int32(d.Index(MaxAge + 1)), d.Uint64()}
	})
	s.checkUnits(d, cols)
	for n, edge := range s.Edges {
		if edge.I >= edge.J || n > 0 && compareEdges(s.Edges[n-1], edge) >= 0 {
			d.Failf("edge %d is a loop, a repeat or out of order", n)
		}
	}
	return s
}

func (s *State) checkUnits(d *container.Decoder, cols int) {
	const maxSum = 0x1p1000 // out of reach, and far from overflow
	switch {
	case len(s.Units) > MaxUnits:
		d.Failf("%d units, and the limit is %d", len(s.Units), MaxUnits)
	case int64(len(s.Points)) != int64(len(s.Units))*int64(cols):
		d.Failf("%d coordinates for %d units of %d columns", len(s.Points), len(s.Units), cols)
	case !(s.Weight >= 1 && s.Weight <= maxWeight):
		d.Failf("the weight of the errors is %g", s.Weight)
	case s.NextID < 0 || s.NextID > MaxID:
		d.Failf("the next ID is %d", s.NextID)
	}
	last := int64(-1)
	for i, unit := range s.Units {
		if unit.ID <= last || unit.ID >= s.NextID {
			d.Failf("the ID of unit %d is out of order", i)
		}
		if !(min(unit.Error, unit.Utility) >= 0 && max(unit.Error, unit.Utility) <= maxSum) {
			d.Failf("unit %d has the error %g and the utility %g", i, unit.Error, unit.Utility)
		}
		last = unit.ID
	}
	for _, x := range s.Points {
		// Rounding can carry a unit just past the pattern that pulls it.
		if !(math.Abs(x) <= 2*fault.MaxValue) {
			d.Failf("a unit has the coordinate %g", x)
		}
	}
}
