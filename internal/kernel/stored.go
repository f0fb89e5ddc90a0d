package kernel

import "unsafe"

// Stored is consecutive rows as they lie in memory, in one of the two types.
// The slice may go on past the last row. Kernels may read that, but ignore it.
type Stored struct {
	F32               []float32
	F64               []float64
	Len, Cols, Stride int
}

// Slice returns the rows from i up to j.
func (x Stored) Slice(i, j int) Stored {
	if x.Len = j - i; x.F32 != nil {
		x.F32 = x.F32[i*x.Stride:]
	} else {
		x.F64 = x.F64[i*x.Stride:]
	}
	return x
}

// readable returns how many rows, from the first on, have so many columns within the slice.
func (x *Stored) readable(cols int) int {
	return max(0, len(x.F32)+len(x.F64)-cols+x.Stride) / x.Stride
}

// A Spare holds a copy of some rows, with room after them so that whole vectors can be read.
type Spare struct {
	picks []int
	f32   []float32
	f64   []float64
}

// copyOf returns x with room for n rows of so many columns.
func (s *Spare) copyOf(x Stored, n, cols int) Stored {
	if x.F32 != nil {
		x.F32 = widened(&s.f32, x.F32, &x, n, cols)
	} else {
		x.F64 = widened(&s.f64, x.F64, &x, n, cols)
	}
	x.Stride = cols
	return x
}

// Pick returns a copy of some rows of x. More copies of the last follow it, to fill a panel.
func (s *Spare) Pick(x Stored, picks []int32) Stored {
	s.picks = resize(s.picks, (len(picks)+PanelRows-1)&^(PanelRows-1))
	for i := range s.picks {
		s.picks[i] = int(picks[min(i, len(picks)-1)])
	}
	if n := len(s.picks)*x.Cols + 8; x.F32 != nil {
		s.f32 = resize(s.f32, n)
		Gather(s.f32, x.F32, x.Stride, x.Cols, s.picks)
		x.F32 = s.f32
	} else {
		s.f64 = resize(s.f64, n)
		Gather(s.f64, x.F64, x.Stride, x.Cols, s.picks)
		x.F64 = s.f64
	}
	x.Len, x.Stride = len(picks), x.Cols
	return x
}

func widened[T any](dst *[]T, src []T, x *Stored, n, cols int) []T {
	*dst = resize(*dst, n*cols)
	clear(*dst)
	for r := range x.Len {
		copy((*dst)[r*cols:], src[r*x.Stride:][:x.Cols])
	}
	return *dst
}

// tails[n] keeps the last columns of a row that has n more than a multiple of 8.
var tails = func() (masks [8][8]uint64) {
	for n := range masks {
		for c := range (n+7)%8 + 1 {
			masks[n][c] = 1<<64 - 1
		}
	}
	return masks
}()

// Gather copies the picked rows of src, which are a stride apart, to dst, with
// no gaps between them. It fetches ahead, since they may lie anywhere in memory.
func Gather[T float32 | float64](dst, src []T, stride, cols int, picks []int) {
	last := 0
	for _, row := range picks {
		last = int(max(uint(last), uint(row)))
	}
	_, _ = src[last*stride:][cols-1], dst[len(picks)*cols-1]
	size := int(unsafe.Sizeof(src[0]))
	n := max(0, len(picks)-min(32, 1+8192/(cols*size)))
	if n > 0 {
		gather(firstByte(dst), firstByte(src), stride*size, cols*size, picks[:n], picks[len(picks)-n:])
	}
	gather(firstByte(dst[n*cols:]), firstByte(src), stride*size, cols*size, picks[n:], picks[n:])
}

func firstByte[T any](s []T) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(s))) }

func gatherGo(dst, src *byte, step, size int, picks, _ []int) {
	all := unsafe.Slice(dst, len(picks)*size)
	for i, row := range picks {
		copy(all[i*size:], unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(src), row*step)), size))
	}
}

// A Pair is the place of a row in a list of rows, and a unit.
type Pair struct{ Row, Unit int32 }

// PairDists sets dst to the SqDist of each pair. The units are padded to a
// multiple of 8 columns, and x must be readable that far.
func PairDists(dst []float64, x Stored, rows []int32, units []float64, pairs []Pair) {
	padded, tail := (x.Cols+7)&^7, &tails[x.Cols%8]
	readable, count := uint(x.readable(padded)), uint(len(units)/padded)
	for _, p := range pairs {
		if uint(rows[p.Row]) >= readable || uint(p.Unit) >= count {
			panic("kernel: a pair is out of range")
		}
	}
	switch dst = dst[:len(pairs)]; {
	case len(pairs) == 0:
	case x.F32 != nil:
		pairDists32(dst, x.F32, x.Stride, rows, units, padded, tail, pairs)
	default:
		pairDists64(dst, x.F64, x.Stride, rows, units, padded, tail, pairs)
	}
}

