package kernel

import (
	"math"
	"runtime"
	"unsafe"
)

// A Format is a number type in which rows and units are scored.
type Format int

// The formats.
const (
	Float32 Format = iota
	Int16
	// Int7 is bytes that are small enough to be summed in 16 bits, which AVX2 can
	// do twice as fast as Int16. A 32-bit word has two such sums: one for its low
	// pair of columns, and one for its high pair.
	Int7
	Int8

	Formats // their number
)

// MaxPackedCols is the most columns whose integer dot products fit 32 bits.
const MaxPackedCols = 1 << 16

// The limits of Int7.
const (
	int7Cols   = 128 // in a part
	int7Peak   = 90  // Two products, of up to 90 and twice that, do not saturate.
	int7Length = 177 // of the columns in one sum. Rounding adds at most 4, and 181² < 2¹⁵.
)

// PerWord returns the number of columns in a 32-bit word.
func (f Format) PerWord() int { return [Formats]int{Float32: 1, Int16: 2, Int7: 4, Int8: 4}[f] }

// partCols returns the most columns that are packed together, with one factor.
func (f Format) partCols() int {
	if f == Int7 {
		return int7Cols
	}
	return MaxPackedCols
}

// Rounding bounds the relative errors that float32 brings to the product and to
// the squared length in a score: 2⁻²⁰, and 2⁻²⁴ for each term of a long sum.
func (f Format) Rounding(cols int) (product, square float64) {
	sumOf := func(terms int) float64 { return 0x1p-20 + 1.01*0x1p-24*float64(terms) }
	square = sumOf((cols - 1) / f.partCols())
	if f == Float32 {
		return sumOf(cols), square
	}
	return square, square
}

// Best returns the tier's fastest format.
func (t Tier) Best() Format {
	switch {
	case t.dot:
		return Int8
	case t.set == avx2:
		return Int7
	}
	return t.Finer(Int8)
}

// Finer returns the tier's next more precise format, or Float32 if there is none.
func (t Tier) Finer(f Format) Format {
	if f > Int16 && t.set != neon {
		return Int16
	}
	return Float32
}

// least keeps the factors finite.
const least = 0x1p-60

// factor returns what a narrowed row is multiplied by before it is rounded.
// By the Cauchy–Schwarz inequality, a limit on lengths is one on sums.
func (f Format) factor(x []float32, square, peak float64) float32 {
	switch f {
	case Int8:
		return 127 / float32(peak+least)
	case Int7:
		return min(int7Peak/float32(peak+least), int7Length/float32(math.Sqrt(float64(greaterHalf(x)))+least))
	case Int16:
		return 32767 / float32(math.Sqrt(square)+least)
	}
	return 1
}

// greaterHalfGo returns the sum of squares of the low pairs of columns or of the
// high pairs, whichever is greater.
func greaterHalfGo(x []float32) (square float32) {
	var halves [2]float32
	for c, v := range x {
		halves[c/2%2] += v * v
	}
	return max(halves[0], halves[1])
}

// round packs one narrowed row. It returns the sum of the squares of what was
// rounded off, and the starting value that takes the units' offset out again.
func (f Format) round(words []uint32, x []float32, by float32) (lost float32, start uint32) {
	switch f {
	case Int8:
		lost, sum := quantize8(words, x, by)
		return lost, uint32(-int8Offset * sum)
	case Int7:
		lost, _ = quantize8(words, x, by)
		var sums uint32 // of the low and of the high pairs, with 128 more for each byte
		for _, word := range words {
			word ^= 0x80808080
			sums += word&0x00ff00ff + word>>8&0x00ff00ff
		}
		more := uint32(256 * len(words))
		return lost, (more-sums)*int7Peak&0xffff | (more-sums>>16)*int7Peak<<16
	case Int16:
		lost, _ = quantize16(words, x, by)
	case Float32:
		copy(unsafe.Slice((*float32)(unsafe.Pointer(&words[0])), len(x)), x)
	}
	return lost, 0
}

// int8Offset is added to the Int8 columns of units, because on amd64 one side of
// a dot product is unsigned. So is int7Peak to their Int7 columns.
var int8Offset = map[string]int32{"amd64": 128}[runtime.GOARCH]

// offset returns the masks by which word^flip − less adds that to each byte.
func (f Format) offset() (flip, less uint32) {
	switch f {
	case Int8:
		return 0x01010101 * uint32(int8Offset), 0
	case Int7:
		return 0x80808080, 0x01010101 * (128 - int7Peak)
	}
	return 0, 0
}

func quantize8Go(dst []uint32, x []float32, by float32) (lost float32, sum int32) {
	return quantizeGo(Int8, dst, x, by)
}

func quantize16Go(dst []uint32, x []float32, by float32) (lost float32, sum int32) {
	return quantizeGo(Int16, dst, x, by)
}

// quantizeGo rounds x·by to integers. It returns their sum, and the sum of the
// squares of what was rounded off.
func quantizeGo(f Format, dst []uint32, x []float32, by float32) (lost float32, sum int32) {
	per, bits := f.PerWord(), 32/f.PerWord()
	clear(dst[:len(x)/per])
	for c, v := range x {
		v = float32(v * by)
		q := int32(math.RoundToEven(float64(v)))
		dst[c/per] |= uint32(q) & (1<<bits - 1) << (c % per * bits)
		lost, sum = lost+(v-float32(q))*(v-float32(q)), sum+q
	}
	return lost, sum
}
