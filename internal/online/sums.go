package online

import "math"

// maxWeight keeps the stored sums finite: a squared distance is below 2^830,
// and fewer than 2^64 are added.
const maxWeight = 0x1p64

// sums holds the error and the utility that each unit has accumulated. They
// all decay alike, so rather than shrink every sum at every step it gives ever
// more weight to what is added.
type sums struct {
	weight       float64 // a stored sum is this times the true one; from 1 to maxWeight
	errors       scores
	negUtilities scores // the utilities, negated, so that the least is the greatest
}

// Error returns the accumulated error of a unit.
func (s *sums) Error(unit int) float64 { return s.errors.values[unit] / s.weight }

// Utility returns the accumulated utility of a unit.
func (s *sums) Utility(unit int) float64 { return -s.negUtilities.values[unit] / s.weight }

// AddError adds to the error of a unit.
func (s *sums) AddError(unit int, amount float64) {
	s.errors.set(unit, s.errors.values[unit]+float64(amount*s.weight))
}

// AddUtility adds an amount, which is not negative, to the utility of a unit.
func (s *sums) AddUtility(unit int, amount float64) {
	s.negUtilities.values[unit] -= float64(amount * s.weight)
}

// ScaleError multiplies the error of a unit.
func (s *sums) ScaleError(unit int, factor float64) {
	s.errors.set(unit, s.errors.values[unit]*factor)
}

// Inherit gives a unit the error of its first parent, and the mean of its
// parents' utilities.
func (s *sums) Inherit(unit, first, second int) {
	s.errors.set(unit, s.errors.values[first])
	s.negUtilities.set(unit, (s.negUtilities.values[first]+s.negUtilities.values[second])/2)
}

// Decay takes a fraction, which is below 1, from every error and utility.
func (s *sums) Decay(fraction float64) {
	if s.weight /= 1 - fraction; s.weight > maxWeight {
		s.weight /= maxWeight
		s.errors.scale(1 / maxWeight)
		s.negUtilities.scale(1 / maxWeight)
	}
}

// Worst returns the first unit with the greatest error.
func (s *sums) Worst() int { return s.errors.greatest() }

// LeastUseful returns the first unit with the least utility.
func (s *sums) LeastUseful() int { return s.negUtilities.greatest() }

// appendSums gives the next unit its stored sums.
func (s *sums) appendSums(errorSum, utilitySum float64) {
	s.errors.append(errorSum)
	s.negUtilities.append(-utilitySum)
}

// dropSums keeps a removed unit from being the worst or the least useful.
func (s *sums) dropSums(unit int) {
	s.errors.set(unit, math.Inf(-1))
	s.negUtilities.set(unit, math.Inf(-1))
}
