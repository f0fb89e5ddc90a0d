package coder

import "slices"

// Codes holds the codes of many rows.
type Codes struct {
	Rows      int
	blockRows int
	blocks    []codeBlock
}

// Row returns a row's winners and outputs, which must not be changed.
func (c *Codes) Row(row int) (units []int32, outputs []float64) {
	return c.blocks[row/c.blockRows].row(row % c.blockRows)
}

// Winners returns their number in all the rows.
func (c *Codes) Winners() (n int) {
	for _, b := range c.blocks {
		n += len(b.units)
	}
	return n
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
