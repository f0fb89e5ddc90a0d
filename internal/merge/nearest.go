package merge

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A gap is the mean squared distance between the units of two sets, each known by a member.
type gap struct {
	a, b int
	size float64
}

// Nearest joins sets of units until k are left, those with the least mean
// squared distance between their units first. While there are over 90 sets it
// joins several pairs between measurements, so that all the searches together
// cost about twice the first.
func Nearest(sets disjoint.Sets, units *rows.Block, k int) error {
	for {
		labels, n := sets.Labels()
		if n <= k {
			return nil
		}
		gaps, err := nearestGaps(units, labels, n)
		if err != nil {
			return err
		}
		slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(a.size, b.size) })
		batch := max(1, int(min(float64(n)/3, float64(n)*float64(n)/4096)))
		for goal := max(k, n-batch); n > goal; gaps = gaps[1:] {
			if sets.Join(gaps[0].a, gaps[0].b) {
				n--
			}
		}
	}
}

// nearestGaps returns the gap from each of n sets to its nearest.
//
// A gap is the squared distance between two means plus both variances. So with
// each set's deviation as one more column, it is a search from the mean.
func nearestGaps(units *rows.Block, labels []int, n int) ([]gap, error) {
	means, variances, members := moments(units, labels, n)
	lifted := means.Clone()
	for set, v := range variances {
		lifted.Row(set)[units.Cols] = math.Sqrt(v)
	}
	found, err := search.New(lifted).Search(context.Background(), "", means.Source(), 2)
	if err != nil {
		return nil, err
	}
	gaps := make([]gap, n)
	for set := range gaps {
		other := found[2*set]
		if other.Unit == set {
			other = found[2*set+1]
		}
		gaps[set] = gap{members[set], members[other.Unit], other.SqDist + variances[set]}
	}
	return gaps, nil
}

// moments returns each set's mean, with a spare column, its variance and a member.
func moments(units *rows.Block, labels []int, n int) (means *rows.Block, variances []float64, members []int) {
	means, variances, members = rows.NewBlock(n, units.Cols+1), make([]float64, n), make([]int, n)
	sizes := make([]float64, n)
	for u, set := range labels {
		members[set] = u
		sizes[set]++
		mean := means.Row(set)
		for c, v := range units.Row(u)[:units.Cols] {
			d := v - mean[c]
			mean[c] += d / sizes[set]
			variances[set] += d * (v - mean[c])
		}
	}
	for set := range variances {
		variances[set] /= sizes[set]
	}
	return means, variances, members
}
