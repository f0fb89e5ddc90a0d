package online

import "slices"

// Limits that keep seats within a key, ages within an int32, and IDs far from overflow.
const (
	MaxID    = 1 << 62
	MaxUnits = 1 << 22
	MaxAge   = 1<<31 - 2
)

// Store is a set of units with their edges. A unit's number lasts until
// [Store.Compact] is called, and its ID until it is removed.
type Store struct {
	index
	edges
	sums

	ids    []int64 // rising
	nextID int64

	numbers   []int32 // working memory of Compact
	positions []float64
	detour    detour
}

// Len returns the number of units.
func (s *Store) Len() int { return s.live }

// ID returns the ID of a unit.
func (s *Store) ID(unit int) int64 { return s.ids[unit] }

// Find returns the unit with an ID, if there is one.
func (s *Store) Find(id int64) (unit int, ok bool) {
	unit, ok = slices.BinarySearch(s.ids, id)
	return unit, ok && s.has(unit)
}

// Insert adds a unit without edges, error or utility, and returns it.
func (s *Store) Insert(position []float64) (unit int) {
	s.add(position)
	s.addUnit()
	s.appendSums(0, 0)
	s.ids = append(s.ids, s.nextID)
	s.nextID++
	return len(s.ids) - 1
}

// InsertBetween adds a unit halfway from a to b, as Insert does.
func (s *Store) InsertBetween(a, b int) (unit int) {
	s.positions = s.AppendPosition(s.AppendPosition(s.positions[:0], a), b)
	unit = s.Insert(s.positions[:s.cols])
	s.Pull(unit, s.positions[s.cols:], 0.5)
	return unit
}

// Remove takes out a unit and its edges.
func (s *Store) Remove(unit int) {
	s.isolate(unit)
	s.remove(unit)
	s.dropSums(unit)
}

// PullNeighbours moves every unit that has an edge to the given one a fraction
// of the way to v.
func (s *Store) PullNeighbours(unit int, v []float64, rate float64) {
	s.pull(s.ends[unit], v, rate)
}

// WorstNeighbour returns the first of a unit's neighbours with the greatest
// error. For a unit without edges, it returns the nearest other unit.
func (s *Store) WorstNeighbour(unit int) int {
	if len(s.ends[unit]) == 0 {
		s.positions = s.AppendPosition(s.positions[:0], unit)
		first, second := s.NearestTwo(s.positions)
		if first == unit {
			return second
		}
		return first
	}
	worst, errors := s.ends[unit][0].other, s.errors.values
	for _, end := range s.ends[unit] {
		if other := end.other; errors[other] > errors[worst] || errors[other] == errors[worst] && other < worst {
			worst = other
		}
	}
	return int(worst)
}

// Compact numbers the units anew, in the same order, once the removed ones are
// the majority. That bounds the memory by the number of units that are left.
func (s *Store) Compact() {
	if len(s.ids) > 2*s.live {
		s.renumber()
	}
}

func (s *Store) renumber() {
	errors, negUtilities := s.errors.values, s.negUtilities.values
	s.errors.clear()
	s.negUtilities.clear()
	s.numbers, s.positions = s.appendNumbers(s.numbers[:0]), s.positions[:0]
	for unit, number := range s.numbers {
		if number == absent {
			continue
		}
		for i, end := range s.ends[unit] {
			s.ends[unit][i].other = s.numbers[end.other]
		}
		s.ends[number], s.ends[unit] = s.ends[unit], s.ends[number] // addUnit reuses the memory
		s.ids[number] = s.ids[unit]
		s.appendSums(errors[unit], -negUtilities[unit])
		s.positions = s.AppendPosition(s.positions, unit)
	}
	s.ends, s.ids = s.ends[:s.live], s.ids[:s.live]
	s.reset(s.positions)
}

// appendNumbers appends the number that each unit would have without the
// removed ones, and absent for those.
func (s *Store) appendNumbers(dst []int32) []int32 {
	next := int32(0)
	for unit := range s.ids {
		if s.has(unit) {
			dst = append(dst, next)
			next++
		} else {
			dst = append(dst, absent)
		}
	}
	return dst
}
