package shape

import (
	"context"
	"slices"
)

// far is how many times as wide as another a gap must be, not to be so by chance.
const far = 1.5

// accompanied returns the rows that are not lone, the sparsest first.
//
// A lone row's gap is far wider than those of all but a dozen rows. Or it is far wider than those of
// nearly all its neighbours, and no row that is about as sparse and has company counts it among its own.
func (s *sample) accompanied() []int {
	apart := make([]bool, s.Len)
	for row, gap := range s.gaps {
		apart[row] = gap > far*s.gapsAround(row)[neighbours-3]
	}
	lone := slices.Clone(apart)
	for row, gap := range s.gaps {
		for _, m := range s.around(row) {
			lone[m.Unit] = lone[m.Unit] && (apart[row] || far*gap < s.gaps[m.Unit])
		}
	}
	return slices.DeleteFunc(slices.Clone(s.sparsest), func(row int) bool { return lone[row] || s.gaps[row] > far*s.widest(neighbours) })
}

// withoutStrays leaves out a background, and adds to b what that, or one that is kept in doubt, could hide.
// The strays nearest to the shape only stand out once the others are gone, so it takes a few rounds.
func (s *sample) withoutStrays(ctx context.Context, b *blur) (*sample, error) {
	for round := 0; ; round++ {
		l, err := s.sparseLayer(ctx)
		if l == nil || err != nil {
			return s, err
		}
		// Strays that are dense by chance have sparser neighbours.
		kept := s.where(func(row int) bool { return s.gaps[row] <= l.cut && s.gapsAround(row)[neighbours/2] <= 0.85*l.cut })
		if round == 3 || len(kept) <= s.Len/3 || !l.isBackground() {
			if l.mayBeBackground() {
				b.depth = max(b.depth, l.enclosedDepth())
			}
			if b.strays && l.around { // The last strays look like a fringe, but noise reaches no farther than they do.
				b.fringe = quantile(l.rows, 1, l.depth)
			}
			return s, nil
		}
		b.strays, b.unseen = true, max(b.unseen, margin*l.hides())
		// The cut also takes the fringe of any noise. The core ends a third of the way out to it.
		edge := s.where(func(row int) bool {
			return s.gaps[row] > l.cut/1.3 && s.gaps[row] <= min(l.cut, far*s.gapsAround(row)[neighbours/2])
		})
		if len(edge) > neighbours {
			b.noise = max(b.noise, 1.5*quantile(edge, 0.5, l.depth))
		}
		if s, err = newSample(ctx, pick(s.Block, kept)); err != nil {
			return nil, err
		}
	}
}
