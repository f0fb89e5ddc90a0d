// Package dictionary is the machinery of the winning-strength coder: weight
// vectors laid out for the kernels, their correlations, and the solver for the
// preliminary strengths. The equations themselves are in winning.go.
//
// Every projection and correlation is summed in column order by one kernel. So
// a code does not depend on the numbering of the units, nor on whether its
// pattern came alone or in a block.
package dictionary

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// Limits bound the memory that a dictionary and its contests use. They change
// results only by rounding.
type Limits struct {
	// Table is the most units whose correlations are all kept.
	Table int
	// Pairs is the most pairs of winners whose inhibitions are kept between the
	// solver's rounds. Those of the others are computed again in each.
	Pairs int
}

// DefaultLimits allows 32 MB for the table, and for the pairs that much and
// three copies of the units.
func DefaultLimits(units *rows.Block) Limits {
	const table = 2048
	return Limits{Table: table, Pairs: table*table + 3*len(units.Data)}
}

// A Dictionary is a set of weight vectors of length 1. It is immutable.
type Dictionary struct {
	Units *rows.Block

	entrants []int     // the unit in each lane: all, but for repeated directions
	panel    panel     // of the entrants
	table    []float64 // for each lane, its correlation with every lane; or nil
	limits   Limits
}

// New returns a dictionary that keeps units, whose rows must have length 1.
// Its only error is the context's.
func New(ctx context.Context, units *rows.Block, limits Limits) (*Dictionary, error) {
	d := &Dictionary{Units: units, entrants: distinctDirections(units), limits: limits}
	d.panel.pack(units, d.entrants)
	n := len(d.entrants)
	if n > limits.Table {
		return d, ctx.Err()
	}
	const block = 64
	d.table = make([]float64, n*d.Lanes())
	vectors := make([][]float64, rows.Workers(ctx))
	return d, rows.Each(ctx, (n+block-1)/block, func(worker, i int) {
		vectors[worker] = appendRows(vectors[worker][:0], units, d.entrants[i*block:min(n, (i+1)*block)])
		d.Project(d.table[i*block*d.Lanes():], vectors[worker])
	})
}

// Lanes returns the length of one pattern's projections.
func (d *Dictionary) Lanes() int { return d.panel.lanes }

// Project sets dst to the projections of the padded rows in x, Lanes for each,
// in the form that [Contest.Start] takes.
func (d *Dictionary) Project(dst, x []float64) { d.panel.multiply(dst, x) }

// Combine sets dst, a padded row, to Σ y[i]·w[units[i]].
func (d *Dictionary) Combine(dst []float64, units []int, y []float64) {
	kernel.Combine(dst, d.Units.Data, units, y)
}

// sameDirection is the correlation from which two units count as one.
const sameDirection = 1 - 1e-12

// distinctDirections lists the units, leaving out each that has the direction
// of an earlier one in the list. Such a pair is under 1.5e-6 apart, and no
// farther along any one axis, so only units near on that axis are compared.
func distinctDirections(units *rows.Block) []int {
	const reach = 2e-6
	axis, rng := make([]float64, units.Stride), rand.New(rand.NewPCG(0, 0))
	for c := range units.Cols {
		axis[c] = rng.NormFloat64()
	}
	rows.Normalize(axis)

	kept, bins := make([]int, 0, units.Len), make(map[int][]int, units.Len)
	for unit := range units.Len {
		w := units.Row(unit)
		bin := int(math.Floor(floats.Dot(w, axis) / reach))
		repeats := func(other int) bool { return floats.Dot(w, units.Row(other)) >= sameDirection }
		if !slices.ContainsFunc(slices.Concat(bins[bin-1], bins[bin], bins[bin+1]), repeats) {
			kept, bins[bin] = append(kept, unit), append(bins[bin], unit)
		}
	}
	return kept
}
