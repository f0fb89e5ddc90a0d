package shape

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/search"
)

// A layer is the sparsest rows of a sample, as they lie to its core, the denser half.
// They are a background of strays, the fringe of some noise, or a sparse part of the shape.
type layer struct {
	sample *sample
	rows   []int
	core   *search.Index
	alone  *sample // of its rows
	coarse *sample // of a hundred of them, in which noise counts for little

	cut    float64 // the gap that would best divide its rows from the shape's
	clear  bool    // whether most of its gaps are well above that
	apart  float64 // how near to it nine tenths of the core lie
	around bool    // whether it is all around the core; a sparse part touches that only along a rim
}

// sparseLayer returns nil if at most a dozen rows are much sparser than is usual.
func (s *sample) sparseLayer(ctx context.Context) (*layer, error) {
	usual := s.usual()
	core := s.where(func(row int) bool { return s.gaps[row] <= usual })
	thin := usual * math.Pow(3, 1/max(1, s.dimension(core))) // the gap at a third of the usual density
	sparse := s.where(func(row int) bool { return s.gaps[row] > max(thin, 0.45*s.widest(neighbours)) })
	if len(sparse) <= neighbours {
		return nil, nil
	}
	// Rows that are dense by chance have sparser neighbours.
	if sure := slices.DeleteFunc(slices.Clone(core), func(row int) bool { return s.gapsAround(row)[neighbours/2] > 1.05*usual }); len(sure) > 0 {
		core = sure
	}
	l := &layer{sample: s, core: search.New(pick(s.Block, core))}
	if err := l.takeDeepest(ctx, sparse); err != nil {
		return nil, err
	}
	var err error
	if l.alone, err = newSample(ctx, pick(s.Block, l.rows)); err != nil {
		return nil, err
	}
	gap, index := quantile(l.rows, 0.5, s.gap), search.New(l.alone.Block)
	l.cut = max(thin, 1.4*usual, gap/2)
	l.clear = gap >= 1.15*l.cut
	l.apart = quantile(core, 0.9, func(row int) float64 {
		_, distance := nearest(index, s.Row(row))
		return distance
	})
	l.around = l.apart < max(1.5*l.alone.usual(), 0.6*quantile(l.rows, 0.75, l.depth))
	l.coarse, err = newSample(ctx, pick(s.Block, l.rows[:min(len(l.rows), 100)]))
	return l, err
}

// takeDeepest makes the layer of some rows, less those that are near the core beside the deepest dozen.
// A fringe thus lends nothing to a sparse part, or to a background.
func (l *layer) takeDeepest(ctx context.Context, sparse []int) error {
	feet, err := l.core.Search(ctx, "", l.sample.Source().Pick(sparse), 1)
	if err != nil {
		return err
	}
	deepest := slices.SortedFunc(slices.Values(feet), func(a, b search.Match) int { return cmp.Compare(b.SqDist, a.SqDist) })
	for i, foot := range feet {
		if 36*foot.SqDist >= deepest[neighbours].SqDist {
			l.rows = append(l.rows, sparse[i])
		}
	}
	return nil
}

// dimension returns how many dimensions the layer fills.
func (l *layer) dimension() float64 { return l.coarse.dimension(upTo(l.coarse.Len)) }

func (l *layer) isCurve() bool { return l.dimension() < 1.4 }

// hides returns the radius of a feature that could be lost with the layer, were it part of the shape after all.
func (l *layer) hides() float64 {
	switch {
	case l.isCurve(): // It could be a handle.
		return quantile(l.rows, 1, l.depth)
	case l.dimension() < 3.5: // It could be a sheet that faces the core.
		return l.apart / 2
	}
	return 0
}

// isBackground reports whether the layer is surely strays: they lie all around the core, and beside it and not beyond a rim.
// The fewer they are, the plainer that must be, and plainer still if they lie on a sheet or a curve themselves.
func (l *layer) isBackground() bool {
	if !l.around || !l.clear {
		return false
	}
	if min(l.alone.form(), l.coarse.form()) < plate || l.isCurve() {
		return l.lean() <= 0.15
	}
	return l.lean() <= 0.36-1.3/math.Sqrt(float64(len(l.rows)))
}

// mayBeBackground is false for a part of a sheet or a curve, and for the few rows along a sharp edge.
func (l *layer) mayBeBackground() bool {
	return (l.clear || len(l.rows) > l.sample.Len/100 || l.lean() < 0.4) && (l.around || !l.isCurve() && l.sample.form() >= plate)
}

// depth returns how far a row is from the core.
func (l *layer) depth(row int) float64 {
	_, depth := nearest(l.core, l.sample.Row(row))
	return depth
}

// lean returns how far the core leans away from the layer. A thick core leans away from shallow
// rows, and a small one from deep rows, so this is the lesser for the two halves.
func (l *layer) lean() float64 {
	some := l.rows[:min(len(l.rows), 400)]
	middle := quantile(some, 0.5, l.depth)
	shallow := slices.DeleteFunc(slices.Clone(some), func(row int) bool { return l.depth(row) > middle })
	deep := slices.DeleteFunc(slices.Clone(some), func(row int) bool { return l.depth(row) < middle })
	return min(quantile(shallow, 0.5, l.leanFrom), quantile(deep, 0.5, l.leanFrom))
}

// leanFrom compares, around the core's nearest point to a row, how far the core's rows lie behind that point with how
// far they are from it. That is near 0 beside a sheet or a curve, 2/π beyond the rim of a sheet, and 1 beyond the end of a curve.
func (l *layer) leanFrom(row int) float64 {
	x := l.sample.Row(row)
	foot, depth := nearest(l.core, x)
	behind, away := 0.0, 0.0
	for _, m := range l.core.Within(nil, l.core.Units.Row(foot), depth*depth/2) {
		behind += (kernel.SqDist(x, l.core.Units.Row(m.Unit)) - depth*depth - m.SqDist) / (2 * depth)
		away += math.Sqrt(m.SqDist)
	}
	if away == 0 {
		return 1
	}
	return behind / away
}

// enclosedDepth returns the radius of the widest hole in the core that the layer could have filled.
// From a row in the open, a point twice as far from its nearest in the core is twice as deep. From one in a hole, it is not.
func (l *layer) enclosedDepth() (widest float64) {
	beyond := make([]float64, l.sample.Stride)
	for _, row := range head(l.rows) {
		x := l.sample.Row(row)
		if foot, depth := nearest(l.core, x); depth > widest {
			floats.Add(floats.SubTo(beyond, x, l.core.Units.Row(foot)), x)
			if _, farther := nearest(l.core, beyond); farther < 1.5*depth {
				widest = depth
			}
		}
	}
	return widest
}
