// Package coder is the machinery of the winning-strength coder, whose equations
// are in winning.go. A [Dictionary] lays the weight vectors out for the kernels
// and applies a [Rule] to patterns, a [Contest] finds one pattern's winners and
// their strengths, and [Learn] improves the weight vectors.
//
// Every projection and correlation is summed in column order by one kernel. So
// a code does not depend on the numbering of the units, nor on whether its
// pattern came alone or in a block.
package coder

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// A Rule holds the contest for the pattern x, and leaves the code in its Winners and Outputs.
type Rule func(c *Contest, x []float64)

// Encode checks x, and calls found with its code, which found must not keep.
func (d *Dictionary) Encode(x mat.Vector, found func(units []int, outputs []float64)) error {
	c := d.contests.Get().(*Contest)
	defer d.contests.Put(c)
	if err := rows.Vector(c.pattern, x, d.Units.Cols, rows.Space{}); err != nil {
		return err
	}
	return c.encode(context.Background(), c.pattern, func(int) { found(c.Winners, c.Outputs) })
}

// Decode sets dst, which has an element for each column, to the pattern of a valid code.
func (d *Dictionary) Decode(dst *mat.VecDense, units []int, outputs []float64) {
	c := d.contests.Get().(*Contest)
	defer d.contests.Put(c)
	kernel.Combine(c.pattern, d.Units.Data, units, outputs)
	raw := dst.RawVector()
	for col, v := range c.pattern[:raw.N] {
		raw.Data[col*raw.Inc] = v
	}
}

// EncodeRows returns the codes of the rows of src, in blocks of size rows.
func (d *Dictionary) EncodeRows(ctx context.Context, src *rows.Source) (blocks []Codes, size int, err error) {
	size = d.blockRows(ctx, src.Rows)
	blocks = make([]Codes, (src.Rows+size-1)/size)
	pass := rows.Pass[Codes]{
		Stage:     "encoding",
		BlockRows: size,
		Work: func(found *Codes, b *rows.Block) error {
			err := d.encodeBlock(ctx, found, b, func(int, *Contest) {})
			blocks[b.Start/size] = Codes{slices.Clone(found.starts), slices.Clone(found.Units), slices.Clone(found.outputs)}
			return err
		},
	}
	return blocks, size, pass.Run(ctx, src)
}

// blockRows returns how many of n rows to project at a time: enough to share
// the reading of the dictionary, and few enough to give every worker some.
func (d *Dictionary) blockRows(ctx context.Context, n int) int {
	const (
		most        = 64
		projections = 1 << 19 // 4 MB
		products    = 1 << 28 // some 10 ms
	)
	lanes := d.panel.lanes
	return max(1, min(most, projections/lanes, products/lanes/d.Units.Cols, n/(2*rows.Workers(ctx))))
}

// encodeBlock sets dst to the codes of the rows of b, and calls visit after each row's contest.
func (d *Dictionary) encodeBlock(ctx context.Context, dst *Codes, b *rows.Block, visit func(row int, c *Contest)) error {
	c := d.contests.Get().(*Contest)
	defer d.contests.Put(c)
	*dst = Codes{append(dst.starts[:0], 0), dst.Units[:0], dst.outputs[:0]}
	return c.encode(ctx, b.Data, func(row int) {
		for _, unit := range c.Winners {
			dst.Units = append(dst.Units, int32(unit))
		}
		dst.outputs = append(dst.outputs, c.Outputs...)
		dst.starts = append(dst.starts, len(dst.Units))
		visit(row, c)
	})
}

// encode projects the padded rows in x together. It then applies the rule to each, and calls done.
func (c *Contest) encode(ctx context.Context, x []float64, done func(row int)) error {
	stride, lanes := c.d.Units.Stride, c.d.panel.lanes
	c.block = rows.Resize(c.block, len(x)/stride*lanes)
	c.d.panel.multiply(c.block, x)
	for row := range len(x) / stride {
		c.ctx, c.field = ctx, c.block[row*lanes:][:lanes]
		c.d.rule(c, x[row*stride:][:stride])
		if err := ctx.Err(); err != nil {
			return err
		}
		done(row)
	}
	return nil
}

// Codes holds the codes of consecutive rows, in compressed sparse row form.
type Codes struct {
	starts  []int // where each row begins in the other two, and where the last ends
	Units   []int32
	outputs []float64
}

// Row returns a row's winners and outputs, which must not be changed.
func (c *Codes) Row(row int) (units []int32, outputs []float64) {
	start, end := c.starts[row], c.starts[row+1]
	return c.Units[start:end], c.outputs[start:end]
}
