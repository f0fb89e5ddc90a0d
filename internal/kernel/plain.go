// Package kernel holds the inner loops.
package kernel

import "math"

// Reference returns the squared distance that defines which unit is nearest.
func Reference(x, w []float64) float64 {
	var s float64
	w = w[:len(x)]
	for c := range x {
		d := x[c] - w[c]
		s += float64(d * d) // The conversion forbids a fused multiply-add.
	}
	return s
}

// Widen copies src to the start of dst.
func Widen(dst []float64, src []float32) {
	for i, v := range src {
		dst[i] = float64(v)
	}
}

// InRange reports whether no value is NaN or above limit in size.
func InRange(x []float64, limit float64) bool {
	for _, v := range x {
		if !(math.Abs(v) <= limit) {
			return false
		}
	}
	return true
}

// Divide divides x by the same places of by.
func Divide(x, by []float64) {
	for i := range x {
		x[i] /= by[i]
	}
}

// Scale multiplies x by factor.
func Scale(x []float64, factor float64) {
	for i := range x {
		x[i] *= factor
	}
}

// SumSquares returns the squared length of x.
func SumSquares(x []float64) (s float64) {
	for _, v := range x {
		s += v * v
	}
	return s
}

// Pull adds h·(x − w) to sum.
func Pull(sum, x, w []float64, h float64) {
	for i := range sum {
		sum[i] += h * (x[i] - w[i])
	}
}

// SqDists sets dst[i] to the squared distance from x to row picks[i] of units,
// whose rows are as long as x. That length must be a multiple of 8. The sums
// are not in the order of Reference, and so differ from it by rounding.
func SqDists(dst, x, units []float64, picks []int32) {
	for i, u := range picks {
		dst[i] = Reference(x, units[int(u)*len(x):])
	}
}
