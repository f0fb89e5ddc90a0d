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
	// Units are in the space of the rows. Seed sets them, unless the caller does.
	Units *rows.Block

	budget budget
	sample *sample
	rng    *rand.Rand
	sphere bool // the units keep length 1

	index     *search.Index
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
	f.sample, err = newSample(ctx, batch{src, weights}, f.budget.sample, f.rng)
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

// Seed draws the starting units.
func (f *Fit) Seed(ctx context.Context) (err error) {
	f.Units, err = seed(ctx, f.sample.draw(f.budget.seedRows), f.budget.units, f.rng)
	return err
}

// Anneal runs Neural Gas on growing batches while its range falls to zero, and
// relocates units on the way. A winner-only step is repeated while relocation
// finds large gains, up to as many times in all as there are steps.
func (f *Fit) Anneal(ctx context.Context) error {
	repeats := f.budget.steps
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
	}
	return nil
}

// take takes one step, and returns what relocate does.
func (f *Fit) take(ctx context.Context, s step) (repeat bool, err error) {
	b := f.sample.draw(s.rows)
	f.carry(max(0, carried*(1-float64(b.Rows)/float64(f.budget.sample))))
	if err := f.add(ctx, b, s.neighbourhood, s.lossFactor > 0, nil); err != nil {
		return false, err
	}
	f.sums.overshoot(f.Units, f.sphere, s.overshoot)
	if s.lossFactor == 0 {
		return false, nil
	}
	return f.relocate(ctx, b, s.lossFactor)
}

// carry keeps a share of each unit's mass for the next step, as inertia.
func (f *Fit) carry(share float64) {
	if f.sums == nil {
		f.sums = NewSums(f.Units)
	}
	kernel.Scale(f.sums.Mass, share)
}

// add adds a batch to the sums. If asked, it keeps the rows' pairs. It shows
// each row's nearest unit to winner, in order, unless that is nil.
func (f *Fit) add(ctx context.Context, b batch, h []float64, pairs bool, winner func(row int, m search.Match)) error {
	if f.index == nil {
		f.index = search.New(f.Units)
	} else {
		f.index = f.index.Moved()
	}
	k := len(h)
	if pairs {
		k, f.pairs = max(k, 2), rows.Resize(f.pairs, b.Rows)
	}
	pass := f.sums.pass(ctx, "", f.index, b, k, h)
	find, sum := pass.Work, pass.Commit
	pass.Work = func(found *[]search.Match, block *rows.Block) error {
		err := find(found, block)
		for r := 0; pairs && r < block.Len; r++ {
			f.pairs[block.Start+r] = newPair((*found)[r*k], (*found)[r*k+1])
		}
		return err
	}
	pass.Commit = func(found *[]search.Match, block *rows.Block, shard int) {
		sum(found, block, shard)
		for r := 0; winner != nil && shard == 0 && r < block.Len; r++ {
			winner(block.Start+r, (*found)[r*k])
		}
	}
	return pass.Run(ctx, b.Source)
}

// Refine moves each unit to the mean of its cell and of its own starting place,
// which has the mass prior[unit], until the error hardly falls. Every step reads
// all the rows: a sample could miss those of a small cell. weights and prior may
// be nil. It returns the weight that each unit has won in all.
func Refine(ctx context.Context, units *rows.Block, src *rows.Source, weights, prior []float64) (won []float64, err error) {
	const steps, enough = 20, 1e-3
	f, start, b := &Fit{Units: units, sphere: src.Space.Cosine}, units.Clone(), batch{src, weights}
	won = make([]float64, start.Len)
	for step, before := 0, math.Inf(1); step < steps; step++ {
		f.carry(0)
		for u, mass := range prior {
			f.sums.Mass[u] = mass
			kernel.Pull(f.sums.Pull.Row(u), start.Row(u), f.Units.Row(u), mass)
		}
		var now float64
		err := f.add(ctx, b, []float64{1}, false, func(row int, m search.Match) {
			now += b.weight(row) * m.SqDist
			won[m.Unit] += b.weight(row)
		})
		if err != nil {
			return nil, err
		}
		f.sums.Move(f.Units, f.sphere)
		if now >= before*(1-enough) {
			break
		}
		before = now
		rows.Report(ctx, "refining", step+1, steps+1)
	}
	rows.Report(ctx, "refining", steps+1, steps+1)
	return won, nil
}
