package kernel

import "slices"

// MaxLoadCols is the most columns that LoadRows takes.
const MaxLoadCols = 4096

// columnMasks has a mask of ones for each column, and then zeros for the padding.
var columnMasks = append(slices.Repeat([]uint64{1<<64 - 1}, MaxLoadCols), make([]uint64, 8)...)

// LoadRows widens rows of at least 8 columns into dst, padded to a multiple of 8,
// and divides each by a padded row, unless that is nil. It sets their squares as
// SumSquares would. With a call for each row and step, that costs more than a search.
func LoadRows(dst, squares []float64, x Stored, by []float64, spare *Spare) {
	padded := (x.Cols + 7) &^ 7
	masks := columnMasks[MaxLoadCols-x.Cols:][:padded]
	if by != nil {
		by = by[:padded]
	}
	for x.Len > 0 {
		n := min(x.Len, x.readable(padded))
		if n == 0 {
			x, n = spare.copyOf(x, x.Len, padded), x.Len
		}
		if x.F32 != nil {
			loadRows32(dst[:n*padded], squares[:n], x.F32, x.Stride, masks, by)
		} else {
			loadRows64(dst[:n*padded], squares[:n], x.F64, x.Stride, masks, by)
		}
		if n == x.Len {
			return
		}
		dst, squares, x = dst[n*padded:], squares[n:], x.Slice(n, x.Len)
	}
}

func loadRows32Go(dst, squares []float64, x []float32, stride int, masks []uint64, by []float64) {
	loadRowsGo(dst, squares, x, stride, masks, by)
}

func loadRows64Go(dst, squares, x []float64, stride int, masks []uint64, by []float64) {
	loadRowsGo(dst, squares, x, stride, masks, by)
}

func loadRowsGo[T float32 | float64](dst, squares []float64, x []T, stride int, masks []uint64, by []float64) {
	for r := range squares {
		row := dst[r*len(masks):][:len(masks)]
		for c, mask := range masks {
			if row[c] = 0; mask != 0 {
				row[c] = float64(x[r*stride+c])
			}
		}
		if by != nil {
			divideGo(row, by)
		}
		squares[r] = sumSquaresGo(row)
	}
}

// ScaleRows multiplies each row of x by its factor. Their length is a multiple of 8.
func ScaleRows(x, factors []float64) { scaleRows(x, len(x)/len(factors)&^7, factors) }

func scaleRowsGo(x []float64, padded int, factors []float64) {
	for r, factor := range factors {
		scaleGo(x[r*padded:][:padded], factor)
	}
}
