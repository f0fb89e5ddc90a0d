package online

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
	cols    int
	sphere  bool    // keep the units at length 1
	levels  []level // the leaves, then at least one level of boxes; the last has one block
	live    int     // units that have a seat
	visits  int     // leaves searched since the tree was built
	growing bool    // a unit has been added since then

	query query
	plan  plan
}

// level is one layer of the tree, in blocks of lanes seats. Its items are units
// in the lowest level, and elsewhere the blocks of the level below.
type level struct {
	highs int               // the first row of high sides; 0 for points, which are their own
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
	block[0][lane], block[l.highs][lane] = vacant, vacant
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
	t.pull([]end{{other: int32(unit)}}, v, rate)
}

// pull is Pull for the far unit of each of the ends.
func (t *index) pull(ends []end, v []float64, rate float64) {
	if len(v) == 3 && !t.sphere {
		t.pullThree(ends, v[0], v[1], v[2], rate)
		return
	}
	leaves, boxes := &t.levels[0], &t.levels[1]
	for _, end := range ends {
		seat := leaves.seat[end.other]
		if t.sphere {
			t.pullOnSphere(seat, v, rate)
			continue
		}
		leaf := uint32(seat) / lanes
		box := uint32(boxes.seat[leaf])
		if !pullWithin(v, rate, leaves.rows[int(leaf)*len(v):], boxes.rows[int(box/lanes)*2*len(v):], uint32(seat), box) {
			t.stretch(seat)
		}
	}
}

// pullThree is pull unrolled for three columns, where moves would otherwise
// cost as much as searches.
func (t *index) pullThree(ends []end, x, y, z, rate float64) {
	leaves, boxes := &t.levels[0], &t.levels[1]
	for _, end := range ends {
		seat := uint32(leaves.seat[end.other])
		box := uint32(boxes.seat[seat/lanes])
		at, from := 3*int(seat/lanes), 6*int(box/lanes)
		p, b := leaves.rows[at:at+3], boxes.rows[from:from+6]
		i, j := seat%lanes, box%lanes
		px, py, pz := towards(p[0][i], x, rate), towards(p[1][i], y, rate), towards(p[2][i], z, rate)
		p[0][i], p[1][i], p[2][i] = px, py, pz
		if px < b[0][j] || py < b[1][j] || pz < b[2][j] || px > b[3][j] || py > b[4][j] || pz > b[5][j] {
			t.stretch(int32(seat))
		}
	}
}

// towards returns w moved a fraction of the way to x, rounded alike on every platform.
func towards(w, x, rate float64) float64 { return w + float64(rate*(x-w)) }

// pullWithin moves the point in a seat, and reports whether it is still in the
// box of another. The rows start at the blocks of those seats.
func pullWithin(v []float64, rate float64, points, boxes []kernel.BlockRow, seat, box uint32) bool {
	points, lows, highs := points[:len(v)], boxes[:len(v)], boxes[len(v):][:len(v)]
	lane, boxLane, inside := seat%lanes, box%lanes, true
	for c, x := range v {
		w := towards(points[c][lane], x, rate)
		points[c][lane] = w
		if w < lows[c][boxLane] || w > highs[c][boxLane] {
			inside = false
		}
	}
	return inside
}

// pullOnSphere is Pull for units of length 1. A unit that would land on the
// centre, and so have no direction, stays where it is.
func (t *index) pullOnSphere(seat int32, v []float64, rate float64) {
	block, lane := t.levels[0].column(seat)
	sum := 0.0
	for c, x := range v {
		w := towards(block[c][lane], x, rate)
		sum += float64(w * w)
	}
	if sum < 0x1p-100 {
		return
	}
	scale := 1 / math.Sqrt(sum)
	for c, x := range v {
		block[c][lane] = towards(block[c][lane], x, rate) * scale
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
			w, low, high := block[c][lane], &box[c][boxLane], &box[t.cols+c][boxLane]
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
		b = int(l.item[l.scan.Least[0]&kernel.IDMask])
	}
	if t.levels[0].freeSeat(b) == absent {
		t.split(0, b)
		t.add(position)
		return
	}
	seat := t.levels[0].freeSeat(b)
	t.levels[0].put(seat, int32(t.slots()), position)
	t.stretch(seat)
	t.live, t.growing = t.live+1, true
}

func (t *index) remove(unit int) {
	leaves := &t.levels[0]
	leaves.vacate(leaves.seat[unit])
	leaves.seat[unit] = absent
	t.live--
}
