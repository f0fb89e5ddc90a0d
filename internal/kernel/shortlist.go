package kernel

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// A Match is a unit and its squared distance from a row.
type Match struct {
	Unit   int
	SqDist float64
}

// MaxShortlistCols is the most columns that a Shortlist may have.
const MaxShortlistCols = 4096

// PanelRows is the number of rows that a Shortlist scores side by side, one to a vector lane.
const PanelRows = 16

const (
	runRows    = 256 // the most rows that go through the kernels together
	unitHeader = 3   // the words before a packed unit's columns: its part of a key, its place, and its reach
	farKey     = 0x1p100
)

// A Shortlist finds the nearest of a few units, for rows as they are stored.
//
// It moves rows and units to a Frame, rounds them to float32, and transposes the
// rows so that each has a vector lane. A row x then gets a key for each unit w,
//
//	key = keep·‖x‖² + keep·‖w‖² − x·w − 2⁻¹⁰⁰,  keep = ½ − (1.5n + 8)·1.01u,
//
// for n columns and u = 2⁻²⁴, and keeps only its k+1 least. The low bits of a
// key say whose it is.
//
// # The bound
//
// A key is less than half the squared distance in the frame. With N = ‖x‖² + ‖w‖²,
// rounding the points moves that half by at most 2.05u·N. Summing ‖x‖² adds at
// most n·u·N/2 to the key, each of the n steps of the product at most u·N, and all
// other steps 2.5u·N. That leaves over 3u·N of what keep takes off, far more than
// the rounding of Reference, and 2⁻¹⁰⁰ covers underflow.
//
// So the k chosen units are measured in float64, and each is in its right place
// if its distance is below the next key. Any other row is in doubt. That includes
// near ties, and rows that are not finite or very far away, since no key exceeds 2¹⁰⁰.
//
// # Going outwards
//
// A member's reach R is the least length in the frame of itself, of the members after
// it, and of the units that are not members. By the triangle inequality none of those is
// nearer to x than R − ‖x‖, so half the square of that serves as one key for them all.
// Rows stop at the first member where it is above their k-th key. The computed ‖x‖ is
// short by less than (2n + 12)·u of itself, so R is shortened by (2·keep)², which is
// over twice as much, and by 2⁻⁵⁰ for underflow.
type Shortlist struct {
	units   []float64
	members []int32
	cols    int
	stride  int // of units
	padded  int // the columns of a panel, a multiple of 4

	packed   []float32 // for each member its header and columns, up to a multiple of 8 members
	centre   []float64
	centre32 []float32
	scale    float64
	longest  float64 // the greatest ‖w‖²
	keep     float32
	mask     int32 // the bits of a key that are not a place
	shift    int   // takes the leading bits of a squared distance to those of a key
	single   bool
	outwards bool // the reaches are set
}

// Pack sets s to some rows of units, which are padded like the frame's centre.
// It keeps both slices. The frame's scale is a power of two, and no member may
// be much farther than 1 from its centre.
func (s *Shortlist) Pack(frame *Frame, units []float64, members []int32) {
	s.units, s.members, s.cols, s.stride = units, members, frame.Cols, len(frame.Centre)
	s.padded = (s.cols + 3) &^ 3
	s.setFrame(frame)
	s.keep = float32(0.5 - (1.5*float64(s.padded)+8)*1.01*0x1p-24)
	s.mask = -1 << bits.Len(uint(len(members)-1))

	step := unitHeader + s.stride
	s.packed, s.outwards = resize(s.packed, (len(members)+7)&^7*step+unitHeader), false // One more header ends it.
	s.longest = 0
	for i, u := range members {
		unit, packed := units[int(u)*s.stride:][:s.stride], s.packed[i*step:][:step]
		square := narrowAny(packed[unitHeader:], unit, s.centre, s.scale)
		s.longest = max(s.longest, square)
		packed[0], packed[1] = float32(float64(s.keep)*square-0x1p-100), math.Float32frombits(uint32(i))
		packed[2] = float32(math.Sqrt(square))
	}
	clear(s.packed[len(members)*step:])
	for i := len(members) * step; i < len(s.packed); i += step {
		s.packed[i] = 2 * farKey
	}
}

