package shape

import (
	"cmp"
	"math"
	"slices"
)

// margin is the factor by which a hole in doubt, or the depth of noise or strays, may exceed its measure.
const margin = 1.2

// fading is the trend above which a shape fades out.
const fading = 1.5

// A blur bounds how far the rows and their shape can differ. A feature that is
// wider than that shows in both, which is all that a statement rests on.
type blur struct {
	form   form
	void   float64 // how far the shape may lie from the nearest row
	trend  float64 // how much sparser its sparsest dozen rows are than its sparsest hundred
	noise  float64 // how far noise may carry a row from the shape
	depth  float64 // how far into a hole any row may lie, be it noise or a stray that is kept in doubt
	plug   float64 // the radius of a hole in which strays may pass for rows
	unseen float64 // that of a feature which could hide among the strays that are left out
	fringe float64 // the most that noise can be, if that is known
	strays bool    // whether a background is left out
}

// measure sets the bounds that the gaps of a sample give, but lowers none of noise or strays.
// kept is the rows that are not lone, the sparsest first.
func (b *blur) measure(s *sample, kept []int) {
	b.form = s.form()
	b.trend = s.widest(neighbours) / s.widest(8*neighbours)
	if b.strays { // What thins out is their remains.
		b.trend = min(b.trend, fading)
	}
	b.void = s.void(b.form, b.trend, s.gaps[kept[0]])
	b.noise = max(b.noise, min(s.noise(), cmp.Or(b.fringe, math.Inf(1))))
	b.depth = max(b.depth, b.noise)
	// In a hole of a few gaps, a stray's neighbours are the walls, so its own gap does not stand out.
	if b.form == solid && !b.strays || s.Len-len(kept) > neighbours/4 {
		b.plug = 4 * s.usual()
	}
}

// resolution returns the radius under which a feature could be missed, given the widest that the refit fills or doubts.
func (b *blur) resolution(hidden float64) float64 {
	return max(margin*(hidden+b.depth), b.void+margin*b.noise, b.plug, b.unseen)
}

// void returns how far the shape may lie from the nearest row. The widest gaps
// may be those of strays, so it goes on from the trend of the next widest.
func (s *sample) void(f form, trend, widestKept float64) float64 {
	gap := s.widest(neighbours)
	last := min(s.widest(0), 3*gap)
	if trend > fading { // The shape may go on far beyond its last rows.
		return 2 * last
	}
	// Gaps are wider than voids. The difference is left as room for slight noise, unless the rows are too thin to have any.
	void := 1.15*max(gap*trend, widestKept) - [...]float64{curve: 1.5, sheet: 0.35, plate: 0, solid: 0}[f]*s.usual()
	if f == solid { // Noise in many columns evens out the gaps, and so hides a trend.
		void = max(void, last)
	}
	for _, row := range s.sparsest[:neighbours] {
		if s.gaps[row] > max(far*gap, 3*math.Sqrt(s.around(row)[2].SqDist)) { // A clump of a few rows may be a component.
			void = max(void, margin*s.gaps[row]/2)
		}
	}
	return void
}

// noise returns how far noise may carry a row. Noise ends in a fringe, whose outermost rows have
// wider gaps than their neighbours by some share of its standard deviation. For
// Gaussian noise that is wider than the gaps, this gives about three of those, and for a sharp edge 0.
func (s *sample) noise() float64 {
	const rank = neighbours / 2 // Noise is everywhere, so a few rows are no sign of it.
	excess := make([]float64, rank)
	for row, gap := range s.gaps {
		if around := s.gapsAround(row); gap >= around[neighbours-1] && gap < 3*around[neighbours-3] {
			excess = append(excess, gap-1.6*around[neighbours/2])
		}
	}
	slices.Sort(excess)
	return 5 * excess[len(excess)-rank]
}
