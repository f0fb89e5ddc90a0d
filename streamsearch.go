package topomap

import (
	"cmp"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
)

// A UnitMatch is a unit of an online learner and its squared distance from a
// pattern, in the learner's [Space].
//
// The learners' Nearest, NearestK, Within, Position and Neighbours read the live
// map, and give what a snapshot would. They are for the goroutine that teaches.
// They allocate only to make room for a larger answer than before.
type UnitMatch struct {
	Unit   UnitID
	SqDist float64
}

// Nearest returns the unit nearest to v, without learning it or taking a
// snapshot. It is for the goroutine that teaches; see [UnitMatch].
func (s *stream) Nearest(v mat.Vector) (UnitMatch, error) {
	nearest := [1]UnitMatch{{Unit: NoUnit}}
	err := s.NearestK(nearest[:], v)
	return nearest[0], err
}

// NearestK fills dst with the len(dst) units nearest to v, nearest first, with
// ties going to the lower ID. It is for the goroutine that teaches.
func (s *stream) NearestK(dst []UnitMatch, v mat.Vector) error {
	pattern, err := s.core.Pattern(v)
	if err != nil {
		return err
	}
	if err := checkK(len(dst), s.units.Len(), "learner"); err != nil {
		return err
	}
	s.appendMatches(dst[:0], s.units.Nearest(pattern, len(dst)), pattern)
	return nil
}

// Within appends the units within a radius of v to dst, nearest first; see
// [Codebook.Within]. It is for the goroutine that teaches.
func (s *stream) Within(dst []UnitMatch, v mat.Vector, radius float64) ([]UnitMatch, error) {
	pattern, err := s.core.Pattern(v)
	if err := cmp.Or(err, fault.CheckRadius(radius)); err != nil {
		return dst, err
	}
	return s.appendMatches(dst, s.units.Within(pattern, radius*radius), pattern), nil
}

func (s *stream) appendMatches(dst []UnitMatch, units []int32, pattern []float64) []UnitMatch {
	for _, unit := range units {
		dst = append(dst, UnitMatch{UnitID(s.units.ID(int(unit))), s.units.SqDist(int(unit), pattern)})
	}
	return dst
}

// Position appends the coordinates of a unit to dst. They are the rows' own, as
// in [Codebook.Units]. It is for the goroutine that teaches.
func (s *stream) Position(dst []float64, id UnitID) ([]float64, error) {
	unit, err := s.core.Unit(int64(id))
	if err != nil {
		return dst, err
	}
	n, cols := len(dst), s.core.Cols
	dst = s.units.AppendPosition(dst, unit)
	s.core.Space.Leave(&rows.Block{Len: 1, Cols: cols, Stride: cols, Data: dst[n:]})
	return dst, nil
}

// Neighbours appends to dst the units that a snapshot would link to the given
// one, by rising ID. It is for the goroutine that teaches.
func (s *stream) Neighbours(dst []UnitID, id UnitID) ([]UnitID, error) {
	unit, err := s.core.Unit(int64(id))
	if err != nil {
		return dst, err
	}
	for _, other := range s.units.Neighbours(unit, s.resolution) {
		dst = append(dst, UnitID(s.units.ID(int(other))))
	}
	return dst, nil
}
