package online

import "math"

// maxWeight keeps the stored sums finite: a squared distance is below 2^830,
// and fewer than 2^64 are added.
const maxWeight = 0x1p64

// ledger holds the error and the utility that each unit has accumulated. They
// all decay alike, so rather than shrink every sum at every step it gives ever
// more weight to what is added.
type ledger struct {
	weight  float64 // a stored sum is this times the true one; from 1 to maxWeight
	errors  scores
	useless scores // the utilities, negated, so that the least is the greatest
}

// Error returns the accumulated error of a unit.
func (l *ledger) Error(unit int) float64 { return l.errors.values[unit] / l.weight }

// Utility returns the accumulated utility of a unit.
func (l *ledger) Utility(unit int) float64 { return -l.useless.values[unit] / l.weight }

// AddError adds to the error of a unit.
func (l *ledger) AddError(unit int, amount float64) {
	l.errors.set(unit, l.errors.values[unit]+float64(amount*l.weight))
}

// AddUtility adds an amount, which is not negative, to the utility of a unit.
func (l *ledger) AddUtility(unit int, amount float64) {
	l.useless.values[unit] -= float64(amount * l.weight)
}

// ScaleError multiplies the error of a unit.
func (l *ledger) ScaleError(unit int, factor float64) {
	l.errors.set(unit, l.errors.values[unit]*factor)
}

// Inherit gives a unit the error of its first parent, and the mean of its
// parents' utilities.
func (l *ledger) Inherit(unit, first, second int) {
	l.errors.set(unit, l.errors.values[first])
	l.useless.set(unit, (l.useless.values[first]+l.useless.values[second])/2)
}

// Decay takes a fraction, which is below 1, from every error and utility.
func (l *ledger) Decay(fraction float64) {
	if l.weight /= 1 - fraction; l.weight > maxWeight {
		l.weight /= maxWeight
		l.errors.scale(1 / maxWeight)
		l.useless.scale(1 / maxWeight)
	}
}

// Worst returns the first unit with the greatest error.
func (l *ledger) Worst() int { return l.errors.greatest() }

// LeastUseful returns the first unit with the least utility.
func (l *ledger) LeastUseful() int { return l.useless.greatest() }

// open starts the account of the next unit with the given stored sums.
func (l *ledger) open(errorSum, utilitySum float64) {
	l.errors.append(errorSum)
	l.useless.append(-utilitySum)
}

// close takes a unit out of the running.
func (l *ledger) close(unit int) {
	l.errors.set(unit, math.Inf(-1))
	l.useless.set(unit, math.Inf(-1))
}
