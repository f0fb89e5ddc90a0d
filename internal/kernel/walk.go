package kernel

import "math"

// The sizes that Walk is built for.
const (
	PacketRows = 16 // rows that walk a tree together
	LeafUnits  = 8
	UnitBits   = 24 // the low bits of a key, which hold a unit's number
)

// Far is a coordinate beyond every usable one, whose square is still finite.
// It fills the unused places of leaves, and the boxes of empty nodes.
const Far = 1e150

// A Tree is a complete binary tree over units. The root is node 1, the children
// of node i are 2i and 2i+1, and leaf l is node Leaves+l.
type Tree struct {
	Cols   int
	Leaves int // a power of two
	// Boxes holds each node's least and greatest value of each column.
	Boxes []float64
	// Units holds, for each leaf, LeafUnits values for each column, and then as
	// many whose bits are the units' numbers.
	Units []float64
}

// Walk finds the k nearest units of a packet of rows, starting at the leaf
// home. It is quickest if they are all near it. Column c of row r is at
// x[c*PacketRows+r], and its key of rank j, for j up to and including k, is
// written to keys[j*PacketRows+r].
//
// A key is a squared distance with a unit's number in its low bits. The last
// rank is only a warning: if it is Apart from the one before, all others are.
func (t *Tree) Walk(keys, x []float64, home, k int) {
	keys, x = keys[:(k+1)*PacketRows], x[:t.Cols*PacketRows]
	for i := range keys {
		keys[i] = math.MaxFloat64 / 2
	}
	_ = t.Units[home*(t.Cols+1)*LeafUnits]
	walk(keys, x, t.Boxes[:4*t.Leaves*t.Cols], t.Units[:t.Leaves*(t.Cols+1)*LeafUnits], t.Cols, t.Leaves, home, k)
}

// KeyUnit returns the unit of a key.
func KeyUnit(key float64) int { return int(math.Float64bits(key) & (1<<UnitBits - 1)) }

// Apart reports whether a key is so far above a lower one that Reference puts
// their units in the same order.
func Apart(low, high float64) bool {
	return math.Float64bits(high)-math.Float64bits(low) > 2<<UnitBits
}

func walkGo(keys, x, boxes, leaves []float64, cols, nLeaves, home, k int) {
	for r := range PacketRows {
		var visit func(node, level int)
		visit = func(node, level int) {
			var gap float64
			for c := range cols {
				v, box := x[c*PacketRows+r], boxes[2*(node*cols+c):]
				d := min(max(v, box[0]), box[1]) - v
				gap += d * d
			}
			switch kth := keys[(k-1)*PacketRows+r]; {
			case gap > kth && Apart(kth, gap):
			case level > 1:
				near := min(1, home&(level/2))
				visit(2*node+near, level/2)
				visit(2*node+1-near, level/2)
			default:
				scanLeafGo(keys[r:], x[r:], leaves[(node-nLeaves)*(cols+1)*LeafUnits:], cols, k)
			}
		}
		visit(1, nLeaves)
	}
}

func scanLeafGo(keys, x, leaf []float64, cols, k int) {
	for u := range LeafUnits {
		var sum float64
		for c := range cols {
			d := x[c*PacketRows] - leaf[c*LeafUnits+u]
			sum += d * d
		}
		key := math.Float64frombits(math.Float64bits(sum)>>UnitBits<<UnitBits | math.Float64bits(leaf[cols*LeafUnits+u]))
		for j := 0; j <= k; j++ {
			kept := &keys[j*PacketRows]
			*kept, key = min(*kept, key), max(*kept, key)
		}
	}
}
