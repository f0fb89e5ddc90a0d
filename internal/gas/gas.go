// Package gas is the machinery of batch Neural Gas: the sums of one step, and
// the sampling, seeding, annealing and relocation that make a fit of them.
package gas

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A Fit is the state of one fit. All its choices follow from the
// data, the number of units, the effort and the seed.
type Fit struct {
	// Units are in the space of the rows. Seed or Place sets them, unless the caller does.
	Units *rows.Block

	budget budget
	sample *sample
	rng    *rand.Rand
	sphere bool // the units keep length 1

	index     *search.Index // for few units
	local     *local        // for many; nil otherwise
	sums      *Sums
	pairs     []pair // of the latest batch that was asked for them
	cellStats cellStats
	halves    []float64 // storage for splits
}

// NewFit checks all the rows, and samples them for so many units. weights may
// be nil. An effort of 1 is the default.
func NewFit(ctx context.Context, src *rows.Source, weights []float64, units int, effort float64, seed uint64) (*Fit, error) {
	f := &Fit{
		budget: newBudget(src.Rows, src.Cols, units, effort),
		rng:    rand.New(rand.NewPCG(seed, 1)),
		sphere: src.Space.Cosine,
	}
	var err error
	f.sample, err = newSample(ctx, batch{Source: src, weights: weights}, f.budget.sample, f.rng)
	return f, err
}

// RescaleWeights returns the weights times a power of two, in a copy if that is not 1,
// such that their products with squared distances do not underflow.
func RescaleWeights(weights []float64) (scaled []float64, factor float64) {
	if weights == nil || slices.Max(weights) > 0x1p-100 {
		return weights, 1
	}
	_, exponent := math.Frexp(slices.Max(weights))
	scaled, factor = slices.Clone(weights), math.Ldexp(1, min(-exponent, 1000))
	kernel.Scale(scaled, factor)
	return scaled, factor
}

// Seed draws the starting units, unless there are some.
func (f *Fit) Seed(ctx context.Context) (err error) {
	if f.Units == nil {
		b, _ := f.sample.draw(f.budget.seedRows)
		f.Units, err = seed(ctx, b, f.budget.units, f.rng)
	}
	return err
}

// Place is the default fit.
func (f *Fit) Place(ctx context.Context) error {
	start := f.Seed
	if f.budget.neighbours > 0 && len(f.sample.rows) >= f.budget.units {
		start = f.startLocal
	}
	for _, stage := range []func(context.Context) error{start, f.anneal, f.finish} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// anneal runs Neural Gas on growing batches while its range falls to zero, and
// relocates units on the way. A winner-only step is repeated while relocation
// finds large gains, about as many times in all as there are steps.
func (f *Fit) anneal(ctx context.Context) error {
	repeats := max(f.budget.steps, int(20*min(1, f.budget.effort)))
	for i := 0; i < f.budget.steps; {
		s := f.budget.step(i)
		repeat, err := f.take(ctx, s)
		if err != nil {
			return err
		}
		if repeat && len(s.neighbourhood) == 1 && repeats > 0 {
			repeats--
			continue
		}
		i++
		rows.Report(ctx, "placing", i, f.budget.steps+1)
		if err := f.repair(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

// take takes one step, and returns what relocate does.
func (f *Fit) take(ctx context.Context, s step) (repeat bool, err error) {
	b, ends := f.sample.draw(s.rows)
	regroups := f.local != nil && b.Rows == len(f.sample.rows)
	ranks := 0
	if s.lossFactor > 0 || regroups {
		ranks = 2
	}
	if err := f.add(ctx, b, ends, s.neighbourhood, ranks); err != nil {
		return false, err
	}
	if s.lossFactor > 0 {
		f.cellStats.count(b, f.pairs, f.sums, len(s.neighbourhood) == 1)
	}
	f.sums.overshoot(f.Units, f.sphere, s.overshoot)
	if regroups {
		f.local.nearby.MoveAnchors()
		defer f.regroup() // once relocation is done with the batch
	}
	if s.lossFactor == 0 {
		return false, nil
	}
	return f.relocate(ctx, b, s.lossFactor)
}

// add sets the sums to those of a batch, whose groups have the given ends if it
// has any. Unless ranks is 0 it keeps the rows' pairs, of that many units.
func (f *Fit) add(ctx context.Context, b batch, ends []int, h []float64, ranks int) error {
	by, err := f.searcher(ctx, ends)
	if err != nil {
		return err
	}
	if f.sums == nil {
		f.sums = NewSums(f.Units)
	}
	clear(f.sums.Mass)
	k := max(len(h), ranks)
	if ranks == 0 {
		return f.sums.add(ctx, "", by, f.Units, b, k, h, nil)
	}
	f.pairs = rows.Resize(f.pairs, b.Rows)
	return f.sums.add(ctx, "", by, f.Units, b, k, h, func(start int, found []search.Match) {
		if f.local != nil && ranks == 2 {
			f.local.preferMoves(b, start, found)
		}
		pairs := f.pairs[start:][:len(found)/k]
		for r := range pairs {
			pairs[r] = newPair(found[r*k], found[r*k+ranks-1])
		}
	})
}

// searcher returns what finds the units where they now are.
func (f *Fit) searcher(ctx context.Context, ends []int) (search.Searcher, error) {
	switch {
	case f.local != nil:
		return f.local.searcher(ctx, ends)
	case f.index == nil:
		f.index = search.New(f.Units)
	default:
		f.index = f.index.Moved()
	}
	return f.index, nil
}
