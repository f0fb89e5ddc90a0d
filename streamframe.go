package topomap

import (
	"context"
	"math"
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
// a frame in which every row is skipped is no error.
func (s *stream) Learn(ctx context.Context, frame mat.Matrix) error {
	if err := s.prepare(); err != nil {
		return err
	}
	src, order, err := s.usableRows(ctx, frame)
	if err != nil || len(order) == 0 {
		return err
	}
	if quick := s.quickSteps(len(order)); len(order) > min(quick, 4*s.units.Len()+256) {
		err = s.learnLong(ctx, src, order, quick)
	} else {
		// A way back would cost much beside so few steps, which end before a
		// cancellation needs to be noticed.
		s.mu.Lock()
		err = s.learnRows(context.WithoutCancel(ctx), "", src, order, quick)
		s.mu.Unlock()
		rows.Report(ctx, "learning", len(order), len(order))
	}
	s.notices.deliver()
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

// quickSteps returns about how many of the next steps take 10 ms at the most.
func (s *stream) quickSteps(steps int) int {
	units, moved := s.rule.load(steps)
	cols := float64(s.cols)
	searched := min(float64(units), 16*math.Exp2(cols)) // An index helps less with every column.
	nanoseconds := 100 + searched*cols/8 + float64(moved)*(20+2*cols)
	return int(1e7/nanoseconds) + 1
}

// learnLong is learnRows with a way back, which also serves other goroutines meanwhile.
func (s *stream) learnLong(ctx context.Context, src *rows.Source, order []int, quick int) error {
	s.mu.Lock()
	s.before = s.now()
	s.mu.Unlock()
	queued := len(s.notices.queue)
	if err := s.learnRows(ctx, "learning", src, order, quick); err != nil {
		s.notices.queue = s.notices.queue[:queued]
		return err // Going back takes time, so it is left to prepare.
	}
	s.mu.Lock()
	s.before = nil
	s.mu.Unlock()
	return nil
}

// learnRows shuffles the given rows and learns them, looking at the context at
// least every quick steps. Spare workers fetch the rows ahead of the steps.
func (s *stream) learnRows(ctx context.Context, stage string, src *rows.Source, order []int, quick int) error {
	if err := shuffle(ctx, &s.random, order); err != nil {
		return err
	}
	pass := rows.Pass[struct{}]{
		Stage:     stage,
		BlockRows: min(quick, rows.BlockRows(4*s.cols)),
		Commit: func(_ *struct{}, b *rows.Block, _ int) {
			for row := range b.Len {
				if row%64 == 0 && ctx.Err() != nil { // Many equal units make steps slower than foreseen.
					return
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
