package topomap

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Code is the sparse code of one pattern. Units that it does not list have an
// output of zero.
type Code struct {
	Units   []int     // the winners, by falling projection
	Outputs []float64 // y_i for each
}

// Codes is a sparse matrix of outputs, with a row for each pattern and a column
// for each unit. Times the coder's Units, it gives the reconstructions. It takes
// 12 bytes for each winner, and is immutable and safe for concurrent use.
type Codes struct {
	rows, units int
	blockRows   int
	blocks      []codeBlock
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
func (c *Codes) NNZ() int {
	if c == nil {
		return 0
	}
	n := 0
	for _, b := range c.blocks {
		n += len(b.units)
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
	return c.blocks[row/c.blockRows].row(row % c.blockRows)
}

// A codeBlock holds the codes of consecutive rows, in compressed sparse row form.
type codeBlock struct {
	starts  []int // where each row begins in the other two, and where the last ends
	units   []int32
	outputs []float64
}

func (b *codeBlock) reset() {
	*b = codeBlock{append(b.starts[:0], 0), b.units[:0], b.outputs[:0]}
}

func (b *codeBlock) add(code Code) {
	for _, unit := range code.Units {
		b.units = append(b.units, int32(unit))
	}
	b.outputs = append(b.outputs, code.Outputs...)
	b.starts = append(b.starts, len(b.units))
}

func (b *codeBlock) row(row int) (units []int32, outputs []float64) {
	start, end := b.starts[row], b.starts[row+1]
	return b.units[start:end], b.outputs[start:end]
}

func (b *codeBlock) clone() codeBlock {
	return codeBlock{slices.Clone(b.starts), slices.Clone(b.units), slices.Clone(b.outputs)}
}
