package kernel

import (
	"math"
	"math/bits"
	"slices"
)

// TileRows is the number of rows that Score takes at once. It is slower on
// what is left over.
const TileRows = 6

// Score writes ‖w‖² − 2·x·w to dst, row after row, for the picked rows x and the
// units w from lo up to hi, which are whole groups. But for the row's own ‖x‖², that
// is their squared distance in the Frame. Both must have the same Format and Frame.
// Meanwhile it fetches some other rows of float32 into the cache.
func Score(dst []float32, rows *PackedRows, picks []int32, units *PackedUnits, lo, hi int, ahead Stored) {
	dst = dst[:len(picks)*(hi-lo)]
	_ = rows.Losses[greatest(picks)]
	groups, size := (hi-lo)/Group, 4*ahead.Len*ahead.Stride/len(units.parts)
	for i := range units.parts {
		x, stride, words := rows.parts[i].words, rows.parts[i].stride, units.parts[i].words
		_ = x[:stride][rowHeader+words-1]
		score := [Formats]func([]float32, []uint32, int, []int32, []uint32, int, int, int, *byte, int){
			Float32: scoreFloat32, Int16: scoreInt16, Int7: scoreInt7, Int8: scoreInt8,
		}[units.format]
		if i > 0 { // Only Int7 has more than one part.
			score = addInt7
		}
		fetch, step := firstByte(x), 0
		if size > 0 {
			panels := groups
			if active.set == avx512 {
				panels = groups/4 + bits.OnesCount(uint(groups%4))
			}
			fetch, step = firstByte(ahead.F32[i*size/4:]), min(64, 1+size/(panels*words))
		}
		score(dst, x, stride, picks, units.parts[i].between(lo, hi), groups, words, groups, fetch, step)
	}
}

func scoreFloat32Go(dst []float32, rows []uint32, rowWords int, picks []int32, groups []uint32, nGroups, words, _ int, _ *byte, _ int) {
	scoreGo(Float32, dst, rows, rowWords, picks, groups, nGroups, words)
}

func scoreInt16Go(dst []float32, rows []uint32, rowWords int, picks []int32, groups []uint32, nGroups, words, _ int, _ *byte, _ int) {
	scoreGo(Int16, dst, rows, rowWords, picks, groups, nGroups, words)
}

func scoreInt8Go(dst []float32, rows []uint32, rowWords int, picks []int32, groups []uint32, nGroups, words, _ int, _ *byte, _ int) {
	scoreGo(Int8, dst, rows, rowWords, picks, groups, nGroups, words)
}

func scoreInt7Go(dst []float32, rows []uint32, rowWords int, picks []int32, groups []uint32, nGroups, words, _ int, _ *byte, _ int) {
	scoreGo(Int7, dst, rows, rowWords, picks, groups, nGroups, words)
}

func addInt7Go(dst []float32, rows []uint32, rowWords int, picks []int32, groups []uint32, nGroups, words, _ int, _ *byte, _ int) {
	addGo(Int7, dst, rows, rowWords, picks, groups, nGroups, words)
}

func scoreGo(f Format, dst []float32, rows []uint32, rowWords int, picks []int32, groups []uint32, nGroups, words int) {
	clear(dst)
	addGo(f, dst, rows, rowWords, picks, groups, nGroups, words)
}

func addGo(f Format, dst []float32, rows []uint32, rowWords int, picks []int32, groups []uint32, nGroups, words int) {
	for r, pick := range picks {
		row := rows[int(pick)*rowWords:]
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

// A Limit belongs to a row. The true score of a unit is within Eps times its norm
// of the computed one, and only those that may be at most Bound are wanted.
type Limit struct{ Eps, Bound float32 }

// A Filter is the memory of Bounds. That and Pick take the norms of whole groups
// of units, and a line of their scores for each picked row.
type Filter struct {
	minima []float32 // the least upper bound in each lane
}

func checkLines(scores, norms []float32, picks []int32, limits []Limit) {
	_, _ = scores[len(picks)*len(norms)-1], norms[(len(norms)-1)|(Group-1)]
	_ = limits[greatest(picks)]
}

// Bounds gives each picked row infinity, or a value that at least k true scores do
// not exceed. It is the k-th least of the lanes' minima, so a few more than k may be below it.
func (s *Filter) Bounds(bounds, scores, norms []float32, picks []int32, limits []Limit, k int) {
	checkLines(scores, norms, picks, limits)
	s.minima = resize(s.minima, (k+k/2+Group)&^(Group-1))
	kthScores(bounds[:len(picks)], scores, norms, picks, limits, s.minima, k)
}

func kthScoresGo(bounds, scores, norms []float32, picks []int32, limits []Limit, minima []float32, k int) {
	for r, pick := range picks {
		for i := range minima {
			minima[i] = float32(math.Inf(1))
		}
		for u, norm := range norms {
			minima[u%len(minima)] = min(minima[u%len(minima)], scores[r*len(norms)+u]+limits[pick].Eps*norm)
		}
		slices.Sort(minima)
		bounds[r] = minima[k-1]
	}
}

// Pick returns the index of each score that may truly be at most its row's bound. It reuses list.
func Pick(list []int32, scores, norms []float32, picks []int32, limits []Limit) []int32 {
	checkLines(scores, norms, picks, limits)
	list = resize(list, len(picks)*len(norms))
	return list[:pickScores(list, scores, norms, picks, limits, &setBits)]
}

// A bitTable has the places of the set bits in each byte, and then their number.
type bitTable struct {
	places [256][8]int32
	counts [256]int32
	lanes  [Group]int32 // 0, 1, 2 and so on
}

var setBits = func() (t bitTable) {
	for b := range t.places {
		for rest := uint(b); rest != 0; rest &= rest - 1 {
			t.places[b][t.counts[b]] = int32(bits.TrailingZeros(rest))
			t.counts[b]++
		}
	}
	for i := range t.lanes {
		t.lanes[i] = int32(i)
	}
	return t
}()

func pickScoresGo(list []int32, scores, norms []float32, picks []int32, limits []Limit, _ *bitTable) (n int) {
	for r, pick := range picks {
		for u, norm := range norms {
			if at := r*len(norms) + u; scores[at]-limits[pick].Eps*norm <= limits[pick].Bound {
				list[n] = int32(at)
				n++
			}
		}
	}
	return n
}
