package kernel

import (
	"math"
	"math/bits"
	"slices"
)

// TileRows is the number of rows that Score takes at once. It is slower on
// what is left over.
const TileRows = 6

// Score writes ‖w‖² − 2·x·w to dst, row after row, for the n packed rows x from
// first on and the packed units w from lo up to hi, which are whole groups. But
// for the row's own ‖x‖², that is their squared distance in the Frame. Both must
// have the same Format and Frame.
func Score(dst []float32, rows *PackedRows, first, n int, units *PackedUnits, lo, hi int) {
	dst = dst[:n*(hi-lo)]
	for i := range units.parts {
		stride, words := rows.parts[i].stride, units.parts[i].words
		x, w := rows.parts[i].words[first*stride:][:n*stride], units.parts[i].between(lo, hi)
		_ = x[:stride][rowHeader+words-1]
		switch groups := (hi - lo) / Group; {
		case i > 0: // Only Int7 has more than one part.
			addInt7(dst, x, stride, n, w, groups, words)
		case units.format == Int7:
			scoreInt7(dst, x, stride, n, w, groups, words)
		case units.format == Int8:
			scoreInt8(dst, x, stride, n, w, groups, words)
		case units.format == Int16:
			scoreInt16(dst, x, stride, n, w, groups, words)
		default:
			scoreFloat32(dst, x, stride, n, w, groups, words)
		}
	}
}

func scoreFloat32Go(dst []float32, rows []uint32, rowWords, nRows int, groups []uint32, nGroups, words int) {
	scoreGo(Float32, dst, rows, rowWords, nRows, groups, nGroups, words)
}

func scoreInt16Go(dst []float32, rows []uint32, rowWords, nRows int, groups []uint32, nGroups, words int) {
	scoreGo(Int16, dst, rows, rowWords, nRows, groups, nGroups, words)
}

func scoreInt8Go(dst []float32, rows []uint32, rowWords, nRows int, groups []uint32, nGroups, words int) {
	scoreGo(Int8, dst, rows, rowWords, nRows, groups, nGroups, words)
}

func scoreInt7Go(dst []float32, rows []uint32, rowWords, nRows int, groups []uint32, nGroups, words int) {
	scoreGo(Int7, dst, rows, rowWords, nRows, groups, nGroups, words)
}

func addInt7Go(dst []float32, rows []uint32, rowWords, nRows int, groups []uint32, nGroups, words int) {
	addGo(Int7, dst, rows, rowWords, nRows, groups, nGroups, words)
}

func scoreGo(f Format, dst []float32, rows []uint32, rowWords, nRows int, groups []uint32, nGroups, words int) {
	clear(dst)
	addGo(f, dst, rows, rowWords, nRows, groups, nGroups, words)
}

func addGo(f Format, dst []float32, rows []uint32, rowWords, nRows int, groups []uint32, nGroups, words int) {
	for r := range nRows {
		row := rows[r*rowWords:]
		for u := range nGroups * Group {
			unit := groups[u/Group*(words+2)*Group+u%Group:]
			step, square := math.Float32frombits(unit[words*Group]), math.Float32frombits(unit[(words+1)*Group])
			dst[r*nGroups*Group+u] += square + f.dot(row, unit, words)*step*math.Float32frombits(row[0])
		}
	}
}

// dot returns the product of a packed row and a unit, whose words are Group apart.
func (f Format) dot(row, unit []uint32, words int) float32 {
	whole, sum := int32(row[1]), float32(0)
	halves := [2]int16{int16(whole), int16(whole >> 16)}
	for i, x := range row[rowHeader:][:words] {
		switch w := unit[i*Group]; f {
		case Float32:
			sum += math.Float32frombits(x) * math.Float32frombits(w)
		case Int16:
			whole += int32(int16(x))*int32(int16(w)) + int32(x)>>16*(int32(w)>>16)
		case Int7:
			for shift := 0; shift < 32; shift += 8 {
				halves[shift/16] += int16(int8(x>>shift)) * int16(uint8(w>>shift)) // It may wrap, and then wraps back.
			}
			whole = int32(halves[0]) + int32(halves[1])
		case Int8:
			for shift := 0; shift < 32; shift += 8 {
				whole += int32(int8(x>>shift)) * (int32(int8(int32(w>>shift)^int8Offset)) + int8Offset)
			}
		}
	}
	return sum + float32(whole)
}

// A Filter picks, from one row's scores, the units that may be among its k
// nearest. It can be shown the units a run at a time. The true score of unit u
// is within eps·norms[u] of scores[u], and both slices hold whole groups.
type Filter struct {
	k      int
	minima []float32 // the least upper bound that each lane has seen
	marks  []uint64
}

// Reset readies the filter for a row.
func (s *Filter) Reset(k int) {
	s.k, s.minima = k, resize(s.minima, (k+k/2+Group)&^(Group-1))
	for i := 0; i < len(s.minima); i += Group {
		*(*[Group]float32)(s.minima[i:]) = infinities
	}
}

var infinities = [Group]float32(slices.Repeat([]float32{float32(math.Inf(1))}, Group))

// Bound returns infinity, or a value that at least k true scores do not exceed,
// of these and of those that it has seen. It is the k-th least of the lanes'
// minima, so a few more than k may be below it.
func (s *Filter) Bound(scores, norms []float32, eps float32) float32 {
	return kthScore(scores, norms[:len(scores)], eps, s.minima, s.k)
}

func kthScoreGo(scores, norms []float32, eps float32, minima []float32, k int) (bound float32) {
	for u, score := range scores {
		minima[u%len(minima)] = min(minima[u%len(minima)], score+eps*norms[u])
	}
	bound = float32(math.Inf(-1))
	for _, mine := range minima {
		below := 0
		for _, other := range minima {
			if other < mine {
				below++
			}
		}
		if below < k {
			bound = max(bound, mine)
		}
	}
	return bound
}

// Pick appends first+u to list for each unit u whose true score may be at most bound.
func (s *Filter) Pick(list []int32, first int, scores, norms []float32, eps, bound float32) []int32 {
	s.marks = resize(s.marks, (len(scores)+63)/64)
	s.marks[len(s.marks)-1] = 0
	markScores(s.marks, scores, norms[:len(scores)], eps, bound)
	n, base := len(list), int32(first)
	for _, word := range s.marks {
		if cap(list)-n <= 64 {
			list = slices.Grow(list[:n], 128)
		}
		// A word seldom has two marks, so the first is taken without a branch.
		list = list[:cap(list)]
		list[n] = base + int32(bits.TrailingZeros64(word|1<<63))
		n += int((word | -word) >> 63)
		for word &= word - 1; word != 0; word &= word - 1 {
			list[n] = base + int32(bits.TrailingZeros64(word))
			n++
		}
		base += 64
	}
	return list[:n]
}

func markScoresGo(marks []uint64, scores, norms []float32, eps, bound float32) {
	clear(marks)
	for u, score := range scores {
		if score-eps*norms[u] <= bound {
			marks[u/64] |= 1 << (u % 64)
		}
	}
}
