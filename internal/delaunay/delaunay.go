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
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/rows"
)

// Sites is an immutable set of points.
type Sites struct {
	dim      int
	points   []float64 // times 2 to the power of shift
	shift    int
	original []int // the lowest index of each site's copies
	distinct []int // the originals
}

// New returns the sites at the rows of points.
func New(points *rows.Block) *Sites {
	s := &Sites{dim: points.Cols, original: make([]int, points.Len)}
	s.load(points)
	order := make([]int, points.Len)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return slices.Compare(s.point(i), s.point(j)) })
	for at, i := range order {
		if at > 0 && slices.Equal(s.point(i), s.point(order[at-1])) {
			s.original[i] = s.original[order[at-1]]
		} else {
			s.original[i] = i
			s.distinct = append(s.distinct, i)
		}
	}
	s.arrange(s.distinct)
	return s
}

// load copies the points, scaled so that no squared distance overflows or underflows. Values under 1e-255 of the
// largest become 0.
func (s *Sites) load(points *rows.Block) {
	_, exponent := math.Frexp(floats.Norm(points.Data, math.Inf(1)))
	s.shift = 400 - exponent
	for i := range points.Len {
		for _, v := range points.Row(i)[:s.dim] {
			if v = math.Ldexp(v, s.shift); math.Abs(v) < 0x1p-450 {
				v = 0
			}
			s.points = append(s.points, v)
		}
	}
}

func (s *Sites) point(i int) []float64 { return s.points[i*s.dim:][:s.dim] }

// arrange sorts sites as the leaves of a k-d tree, so that each tends to be near the one before.
func (s *Sites) arrange(sites []int) {
	if len(sites) < 3 {
		return
	}
	var widest func(i, j int) int
	width := -1.0
	for c := range s.dim {
		along := func(i, j int) int { return cmp.Compare(s.point(i)[c], s.point(j)[c]) }
		if w := s.point(slices.MaxFunc(sites, along))[c] - s.point(slices.MinFunc(sites, along))[c]; w > width {
			widest, width = along, w
		}
	}
	slices.SortFunc(sites, widest)
	s.arrange(sites[:len(sites)/2])
	s.arrange(sites[len(sites)/2:])
}
