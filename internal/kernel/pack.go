package kernel

import (
	"math"
	"slices"
)

// Group is the number of units that lie side by side in PackedUnits.
const Group = 16

// rowHeader is the number of words before a packed row's columns: the factor
// for its dot products, and their starting value.
const rowHeader = 2

// A Frame is where points are moved before they lose precision: x becomes
// (x − Centre)·Scale. It should bring every unit within length 1.
type Frame struct {
	Centre []float64 // padded like the rows, to a multiple of 8
	Scale  float64
	Cols   int // without the padding

	centre32 []float32 // padded to a multiple of 16, or nil
}

// Round moves the centre to the nearest float32, if that is within a squared length in the frame.
func (f *Frame) Round(within float64) {
	single, wide := make([]float32, (f.Cols+15)&^15), make([]float64, len(f.Centre))
	narrow(single, f.Centre, wide, 1)
	Widen(wide, single[:len(wide)])
	if 0x1p-100 < f.Scale && f.Scale < 0x1p100 && SqDist(f.Centre, wide)*f.Scale*f.Scale <= within {
		f.Centre, f.centre32 = wide, single
	}
}

// Takes reports whether x is float32 that can be packed as it is, with no check:
// a row that is not finite gets a Square that is not.
func (f *Frame) Takes(x Stored) bool {
	return x.F32 != nil && f.centre32 != nil && x.readable(len(f.centre32)) >= x.Len
}

// SquareRounding bounds the relative error of a Loss's Square, if that is over 2⁻¹⁰⁰.
func (f *Frame) SquareRounding() float64 { return float64(f.Cols+64) * 0x1p-25 }

// A Loss says what packing did to a point in its Frame.
type Loss struct {
	Square, Length float64 // its squared length, and the root of that
	Error          float64 // a bound on its distance from the packed point
}

// MaxSquare is the greatest squared length that a packed point may have.
// The scores of a longer one mean nothing.
const MaxSquare = 0x1p80

// PackedRows are rows in a Format. The zero value is empty.
type PackedRows struct {
	Losses []Loss // one for each row

	parts    []rowsPart
	narrowed []float32
}

// A rowsPart is a range of columns, row after row. A score is the sum of those of the parts.
type rowsPart struct {
	stride  int
	words   []uint32
	squares []float32 // each row's squared length in these columns
}

func (p *rowsPart) row(i int) []uint32 { return p.words[i*p.stride:][:p.stride] }

// Pack sets p to the picked rows of x. Rows of float64 must be padded like the
// frame's centre, and those of float32 must be ones that the frame Takes.
func (p *PackedRows) Pack(format Format, frame *Frame, x Stored, picks []int32) {
	in, width := len(frame.Centre), format.partCols()
	p.parts, p.Losses = resize(p.parts, (in+width-1)/width), resize(p.Losses, len(picks))
	clear(p.Losses)
	for i := range p.parts {
		p.packPart(&p.parts[i], format, frame, &x, picks, i*width)
	}
	for i := range p.Losses {
		loss := &p.Losses[i]
		loss.Length = math.Sqrt(loss.Square)
		// The 1% covers the rounding of what was lost, and 2⁻²² the three roundings of each column.
		loss.Error = 1.01*math.Sqrt(loss.Error) + 0x1p-22*loss.Length + least
	}
}

// packPart packs the columns from lo on. It adds to each Loss their squared
// length, and the square of their error.
func (p *PackedRows) packPart(part *rowsPart, format Format, frame *Frame, x *Stored, picks []int32, lo int) {
	centre := frame.Centre[lo:min(lo+format.partCols(), len(frame.Centre))]
	n, padded := len(picks), (len(centre)+15)&^15
	part.stride = rowHeader + padded/format.PerWord()
	part.words, part.squares = resize(part.words, n*part.stride), resize(part.squares, n)

	// A few rows go through each step together, so that their latencies overlap.
	var room [8]struct {
		square, peak float64
		by, lost     float32
	}
	batch := min(max(1, 2048/padded), len(room))
	p.narrowed = resize(p.narrowed, batch*padded)
	for first := 0; first < n; first += batch {
		steps := room[:min(batch, n-first)]
		if some := picks[first:][:len(steps)]; x.F32 != nil {
			var sizes [len(room)]size
			_ = x.F32[int(int32(greatest(some)))*x.Stride+lo+padded-1]
			centreRows(p.narrowed, sizes[:], x.F32[lo:], x.Stride, some, frame.centre32[lo:][:padded], float32(frame.Scale), lastLanes[max(0, lo+padded-frame.Cols):])
			for i := range steps {
				steps[i].square, steps[i].peak = float64(sizes[i].square), float64(sizes[i].peak)
			}
		} else {
			for i, row := range some {
				dst := p.narrowed[i*padded:][:padded]
				*(*[8]float32)(dst[padded-8:]) = [8]float32{}
				steps[i].square, steps[i].peak = narrow(dst, x.F64[int(row)*x.Stride+lo:][:len(centre)], centre, frame.Scale)
			}
		}
		for i := range steps {
			steps[i].by = format.factor(p.narrowed[i*padded:][:padded], steps[i].square, steps[i].peak)
		}
		for i := range steps {
			row := part.row(first + i)
			steps[i].lost, row[1] = format.round(row[rowHeader:], p.narrowed[i*padded:][:padded], steps[i].by)
		}
		for i, s := range steps {
			step, loss := 1/s.by, &p.Losses[first+i]
			part.row(first + i)[0], part.squares[first+i] = math.Float32bits(-2*step), float32(s.square)
			loss.Square += s.square
			loss.Error += float64(s.lost) * float64(step) * float64(step)
		}
	}
}

