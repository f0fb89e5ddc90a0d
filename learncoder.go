package topomap

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/coder"
	"github.com/topomap/topomap/internal/rows"
)

// LearnCoder learns a coder with the given number of units from the rows of x.
// Only the rows' directions count, and zero rows are passed over. opts may be nil.
//
// [NeuralGas] places the starting units on the unit sphere. Then each step takes
// a random batch of rows, descends the error of their reconstructions, and pulls
// together the units that the batch links by the competitive Hebb rule:
//
//	Δw_i ∝ Σ y_i·(x − x̂) + λ·Σ_j n_ij·(w_j − w_i),
//
// where n_ij rows link units i and j. Descent alone would trade sparsity for
// error, so λ is kept just high enough for [CoderOptions.Winners].
//
// The result is the dictionary that did best on 2,048 random rows, which may
// be the starting one.
func LearnCoder(ctx context.Context, x mat.Matrix, units int, opts *CoderOptions) (*WinningCoder, error) {
	settings, err := opts.checked()
	if err != nil {
		return nil, err
	}
	if units < 1 {
		return nil, &SettingError{Field: "units", Value: units, Want: "at least 1"}
	}
	directions, start, err := startOnSphere(ctx, x, units, settings.Seed)
	if err != nil {
		return nil, err
	}
	weights, err := coder.Learn(ctx, directions, start, coder.Descent{
		Rule:  equations{settings.Alpha, SecondCorrection}.encode,
		Steps: cmp.Or(settings.Steps, 300), Seed: settings.Seed, Winners: settings.Winners,
	})
	if err != nil {
		return nil, err
	}
	return newWinningCoder(ctx, weights, settings)
}

// startOnSphere returns the directions of the rows of x that have one, and the
// units that Neural Gas places among them.
func startOnSphere(ctx context.Context, x mat.Matrix, units int, seed uint64) (*rows.Source, *rows.Block, error) {
	src, err := rows.Open(x, 0, rows.Space{})
	if err != nil {
		return nil, nil, err
	}
	kept := make([]int, 0, src.Rows)
	pass := rows.Pass[struct{}]{Commit: func(_ *struct{}, b *rows.Block, _ int) {
		for r := range b.Len {
			if slices.ContainsFunc(b.Row(r), func(v float64) bool { return v != 0 }) {
				kept = append(kept, b.Start+r)
			}
		}
	}}
	if err := pass.Run(ctx, src); err != nil {
		return nil, nil, err
	}
	if len(kept) < units {
		return nil, nil, fmt.Errorf("%w: %d rows that are not zero, for %d units", ErrTooFewRows, len(kept), units)
	}
	src = src.In(rows.Space{Cosine: true})
	if len(kept) < src.Rows {
		src = src.Pick(kept)
	}
	placed, err := NeuralGas{Units: units, Seed: seed, Space: Space(src.Space)}.fit(ctx, src, nil)
	if err != nil {
		return nil, nil, err
	}
	start, err := readUnits(ctx, placed.Units(), 0, src.Space)
	return src, start, err
}
