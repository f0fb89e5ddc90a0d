package moving

import (
	"math"
	"slices"

	"github.com/topomap/topomap/internal/kernel"
)

const (
	lanes = kernel.BlockLanes

	// vacant fills the first row of a seat that is not in use. Its square is
	// finite, and far above any distance between accepted values.
	vacant = 1e150

	// absent is the seat of a removed unit, and the item in a vacant seat.
	absent = -1
)

// index holds the positions of the units in a tree of bounding boxes. A unit
// that moves stays in its leaf and stretches the boxes above it, so searches
// stay exact but grow slower, until their work has paid for a new tree. No
// result depends on the shape of the tree.
type index struct {
	cols   int
	sphere bool    // keep the units at length 1
	levels []level // the leaves, then at least one level of boxes; the last has one block
	live   int     // units that have a seat
	visits int     // leaves searched since the tree was built

	query query
	plan  plan
}

// level is one layer of the tree, in blocks of lanes seats. Its items are units
// in the lowest level, and elsewhere the blocks of the level below.
type level struct {
	sides int               // rows for each column: 1 for points, 2 for boxes
	depth int               // rows for each block
	rows  []kernel.BlockRow // block after block
	item  []int32           // of each seat
	seat  []int32           // of each item
	scan  kernel.BlockScan  // of the block being searched
}

func (l *level) blocks() int { return len(l.item) / lanes }

func (l *level) block(b int) []kernel.BlockRow { return l.rows[b*l.depth:][:l.depth] }

// column returns the block of a seat, and its lane there.
func (l *level) column(seat int32) ([]kernel.BlockRow, uint32) {
	return l.block(int(uint32(seat) / lanes)), uint32(seat) % lanes
}

// addBlock appends a vacant block and returns its number.
func (l *level) addBlock() int {
	b := l.blocks()
	l.rows = slices.Grow(l.rows, l.depth)[:len(l.rows)+l.depth]
	l.item = slices.Grow(l.item, lanes)[:len(l.item)+lanes]
	clear(l.block(b))
	for lane := range lanes {
		l.vacate(int32(b*lanes + lane))
	}
	return b
}

func (l *level) vacate(seat int32) {
	block, lane := l.column(seat)
	block[0][lane], block[l.sides-1][lane] = vacant, vacant
	l.item[seat] = absent
}

// assign gives a seat to an item, which may be the next new one.
func (l *level) assign(seat, item int32) {
	if int(item) == len(l.seat) {
		l.seat = append(l.seat, absent)
	}
	l.item[seat], l.seat[item] = item, seat
}

// put gives a seat in a leaf to a unit.
func (l *level) put(seat, unit int32, position []float64) {
	l.assign(seat, unit)
	block, lane := l.column(seat)
	for c, x := range position {
		block[c][lane] = x
	}
}

// freeSeat returns a vacant seat of block b, or absent.
func (l *level) freeSeat(b int) int32 {
	lane := slices.Index(l.item[b*lanes:][:lanes], absent)
	if lane < 0 {
		return absent
	}
	return int32(b*lanes + lane)
}

// slots returns the number of units, counting the removed ones.
func (t *index) slots() int { return len(t.levels[0].seat) }

func (t *index) has(unit int) bool { return t.levels[0].seat[unit] != absent }

// appendPosition appends the coordinates of a unit to dst.
func (t *index) appendPosition(dst []float64, unit int) []float64 {
	block, lane := t.levels[0].column(t.levels[0].seat[unit])
	for c := range block {
		dst = append(dst, block[c][lane])
	}
	return dst
}

// SqDist returns the reference distance from v to a unit.
func (t *index) SqDist(unit int, v []float64) (sum float64) {
	block, lane := t.levels[0].column(t.levels[0].seat[unit])
	block = block[:len(v)]
	for c, x := range v {
		d := x - block[c][lane]
		sum += float64(d * d)
	}
	return sum
}

// Pull moves a unit the given fraction of the way to v.
func (t *index) Pull(unit int, v []float64, rate float64) {
	leaves, boxes := &t.levels[0], &t.levels[1]
	seat := leaves.seat[unit]
	if t.sphere {
		t.pullOnSphere(seat, v, rate)
		return
	}
	block, lane := leaves.column(seat)
	box, boxLane := boxes.column(boxes.seat[uint32(seat)/lanes])
	block = block[:len(v)]
	inside := true
	for c, x := range v {
		w := block[c][lane]
		w += float64(rate * (x - w))
		block[c][lane] = w
		if w > box[2*c+1][boxLane] || w < box[2*c][boxLane] {
			inside = false
		}
	}
	if !inside {
		t.stretch(seat)
	}
}

// pullOnSphere is Pull for units of length 1. A unit that would land on the
// centre, and so have no direction, stays where it is.
func (t *index) pullOnSphere(seat int32, v []float64, rate float64) {
	block, lane := t.levels[0].column(seat)
	sum := 0.0
	for c, x := range v {
		w := block[c][lane] + float64(rate*(x-block[c][lane]))
		sum += float64(w * w)
	}
	if sum < 0x1p-100 {
		return
	}
	scale := 1 / math.Sqrt(sum)
	for c, x := range v {
		block[c][lane] = (block[c][lane] + float64(rate*(x-block[c][lane]))) * scale
	}
	t.stretch(seat)
}

// stretch makes the boxes above a seat of a leaf contain its point.
func (t *index) stretch(seat int32) {
	block, lane := t.levels[0].column(seat)
	for height, grown := 1, true; grown && height < len(t.levels); height++ {
		seat = t.levels[height].seat[seat/lanes]
		box, boxLane := t.levels[height].column(seat)
		grown = false
		for c := range block {
			w, low, high := block[c][lane], &box[2*c][boxLane], &box[2*c+1][boxLane]
			if w < *low {
				*low, grown = w, true
			} else if w > *high {
				*high, grown = w, true
			}
		}
	}
}

// add seats a new unit in the leaf that is nearest to it.
func (t *index) add(position []float64) {
	b := 0
	for height := len(t.levels) - 1; height > 0; height-- {
		l := &t.levels[height]
		kernel.ScanBoxes(&l.scan, position, l.block(b), kernel.Key(b*lanes))
		b = int(l.item[l.scan.Least[0]&kernel.SeatMask])
	}
	if t.levels[0].freeSeat(b) == absent {
		t.split(0, b)
		t.add(position)
		return
	}
	seat := t.levels[0].freeSeat(b)
	t.levels[0].put(seat, int32(t.slots()), position)
	t.stretch(seat)
	t.live++
}

func (t *index) remove(unit int) {
	leaves := &t.levels[0]
	leaves.vacate(leaves.seat[unit])
	leaves.seat[unit] = absent
	t.live--
}