// PackAround is Pack for members that come roughly in order of their distance from the
// frame's centre, and for other units that are at least a squared distance from it. Nearest
// then skips the members that are too far, and doubts a row if another unit may be as near.
func (s *Shortlist) PackAround(frame *Frame, units []float64, members []int32, others float64) {
	s.Pack(frame, units, members)
	shorten, step := 4*float64(s.keep)*float64(s.keep), unitHeader+s.stride
	reach := min(0x1p50, (shorten*math.Sqrt(others)-math.Sqrt(SqDist(frame.Centre, s.centre)))*s.scale)
	for i := len(s.packed) / step; i >= 0; i-- {
		if i < len(members) {
			reach = min(reach, float64(s.packed[i*step+2]))
		}
		s.packed[i*step+2] = float32(shorten*reach/math.Sqrt2 - 0x1p-50)
	}
	s.outwards = true
}

// setFrame moves the centre to the nearest float32 if that is close by, so that
// rows of both types get the same keys.
func (s *Shortlist) setFrame(frame *Frame) {
	n := max(s.stride, s.padded)
	s.centre, s.centre32, s.scale = resize(s.centre, n), resize(s.centre32, n), frame.Scale
	clear(s.centre)
	narrowAny(s.centre32, frame.Centre, s.centre, 1)
	Widen(s.centre, s.centre32[:s.stride])
	_, exponent := math.Frexp(s.scale)
	s.shift = (2*(exponent-1) - 1 - (1023 - 127)) << 23
	if s.single = -60 < exponent && exponent < 60 && SqDist(frame.Centre, s.centre)*s.scale*s.scale <= 1; !s.single {
		copy(s.centre, frame.Centre)
	}
}

// narrowAny is narrow for padded rows of any length.
func narrowAny(dst []float32, x, centre []float64, by float64) (square float64) {
	if len(x) >= 8 {
		square, _ = narrow(dst, x, centre, by)
		return square
	}
	for c, v := range x {
		v = (v - centre[c]) * by
		dst[c], square = float32(v), square+v*v
	}
	return square
}

// TakesUnchecked reports whether rows may be float32, and need no check of their
// range: all that are not finite, or are above 2¹³⁰ in size, will be in doubt.
func (s *Shortlist) TakesUnchecked() bool { return s.single }

// A ShortlistScratch is the memory of one search.
type ShortlistScratch struct {
	Scored int // counts pairs of a row and a member

	panels []float32
	keys   []int32
	doubts [runRows]int32
	spare  Spare
}

// Nearest fills dst[r*k:r*k+k] with the k nearest members of each row r. It appends
// the rows that are in doubt to doubts, in order. Their matches mean nothing.
func (s *Shortlist) Nearest(dst []Match, x Stored, k int, w *ShortlistScratch, doubts []int32) []int32 {
	for first := 0; first < x.Len; {
		run, had := s.findKeys(w, x.Slice(first, x.Len), k), len(doubts)
		for rank := range k {
			for _, r := range w.doubts[:s.measure(w, dst[first*k:][:run.Len*k], &run, k, rank)] {
				doubts = append(doubts, int32(first)+r)
			}
		}
		if k > 1 && len(doubts) > had+1 {
			slices.Sort(doubts[had:])
			doubts = doubts[:had+len(slices.Compact(doubts[had:]))]
		}
		first += run.Len
	}
	return doubts
}

// Guess sets dst[r] to the place of a member that is about the nearest to each row r.
func (s *Shortlist) Guess(dst []int32, x Stored, w *ShortlistScratch) {
	for first := 0; first < x.Len; {
		run := s.findKeys(w, x.Slice(first, x.Len), 0)
		places, mask := dst[first:][:run.Len], s.mask
		for r, key := range w.keys[:len(places)] {
			places[r] = key &^ mask
		}
		first += run.Len
	}
}

// Beyond appends to far the rows that may have no member within a squared
// distance, and those that are not finite. It measures nothing in float64.
//
// A key is short of half the squared distance d² by less than ε·N, for ε = 1 − 2·keep
// and what its place takes, and N ≤ 2d² + 3‖w‖². So a row that far has no key below the limit.
func (s *Shortlist) Beyond(far []int32, x Stored, sqDist float64, w *ShortlistScratch) []int32 {
	loss, square := 1-2*float64(s.keep)+float64(1-s.mask)*0x1p-23, min(sqDist*s.scale*s.scale, farKey)
	limit := float32(square/2 - loss*(2*square+3*s.longest) - 0x1p-99)
	for first := 0; first < x.Len; {
		run := s.findKeys(w, x.Slice(first, x.Len), 1)
		keys := unsafe.Slice((*float32)(unsafe.Pointer(&w.keys[0])), run.Len)
		for r := skipBelow(keys, 0, limit); r < len(keys); r = skipBelow(keys, r+1, limit) {
			far = append(far, int32(first+r))
		}
		first += run.Len
	}
	return far
}

