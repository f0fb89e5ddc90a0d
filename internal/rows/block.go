package rows

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Wide is the number of columns from which rows are padded for the kernels.
const Wide = 8

// Stride returns the length of a row of cols columns with its padding.
func Stride(cols int) int {
	if cols < Wide {
		return cols
	}
	return (cols + Wide - 1) / Wide * Wide
}

// A Block is consecutive rows in float64, each padded with zeros to Stride.
type Block struct {
	Start        int // the first row's place in its Source
	Len          int
	Cols, Stride int
	Data         []float64

	raw *Reader // see Raw
}

// NewBlock returns n rows of zeros.
func NewBlock(n, cols int) *Block {
	return &Block{Len: n, Cols: cols, Stride: Stride(cols), Data: make([]float64, n*Stride(cols))}
}

// Row returns row i with its padding.
func (b *Block) Row(i int) []float64 { return b.Data[i*b.Stride:][:b.Stride] }

// Slice returns a view of rows i up to j.
func (b *Block) Slice(i, j int) Block {
	return Block{b.Start + i, j - i, b.Cols, b.Stride, b.Data[i*b.Stride : j*b.Stride], nil}
}

// Clone returns a copy that shares nothing with b.
func (b *Block) Clone() *Block {
	c := *b
	c.Data = slices.Clone(b.Data)
	return &c
}

// Dense returns a view of the rows without their padding.
func (b *Block) Dense() *mat.Dense {
	return mat.NewDense(b.Len, b.Stride, b.Data).Slice(0, b.Len, 0, b.Cols).(*mat.Dense)
}

// Source returns the rows as a source, in the plain space.
func (b *Block) Source() *Source {
	return &Source{Rows: b.Len, Cols: b.Cols, layout: strided[float64]{b.Data, b.Stride, 1}, checked: true}
}

// Resize returns s with length n, in new storage only if it is too short.
// The elements are then arbitrary.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}
