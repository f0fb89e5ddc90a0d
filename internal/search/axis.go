package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// An axis sorts the units along the direction in which they vary most, so that
// a row need score only those near its own coordinate.
//
// A point's coordinate is its distance, in the frame, from a pivot far out on the
// axis. By the triangle inequality, two points are at least as far apart as their
// coordinates. That holds for any pivot, so a poor one costs only time.
type axis struct {
	pivot     []float64
	scale     float64
	tolerance float64 // the ranker's

	// The coordinates from low on are divided into buckets, and the units sorted by bucket.
	low, perCoord float64
	starts        []int32 // the first position of each bucket, and then the end
}

// A span is the positions from lo up to hi.
type span struct{ lo, hi int }

func (s span) empty() bool          { return s.lo >= s.hi }
func (s span) within(t span) span   { return span{max(s.lo, t.lo), min(s.hi, t.hi)} }
func (s span) covering(t span) span { return span{min(s.lo, t.lo), max(s.hi, t.hi)} }

// panels widens s to the runs of units that kernel.Score takes at full speed.
func (s span) panels() span { return span{s.lo &^ 63, (s.hi + 63) &^ 63} }

// newAxis sorts order, which lists units. It returns nil if an axis would not
// pay: they are few, or no direction holds a good share of their variance.
func newAxis(ctx context.Context, r *ranker, frame *kernel.Frame, order []int32) *axis {
	const leastValues, leastShare, far = 1 << 15, 0.12, 1 << 10 * typicalLength
	units := r.units
	if len(order) < 256 || len(order)*units.Cols < leastValues {
		return nil
	}
	direction, deviation, share := principal(units, frame, order)
	if !(share >= leastShare) {
		return nil
	}
	buckets := min(len(order)/2, 4096)
	a := &axis{
		pivot:     floats.AddScaledTo(direction, frame.Centre, far/frame.Scale, direction),
		scale:     frame.Scale,
		tolerance: r.tolerance,
		low:       far - 3*deviation,
		perCoord:  float64(buckets) / (6 * deviation),
		starts:    make([]int32, buckets+1),
	}
	bucketOf, before := make([]int32, units.Len), slices.Clone(order)
	units.EachRow(ctx, func(u int) { bucketOf[u] = int32(a.bucket(a.coord(units.Row(u)))) }) // A cancelled screen is thrown away.
	groups := make([]int32, len(order))
	for i, u := range before {
		groups[i] = bucketOf[u]
	}
	groupBy(order, a.starts, groups)
	for i, at := range order {
		order[i] = before[at]
	}
	return a
}

// principal estimates the first principal component of the members, in the frame.
// It learns from one sample by power iteration, and measures the standard
// deviation along it, and its share of the variance, on another. Outliers are
// pulled in first, so that a few of them do not decide it.
func principal(units *rows.Block, frame *kernel.Frame, members []int32) (direction []float64, deviation, share float64) {
	const sample, rounds, longest = 48, 3, 4 * typicalLength
	points := rows.NewBlock(2*sample, units.Cols)
	for i, u := range members[:points.Len] {
		kernel.Pull(points.Row(i), units.Row(int(u)), frame.Centre, frame.Scale)
		if length := math.Sqrt(kernel.SumSquares(points.Row(i))); length > longest {
			kernel.Scale(points.Row(i), longest/length)
		}
	}
	direction, next := append([]float64(nil), points.Row(0)...), make([]float64, units.Stride)
	for range rounds {
		for i := 0; i < points.Len; i += 2 {
			floats.AddScaled(next, floats.Dot(points.Row(i), direction), points.Row(i))
		}
		rows.Normalize(next)
		copy(direction, next)
		clear(next)
	}
	var along, all float64
	for i := 1; i < points.Len; i += 2 {
		d := floats.Dot(points.Row(i), direction)
		along, all = along+d*d, all+kernel.SumSquares(points.Row(i))
	}
	return direction, max(math.Sqrt(along/sample), 0x1p-40*typicalLength), along / all
}

func (a *axis) coord(x []float64) float64 { return math.Sqrt(kernel.SqDist(x, a.pivot)) * a.scale }

// bucket never falls as the coordinate rises.
func (a *axis) bucket(coord float64) int {
	b := (coord - a.low) * a.perCoord
	if last := len(a.starts) - 2; b >= float64(last) {
		return last
	}
	if b > 0 {
		return int(b)
	}
	return 0
}

// around returns the positions of all units within a squared distance of a
// point with a coordinate. The radius is widened by more than any rounding.
func (a *axis) around(coord, square float64) span {
	radius := math.Sqrt(math.Abs(square))
	radius += (radius + coord) * 4 * a.tolerance
	return span{int(a.starts[a.bucket(coord-radius)]), int(a.starts[a.bucket(coord+radius)+1])}
}