// skipBelow returns the first place from r on whose key is not below the limit.
func skipBelow(keys []float32, r int, limit float32) int {
	for ; r+4 <= len(keys); r += 4 {
		if four := (*[4]float32)(keys[r:]); !(four[0] < limit && four[1] < limit && four[2] < limit && four[3] < limit) {
			break
		}
	}
	for r < len(keys) && keys[r] < limit {
		r++
	}
	return r
}

// aligned is resize, with the start on a cache line.
func aligned[T float32 | int32](s []T, n int) []T {
	if cap(s) < n {
		s = make([]T, n+16)
		s = s[-uintptr(unsafe.Pointer(&s[0]))%64/4:]
	}
	return s[:n]
}

var farKeys = slices.Repeat([]int32{int32(math.Float32bits(farKey))}, runRows)

// findKeys ranks the keys of a run of rows at the start of x, which it returns.
func (s *Shortlist) findKeys(w *ShortlistScratch, x Stored, k int) Stored {
	if x.Cols != s.cols || k > len(s.members) || x.F32 != nil && !s.single {
		panic("kernel: the rows do not suit the shortlist")
	}
	// The panels of a run stay in the first cache, unless a pair is too large for it.
	most := min(runRows, max(1, 4096/s.padded/(2*PanelRows))*2*PanelRows)
	w.panels, w.keys = aligned(w.panels, most*(s.padded+1)), aligned(w.keys, (k+1)*runRows)
	if n := x.readable(len(s.centre)) &^ (PanelRows - 1); n > 0 {
		x.Len = min(x.Len, most, n)
	} else {
		x = w.spare.copyOf(x.Slice(0, min(x.Len, PanelRows)), PanelRows, len(s.centre))
	}
	panels := (x.Len + PanelRows - 1) / PanelRows
	tail := &tails[1+(s.cols-1)%4]
	rows, size := firstByte(x.F64), 8*x.Stride
	if x.F32 != nil {
		rows, size = firstByte(x.F32), 4*x.Stride
		transpose32(w.panels, panels, x.F32, x.Stride, s.centre32[:s.padded], tail, float32(s.scale), s.keep)
	} else {
		transpose64(w.panels, panels, x.F64, x.Stride, s.centre[:s.padded], tail, s.scale, float64(s.keep))
	}
	for rank := range k + 1 {
		copy(w.keys[rank*runRows:][:panels*PanelRows], farKeys)
	}
	// Scoring fetches the next run meanwhile, at a pace that ends with it.
	units, step := len(s.packed)/(unitHeader+s.stride), 0
	if x.readable(x.Cols) > x.Len {
		rows, step = (*byte)(unsafe.Add(unsafe.Pointer(rows), x.Len*size)), min(128, 1+active.keysAtOnce()*size/(units*s.cols))
	}
	rank := rankPanels
	if s.outwards {
		rank = rankOutwards
	}
	w.Scored += panels*PanelRows*units - rank(w.keys, w.panels, panels, s.packed, units, s.cols, s.stride, k, s.mask, rows, step)
	return x
}

// keysAtOnce returns how many keys rankPanels has in registers.
func (t Tier) keysAtOnce() int {
	if t.set == avx512 {
		return 2 * PanelRows * 8
	}
	return PanelRows * 4
}

// measure fills in one rank, and returns the number of doubts.
func (s *Shortlist) measure(w *ShortlistScratch, dst []Match, x *Stored, k, rank int) int {
	keys, tail := w.keys[rank*runRows:][:x.Len], &tails[s.cols%8]
	if x.F32 != nil {
		return measure32(&dst[rank], k, keys, x.F32, x.Stride, s.cols, s.units, s.stride, s.members, tail, int(s.mask), s.shift, w.doubts[:])
	}
	return measure64(&dst[rank], k, keys, x.F64, x.Stride, s.cols, s.units, s.stride, s.members, tail, int(s.mask), s.shift, w.doubts[:])
}

func transpose32Go(panels []float32, nPanels int, x []float32, stride int, centre []float32, tail *[8]uint64, scale, keep float32) {
	transposeGo(panels, nPanels, x, stride, centre, tail, scale, keep)
}

