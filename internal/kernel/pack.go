package kernel

import (
	"math"
	"runtime"
	"slices"
	"unsafe"
)

// A Format is a number type in which rows and units are scored. Its value is
// the number of columns in a 32-bit word.
type Format int

// The formats.
const (
	Float32 Format = 1
	Int16   Format = 2
	Int8    Format = 4
)

// MaxPackedCols is the most columns whose integer dot products fit 32 bits.
const MaxPackedCols = 1 << 16

// Best returns the tier's fastest format.
func (t Tier) Best() Format {
	if t.dot {
		return Int8
	}
	return t.Finer(Int8)
}

// Finer returns the tier's next more precise format, or Float32 if there is none.
func (t Tier) Finer(f Format) Format {
	if f == Int8 && t.set != neon {
		return Int16
	}
	return Float32
}

// Group is the number of units that lie side by side in PackedUnits.
const Group = 16

// rowHeader is the number of words before a packed row's columns: the factor
// for its dot products, and their starting value.
const rowHeader = 2

// unitOffset is added to the int8 columns of units, because on amd64 one side
// of a dot product is unsigned. A row's starting value takes it out again.
var unitOffset = map[string]int32{"amd64": 128}[runtime.GOARCH]

// A Frame is where points are moved before they lose precision: x becomes
// (x − Centre)·Scale. It should bring every unit within length 1.
type Frame struct {
	Centre []float64 // padded like the rows, to a multiple of 8
	Scale  float64
	Cols   int // without the padding
}

// A Loss says what packing did to a point in its Frame.
type Loss struct {
	Square, Length float64 // its squared length, and the root of that
	Error          float64 // a bound on its distance from the packed point
}

// MaxSquare is the greatest squared length that a packed point may have.
// The scores of a longer one mean nothing.
const MaxSquare = 0x1p80

// PackedRows are rows, one after another, in a Format. The zero value is empty.
type PackedRows struct {
	Losses []Loss // one for each row

	stride   int
	words    []uint32
	narrowed []float32
}

// Pack sets p to the picked rows of x, which are padded like the frame's centre.
func (p *PackedRows) Pack(format Format, frame *Frame, x []float64, picks []int32) {
	in := len(frame.Centre)
	n, padded := len(picks), (in+15)&^15
	p.stride = rowHeader + padded/int(format)
	p.words, p.Losses = resize(p.words, n*p.stride), resize(p.Losses, n)

	// A few rows go through each step together, so that their latencies overlap.
	var steps [8]struct {
		peak     float64
		by, lost float32
		sum      int32
	}
	batch := min(max(1, 2048/padded), len(steps))
	p.narrowed = resize(p.narrowed, batch*padded)
	for first := 0; first < n; first += batch {
		losses := p.Losses[first:min(first+batch, n)]
		for i := range losses {
			dst := p.narrowed[i*padded:][:padded]
			*(*[8]float32)(dst[padded-8:]) = [8]float32{}
			losses[i].Square, steps[i].peak = narrow(dst, x[int(picks[first+i])*in:][:in], frame.Centre, frame.Scale)
		}
		for i := range losses {
			losses[i].Length = math.Sqrt(losses[i].Square)
			steps[i].by = format.factor(losses[i].Length, steps[i].peak)
		}
		for i := range losses {
			steps[i].lost, steps[i].sum = format.round(p.row(first+i), p.narrowed[i*padded:][:padded], steps[i].by)
		}
		for i := range losses {
			row, step := p.row(first+i), 1/steps[i].by
			row[0], row[1] = math.Float32bits(-2*step), uint32(-unitOffset*steps[i].sum)
			// The 1% covers the rounding of lost, and 2⁻²² the three roundings of each column.
			losses[i].Error = 1.01*math.Sqrt(float64(steps[i].lost))*float64(step) + 0x1p-22*losses[i].Length + least
		}
	}
}

func (p *PackedRows) row(i int) []uint32 { return p.words[i*p.stride:][:p.stride] }

// least keeps the factors finite.
const least = 0x1p-60

// factor returns what a row is multiplied by before it is rounded.
func (f Format) factor(length, peak float64) float32 {
	switch f {
	case Int8:
		return 127 / float32(peak+least)
	case Int16:
		return 32767 / float32(length+least) // By the Cauchy–Schwarz inequality no sum overflows.
	}
	return 1
}

// round packs one narrowed row. It returns what quantizeGo does.
func (f Format) round(row []uint32, x []float32, by float32) (lost float32, sum int32) {
	switch f {
	case Int8:
		lost, sum = quantize8(row[rowHeader:], x, by)
	case Int16:
		lost, _ = quantize16(row[rowHeader:], x, by)
	case Float32:
		copy(unsafe.Slice((*float32)(unsafe.Pointer(&row[rowHeader])), len(x)), x)
	}
	return lost, sum
}

// PackedUnits are units in a Format, in groups that hold one word of each unit
// side by side. After its words a group has each unit's step, which is what an
// integer 1 stands for, and each unit's squared length. The last group is filled
// with units of infinite length.
type PackedUnits struct {
	Losses []Loss // one for each unit

	format        Format
	words, groups int
	data          []uint32
}

// Pack sets p to the picked rows of w, which are padded like the frame's centre.
func (p *PackedUnits) Pack(format Format, frame *Frame, w []float64, picks []int32) {
	n := len(picks)
	p.format, p.words, p.groups = format, (frame.Cols+int(format)-1)/int(format), (n+Group-1)/Group
	p.data, p.Losses = resize(p.data, p.groups*(p.words+2)*Group), resize(p.Losses, n)[:0]
	var flip uint32
	if format == Int8 {
		flip = 0x01010101 * uint32(unitOffset)
	}
	var some PackedRows
	for g := range p.groups {
		some.Pack(format, frame, w, picks[g*Group:min((g+1)*Group, n)])
		p.Losses = append(p.Losses, some.Losses...)
		group := p.data[g*(p.words+2)*Group:][:(p.words+2)*Group]
		steps, squares := group[p.words*Group:], group[(p.words+1)*Group:]
		if len(some.Losses) < Group {
			clear(group)
			for u := range Group {
				squares[u] = math.Float32bits(float32(math.Inf(1)))
			}
		}
		for u, loss := range some.Losses {
			row := some.row(u)
			for i, word := range row[rowHeader:][:p.words] {
				group[i*Group+u] = word ^ flip
			}
			steps[u], squares[u] = math.Float32bits(math.Float32frombits(row[0])/-2), math.Float32bits(float32(loss.Square))
		}
	}
}

// Len returns the number of units with those that fill the last group.
func (p *PackedUnits) Len() int { return p.groups * Group }

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func narrowGo(dst []float32, x, centre []float64, by float64) (square, peak float64) {
	for c := range x {
		v := (x[c] - centre[c]) * by
		dst[c], square, peak = float32(v), square+v*v, max(peak, math.Abs(v))
	}
	return square, peak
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
	per, bits := int(f), 32/int(f)
	clear(dst[:len(x)/per])
	for c, v := range x {
		v = float32(v * by)
		q := int32(math.RoundToEven(float64(v)))
		dst[c/per] |= uint32(q) & (1<<bits - 1) << (c % per * bits)
		lost, sum = lost+(v-float32(q))*(v-float32(q)), sum+q
	}
	return lost, sum
}
