// Package delaunay decides which Voronoi cells share a face, in any dimension, without building the triangulation.
//
// The cells of sites i and j share a face if some sphere through both has every other site outside it. Write its
// centre as the pair's midpoint plus (|ij|/2)·p/t, where p is perpendicular to the axis ij and t > 0. A site k, which
// sees the pair under the angle θ and lies off the axis in the direction n, is outside if
//
//	t·cos θ − p·n·sin θ > 0.
//
// So each site gives a unit vector, its constraint, and the face exists if one direction (t, p) has a positive product
// with them all. The margin is the least such product for the best direction of length 1. It equals the distance from
// the origin to the constraints' convex hull. Only angles enter, so the margin is the same at every scale and offset,
// and sites on a line or a plane need no special care.
package delaunay

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/disjoint"
	"github.com/topomap/topomap/internal/rows"
)

// Sites is an immutable set of points.
type Sites struct {
	dim      int
	points   []float64 // times 2 to the power of shift
	shift    int
	original []int // the lowest index of each site's copies
	distinct []int // the originals
	rank     []int // each original's place among those
	boxes    []box // of their k-d tree; nil if a fence would not pay
}

// New returns the sites at the rows of points. Those whose values all agree to within grain, relatively, are copies.
func New(ctx context.Context, points *rows.Block, grain float64) (*Sites, error) {
	s := &Sites{dim: points.Cols}
	if err := s.load(ctx, points); err != nil {
		return nil, err
	}
	s.findCopies(ctx, points.Len, grain)
	s.arrange(ctx, s.distinct)
	s.rank = make([]int, points.Len)
	for at, i := range s.distinct {
		s.rank[i] = at
	}
	if s.dim <= maxFenceDim && len(s.distinct) > 1<<(3*s.dim-1) {
		s.boxes = make([]box, len(s.distinct))
		s.bound(ctx, 1, s.distinct)
	}
	return s, ctx.Err()
}

// load copies the points, scaled so that no squared distance overflows or underflows. Values under 1e-255 of the
// largest become 0.
func (s *Sites) load(ctx context.Context, points *rows.Block) error {
	_, exponent := math.Frexp(floats.Norm(points.Data, math.Inf(1)))
	s.shift, s.points = 400-exponent, make([]float64, points.Len*s.dim)
	return rows.Each(ctx, points.Len, func(_, i int) {
		point := s.point(i)
		for c, v := range points.Row(i)[:s.dim] {
			if v = math.Ldexp(v, s.shift); math.Abs(v) >= 0x1p-450 {
				point[c] = v
			}
		}
	})
}

func (s *Sites) point(i int) []float64 { return s.points[i*s.dim:][:s.dim] }

// findCopies sets original and distinct. Along any one column, a site's copies lie in the run of values that agree.
func (s *Sites) findCopies(ctx context.Context, n int, grain float64) {
	agree := func(a, b float64) bool { return math.Abs(a-b) <= grain*math.Abs(a) }
	order, copies := make([]int, n), disjoint.New(n)
	for i := range order {
		order[i] = i
	}
	c := s.sortAlongWidest(ctx, order)
	for at := 1; at < n && ctx.Err() == nil; at++ {
		point := s.point(order[at])
		for before := at - 1; before >= 0 && agree(point[c], s.point(order[before])[c]); before-- {
			if slices.EqualFunc(point, s.point(order[before]), agree) {
				copies.Join(order[at], order[before])
				break
			}
		}
	}
	for i := range n {
		if s.original = append(s.original, copies.Find(i)); s.original[i] == i {
			s.distinct = append(s.distinct, i)
		}
	}
}

// arrange sorts sites as the leaves of a k-d tree, so that each tends to be near the one before.
func (s *Sites) arrange(ctx context.Context, sites []int) {
	if len(sites) < 3 || ctx.Err() != nil {
		return
	}
	s.sortAlongWidest(ctx, sites)
	s.arrange(ctx, sites[:len(sites)/2])
	s.arrange(ctx, sites[len(sites)/2:])
}

// extent returns the least and the greatest value of each column.
func (s *Sites) extent(ctx context.Context, sites []int) (lo, hi []float64) {
	lo, hi = slices.Clone(s.point(sites[0])), slices.Clone(s.point(sites[0]))
	for at := 1; at < len(sites) && ctx.Err() == nil; at++ {
		for c, v := range s.point(sites[at]) {
			lo[c], hi[c] = min(lo[c], v), max(hi[c], v)
		}
	}
	return lo, hi
}

// sortAlongWidest sorts sites by the column in which they spread most, and returns it.
func (s *Sites) sortAlongWidest(ctx context.Context, sites []int) int {
	lo, hi := s.extent(ctx, sites)
	widest := floats.MaxIdx(floats.SubTo(hi, hi, lo))
	slices.SortFunc(sites, func(i, j int) int { return cmp.Compare(s.point(i)[widest], s.point(j)[widest]) })
	return widest
}
