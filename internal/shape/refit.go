package shape

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
	"github.com/topomap/topomap/internal/shape/homology"
)

// A refit covers rows with cells of one radius, however dense they are. Only
// where they are too sparse for that are its cells larger.
type refit struct {
	units *rows.Block // the means of the cells
	index *search.Index
	rows  int     // that it covers
	floor float64 // the radius of the cells, where the rows allow it
	// reach is, for each unit, the longest distance to another that its cell and
	// the gaps between its rows can explain.
	reach []float64
	links []homology.Edge // the pairs of which one reaches the other, at their distance
}

// newRefit returns the finest refit of a sample that has about so many units at most,
// and is not linked too densely. Noise in many columns thus makes it coarser.
func newRefit(ctx context.Context, s *sample, units int) (*refit, error) {
	picks := s.withoutLoners(2)
	pilot, err := newSample(ctx, pick(s.Block, picks[:min(len(picks), units/3)]))
	if err != nil {
		return nil, err
	}
	floor := quantile(upTo(pilot.Len), 0.5, func(row int) float64 { return math.Sqrt(pilot.around(row)[0].SqDist) })
	points, gaps := pick(s.Block, picks), make([]float64, len(picks))
	for i, row := range picks {
		gaps[i] = s.gaps[row]
	}
	index, dimension := search.New(points), s.dimension(picks)
	share := max(0.5, min(dimension/4, 1.25)) // of a gap; in more dimensions, a smaller cell holds too few rows
	for floor = max(floor, share*s.gap(picks, 0.5), math.Sqrt(tiny)); ctx.Err() == nil; floor *= 1.25 {
		r := &refit{rows: len(picks), floor: floor}
		r.cover(ctx, index, gaps, share-0.25)
		if dimension < 1.8 { // One wide gap breaks a curve, which has no way around it.
			floats.Scale(1.5, r.reach)
		}
		if r.units.Len <= units+units/4 && r.link(1500*int64(units)) {
			return r, ctx.Err()
		}
	}
	return nil, ctx.Err()
}

// cover places the units. A cell's radius is at least a share of the gap at its seed.
func (r *refit) cover(ctx context.Context, points *search.Index, gaps []float64, share float64) {
	radius := func(row int) float64 { return max(r.floor, share*gaps[row]) }
	seeds, cells := net(ctx, points, radius)
	r.units, r.reach = rows.NewBlock(len(seeds), points.Units.Cols), make([]float64, len(seeds))
	counts := make([]float64, len(seeds))
	for row, unit := range cells {
		counts[unit]++
		mean := r.units.Row(unit)
		for c, v := range points.Units.Row(row) {
			mean[c] += (v - mean[c]) / counts[unit]
		}
		// Two gaps span the largest hole that sampling leaves. Cells that are large beside the gaps add their width.
		r.reach[unit] = max(r.reach[unit], 2*gaps[row], 2.6*radius(seeds[unit])+0.7*gaps[row])
	}
	r.index = search.New(r.units)
}

// link links the units. It gives up if they have over 160 links each, or more pairs of links meet than wedges.
func (r *refit) link(wedges int64) bool {
	var near []search.Match
	for a, reach := range r.reach {
		near = r.index.Within(near[:0], r.units.Row(a), reach*reach)
		for _, m := range near {
			if b := m.Unit; reach > r.reach[b] || reach == r.reach[b] && a < b {
				r.links = append(r.links, homology.Edge{A: int32(a), B: int32(b), At: math.Sqrt(m.SqDist)})
			}
		}
		if len(r.links) > 80*r.units.Len {
			return false
		}
	}
	return homology.Wedges(r.units.Len, r.links) <= wedges
}

func (r *refit) unit(u int32) []float64 { return r.units.Row(int(u)) }

func (r *refit) positions(units []int32) (points [][]float64) {
	for _, u := range units {
		points = append(points, r.unit(u))
	}
	return points
}

func (r *refit) distance(a, b int32) float64 { return math.Sqrt(kernel.SqDist(r.unit(a), r.unit(b))) }

// net makes a seed of each point that is outside the radii of the earlier seeds. It returns
// the seeds, and for each point the place among them of the nearest that covers it.
func net(ctx context.Context, points *search.Index, radius func(point int) float64) (seeds, cells []int) {
	n := points.Units.Len
	cells, least := make([]int, n), slices.Repeat([]float64{math.Inf(1)}, n)
	var near []search.Match
	for point := range n {
		if !math.IsInf(least[point], 1) || point > 0 && ctx.Err() != nil {
			continue
		}
		near = points.Within(near[:0], points.Units.Row(point), radius(point)*radius(point))
		for _, m := range near {
			if m.SqDist < least[m.Unit] {
				cells[m.Unit], least[m.Unit] = len(seeds), m.SqDist
			}
		}
		seeds = append(seeds, point)
	}
	return seeds, cells
}
