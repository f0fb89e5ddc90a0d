package shape

import (
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
	"github.com/topomap/topomap/internal/shape/homology"
)

// A refit covers the rows that are not lone with cells of one radius, however
// dense they are. Only where they are too sparse for that are its cells larger.
type refit struct {
	sample   *sample
	kept     []int         // the rows that it covers, the sparsest first
	rows     *search.Index // of those rows
	floor    float64       // the radius of the cells, where the rows allow it
	coarsest float64       // the greatest reach that a cell needs for its own width

	units *rows.Block // the means of the cells
	index *search.Index
	cells []cell
	links []homology.Edge // the pairs of units whose balls meet, at their distance
}

// A cell is the rows of one unit.
type cell struct {
	seed, count int
	reach       float64 // the radius of a ball around the unit; together, the balls cover the shape
}

// newRefit returns the finest refit of a sample that has about so many units at most,
// and is not linked too densely. Noise in many columns thus makes it coarser.
func newRefit(ctx context.Context, s *sample, units int) (*refit, error) {
	some := upTo(min(s.Len, units/3))
	pilot, err := newSample(ctx, pick(s.Block, some))
	if err != nil {
		return nil, err
	}
	share := max(0.5, min(s.dimension(some)/4, 1.25)) // of a gap; in more dimensions, a smaller cell holds too few rows
	floor := quantile(some, 0.5, func(row int) float64 { return math.Sqrt(pilot.around(row)[0].SqDist) })
	kept := s.accompanied()
	index := search.New(pick(s.Block, kept))
	for floor = max(floor, share*s.usual()); ctx.Err() == nil; floor *= 1.25 {
		r := &refit{sample: s, kept: kept, rows: index, floor: floor}
		if r.cover(ctx, share-0.25); r.units.Len <= units+units/4 && r.link(1500*int64(units)) {
			return r, ctx.Err()
		}
	}
	return nil, ctx.Err()
}

// cover places the units. A cell's radius is at least a share of the gap at its seed.
//
// Next to a dense part, a sparse row's neighbours are dense ones, and its gap is too small.
// So each gap spreads to the rows around it, less half of their distance.
func (r *refit) cover(ctx context.Context, share float64) {
	points := r.rows.Units
	spread := make([]float64, points.Len)
	most := 1.2 * r.sample.widest(neighbours) // The widest few gaps are so by chance.
	var near []search.Match
	_, units := net(ctx, points.Len, func(seed int) []search.Match {
		gap := max(spread[seed], min(r.sample.gaps[r.kept[seed]], most))
		radius := max(r.floor, share*gap)
		far := max(radius, 2*(gap-r.floor))
		near = r.rows.Within(near[:0], points.Row(seed), far*far)
		for _, m := range near {
			spread[m.Unit] = max(spread[m.Unit], gap-math.Sqrt(m.SqDist)/2)
		}
		// A gap spans the voids that sampling leaves. A cell that is large beside it adds its own width.
		width := 1.3*radius + 0.35*gap
		r.cells, r.coarsest = append(r.cells, cell{seed: r.kept[seed], reach: max(gap, width)}), max(r.coarsest, width)
		return slices.DeleteFunc(near, func(m search.Match) bool { return m.SqDist > radius*radius })
	})
	r.units = rows.NewBlock(len(r.cells), points.Cols)
	for row, unit := range units {
		r.cells[unit].count++
		addToMean(r.units.Row(unit), points.Row(row), 1/float64(r.cells[unit].count))
	}
	r.index = search.New(r.units)
}

// net makes a seed of each of n points that no earlier seed covers. It returns the
// seeds, and for each point the place among them of the nearest that covers it.
func net(ctx context.Context, n int, covers func(seed int) []search.Match) (seeds, cells []int) {
	cells, least := make([]int, n), slices.Repeat([]float64{math.Inf(1)}, n)
	for point := range n {
		if !math.IsInf(least[point], 1) || point > 0 && ctx.Err() != nil {
			continue
		}
		for _, m := range covers(point) {
			if m.SqDist < least[m.Unit] {
				cells[m.Unit], least[m.Unit] = len(seeds), m.SqDist
			}
		}
		seeds = append(seeds, point)
	}
	return seeds, cells
}

// addToMean moves a mean toward a point that has some share of all the weight.
func addToMean(mean, point []float64, share float64) {
	for c, v := range point {
		mean[c] += (v - mean[c]) * share
	}
}

// link links the units. It gives up if they have over 160 links each, or more pairs of links meet than wedges.
func (r *refit) link(wedges int64) bool {
	var near []search.Match
	for a, own := range r.cells {
		near = r.index.Within(near[:0], r.units.Row(a), 4*own.reach*own.reach)
		for _, m := range near {
			other, length := r.cells[m.Unit], math.Sqrt(m.SqDist)
			if first := own.reach > other.reach || own.reach == other.reach && a < m.Unit; first && length <= own.reach+other.reach {
				r.links = append(r.links, homology.Edge{A: int32(a), B: int32(m.Unit), At: length})
			}
		}
		if len(r.links) > 80*r.units.Len {
			return false
		}
	}
	return homology.Wedges(r.units.Len, r.links) <= wedges
}

// reaches returns the least, the median and the greatest reach.
func (r *refit) reaches() (least, usual, widest float64) {
	all := make([]float64, len(r.cells))
	for u, c := range r.cells {
		all[u] = c.reach
	}
	slices.Sort(all)
	return all[0], all[len(all)/2], all[len(all)-1]
}

func (r *refit) unit(u int32) []float64 { return r.units.Row(int(u)) }

func (r *refit) distance(a, b int32) float64 { return math.Sqrt(kernel.SqDist(r.unit(a), r.unit(b))) }

func (r *refit) nearest(x []float64) (unit int32, distance float64) {
	u, distance := nearest(r.index, x)
	return int32(u), distance
}

func (r *refit) within(x []float64, radius float64) (units []int32) {
	for _, m := range r.index.Within(nil, x, radius*radius) {
		units = append(units, int32(m.Unit))
	}
	return units
}
