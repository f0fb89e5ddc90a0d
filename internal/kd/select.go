package kd

import (
	"math"
	"math/bits"
)

// Select reorders keys, and items with them, so that keys[n] has none greater
// before it and none less after it. The greatest of those before it is at from
// or later. It is quickselect, and takes linear time on average. Items of the
// type struct{} cost nothing.
func Select[T any](keys []float64, items []T, n int) (from int) {
	lo, hi, state := 0, len(keys), uint64(1)
	for hi-lo > 1 {
		part := keys[lo:hi]
		state = state*6364136223846793005 + 1442695040888963407
		third := len(part) / 3
		at, _ := bits.Mul64(state, uint64(len(part)-2*third))
		a, b, c := part[at], part[int(at)+third], part[int(at)+2*third]
		pivot := max(min(a, b), min(max(a, b), c))
		cut := lo + partition(part, items[lo:hi], pivot)
		if cut == lo { // The pivot is the least, so split off all that equal it.
			if cut += partition(part, items[lo:hi], math.Nextafter(pivot, math.Inf(1))); n < cut || cut == lo {
				break
			}
		}
		if n < cut {
			hi = cut
		} else {
			lo, from = cut, lo
		}
	}
	return from
}

// partition moves the keys below pivot to the front, and counts them.
// It has no branch to mispredict.
func partition[T any](keys []float64, items []T, pivot float64) (below int) {
	items = items[:len(keys)]
	for i, key := range keys {
		keys[i], keys[below] = keys[below], key
		items[i], items[below] = items[below], items[i]
		step := 0
		if key < pivot {
			step = 1
		}
		below += step
	}
	return below
}
