package shape

import (
	"context"
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kd"
	"github.com/topomap/topomap/internal/search"
)

// narrow is the radius, in gaps, of the widest hole in which strays may pass for rows.
// Their neighbours there are its walls, so their own gaps do not stand out.
const narrow = 3.6

// A background is sparse rows that lie all around the dense ones. A sparse
// part of the shape is none, as it meets the dense part only along a rim.
type background struct {
	// cut is the gap above which its rows are strays. It is 0 unless they clearly are.
	cut float64
	// depth is, if they may be strays but are kept, the radius of the largest hole that they could fill.
	depth float64
	// near says that kept rows are so near all of the shape that they may make holes of up to that radius.
	near bool
}

// background returns the zero value if there is none.
func (s *sample) background(ctx context.Context) (background, error) {
	core, usual := s.core()
	thin := usual * math.Pow(3, 1/max(1, s.dimension(core))) // the gap at a third of the usual density
	widest := slices.Clone(s.gaps)
	kd.Select(widest, make([]struct{}, s.Len), s.Len-neighbours)
	least := max(thin, 0.45*widest[s.Len-neighbours]) // This leaves out the fringe of the shape's noise.
	sparse := s.where(func(row int) bool { return s.gaps[row] > least })
	if len(sparse) < 2*neighbours {
		return background{}, nil
	}
	// Rows that are no solid, and as flat as the dense ones, are part of the shape.
	gap, dimension := s.gap(sparse, 0.5), s.dimension(sparse)
	if dimension < min(float64(min(s.Cols, 3))-0.5, s.dimension(core)+0.5) {
		return background{}, nil
	}
	out, err := s.distances(ctx, core, sparse)
	if err != nil {
		return background{}, err
	}
	in, err := s.distances(ctx, sparse, core)
	if err != nil {
		return background{}, err
	}
	// around reports whether dense rows have a sparse one within its gap, or a share of the way back.
	around := func(share float64) bool { return out[len(out)/2] <= max(1.5*gap, share*in[len(in)/2]) }
	// Rows that are not much sparser, and fill fewer dimensions than the noise, are a fading part of the shape.
	fading := gap < 3*usual && dimension < 0.9*s.dimension(core)
	if cut := max(thin, 1.4*usual, gap/2); around(0.5) && gap > 1.15*cut && !fading {
		own, err := s.dimensionAt(ctx, s.where(func(row int) bool { return s.gaps[row] <= thin }), gap)
		if doubt := 2 * own / math.Sqrt(float64(len(sparse))); err != nil || dimension > own+0.5+doubt {
			return background{cut: cut}, err
		}
	}
	if around(2) {
		return background{depth: in[len(in)-1], near: around(0.5)}, nil
	}
	return background{}, nil
}

// unseenDepth returns the radius of the largest hole that strays could fill and yet pass for rows.
// It is 0 if the sparser rows lie on sheets or curves.
func (s *sample) unseenDepth() float64 {
	all := upTo(s.Len)
	wide := s.gap(all, 0.75)
	if s.thickness(s.where(func(row int) bool { return s.gaps[row] >= wide })) < 0.3 {
		return 0
	}
	return narrow * s.gap(all, 0.5)
}

// distances returns, in rising order, how far some rows are from the nearest of some others.
func (s *sample) distances(ctx context.Context, from, to []int) ([]float64, error) {
	found, err := search.New(pick(s.Block, to)).Search(ctx, "", s.Source().Pick(head(from)), 1)
	distances := make([]float64, len(found))
	for i, m := range found {
		distances[i] = math.Sqrt(m.SqDist)
	}
	slices.Sort(distances)
	return distances, err
}

// dimensionAt returns the least dimension that some rows fill, as they are thinned until their gaps reach a size.
func (s *sample) dimensionAt(ctx context.Context, picks []int, gap float64) (float64, error) {
	least := s.dimension(picks)
	for n := len(picks) / 4; n >= 8*neighbours; n /= 2 {
		thinned, err := newSample(ctx, pick(s.Block, picks[:n]))
		if err != nil || thinned.gap(upTo(n), 0.5) > gap {
			return least, err
		}
		least = min(least, thinned.dimension(upTo(n)))
	}
	return least, nil
}

// without returns the rows that are no strays of a background. Strays that are dense by chance have sparser neighbours.
func (s *sample) without(b background) []int {
	return s.where(func(row int) bool { return s.gaps[row] <= b.cut && s.gapsAround(row)[neighbours/2] <= 0.85*b.cut })
}

// withoutLoners returns the rows but for those that lie apart: nearly all their
// neighbours have gaps that are smaller by a factor, or are such rows too.
func (s *sample) withoutLoners(factor float64) []int {
	alone := make([]bool, s.Len)
	for range 3 {
		for row, gap := range s.gaps {
			peers := 0
			for _, m := range s.around(row) {
				if !alone[m.Unit] && factor*s.gaps[m.Unit] > gap {
					peers++
				}
			}
			alone[row] = peers < neighbours/4
		}
	}
	if kept := s.where(func(row int) bool { return !alone[row] }); len(kept) > s.Len/2 {
		return kept
	}
	return upTo(s.Len) // Most rows lie apart, so none is a stray.
}
