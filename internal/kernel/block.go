package kernel

import (
	"math"
	"slices"
	"unsafe"
)

// The block kernels measure one pattern against BlockLanes points or boxes at
// once, in float64 and in column order, so that each lane holds the reference
// distance itself.

// BlockLanes is the number of points or boxes in a block.
const BlockLanes = 32

// blockStride is the number of columns between two looks at the bound.
const blockStride = 16

// BlockRow holds one coordinate of every lane of a block.
type BlockRow = [BlockLanes]float64

// Key is the bit pattern of a squared distance whose lowest bits have been
// replaced by the ID of a point or a box. Keys sort as their distances do, unless
// they agree in all bits outside IDMask.
type Key = uint64

// IDMask covers the bits of a Key that hold its ID.
const IDMask Key = 1<<26 - 1

// BlockKeys holds a key for every lane of a block.
type BlockKeys = [BlockLanes]Key

// laneIDs holds the number of each lane.
var laneIDs = func() (ids BlockKeys) {
	for i := range ids {
		ids[i] = Key(i)
	}
	return ids
}()

// BlockScan is the result of a block kernel.
type BlockScan struct {
	Keys  BlockKeys // lane i has the ID first+i
	Least [3]Key    // the smallest keys, in order
	Bound Key       // set by the caller of ScanPoints; finite as a float
}

// ScanPoints measures v against a block with a row for each column. The keys
// already in scan.Least compete with the new ones, and must be finite as floats.
// first is a multiple of BlockLanes. Once every sum is above scan.Bound, the
// remaining columns may be left out.
func ScanPoints(scan *BlockScan, v []float64, block []BlockRow, first Key) {
	_ = block[len(v)-1]
	scanPoints(scan, v, &block[0], &laneIDs, first)
}

// ScanUnits is like ScanPoints, with an ID given for each lane.
func ScanUnits(scan *BlockScan, v []float64, block []BlockRow, ids *BlockKeys) {
	_ = block[len(v)-1]
	scanPoints(scan, v, &block[0], ids, 0)
}

func scanPointsGo(scan *BlockScan, v []float64, block *BlockRow, ids *BlockKeys, first Key) {
	var sums BlockRow
	rows := unsafe.Slice(block, len(v))
	for c, x := range v {
		row := &rows[c]
		for i := range sums {
			d := x - row[i]
			sums[i] += float64(d * d)
		}
		if (len(v)-1-c)%blockStride == 0 && c+1 < len(v) && math.Float64bits(slices.Min(sums[:])) > scan.Bound {
			break
		}
	}
	scan.fill(&sums, ids, first, scan.Least)
}

// ScanBoxes is like ScanPoints for a block of boxes, with a row for each low
// side and then one for each high side, but overwrites scan.Least. Rounding is
// monotonic, so no point in a box has a smaller reference distance than the box.
func ScanBoxes(scan *BlockScan, v []float64, block []BlockRow, first Key) {
	_ = block[2*len(v)-1]
	scanBoxes(scan, v, &block[0], &laneIDs, first)
}

func scanBoxesGo(scan *BlockScan, v []float64, block *BlockRow, ids *BlockKeys, first Key) {
	var sums BlockRow
	rows := unsafe.Slice(block, 2*len(v))
	for c, x := range v {
		low, high := &rows[c], &rows[len(v)+c]
		for i := range sums {
			d := max(low[i]-x, x-high[i], 0)
			sums[i] += float64(d * d)
		}
	}
	scan.fill(&sums, ids, first, [3]Key{math.MaxUint64, math.MaxUint64, math.MaxUint64})
}

func (s *BlockScan) fill(sums *BlockRow, ids *BlockKeys, first Key, least [3]Key) {
	a, b, c := least[0], least[1], least[2]
	for i, sum := range sums {
		key := math.Float64bits(sum)&^IDMask | first | ids[i]
		s.Keys[i] = key
		a, b, c = min(a, key), min(b, max(a, key)), min(c, max(b, key))
	}
	s.Least = [3]Key{a, b, c}
}
