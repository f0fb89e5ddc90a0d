package online

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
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

// EmptyState returns the state of a learner that has had no units.
func EmptyState() *State { return &State{Weight: 1} }

// StateOf returns a state with a copy of the given units, and no edges. ids is
// nil for IDs from 0, or holds a different one for each unit, in any order.
func StateOf[ID ~int64](units *rows.Block, ids []ID) (*State, error) {
	if units.Len > MaxUnits {
		return nil, fmt.Errorf("%w: %d units, and the limit for an online learner is %d", fault.ErrTooLarge, units.Len, MaxUnits)
	}
	idOf := func(unit int) int64 {
		if ids == nil {
			return int64(unit)
		}
		return int64(ids[unit])
	}
	order := make([]int, units.Len)
	for unit := range order {
		order[unit] = unit
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(idOf(a), idOf(b)) })
	s := &State{Points: make([]float64, 0, units.Len*units.Cols), Weight: 1}
	for _, unit := range order {
		id := idOf(unit)
		if id < 0 || id >= MaxID {
			return nil, fault.Setting(fmt.Sprintf("UnitID(%d)", unit), ID(id), "at least 0 and below 2^62")
		}
		s.Units, s.Points, s.NextID = append(s.Units, Unit{ID: id}), append(s.Points, units.Row(unit)[:units.Cols]...), id+1
	}
	return s, nil
}

// New returns a store in the given state, which it does not keep. On the
// sphere, units are scaled back to length 1 whenever they move.
func New(state *State, cols int, sphere bool) *Store {
	s := new(Store)
	s.restore(state, cols, sphere)
	return s
}

func (s *Store) restore(state *State, cols int, sphere bool) {
	*s = Store{index: index{cols: cols, sphere: sphere}, sums: sums{weight: state.Weight}, nextID: state.NextID}
	s.reset(state.Points)
	for _, unit := range state.Units {
		s.addUnit()
		s.appendSums(unit.Error, unit.Utility)
		s.ids = append(s.ids, unit.ID)
	}
	for _, e := range state.Edges {
		edge := s.Link(int(e.I), int(e.J))
		s.ages[edge], s.counts[edge] = e.Age, e.Count
	}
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
		state.Units = append(state.Units, Unit{s.ids[unit], s.errors.values[unit], -s.negUtilities.values[unit]})
		state.Points = s.AppendPosition(state.Points, unit)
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
