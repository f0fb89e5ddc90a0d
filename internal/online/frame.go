package online

import (
	"cmp"
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/rows"
)

// Learn takes a step for each row of a frame, in a shuffled order. The frame is
// learned whole or not at all: a short one runs to its end under the lock, and
// a long one starts from a checkpoint.
func (s *Stream) Learn(ctx context.Context, frame mat.Matrix) error {
	if err := s.prepare(); err != nil {
		return err
	}
	src, order, err := s.checkFrame(ctx, frame)
	if err != nil || len(order) == 0 {
		return err
	}
	err = s.inFrameDo(func() error {
		if s.short(ctx, src, order) {
			return s.learnShort(ctx, src, order)
		}
		return s.learnLong(ctx, src, order)
	})
	s.changes.deliver()
	return err
}

// inFrameDo keeps the progress callbacks of some work from using the units.
func (s *Stream) inFrameDo(work func() error) error {
	s.inFrame = true
	defer func() { s.inFrame = false }()
	return work()
}

// checkFrame checks a frame's values, and lists the rows that are to be learned.
func (s *Stream) checkFrame(ctx context.Context, frame mat.Matrix) (src *rows.Source, order []int, err error) {
	if src, err = s.open(ctx, frame); err != nil {
		return nil, nil, err
	}
	for start, size := 0, rows.BlockRows(s.Cols)/8+1; start < src.Rows; start += size {
		if _, err := src.Read(&s.block, start, min(size, src.Rows-start)); err != nil || ctx.Err() != nil {
			return nil, nil, cmp.Or(ctx.Err(), err)
		}
	}
	order = make([]int, src.Rows)
	for row := range order {
		order[row] = row
	}
	return src, order, nil
}

// open returns the rows of x that are not skipped. There may be none.
func (s *Stream) open(ctx context.Context, x mat.Matrix) (*rows.Source, error) {
	src, err := rows.Open(x, s.Cols, s.Space)
	if err != nil {
		return nil, err
	}
	return src.Without(ctx, s.Skip)
}

// short reports whether a checkpoint would cost much beside the given rows, and
// they will be learned before a cancellation needs to be noticed. The answer
// changes no result.
func (s *Stream) short(ctx context.Context, src *rows.Source, order []int) bool {
	const nanoseconds = 4e7 // The costs below are pessimistic.
	if len(order) > 4*s.units.Len()+256 {
		return false
	}
	units, moved := s.rule.Cost(len(order))
	cols := float64(s.Cols)
	forSearch := nanoseconds/float64(len(order)) - 100 - float64(moved)*(20+2*cols)
	share := forSearch / (5 + cols) / float64(units) // of the units, that a step has time to look at
	return share >= 1 || share > 0 && s.searchesWithin(ctx, share, src, order)
}

// searchesWithin reports whether the searches for a sample of the given rows
// look at under a share of the units. That must be measured: a row that is far
// from the map, or near units that coincide, may need them all.
func (s *Stream) searchesWithin(ctx context.Context, share float64, src *rows.Source, order []int) bool {
	var picks []int
	for i := 0; i < len(order); i += 31 {
		picks = append(picks, order[i])
	}
	sample, err := src.Pick(picks).Copy(ctx)
	if err != nil {
		return false
	}
	left := share * float64(s.units.Len()) * float64(sample.Len)
	for row := 0; row < sample.Len && left > 0; row++ {
		left -= float64(s.units.Searched(sample.Row(row)[:s.Cols]))
	}
	return left > 0
}

// learnShort cannot be cancelled. Other goroutines wait for it, so it reports
// its progress only once it has let go of the lock.
func (s *Stream) learnShort(ctx context.Context, src *rows.Source, order []int) error {
	s.mu.Lock()
	err := s.learnRows(context.WithoutCancel(ctx), "", src, order)
	s.mu.Unlock()
	rows.Report(ctx, "learning", len(order), len(order))
	return err
}

// learnLong serves other goroutines from a checkpoint. If it fails or panics it
// drops the frame's changes, and leaves the slower rollback to the next prepare.
func (s *Stream) learnLong(ctx context.Context, src *rows.Source, order []int) error {
	s.setRollback(s.checkpoint())
	queued := len(s.changes.queue)
	defer func() {
		if s.rollback != nil {
			s.changes.queue = s.changes.queue[:queued]
		}
	}()
	err := s.learnRows(ctx, "learning", src, order)
	if err == nil {
		s.setRollback(nil)
	}
	return err
}

// learnRows shuffles the given rows and learns them. Spare workers fetch the
// rows ahead of the steps.
func (s *Stream) learnRows(ctx context.Context, stage string, src *rows.Source, order []int) error {
	if err := shuffle(ctx, &s.random, order); err != nil {
		return err
	}
	cancelled := ctx.Done()
	pass := rows.Pass[struct{}]{
		Stage:     stage,
		BlockRows: rows.BlockRows(4 * s.Cols),
		Commit: func(_ *struct{}, b *rows.Block, _ int) {
			for row := range b.Len {
				select {
				case <-cancelled:
					return
				default:
				}
				s.step(b.Row(row)[:s.Cols])
			}
		},
	}
	return pass.Run(ctx, src.Pick(order))
}

// shuffle is the Fisher-Yates shuffle. Unlike rand.Shuffle, it can be cancelled.
func shuffle(ctx context.Context, source *rand.PCG, order []int) error {
	random := rand.New(source)
	for i := len(order) - 1; i > 0; i-- {
		j := random.IntN(i + 1)
		order[i], order[j] = order[j], order[i]
		if i%(1<<16) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}
