package online

import (
	"math"
	"slices"
)

// span is the number of scores, or of bounds, that one bound covers.
const span = 64

// scores holds a number for each unit, and finds the greatest without reading
// them all. It keeps two layers of upper bounds. A bound rises at once with a
// score, and is lowered only when a search finds that it is too high.
type scores struct {
	values []float64
	lower  []float64 // bounds on the values
	upper  []float64 // bounds on the lower bounds
}

func (s *scores) clear() { s.values, s.lower, s.upper = s.values[:0], s.lower[:0], s.upper[:0] }

func (s *scores) append(value float64) {
	unit := len(s.values)
	s.values = append(s.values, value)
	if unit%span == 0 {
		s.lower = append(s.lower, math.Inf(-1))
	}
	if unit%(span*span) == 0 {
		s.upper = append(s.upper, math.Inf(-1))
	}
	s.set(unit, value)
}

func (s *scores) set(unit int, value float64) {
	lower, upper := &s.lower[uint(unit)/span], &s.upper[uint(unit)/(span*span)]
	s.values[unit], *lower, *upper = value, max(*lower, value), max(*upper, value)
}

// scale multiplies every score by a positive factor.
func (s *scores) scale(factor float64) {
	for _, layer := range [][]float64{s.values, s.lower, s.upper} {
		for i := range layer {
			layer[i] *= factor
		}
	}
}

// greatest returns the first unit with the greatest score.
func (s *scores) greatest() int {
	for {
		i := argmax(s.upper)
		j := i*span + argmax(covered(s.lower, i))
		unit := j*span + argmax(covered(s.values, j))
		if s.values[unit] == s.upper[i] {
			return unit
		}
		s.lower[j] = s.values[unit]
		s.upper[i] = slices.Max(covered(s.lower, i))
	}
}

// covered returns the part of a layer that is under bound i.
func covered(layer []float64, i int) []float64 { return layer[i*span : min(len(layer), (i+1)*span)] }

func argmax(values []float64) (at int) {
	most := values[0]
	for i, value := range values {
		if value > most {
			at, most = i, value
		}
	}
	return at
}