func pairDists32Go(dst []float64, x []float32, stride int, rows []int32, units []float64, padded int, tail *[8]uint64, pairs []Pair) {
	row := make([]float64, padded)
	for i, p := range pairs {
		widenGo(row, x[int(rows[p.Row])*stride:][:columns(padded, tail)])
		dst[i] = SqDist(row, units[int(p.Unit)*padded:])
	}
}

func pairDists64Go(dst, x []float64, stride int, rows []int32, units []float64, padded int, tail *[8]uint64, pairs []Pair) {
	row := make([]float64, padded)
	for i, p := range pairs {
		copy(row, x[int(rows[p.Row])*stride:][:columns(padded, tail)])
		dst[i] = SqDist(row, units[int(p.Unit)*padded:])
	}
}

// A Pulling is a row that draws a unit towards itself, with a weight.
type Pulling struct {
	Row, Unit int32
	Weight    float64
}

// PullRows adds Weight·(row − unit) to the unit's row of sums, and Weight to its
// mass, for each pulling in turn. They rise by row, and may be overwritten.
func PullRows(sums, mass []float64, x Stored, units []float64, pulls []Pulling, spare *Spare) {
	padded := len(units) / len(mass)
	switch {
	case padded < 8 && x.F32 != nil:
		pullNarrow(sums, mass, x.F32, x.Stride, units, pulls)
		return
	case padded < 8:
		pullNarrow(sums, mass, x.F64, x.Stride, units, pulls)
		return
	}
	_ = sums[len(units)-1]
	for _, p := range pulls {
		if mass[p.Unit] += p.Weight; uint(p.Row) >= uint(x.Len) {
			panic("kernel: a pulling is out of range")
		}
	}
	for len(pulls) > 0 {
		n, readable := len(pulls), x.readable(padded)
		for n > 0 && int(pulls[n-1].Row) >= readable {
			n--
		}
		switch tail := &tails[x.Cols%8]; {
		case n == 0:
			first := pulls[0].Row
			x = spare.copyOf(x.Slice(int(first), x.Len), x.Len-int(first), padded)
			for i := range pulls {
				pulls[i].Row -= first
			}
		case x.F32 != nil:
			pullRows32(sums, x.F32, x.Stride, units, padded, tail, pulls[:n])
		default:
			pullRows64(sums, x.F64, x.Stride, units, padded, tail, pulls[:n])
		}
		pulls = pulls[n:]
	}
}

// pullNarrow is PullRows for rows that are shorter than a vector.
func pullNarrow[T float32 | float64](sums, mass []float64, x []T, stride int, units []float64, pulls []Pulling) {
	cols := len(units) / len(mass)
	for _, p := range pulls {
		mass[p.Unit] += p.Weight
		from, at := int(p.Row)*stride, int(p.Unit)*cols
		row, sum, unit := x[from:from+cols:from+cols], sums[at:at+cols:at+cols], units[at:at+cols:at+cols]
		for c, v := range row {
			sum[c] += p.Weight * (float64(v) - unit[c])
		}
	}
}

// columns returns how many of the padded ones a tail leaves.
func columns(padded int, tail *[8]uint64) int {
	for c := 7; tail[c] == 0; c-- {
		padded--
	}
	return padded
}

func pullRows32Go(sums []float64, x []float32, stride int, units []float64, padded int, tail *[8]uint64, pulls []Pulling) {
	pullRowsGo(sums, x, stride, units, padded, columns(padded, tail), pulls)
}

func pullRows64Go(sums, x []float64, stride int, units []float64, padded int, tail *[8]uint64, pulls []Pulling) {
	pullRowsGo(sums, x, stride, units, padded, columns(padded, tail), pulls)
}

func pullRowsGo[T float32 | float64](sums []float64, x []T, stride int, units []float64, padded, cols int, pulls []Pulling) {
	for _, p := range pulls {
		row, at := x[int(p.Row)*stride:][:cols], int(p.Unit)*padded
		sum, unit := sums[at:][:cols], units[at:][:cols]
		for c, v := range row {
			sum[c] += p.Weight * (float64(v) - unit[c])
		}
	}
}
