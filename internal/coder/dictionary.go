package coder

import (
	"context"
	"sync"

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

// A Dictionary is a set of weight vectors of length 1, with the rule that makes
// codes from them. It is safe for concurrent use.
type Dictionary struct {
	Units *rows.Block

	entrants []int     // the unit in each lane: all, but for repeated directions
	panel    panel     // of the entrants
	table    []float64 // for each lane, its correlation with every lane; or nil
	limits   Limits
	rule     Rule
	contests sync.Pool
}

// New returns a dictionary that keeps units, whose rows must have length 1.
// Its only error is the context's.
func New(ctx context.Context, units *rows.Block, rule Rule, limits Limits) (*Dictionary, error) {
	d := &Dictionary{Units: units, entrants: distinctDirections(ctx, units), limits: limits, rule: rule}
	d.contests.New = func() any { return &Contest{d: d, pattern: make([]float64, units.Stride)} }
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	d.panel.pack(units, d.entrants)
	n := len(d.entrants)
	if n > limits.Table {
		return d, ctx.Err()
	}
	const block = 64
	d.table = make([]float64, n*d.panel.lanes)
	vectors := make([][]float64, rows.Workers(ctx))
	return d, rows.Each(ctx, (n+block-1)/block, func(worker, i int) {
		vectors[worker] = appendRows(vectors[worker][:0], units, d.entrants[i*block:min(n, (i+1)*block)])
		d.panel.multiply(d.table[i*block*d.panel.lanes:], vectors[worker])
	})
}

// Two units count as one from the correlation sameDirection. They are then under
// 1.5e-6 apart, which is within sameRadius.
const sameDirection, sameRadius = 1 - 1e-12, 2e-6

// distinctDirections lists the units, leaving out each that has the direction
// of an earlier one in the list. It gives up once the context has ended.
func distinctDirections(ctx context.Context, units *rows.Block) []int {
	kept := make([]int, 0, units.Len)
	for unit, original := range units.NearOriginals(ctx, sameRadius, parallel) {
		if int(original) == unit {
			kept = append(kept, unit)
		}
	}
	return kept
}

// parallel reports whether two units have the same direction. Data with a large
// offset crowds the bins, and a few columns then tell most pairs apart.
func parallel(a, b []float64) bool {
	sum := 0.0
	for c, x := range a[:min(len(a), kernel.Strip)] {
		sum += (x - b[c]) * (x - b[c])
	}
	return sum <= sameRadius*sameRadius && floats.Dot(a, b) >= sameDirection
}
