package kernel

import "math"

// The block kernels measure one pattern against BlockLanes points or boxes at
// once, in float64 and in column order, so that each lane holds the reference
// distance itself.

// BlockLanes is the number of points or boxes in a block.
const BlockLanes = 32

// BlockRow holds one coordinate of every lane of a block.
type BlockRow = [BlockLanes]float64

// Key is the bit pattern of a squared distance whose lowest bits have been
// replaced by the number of a seat. Keys sort as their distances do, unless
// they agree in all bits outside SeatMask.
type Key = uint64

// SeatMask covers the bits of a Key that name its seat.
const SeatMask Key = 1<<26 - 1

// BlockScan is the result of a block kernel.
type BlockScan struct {
	Keys  [BlockLanes]Key // lane i has the seat first+i
	Least [3]Key          // the smallest keys, in order
}

// scanPointsGo measures v against a block with a row for each column. The keys
// already in scan.Least compete with the new ones.
func scanPointsGo(scan *BlockScan, v []float64, block []BlockRow, first Key) {
	var sums BlockRow
	for c, x := range v {
		row := &block[c]
		for i := range sums {
			d := x - row[i]
			sums[i] += float64(d * d)
		}
	}
	scan.fill(&sums, first, scan.Least)
}

// scanBoxesGo measures v against a block with two rows for each column, the
// low and the high sides of the boxes. Rounding is monotonic, so no point in a
// box has a smaller reference distance than the box. scan.Least is overwritten.
func scanBoxesGo(scan *BlockScan, v []float64, block []BlockRow, first Key) {
	var sums BlockRow
	for c, x := range v {
		low, high := &block[2*c], &block[2*c+1]
		for i := range sums {
			d := max(low[i]-x, x-high[i], 0)
			sums[i] += float64(d * d)
		}
	}
	scan.fill(&sums, first, [3]Key{math.MaxUint64, math.MaxUint64, math.MaxUint64})
}

func (s *BlockScan) fill(sums *BlockRow, first Key, least [3]Key) {
	a, b, c := least[0], least[1], least[2]
	for i, sum := range sums {
		key := math.Float64bits(sum)&^SeatMask | first | Key(i)
		s.Keys[i] = key
		a, b, c = min(a, key), min(b, max(a, key)), min(c, max(b, key))
	}
	s.Least = [3]Key{a, b, c}
}

func ScanPoints(scan *BlockScan, v []float64, block []BlockRow, first Key) { scanPointsGo(scan, v, block, first) }
func ScanBoxes(scan *BlockScan, v []float64, block []BlockRow, first Key) { scanBoxesGo(scan, v, block, first) }
