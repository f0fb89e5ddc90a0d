package mapplot

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// A span is a range of numbers.
type span struct{ lo, hi float64 }

// tiny is the size below which numbers are too near underflow to be labelled.
const tiny = 1e-290

var emptySpan = span{math.Inf(1), math.Inf(-1)}

// add widens s to hold v, unless it is NaN.
func (s *span) add(v float64) {
	if v < s.lo {
		s.lo = v
	}
	if v > s.hi {
		s.hi = v
	}
}

func (s span) size() float64 { return s.hi - s.lo }

// at returns the number a share of the way along s.
func (s span) at(share float64) float64 { return s.lo + share*s.size() }

// share is the inverse of at.
func (s span) share(v float64) float64 { return (v - s.lo) / s.size() }

// atLeast widens s about its middle to a size.
func (s span) atLeast(size float64) span {
	extra := max(0, size-s.size()) / 2
	return span{s.lo - extra, s.hi + extra}
}

// padded adds a share of s at each end. The result is never too narrow to divide.
func (s span) padded(share float64) span {
	magnitude := max(math.Abs(s.lo), math.Abs(s.hi))
	switch {
	case s.lo > s.hi || magnitude < tiny:
		return span{-1, 1}
	case s.size() < magnitude*1e-13:
		return s.atLeast(magnitude / 5)
	}
	return s.atLeast(s.size() * (1 + 2*share))
}

// ticks returns round numbers in s, as many as suit an axis of some length.
// Unlike gonum's, their labels differ however far from zero the range lies.
func (s span) ticks(length vg.Length) []plot.Tick {
	const spacing = 30 // the least between ticks, in points
	if !(s.size() > 0 && length > 0) || math.IsInf(s.size(), 0) {
		return nil
	}
	var best []plot.Tick
	// Try steps of 5, 2 and 1 times falling powers of ten, until they crowd.
	for power := int(math.Ceil(math.Log10(s.size()))); ; power-- {
		for _, digit := range []float64{5, 2, 1} {
			ticks := s.multiples(digit, power)
			gap := length * vg.Length(digit*math.Pow10(power)/s.size())
			if len(best) >= 2 && gap < max(spacing, widest(ticks)+10) || gap < 1 {
				return best
			}
			best = ticks
		}
	}
}

// multiples returns the multiples in s of digit × 10^power.
func (s span) multiples(digit float64, power int) []plot.Tick {
	step := digit * math.Pow10(power)
	first := math.Ceil(s.lo/step - 1e-9)
	ticks := make([]plot.Tick, max(0, int(math.Floor(s.hi/step+1e-9)-first)+1))
	for i := range ticks {
		v := (first + float64(i)) * step
		ticks[i] = plot.Tick{Value: v, Label: number(v, power)}
	}
	return ticks
}

// number writes v down to the digit for 10^power.
func number(v float64, power int) string {
	var s string
	switch {
	case v == 0 && (power < -5 || power >= 0):
		s = "0"
	case power < -5 || power > 6:
		s = strconv.FormatFloat(v, 'e', max(0, int(math.Floor(math.Log10(math.Abs(v))+1e-9))-power), 64)
	default:
		s = strconv.FormatFloat(v, 'f', max(0, -power), 64)
	}
	return strings.ReplaceAll(s, "-", "−")
}

func widest(ticks []plot.Tick) (width vg.Length) {
	for _, t := range ticks {
		width = max(width, smallText.Width(t.Label))
	}
	return width
}

// quantile returns the value that a share of them, below 1, stay under, or
// zero if there are none. It sorts them.
func quantile[T ~float64](values []T, share float64) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)))]
}
