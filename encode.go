package topomap

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
)

// Encode sets dst to the code of x. A pattern with no positive projection has
// the empty code. The outputs are within 1e-6·‖x‖ of the equations' exact
// solution for those winners.
//
// Encode reuses dst's storage, and does not allocate once that has grown.
// If it fails, dst is as it was.
func (c *WinningCoder) Encode(dst *Code, x mat.Vector) error {
	if err := c.checkMade(); err != nil {
		return err
	}
	if dst == nil {
		return &SettingError{Field: "dst", Want: "a Code to fill"}
	}
	e := c.encoders.Get().(*encoder)
	defer c.encoders.Put(e)
	if err := rows.Vector(e.pattern, x, c.Dim(), rows.Space{}); err != nil {
		return err
	}
	code := e.encode(context.Background(), e.pattern, e.project(e.pattern))
	dst.Units = append(dst.Units[:0], code.Units...)
	dst.Outputs = append(dst.Outputs[:0], code.Outputs...)
	return nil
}

// EncodeRows returns the code of each row of x. They equal those of
// [WinningCoder.Encode], bit for bit.
func (c *WinningCoder) EncodeRows(ctx context.Context, x mat.Matrix) (*Codes, error) {
	if err := c.checkMade(); err != nil {
		return nil, err
	}
	src, err := rows.Open(x, c.Dim(), rows.Space{})
	if err != nil {
		return nil, err
	}
	codes := &Codes{rows: src.Rows, units: c.Len(), blockRows: c.blockRows(ctx, src.Rows)}
	codes.blocks = make([]codeBlock, (src.Rows+codes.blockRows-1)/codes.blockRows)
	pass := rows.Pass[codeBlock]{
		Stage:     "encoding",
		BlockRows: codes.blockRows,
		Work: func(found *codeBlock, b *rows.Block) error {
			found.reset()
			err := c.encodeBlock(ctx, b, func(_ int, code Code) { found.add(code) })
			codes.blocks[b.Start/codes.blockRows] = found.clone()
			return err
		},
	}
	if err := pass.Run(ctx, src); err != nil {
		return nil, err
	}
	return codes, nil
}

// blockRows returns how many of n rows to project at a time: enough to share
// the reading of the dictionary, and few enough to give every worker some.
func (c *WinningCoder) blockRows(ctx context.Context, n int) int {
	const (
		most        = 64
		projections = 1 << 19 // 4 MB
		products    = 1 << 28 // some 10 ms
	)
	lanes := c.dictionary.Lanes()
	return max(1, min(most, projections/lanes, products/lanes/c.Dim(), n/(2*rows.Workers(ctx))))
}

// encodeBlock calls use with the code of each row of b, which it must not keep.
func (c *WinningCoder) encodeBlock(ctx context.Context, b *rows.Block, use func(row int, code Code)) error {
	e := c.encoders.Get().(*encoder)
	defer c.encoders.Put(e)
	projections, lanes := e.project(b.Data), c.dictionary.Lanes()
	for r := range b.Len {
		code := e.encode(ctx, b.Row(r), projections[r*lanes:][:lanes])
		if err := ctx.Err(); err != nil {
			return err
		}
		use(r, code)
	}
	return nil
}

// project returns the projections of the padded rows in x. They last until the
// next call.
func (e *encoder) project(x []float64) []float64 {
	e.projections = rows.Resize(e.projections, len(x)/len(e.pattern)*e.dictionary.Lanes())
	e.dictionary.Project(e.projections, x)
	return e.projections
}

// Decode sets dst to the pattern that code stands for: the sum of its units'
// weight vectors, each times its output. An empty dst is resized, and any other
// must have one element for each column. If Decode fails, dst is as it was.
func (c *WinningCoder) Decode(dst *mat.VecDense, code Code) error {
	if err := c.checkCode(code); err != nil {
		return err
	}
	switch {
	case dst == nil:
		return &SettingError{Field: "dst", Want: "a vector to fill"}
	case dst.IsEmpty():
		dst.ReuseAsVec(c.Dim())
	case dst.Len() != c.Dim():
		return &DimensionError{What: "elements in dst", Got: dst.Len(), Want: c.Dim()}
	}
	e := c.encoders.Get().(*encoder)
	defer c.encoders.Put(e)
	c.reconstruct(e.pattern, code)
	raw := dst.RawVector()
	for col, v := range e.pattern[:raw.N] {
		raw.Data[col*raw.Inc] = v
	}
	return nil
}

// checkCode reports whether c can decode code, which may have been stored or
// have come from another coder.
func (c *WinningCoder) checkCode(code Code) error {
	if err := c.checkMade(); err != nil {
		return err
	}
	if len(code.Outputs) != len(code.Units) {
		return &DimensionError{What: "outputs in the code", Got: len(code.Outputs), Want: len(code.Units)}
	}
	const mostOutput = fault.MaxValue * rows.MaxCols // above any projection, and far from overflow
	for i, unit := range code.Units {
		if unit < 0 || unit >= c.Len() {
			return fmt.Errorf("%w: the code has unit %d, and the coder has units 0 to %d", ErrDimension, unit, c.Len()-1)
		}
		if y := code.Outputs[i]; !(math.Abs(y) <= mostOutput) {
			return &ValueError{Col: unit, Value: y}
		}
	}
	return nil
}
