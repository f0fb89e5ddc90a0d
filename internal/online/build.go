package online

import (
	"math"
	"slices"
)

const (
	// roomyLeaf is the most units that a leaf gets in a new tree for a growing
	// map. Full leaves would soon be split into halves.
	roomyLeaf = 28

	// visitsPerBuild is the number of leaves searched, for each unit, after
	// which the tree is built anew.
	visitsPerBuild = 32
)

// plan is the working memory for dividing points into compact groups.
type plan struct {
	cols   int
	points []float64 // row after row
	order  []entry
}

// entry is a row of plan.points, with its value in the column being divided.
type entry struct {
	value float64
	row   int32
}

// reset makes the index hold the given units, numbered from 0.
func (t *index) reset(positions []float64) {
	t.plan.cols = t.cols
	t.plan.points, t.plan.order = append(t.plan.points[:0], positions...), t.plan.order[:0]
	for unit := range len(positions) / t.cols {
		t.plan.order = append(t.plan.order, entry{row: int32(unit)})
	}
	t.build(len(t.plan.order))
}

// rebuild makes a new tree in which every unit keeps its number.
func (t *index) rebuild() {
	p := &t.plan
	p.points, p.order = slices.Grow(p.points[:0], t.slots()*t.cols), p.order[:0]
	for unit := range t.slots() {
		if t.has(unit) {
			p.points = t.appendPosition(p.points[:unit*t.cols], unit)
			p.order = append(p.order, entry{row: int32(unit)})
		}
	}
	t.build(t.slots())
}

// build makes a tree of the rows that the plan lists.
func (t *index) build(slots int) {
	t.live, t.visits, t.levels = len(t.plan.order), 0, t.levels[:0]
	t.addLevel()
	t.addLevel()
	share := lanes // the units under one seat of the highest level
	if t.growing {
		share, t.growing = roomyLeaf, false
	}
	for ; share*lanes < t.live; share *= lanes {
		t.addLevel()
	}
	for range slots {
		t.levels[0].seat = append(t.levels[0].seat, absent)
	}
	t.buildBlock(len(t.levels)-1, t.plan.order, share)
}

// addLevel puts an empty level on top, reusing the memory of an earlier tree.
func (t *index) addLevel() {
	height := len(t.levels)
	t.levels = slices.Grow(t.levels, 1)[:height+1]
	l := &t.levels[height]
	l.highs = min(height, 1) * t.cols
	l.depth, l.rows, l.item, l.seat = l.highs+t.cols, l.rows[:0], l.item[:0], l.seat[:0]
}

// buildBlock adds a block above the given units, with up to share of them under
// each seat, and returns its number.
func (t *index) buildBlock(height int, units []entry, share int) int {
	b := t.levels[height].addBlock()
	if height > 0 {
		t.fillSeats(height, int32(b*lanes), max(1, (len(units)+share-1)/share), units, share)
		return b
	}
	for lane, unit := range units {
		t.levels[0].put(int32(b*lanes+lane), unit.row, t.plan.point(unit))
	}
	return b
}

// fillSeats shares units evenly among count seats, starting at first.
func (t *index) fillSeats(height int, first int32, count int, units []entry, share int) {
	if count == 1 {
		t.levels[height].assign(first, int32(t.buildBlock(height-1, units, share/lanes)))
		t.fit(height, first)
		return
	}
	half := count / 2
	cut := len(units) * half / count
	t.plan.divide(units, cut)
	t.fillSeats(height, first, half, units[:cut], share)
	t.fillSeats(height, first+int32(half), count-half, units[cut:], share)
}

// fit shrinks the box in a seat to the block that it stands for. Only the
// single leaf of an empty index has nothing to fit to, and gets the origin.
func (t *index) fit(height int, seat int32) {
	below, b := &t.levels[height-1], int(t.levels[height].item[seat])
	block, items := below.block(b), below.item[b*lanes:][:lanes]
	box, boxLane := t.levels[height].column(seat)
	for c := range t.cols {
		lows, highs := &block[c], &block[below.highs+c]
		low, high := math.Inf(1), math.Inf(-1)
		for lane, item := range items {
			if item != absent {
				low, high = min(low, lows[lane]), max(high, highs[lane])
			}
		}
		if low > high {
			low, high = 0, 0
		}
		box[c][boxLane], box[t.cols+c][boxLane] = low, high
	}
}

// split moves half of the full block b into a new block beside it.
func (t *index) split(height, b int) {
	if height == len(t.levels)-1 {
		t.addLevel()
		t.levels[height+1].addBlock()
		t.levels[height+1].assign(0, int32(b))
		t.fit(height+1, 0)
	}
	parent := func() int { return int(t.levels[height+1].seat[b] / lanes) }
	if t.levels[height+1].freeSeat(parent()) == absent {
		t.split(height+1, parent())
	}
	sibling := t.levels[height].moveHalf(b, &t.plan)
	above := &t.levels[height+1]
	above.assign(above.freeSeat(parent()), int32(sibling))
	t.fit(height+1, above.seat[b])
	t.fit(height+1, above.seat[sibling])
}

// moveHalf moves one side of the full block b to a new block, which it returns.
func (l *level) moveHalf(b int, p *plan) int {
	sibling := l.addBlock()
	from, to := l.block(b), l.block(sibling)
	p.points, p.order = p.points[:0], p.order[:0]
	for lane := range int32(lanes) {
		for c := range p.cols {
			p.points = append(p.points, from[c][lane]+from[l.highs+c][lane]) // twice the centre
		}
		p.order = append(p.order, entry{row: lane})
	}
	p.divide(p.order, lanes/2)
	for lane, e := range p.order[lanes/2:] {
		for r := range from {
			to[r][lane] = from[r][e.row]
		}
		seat := int32(b*lanes) + e.row
		l.assign(int32(sibling*lanes+lane), l.item[seat])
		l.vacate(seat)
	}
	return sibling
}

func (p *plan) point(e entry) []float64 { return p.points[int(e.row)*p.cols:][:p.cols] }

// divide reorders entries so that a plane across their widest column separates
// the first cut of them from the rest.
func (p *plan) divide(entries []entry, cut int) {
	c := p.widest(entries)
	for i, e := range entries {
		entries[i].value = p.point(e)[c]
	}
	selectLowest(entries, cut)
}

// widest returns the column that varies most in a sample of the entries.
func (p *plan) widest(entries []entry) (column int) {
	const sample = 32
	step, most := max(1, len(entries)/sample), 0.0
	for c, origin := range p.point(entries[0]) {
		var count, sum, squares float64
		for i := 0; i < len(entries); i += step {
			d := p.point(entries[i])[c] - origin
			count, sum, squares = count+1, sum+d, squares+d*d
		}
		if spread := squares - sum*sum/count; spread > most {
			column, most = c, spread
		}
	}
	return column
}

// selectLowest moves the count lowest values to the front, by Hoare's method.
func selectLowest(entries []entry, count int) {
	for count > 0 && count < len(entries) {
		pivot := entries[count].value
		i, j := 0, len(entries)-1
		for i <= j {
			for entries[i].value < pivot {
				i++
			}
			for entries[j].value > pivot {
				j--
			}
			if i <= j {
				entries[i], entries[j] = entries[j], entries[i]
				i, j = i+1, j-1
			}
		}
		switch {
		case count <= j:
			entries = entries[:j+1]
		case count >= i:
			entries, count = entries[i:], count-i
		default:
			return
		}
	}
}
