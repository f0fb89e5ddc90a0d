package topomap

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/rows"
)

// Learn takes one step for each row of frame. Sensors deliver neighbouring
// points together, which would drag the units along, so the rows are taken in
// an order drawn from the seed.
//
// A frame is learned whole or not at all: after an error, a cancelled context
// included, the learner is as it was and has announced no change. With SkipNaN,
// a frame in which every row is skipped is no error. A progress callback may
// look at the learner, and gets an error if it tries to change it.
func (s *stream) Learn(ctx context.Context, frame mat.Matrix) error {
	if err := s.prepare(); err != nil {
		return err
	}
	src, order, err := s.usableRows(ctx, frame)
	if err != nil || len(order) == 0 {
		return err
	}
	err = s.learnFrame(ctx, src, order)
	s.notices.deliver()
	return err
}

// learnFrame learns the given rows, with a way back unless they are quick.
func (s *stream) learnFrame(ctx context.Context, src *rows.Source, order []int) error {
	s.inFrame = true
	defer func() { s.inFrame = false }()
	if !s.quick(src, order) {
		return s.learnLong(ctx, src, order)
	}
	s.mu.Lock()
	err := s.learnRows(context.WithoutCancel(ctx), "", src, order)
	s.mu.Unlock()
	rows.Report(ctx, "learning", len(order), len(order))
	return err
}

// usableRows checks a frame, and lists the rows that are to be learned.
func (s *stream) usableRows(ctx context.Context, frame mat.Matrix) (src *rows.Source, order []int, err error) {
	if src, err = rows.Open(frame, s.cols, s.space); err != nil {
		return nil, nil, err
	}
	var check rows.Pass[struct{}]
	if s.skipNaN {
		if order, err = src.Complete(ctx); err != nil || len(order) == 0 {
			return nil, nil, err
		}
		return src, order, check.Run(ctx, src.Pick(order))
	}
	order = make([]int, src.Rows)
	for row := range order {
		order[row] = row
	}
	return src, order, check.Run(ctx, src)
}

// quick reports whether a way back would cost much beside the given rows, and
// they will be learned before a cancellation needs to be noticed.
func (s *stream) quick(src *rows.Source, order []int) bool {
	const nanoseconds = 4e7 // The costs below are pessimistic.
	if len(order) > 4*s.units.Len()+256 {
		return false
	}
	units, moved := s.rule.load(len(order))
	cols := float64(s.cols)
	forSearch := nanoseconds/float64(len(order)) - 100 - float64(moved)*(20+2*cols)
	share := forSearch / (5 + cols) / float64(units) // of the units, that a step has time to look at
	return share >= 1 || share > 0 && s.searchesWithin(share, src, order)
}

// searchesWithin reports whether the searches for a sample of the given rows
// look at under a share of the units. Nothing less tells: a row that is far from
// the map, or near units that coincide, may need them all.
func (s *stream) searchesWithin(share float64, src *rows.Source, order []int) bool {
	var picks []int
	for i := 0; i < len(order); i += 31 {
		picks = append(picks, order[i])
	}
	sample, err := src.Pick(picks).All()
	if err != nil {
		return false
	}
	s.mu.Lock() // A search may rebuild the index.
	defer s.mu.Unlock()
	left := share * float64(s.units.Len()) * float64(sample.Len)
	for row := 0; row < sample.Len && left > 0; row++ {
		left -= float64(s.units.Searched(sample.Row(row)[:s.cols]))
	}
	return left > 0
}

// learnLong is learnRows with a way back, which also serves other goroutines meanwhile.
func (s *stream) learnLong(ctx context.Context, src *rows.Source, order []int) error {
	s.mu.Lock()
	s.before = s.now()
	s.mu.Unlock()
	queued := len(s.notices.queue)
	defer func() {
		if s.before != nil { // Going back takes time, so the rest of it is left to prepare.
			s.notices.queue = s.notices.queue[:queued]
		}
	}()
	if err := s.learnRows(ctx, "learning", src, order); err != nil {
		return err
	}
	s.mu.Lock()
	s.before = nil
	s.mu.Unlock()
	return nil
}

// learnRows shuffles the given rows and learns them. Spare workers fetch the
// rows ahead of the steps.
func (s *stream) learnRows(ctx context.Context, stage string, src *rows.Source, order []int) error {
	if err := shuffle(ctx, &s.random, order); err != nil {
		return err
	}
	cancelled := ctx.Done()
	pass := rows.Pass[struct{}]{
		Stage:     stage,
		BlockRows: rows.BlockRows(4 * s.cols),
		Commit: func(_ *struct{}, b *rows.Block, _ int) {
			for row := range b.Len {
				select {
				case <-cancelled:
					return
				default:
				}
				s.rule.step(b.Row(row)[:s.cols])
				s.steps++
			}
		},
	}
	return pass.Run(ctx, src.Pick(order))
}

// shuffle is that of Fisher and Yates.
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