// PackedUnits are units in a Format.
type PackedUnits struct {
	Losses []Loss // one for each unit

	format Format
	groups int
	parts  []unitsPart
}

// A unitsPart is a range of columns, in groups that hold one word of each unit
// side by side. After its words a group has each unit's step, which is what an
// integer 1 stands for, and each unit's squared length. The last group is filled
// with units of infinite length.
type unitsPart struct {
	words int
	data  []uint32
}

// between returns the units from lo up to hi, which are whole groups.
func (p *unitsPart) between(lo, hi int) []uint32 { return p.data[lo*(p.words+2) : hi*(p.words+2)] }

// Pack sets p to the picked rows of w, which are padded like the frame's centre.
func (p *PackedUnits) Pack(format Format, frame *Frame, w []float64, picks []int32) {
	n := len(picks)
	*p = PackedUnits{Losses: make([]Loss, 0, n), format: format, groups: (n + Group - 1) / Group}
	for left := frame.Cols; left > 0; left -= format.partCols() {
		words := (min(left, format.partCols()) + format.PerWord() - 1) / format.PerWord()
		p.parts = append(p.parts, unitsPart{words, make([]uint32, (words+2)*p.Len())})
	}
	var some PackedRows
	for first := 0; first < n; first += Group {
		some.Pack(format, frame, Stored{F64: w, Stride: len(frame.Centre)}, picks[first:min(first+Group, n)])
		p.Losses = append(p.Losses, some.Losses...)
		for i := range p.parts {
			p.parts[i].setGroup(format, first, &some.parts[i])
		}
	}
}

// setGroup fills the group that starts at a unit.
func (p *unitsPart) setGroup(format Format, first int, rows *rowsPart) {
	group := p.between(first, first+Group)
	steps, squares := group[p.words*Group:], group[(p.words+1)*Group:]
	flip, less := format.offset()
	for u, square := range rows.squares {
		row := rows.row(u)
		for i, word := range row[rowHeader:][:p.words] {
			group[i*Group+u] = word ^ flip - less
		}
		steps[u], squares[u] = math.Float32bits(math.Float32frombits(row[0])/-2), math.Float32bits(square)
	}
	for u := len(rows.squares); u < Group; u++ {
		squares[u] = math.Float32bits(float32(math.Inf(1)))
	}
}

// Len returns the number of units with those that fill the last group.
func (p *PackedUnits) Len() int { return p.groups * Group }

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// A size is a row's squared length, and the greatest size of its values.
type size struct{ square, peak float32 }

// lastLanes[n:] keeps all but the last n of 16 columns.
var lastLanes = append(slices.Repeat([]int32{-1}, 16), make([]int32, 16)...)

// greatest returns the greatest pick, where a negative one is greater than all.
func greatest(picks []int32) (last uint32) {
	for _, i := range picks {
		last = max(last, uint32(i))
	}
	return last
}

func centreRowsGo(dst []float32, sizes []size, x []float32, stride int, picks []int32, centre []float32, by float32, tail []int32) {
	cols := len(centre) - 16 + slices.Index(tail, 0)
	clear(dst[:len(picks)*len(centre)])
	for r, pick := range picks {
		var square, peak float64
		for c, v := range x[int(pick)*stride:][:cols] {
			v = (v - centre[c]) * by
			dst[r*len(centre)+c], square, peak = v, square+float64(v)*float64(v), max(peak, math.Abs(float64(v)))
		}
		sizes[r] = size{float32(square), float32(peak)}
	}
}

func narrowGo(dst []float32, x, centre []float64, by float64) (square, peak float64) {
	for c := range x {
		v := (x[c] - centre[c]) * by
		dst[c], square, peak = float32(v), square+v*v, max(peak, math.Abs(v))
	}
	return square, peak
}
