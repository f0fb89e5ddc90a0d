package search

import (
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/median"
	"github.com/topomap/topomap/internal/rows"
)

// minTypical is the least typical squared distance that is safely above underflow.
const minTypical = 0x1p-800

// bulkOf returns a centre of the members, and their typical squared distance from
// it. Any centre gives right results, and the mean gives the least rounding, unless
// outliers have dragged it away. So this is the mean of a sample, without those
// that are over twice the median distance from a medoid.
func bulkOf(units *rows.Block, members []int32) (centre []float64, typical float64) {
	const sampleSize, medoidSample = 128, 15
	sample := spaced(members, sampleSize)
	var squares, sorted [sampleSize]float64
	medianFrom := func(x []float64, picks []int32) float64 {
		kernel.SqDists(squares[:], x, units.Data, picks)
		return median.Of(append(sorted[:0], squares[:len(picks)]...))
	}
	few, least := spaced(sample, medoidSample), math.Inf(1)
	for _, u := range few {
		if m := medianFrom(units.Row(int(u)), few); m < least {
			centre, least = units.Row(int(u)), m
		}
	}
	centre = slices.Clone(centre)
	limit, n := 4*medianFrom(centre, sample), 0.0
	for i, u := range sample {
		if squares[i] <= limit {
			n++
			kernel.Pull(centre, units.Row(int(u)), centre, 1/n)
		}
	}
	if typical = medianFrom(centre, sample); typical < minTypical { // Most of them coincide.
		typical = slices.Max(squares[:len(sample)])
	}
	return centre, typical
}

// spaced returns up to n of the members, evenly spaced.
func spaced(members []int32, n int) []int32 {
	picks := make([]int32, min(n, len(members)))
	for i := range picks {
		picks[i] = members[int64(i)*int64(len(members))/int64(len(picks))]
	}
	return picks
}
