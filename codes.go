package topomap

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/coder"
	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
)

// A Code is the sparse code of one pattern. Units that it does not list have an
// output of zero.
type Code struct {
	Units   []int     // the winners, by falling projection
	Outputs []float64 // y_i for each
}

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
	return c.core.Encode(x, func(units []int, outputs []float64) {
		dst.Units, dst.Outputs = append(dst.Units[:0], units...), append(dst.Outputs[:0], outputs...)
	})
}

// Decode sets dst to the pattern that code stands for, by equation 3.8:
//
//	x̂ = Σ_i y_i·w_i.
//
// An empty dst is resized, and any other must have one element for each column.
// If Decode fails, dst is as it was.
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
	c.core.Decode(dst, code.Units, code.Outputs)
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
	blocks, size, err := c.core.EncodeRows(ctx, src)
	if err != nil {
		return nil, err
	}
	return &Codes{src.Rows, c.Len(), blocks, size}, nil
}

// Codes is a sparse matrix of outputs, with a row for each pattern and a column
// for each unit. Times the coder's Units, it gives the reconstructions. It takes
// 12 bytes for each winner, and is immutable and safe for concurrent use.
type Codes struct {
	rows, units int
	blocks      []coder.Codes
	blockRows   int
}

var (
	_ mat.Matrix         = (*Codes)(nil)
	_ mat.NonZeroDoer    = (*Codes)(nil)
	_ mat.RowNonZeroDoer = (*Codes)(nil)
)

// Code returns a copy of a row's code.
func (c *Codes) Code(row int) Code {
	units, outputs := c.row(row)
	code := Code{Units: make([]int, len(units)), Outputs: slices.Clone(outputs)}
	for i, unit := range units {
		code.Units[i] = int(unit)
	}
	return code
}

// Dims returns the numbers of patterns and of units.
func (c *Codes) Dims() (rows, units int) {
	if c == nil {
		return 0, 0
	}
	return c.rows, c.units
}

// At returns a unit's output for a row, in time proportional to the row's winners.
func (c *Codes) At(row, unit int) float64 {
	if unit < 0 || unit >= c.units {
		panic(mat.ErrColAccess)
	}
	units, outputs := c.row(row)
	if i := slices.Index(units, int32(unit)); i >= 0 {
		return outputs[i]
	}
	return 0
}

// T returns the transpose, without copying.
func (c *Codes) T() mat.Matrix { return mat.Transpose{Matrix: c} }

// NNZ returns the number of winners in all the rows.
func (c *Codes) NNZ() (n int) {
	if c == nil {
		return 0
	}
	for _, b := range c.blocks {
		n += len(b.Units)
	}
	return n
}

// DoNonZero calls f for each winner of each row.
func (c *Codes) DoNonZero(f func(row, unit int, output float64)) {
	n, _ := c.Dims()
	for row := range n {
		c.DoRowNonZero(row, f)
	}
}

// DoRowNonZero calls f for each winner of one row, by falling projection.
func (c *Codes) DoRowNonZero(row int, f func(row, unit int, output float64)) {
	units, outputs := c.row(row)
	for i, unit := range units {
		f(row, int(unit), outputs[i])
	}
}

func (c *Codes) row(row int) (units []int32, outputs []float64) {
	if row < 0 || row >= c.rows {
		panic(mat.ErrRowAccess)
	}
	return c.blocks[row/c.blockRows].Row(row % c.blockRows)
}
