// Package coder is the machinery of the winning-strength coder, whose equations
// are in winning.go. A [Dictionary] lays the weight vectors out for the kernels,
// a [Contest] finds one pattern's winners and their strengths, a [Coder] takes
// patterns through both, and [Learn] improves the weight vectors.
//
// Every projection and correlation is summed in column order by one kernel. So
// a code does not depend on the numbering of the units, nor on whether its
// pattern came alone or in a block.
package coder

import (
	"context"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/rows"
)

// A Code is one pattern's winners and their outputs.
type Code struct {
	Units   []int
	Outputs []float64
}

// A Rule returns the code of x, given its projections. The code may lie in the contest's storage.
type Rule func(ctx context.Context, c *Contest, x, projections []float64) Code

// A Coder applies a rule with a dictionary. It is safe for concurrent use.
type Coder struct {
	*Dictionary
	rule    Rule
	workers sync.Pool
}

// A worker is the memory of one call.
type worker struct {
	contest              *Contest
	pattern, projections []float64
}

// NewCoder keeps weights, whose rows have length 1. Its only error is the context's.
func NewCoder(ctx context.Context, weights *rows.Block, rule Rule) (*Coder, error) {
	d, err := New(ctx, weights, DefaultLimits(weights))
	if err != nil {
		return nil, err
	}
	newWorker := func() any { return &worker{contest: d.NewContest(), pattern: make([]float64, weights.Stride)} }
	return &Coder{d, rule, sync.Pool{New: newWorker}}, nil
}

// Encode checks x, and sets dst to its code.
func (c *Coder) Encode(dst *Code, x mat.Vector) error {
	w := c.workers.Get().(*worker)
	defer c.workers.Put(w)
	if err := rows.Vector(w.pattern, x, c.Units.Cols, rows.Space{}); err != nil {
		return err
	}
	code := c.rule(context.Background(), w.contest, w.pattern, c.project(w, w.pattern))
	dst.Units = append(dst.Units[:0], code.Units...)
	dst.Outputs = append(dst.Outputs[:0], code.Outputs...)
	return nil
}

// Decode sets dst, which has an element for each column, to the pattern of a valid code.
func (c *Coder) Decode(dst *mat.VecDense, code Code) {
	w := c.workers.Get().(*worker)
	defer c.workers.Put(w)
	c.Combine(w.pattern, code.Units, code.Outputs)
	raw := dst.RawVector()
	for col, v := range w.pattern[:raw.N] {
		raw.Data[col*raw.Inc] = v
	}
}

// EncodeRows returns the code of each row of src.
func (c *Coder) EncodeRows(ctx context.Context, src *rows.Source) (Codes, error) {
	size := c.blockRows(ctx, src.Rows)
	codes := Codes{Rows: src.Rows, blockRows: size, blocks: make([]codeBlock, (src.Rows+size-1)/size)}
	pass := rows.Pass[codeBlock]{
		Stage:     "encoding",
		BlockRows: size,
		Work: func(found *codeBlock, b *rows.Block) error {
			err := c.encodeBlock(ctx, found, b, func(int, Code) {})
			codes.blocks[b.Start/size] = found.clone()
			return err
		},
	}
	err := pass.Run(ctx, src)
	return codes, err
}

// blockRows returns how many of n rows to project at a time: enough to share
// the reading of the dictionary, and few enough to give every worker some.
func (c *Coder) blockRows(ctx context.Context, n int) int {
	const (
		most        = 64
		projections = 1 << 19 // 4 MB
		products    = 1 << 28 // some 10 ms
	)
	lanes := c.Lanes()
	return max(1, min(most, projections/lanes, products/lanes/c.Units.Cols, n/(2*rows.Workers(ctx))))
}

// encodeBlock sets dst to the codes of the rows of b. It also calls visit with
// each, which must not keep it.
func (c *Coder) encodeBlock(ctx context.Context, dst *codeBlock, b *rows.Block, visit func(row int, code Code)) error {
	w := c.workers.Get().(*worker)
	defer c.workers.Put(w)
	dst.reset()
	projections, lanes := c.project(w, b.Data), c.Lanes()
	for r := range b.Len {
		code := c.rule(ctx, w.contest, b.Row(r), projections[r*lanes:][:lanes])
		if err := ctx.Err(); err != nil {
			return err
		}
		dst.add(code)
		visit(r, code)
	}
	return nil
}

// project returns the projections of the padded rows in x, in the worker's memory.
func (c *Coder) project(w *worker, x []float64) []float64 {
	w.projections = rows.Resize(w.projections, len(x)/c.Units.Stride*c.Lanes())
	c.Project(w.projections, x)
	return w.projections
}
