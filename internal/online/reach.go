package online

import (
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/kernel"
)

// A unit's reach is the square of half its longest edge. If an edge passes
// within r of a point, the squared distance to its nearer end is at most
// r² + reach. So bounds on the reach let the tree of the units find edges too.
//
// Steps do not measure edges. They mark the reach of a unit that is moved or
// added as unknown, and make no edge but at such a unit. Clear then measures
// those units alone.
//
// reaches has, for each level and slot of the tree, a bound on the reach of the
// units under it. It is empty, and costs the steps nothing, until Clear needs it.
type reaches [][]kernel.BlockRow

const unknownReach = math.MaxFloat64

// slack widens a bound by more than rounding can change a squared distance.
const slack = 0x1p-28

// raiseReach makes the bounds in and above a slot at least the given one.
func (t *index) raiseReach(height int, slot int32, reach float64) {
	for {
		b := uint32(slot) / kd.Lanes
		bound := &t.reaches[height][b][uint32(slot)%kd.Lanes]
		if *bound >= reach {
			return
		}
		if *bound, height = reach, height+1; height == len(t.reaches) {
			return
		}
		slot = t.tree.Levels[height].Slot[b]
	}
}

// forgetReaches marks the reach of the far unit of each end as unknown.
func (t *index) forgetReaches(ends []end) {
	slots, leaves := t.tree.Levels[0].Slot, t.reaches[0]
	for _, end := range ends {
		if slot := uint32(slots[end.other]); leaves[slot/kd.Lanes][slot%kd.Lanes] != unknownReach {
			t.raiseReach(0, int32(slot), unknownReach)
		}
	}
}

// extendReaches gives unknown bounds to the blocks of the tree that have none.
func (t *index) extendReaches() {
	levels := t.tree.Levels
	for height := len(t.reaches); height < len(levels); height++ {
		t.reaches = slices.Grow(t.reaches, 1)[:height+1]
		t.reaches[height] = t.reaches[height][:0] // It reuses the memory of an earlier tree.
	}
	for height := len(levels) - 1; height >= 0; height-- {
		for b := len(t.reaches[height]); b < levels[height].Blocks(); b++ {
			t.reaches[height] = append(t.reaches[height], kernel.BlockRow{})
			for lane := range kd.Lanes {
				t.raiseReach(height, int32(b*kd.Lanes+lane), unknownReach)
			}
		}
	}
}

// measureReaches leaves no bound unknown, and returns the greatest.
func (s *Store) measureReaches() float64 {
	s.extendReaches()
	return s.measureBlock(len(s.reaches)-1, 0)
}

func (s *Store) measureBlock(height int, b int32) float64 {
	bounds := &s.reaches[height][b]
	for lane := range int32(kd.Lanes) {
		if bounds[lane] != unknownReach {
			continue
		}
		switch item := s.tree.Levels[height].ItemAt(b*kd.Lanes + lane); {
		case item == absent:
			bounds[lane] = 0
		case height > 0:
			bounds[lane] = s.measureBlock(height-1, item)
		default:
			bounds[lane] = s.measureUnit(item)
		}
	}
	return slices.Max(bounds[:])
}

// measureUnit returns the reach of a unit, and raises those of its neighbours.
func (s *Store) measureUnit(unit int32) (most float64) {
	s.positions = s.AppendPosition(s.positions[:0], int(unit))
	for _, end := range s.ends[unit] {
		reach := s.SqDist(int(end.other), s.positions) * ((1 + slack) / 4)
		s.raiseReach(0, s.tree.Levels[0].Slot[end.other], reach)
		most = max(most, reach)
	}
	return most
}
