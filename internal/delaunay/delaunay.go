// Package delaunay decides which Voronoi cells share a face, in any dimension.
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
//
// Only a cell's neighbours can limit a margin. In few dimensions they come from a triangulation, or if the sites are
// too regular for that, from a fence around each cell. Otherwise all sites are asked.
package delaunay

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/rows"
)

// topExponent is that of a power of two above every value of a site.
const topExponent = 400

// Sites is an immutable set of points.
type Sites struct {
	dim        int
	points     rows.Block // times 2 to the power of shift, and without padding
	shift      int
	original   []int32 // the lowest index of each site's copies
	tree       kd.Tree // of the originals
	distinct   []int   // those, in the order of its leaves, so that each tends to be near the one before
	rank       []int   // each original's place among those
	neighbours [][]int // of each original, unless the triangulation gave up
	fenced     bool    // a fence would pay
}

// New returns the sites at the rows of points. Those whose values all agree to within grain, relatively, are copies.
// Unless grain is 0, it must be under 1e-12 and the rows must have length 1.
func New(ctx context.Context, points *rows.Block, grain float64) (*Sites, error) {
	s := &Sites{dim: points.Cols, rank: make([]int, points.Len)}
	s.load(ctx, points)
	if grain == 0 {
		s.original = s.points.Originals(ctx)
	} else {
		s.original = s.points.NearOriginals(ctx, math.Ldexp(1e-11, s.shift), func(x, y []float64) bool {
			return slices.EqualFunc(x, y, func(a, b float64) bool { return math.Abs(a-b) <= grain*math.Abs(a) })
		})
	}
	var originals []int32
	for i, original := range s.original {
		if int(original) == i {
			originals = append(originals, original)
		}
	}
	s.tree.Build(ctx, &s.points, originals, leafSites)
	for at, i := range originals {
		s.distinct, s.rank[i] = append(s.distinct, int(i)), at
	}
	s.neighbours = s.triangulate(ctx)
	s.fenced = s.dim <= maxFenceDim && len(s.distinct) > 1<<(3*s.dim-1)
	return s, ctx.Err()
}

// load copies the points, scaled so that no squared distance overflows or underflows. Values under 1e-255 of the
// largest become 0.
func (s *Sites) load(ctx context.Context, points *rows.Block) {
	_, exponent := math.Frexp(floats.Norm(points.Data, math.Inf(1)))
	s.shift = topExponent - exponent
	s.points = rows.Block{Len: points.Len, Cols: s.dim, Stride: s.dim, Data: make([]float64, points.Len*s.dim)}
	points.EachRow(ctx, func(i int) {
		point := s.point(i)
		for c, v := range points.Row(i)[:s.dim] {
			if v = math.Ldexp(v, s.shift); math.Abs(v) >= 0x1p-450 {
				point[c] = v
			}
		}
	})
}

func (s *Sites) point(i int) []float64 { return s.points.Row(i) }