func transpose64Go(panels []float32, nPanels int, x []float64, stride int, centre []float64, tail *[8]uint64, scale, keep float64) {
	transposeGo(panels, nPanels, x, stride, centre, tail, scale, keep)
}

// transposeGo fills each panel with a line for each column, and one of keep·‖x‖².
func transposeGo[T float32 | float64](panels []float32, nPanels int, x []T, stride int, centre []T, tail *[8]uint64, scale, keep T) {
	for r := range nPanels * PanelRows {
		lane := panels[r/PanelRows*(len(centre)+1)*PanelRows+r%PanelRows:]
		var square T
		for c, v := range x[r*stride:][:columns(len(centre)+4, tail)] {
			v = (v - centre[c]) * scale
			lane[c*PanelRows], square = float32(v), square+v*v
		}
		lane[len(centre)*PanelRows] = float32(square * keep)
	}
}

// rankPanelsGo merges each row's keys into its k+1 ranks. Positive floats order as their bits do.
func rankPanelsGo(keys []int32, panels []float32, nPanels int, units []float32, nUnits, cols, padded, k int, mask int32, _ *byte, _ int) (skipped int) {
	lines := (cols+3)&^3 + 1
	for r := range nPanels * PanelRows {
		lane := panels[r/PanelRows*lines*PanelRows+r%PanelRows:]
		for unit := range slices.Chunk(units[:nUnits*(unitHeader+padded)], unitHeader+padded) {
			sum := lane[(lines-1)*PanelRows] + unit[0]
			for c, w := range unit[unitHeader:][:cols] {
				sum -= lane[c*PanelRows] * w
			}
			key := int32(math.Float32bits(sum))&mask | int32(math.Float32bits(unit[1]))
			for rank := range k + 1 {
				kept := &keys[rank*runRows+r]
				*kept, key = min(*kept, key), max(*kept, key)
			}
		}
	}
	return 0
}

// rankOutwardsGo is rankPanelsGo, with one more key for the units that are not members.
// The assembly may stop at any member, and then uses the reach of that.
func rankOutwardsGo(keys []int32, panels []float32, nPanels int, units []float32, nUnits, cols, padded, k int, mask int32, _ *byte, _ int) (skipped int) {
	lines, reach := (cols+3)&^3+1, units[nUnits*(unitHeader+padded)+2]
	for r := range nPanels * PanelRows {
		square := panels[((r/PanelRows+1)*lines-1)*PanelRows+r%PanelRows]
		gap := max(0, reach-float32(math.Sqrt(float64(square))))
		keys[k*runRows+r] = min(keys[k*runRows+r], int32(math.Float32bits(gap*gap)))
	}
	return rankPanelsGo(keys, panels, nPanels, units, nUnits, cols, padded, k, mask, nil, 0)
}

func measure32Go(dst *Match, k int, keys []int32, x []float32, stride, cols int, units []float64, padded int, members []int32, _ *[8]uint64, mask, shift int, doubts []int32) int {
	return measureGo(dst, k, keys, x, stride, cols, units, padded, members, int32(mask), shift, doubts)
}

func measure64Go(dst *Match, k int, keys []int32, x []float64, stride, cols int, units []float64, padded int, members []int32, _ *[8]uint64, mask, shift int, doubts []int32) int {
	return measureGo(dst, k, keys, x, stride, cols, units, padded, members, int32(mask), shift, doubts)
}

// measureGo writes every k-th match from dst on. It compares in integers, where NaN is far.
func measureGo[T float32 | float64](dst *Match, k int, keys []int32, x []T, stride, cols int, units []float64, padded int, members []int32, mask int32, shift int, doubts []int32) (n int) {
	matches, row := unsafe.Slice(dst, (len(keys)-1)*k+1), make([]float64, padded)
	for r, key := range keys {
		for c, v := range x[r*stride:][:cols] {
			row[c] = float64(v)
		}
		unit := int(members[key&^mask])
		matches[r*k] = Match{unit, SqDist(row, units[unit*padded:])}
		next := keys[:runRows+len(keys)][runRows+r] & mask
		if next <= 0 || int64(math.Float64bits(matches[r*k].SqDist)>>(52-23))+int64(shift) >= int64(next) {
			doubts[n] = int32(r)
			n++
		}
	}
	return n
}
