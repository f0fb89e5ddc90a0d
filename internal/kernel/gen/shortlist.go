package main

import (
	"fmt"
	"slices"
)

// The layout of ../shortlist.go, in bytes unless it is a count.
const (
	panelRows  = 16
	panelLine  = 4 * panelRows // one column of a panel
	rankLine   = 4 * 256       // the keys of one rank
	unitHeader = 12
	matchSize  = 16
	piece      = 16
)

// The kernels of ../shortlist.go and ../stored.go.
func init() {
	const ranking = "(keys []int32, panels []float32, nPanels int, units []float32, nUnits int, cols int, padded int, " +
		"k int, mask int32, ahead *byte, step int) (skipped int)"
	define("rankPanels"+ranking, func(a *asm) { rankPanels(a, false) })
	define("rankOutwards"+ranking, func(a *asm) { rankPanels(a, true) })
	define("gather(dst *byte, src *byte, step int, size int, picks []int, later []int)", gather)
	for _, e := range []elem{f32, f64} {
		typed := func(signature string) string { return fmt.Sprintf(signature, 8*e) }
		define(typed("transpose%[1]d(panels []float32, nPanels int, x []float%[1]d, stride int, centre []float%[1]d, "+
			"tail *[8]uint64, scale float%[1]d, keep float%[1]d)"), func(a *asm) { transpose(a, e) })
		define(typed("measure%[1]d(dst *Match, k int, keys []int32, x []float%[1]d, stride int, cols int, units []float64, "+
			"padded int, members []int32, tail *[8]uint64, mask int, shift int, doubts []int32) (n int)"), func(a *asm) { measure(a, e) })
		define(typed("pairDists%[1]d(dst []float64, x []float%[1]d, stride int, rows []int32, units []float64, padded int, "+
			"tail *[8]uint64, pairs []Pair)"), func(a *asm) { pairDists(a, e) })
		define(typed("pullRows%[1]d(sums []float64, x []float%[1]d, stride int, units []float64, padded int, "+
			"tail *[8]uint64, pulls []Pulling)"), func(a *asm) { pullRows(a, e) })
	}
}

// transpose turns squares of one piece by as many rows, in all the pieces of a vector at once.
func transpose(a *asm, e elem) {
	side := piece / int(e)
	panel, rows, stride := a.Reg(a.Base("panels")), a.Reg(a.Base("x")), a.Reg(a.Arg("stride"))
	a.Int(mul, stride, int(e))
	thrice, keep := a.Reg(stride), a.Vec(e, a.Arg("keep"))
	a.Int(mul, thrice, 3)
	centre, tail, last := a.Reg(a.Base("centre")), a.Reg(a.Arg("tail")), a.Reg(a.Len("centre"))
	a.Int(sub, last, 4)
	scale := a.Vec(e, a.Arg("scale"))
	store := byElem(e, a.Store, a.StoreNarrowed)

	turn := func(lane int) { // one vector of rows
		var cursors []reg // one for every four rows
		var at []mem
		for r := 0; r < a.Lanes(e); r += 4 {
			c := a.Reg(rows)
			cursors, at = append(cursors, c), append(at, c.at(0), c.plus(stride, 1), c.plus(stride, 2), c.plus(thrice, 1))
			a.Address(rows, rows.plus(stride, min(4, a.Lanes(e))))
		}
		line, c, squares := a.Reg(panel), a.Reg(0), a.Zeros(e, 2)
		fourColumns := func(isLast bool) {
			for first := 0; first < 4; first += side {
				a.Scope(func() {
					for i, column := range turnSquares(a, e, at[:a.Lanes(e)], first*int(e)) {
						a.Do(sub, column, column, splat(element(centre, e, c, first+i)))
						if a.Do(mul, column, column, scale); isLast {
							a.Do(and, column, column, splat(tail.at(8*(first+i))))
						}
						store(line.at((first+i)*panelLine+4*lane), column)
						a.Do(mulAdd, squares[i%2], column, column)
					}
				})
			}
			a.Int(add, line, 4*panelLine)
		}
		a.While(c, "<", last, func() {
			fourColumns(false)
			for _, cursor := range cursors {
				a.Int(add, cursor, 4*int(e))
			}
			a.Int(add, c, 4)
		})
		fourColumns(true)
		if lane+a.Lanes(e) == panelRows {
			a.Address(panel, line.at(panelLine))
		}
		a.Do(add, squares[0], squares[0], squares[1])
		a.Do(mul, squares[0], squares[0], keep)
		store(line.at(4*lane), squares[0])
	}
	end := a.Arg("nPanels") // It counts down in the frame, since x86 has no register left.
	top := a.Label()
	a.Mark(top)
	for lane := 0; lane < panelRows; lane += a.Lanes(e) {
		a.Scope(func() { turn(lane) })
	}
	countDown(a, end, 1, top)
}

// countDown takes n from an argument, and goes to a label unless that leaves less than n.
func countDown(a *asm, left frame, n int, label string) {
	a.Scope(func() {
		r := a.Reg(left)
		a.Int(sub, r, n)
		a.Put(left, r, 8)
		a.JumpIf(r, ">=", n, label)
	})
}

// turnSquares takes a vector for each column of the rows' piece at an offset.
func turnSquares(a *asm, e elem, rows []mem, offset int) []vec {
	side := piece / int(e)
	vs := make([]vec, side)
	for i := range vs {
		var pieces []mem
		for r := i; r < len(rows); r += side {
			pieces = append(pieces, rows[r].at(offset))
		}
		vs[i] = a.Vec(e, nil)
		a.LoadPieces(vs[i], pieces)
	}
	for n := side; n > 1; n /= 2 {
		var zipped []vec
		for i := range side / 2 {
			low := a.Vec(e, nil)
			a.Do(zipLow, low, vs[i], vs[i+side/2])
			a.Do(zipHigh, vs[i], vs[i], vs[i+side/2])
			zipped = append(zipped, low, vs[i])
		}
		vs = zipped
	}
	return vs
}

// rankPanels takes the panels through the units a few at a time, with every sum in a register.
// Going outwards, it stops once the other units are too far for all those rows.
func rankPanels(a *asm, outwards bool) {
	a.Scope(func() { a.Put(a.Arg("skipped"), a.Reg(0), 8) })
	panel, keys, ahead := a.Reg(a.Base("panels")), a.Reg(a.Base("keys")), a.Reg(a.Arg("ahead"))
	panelStep, unitStep := a.Reg(a.Arg("cols")), a.Reg(a.Arg("padded"))
	a.Int(add, panelStep, 3)
	a.Int(and, panelStep, -4)
	a.Int(add, panelStep, 1)
	a.Int(mul, panelStep, panelLine)
	a.Int(mul, unitStep, 4)
	a.Int(add, unitStep, unitHeader)
	together, units := 1, 4
	if a.width() == panelLine {
		together, units = 2, 8
	}
	for _, panels := range slices.Compact([]int{together, 1}) {
		top, end := a.Label(), a.Label()
		a.Scope(func() { a.JumpIf(a.Reg(a.Arg("nPanels")), "<", panels, end) })
		a.Mark(top)
		a.Scope(func() {
			unit := a.Reg(a.Base("units"))
			left := a.Reg(a.Arg("nUnits"))
			some, enough := stepper{panel, panelStep, panels}, a.Label()
			var lengths []vec
			if outwards {
				lengths = panelSquares(a, some)
			}
			for _, v := range lengths {
				a.Convert(squareRoot, v, v)
			}
			a.Repeat(left, ">", 0, func() {
				a.Scope(func() { keepLeast(a, keys, scorePanels(a, some, stepper{unit, unitStep, units}, ahead)) })
				a.Address(unit, unit.plus(unitStep, units))
				if a.Int(sub, left, units); outwards {
					a.JumpIf(unsettled(a, lastRank(a, keys).at(-rankLine), keysBeyond(a, unit, lengths)), "==", 0, enough)
				}
			})
			if a.Mark(enough); outwards {
				last := lastRank(a, keys)
				for v, key := range keysBeyond(a, unit, lengths) {
					a.Do(minInt32, key, key, last.at(v*a.width()))
					a.Store(last.at(v*a.width()), key)
				}
				a.Int(mul, left, panels*panelRows)
				a.Int(add, left, a.Arg("skipped"))
				a.Put(a.Arg("skipped"), left, 8)
			}
		})
		a.Address(panel, panel.plus(panelStep, panels))
		a.Int(add, keys, panels*panelLine)
		countDown(a, a.Arg("nPanels"), panels, top)
		a.Mark(end)
	}
}

func lastRank(a *asm, keys reg) reg {
	last := a.Reg(a.Arg("k"))
	a.Int(mul, last, rankLine)
	a.Int(add, last, keys)
	return last
}

// keysBeyond takes, for each vector of rows, a key that stands for a unit and all after it.
func keysBeyond(a *asm, unit reg, lengths []vec) (keys []vec) {
	reach, zero := a.Vec(f32, splat(unit.at(8))), a.Zeros(f32, 1)[0]
	for _, length := range lengths {
		key := a.Vec(f32, nil)
		a.Do(sub, key, reach, length)
		a.Do(maxInt32, key, key, zero)
		a.Do(mul, key, key, key)
		keys = append(keys, key)
	}
	return keys
}

// unsettled takes a register that is 0 if all the keys are above those of a rank.
func unsettled(a *asm, rank mem, keys []vec) reg {
	all, some := a.Reg(0), a.Reg(nil)
	for v, key := range keys {
		a.Compare(key, "<=", rank.at(v*a.width()))
		a.Bits(some, f32)
		a.Int(or, all, some)
	}
	return all
}

// lineVectors returns the address of each vector in some lines of panels.
func lineVectors(a *asm, lines []mem) (all []mem) {
	for _, line := range lines {
		for offset := 0; offset < panelLine; offset += a.width() {
			all = append(all, line.at(offset))
		}
	}
	return all
}

// panelSquares takes the panels' last lines, which have the rows' squared lengths.
func panelSquares(a *asm, panels stepper) []vec {
	regs := a.regs
	defer func() { a.regs = regs }()
	end := a.Reg(panels.first)
	a.Int(add, end, panels.step)
	return loadAll(a, lineVectors(a, []mem{end.at(0), end.plus(panels.step, 1)}[:panels.n]), -panelLine)
}

// scorePanels takes a vector of keys for each vector of rows and each unit.
// At every column it fetches a little more of the rows that come next.
func scorePanels(a *asm, panels, units stepper, ahead reg) (sums [][]vec) {
	sums = make([][]vec, panels.n*panelLine/a.width())
	for v := range sums {
		for range units.n {
			sums[v] = append(sums[v], a.Vec(f32, nil))
		}
	}
	a.Scope(func() {
		unitAt, advanceUnits := units.cursors(a)
		a.Scope(func() {
			squares, start := panelSquares(a, panels), a.Vec(f32, nil)
			for u, at := range unitAt {
				a.Load(start, splat(at.at(0)))
				for v, square := range squares {
					a.Do(add, sums[v][u], square, start)
				}
			}
		})
		a.Scope(func() {
			panelAt, advancePanels := panels.cursors(a)
			a.Times(a.Arg("cols"), func() {
				rows, w := loadAll(a, lineVectors(a, panelAt), 0), a.Vec(f32, nil)
				for u, at := range unitAt {
					a.Load(w, splat(at.at(unitHeader)))
					for v, x := range rows {
						a.Do(mulSub, sums[v][u], x, w)
					}
				}
				a.Prefetch(ahead.at(0))
				a.Prefetch(ahead.at(64))
				a.Int(add, ahead, a.Arg("step"))
				advanceUnits(4)
				advancePanels(panelLine)
			})
		})
	})
	a.Scope(func() {
		unitAt, _ := units.cursors(a)
		mask, place := a.Vec(f32, a.Arg("mask")), a.Vec(f32, nil)
		for u, at := range unitAt {
			a.Load(place, splat(at.at(4)))
			for v := range sums {
				a.Do(andOr, sums[v][u], mask, place)
			}
		}
	})
	return sums
}

// keepLeast merges new keys into the k+1 ranks. Each keeps the least key that it sees, and passes the others on.
func keepLeast(a *asm, keys reg, sums [][]vec) {
	rank, kept, least := a.Reg(keys), a.Vec(f32, nil), a.Vec(f32, nil)
	left := a.Reg(a.Arg("k"))
	a.While(left, ">", 0, func() {
		for v := range sums {
			a.Load(kept, rank.at(v*a.width()))
			for _, key := range sums[v] {
				a.Do(minInt32, least, kept, key)
				a.Do(maxInt32, key, kept, key)
				kept, least = least, kept
			}
			a.Store(rank.at(v*a.width()), kept)
		}
		a.Int(add, rank, rankLine)
		a.Int(sub, left, 1)
	})
	for v, keys := range sums {
		for n := len(keys) / 2; n > 0; n /= 2 {
			for i := range n {
				a.Do(minInt32, keys[i], keys[i], keys[i+n])
			}
		}
		a.Do(minInt32, keys[0], keys[0], rank.at(v*a.width()))
		a.Store(rank.at(v*a.width()), keys[0])
	}
}

func tailMasks(a *asm) (tail []vec) {
	for range 8 / a.Lanes(f64) {
		tail = append(tail, a.Vec(f64, nil))
	}
	a.Scope(func() {
		masks := a.Reg(a.Arg("tail"))
		for v := range tail {
			a.Load(tail[v], masks.at(v*a.width()))
		}
	})
	return tail
}

// measure has a loop for each length of a padded row up to 64, and one for all the others.
func measure(a *asm, e elem) {
	dst, x, key, doubt := a.Reg(a.Arg("dst")), a.Reg(a.Base("x")), a.Reg(a.Base("keys")), a.Reg(a.Base("doubts"))
	members, units, end := a.Reg(a.Base("members")), a.Reg(a.Base("units")), a.Reg(a.Len("keys"))
	a.Address(end, key.plus(end, 4))
	toBytes(a, "k", matchSize)
	toBytes(a, "stride", int(e))
	place, shift := a.Reg(a.Arg("mask")), a.Reg(a.Arg("shift"))
	a.Int(xor, place, -1)
	tail, done := tailMasks(a), a.Label()
	loop := func(padded any, distance func(w reg) vec) {
		a.Repeat(key, "<", end, func() {
			a.Scope(func() {
				w := a.Reg(nil)
				a.SetInt32(w, key.at(0))
				a.Int(and, w, place)
				a.SetInt32(w, members.plus(w, 4))
				a.Put(dst.at(0), w, 8)
				a.Int(mul, w, padded)
				a.Address(w, units.plus(w, 8))
				a.StoreFirst(dst.at(8), distance(w))
			})
			mine, next, sure := a.Reg(dst.at(8)), a.Reg(nil), a.Label()
			a.Int(shiftRight, mine, 52-23)
			a.Int(add, mine, shift)
			a.Int(or, mine, place)
			a.SetInt32(next, key.at(rankLine))
			a.If(next, ">", 0, func() { a.JumpIf(mine, "<", next, sure) })
			a.Set(next, key)
			a.Int(sub, next, a.Base("keys"))
			a.Int(shiftRight, next, 2)
			a.Put(doubt.at(0), next, 4)
			a.Int(add, doubt, 4)
			a.Mark(sure)
			a.Int(add, key, 4)
			a.Int(add, dst, a.Arg("k"))
			a.Int(add, x, a.Arg("stride"))
		})
		a.Jump(done)
	}
	for cols := 1; cols < 8; cols++ {
		other := a.Label()
		a.Scope(func() { a.JumpIf(a.Reg(a.Arg("cols")), "!=", cols, other) })
		loop(cols, func(w reg) vec { return reference(a, e, x, w, cols) })
		a.Mark(other)
	}
	for padded := 8; padded <= 64; padded += 8 {
		other := a.Label()
		a.Scope(func() { a.JumpIf(a.Reg(a.Arg("padded")), "!=", padded, other) })
		loop(padded, func(w reg) vec { return sqDist(a, e, x, w, padded, tail) })
		a.Mark(other)
	}
	loop(a.Arg("padded"), func(w reg) vec { return sqDist(a, e, x, w, a.Arg("padded"), tail) })
	a.Mark(done)
	a.Int(sub, doubt, a.Base("doubts"))
	a.Int(shiftRight, doubt, 2)
	a.Put(a.Arg("n"), doubt, 8)
}

// toBytes multiplies an argument by the size of what it counts.
func toBytes(a *asm, name string, size int) {
	a.Scope(func() {
		r := a.Reg(a.Arg(name))
		a.Int(mul, r, size)
		a.Put(a.Arg(name), r, 8)
	})
}

// reference takes a vector with the distance that Reference gives.
func reference(a *asm, e elem, x, w reg, cols int) vec {
	sum, d := a.Vec(f64, nil), a.Vec(f64, nil)
	for c := range cols {
		term := map[bool]vec{true: sum, false: d}[c == 0]
		if e == f32 {
			a.LoadWidened(term, splat(x.at(4*c)))
		} else {
			a.Load(term, splat(x.at(8*c)))
		}
		a.Do(sub, term, term, splat(w.at(8*c)))
		a.Do(mul, term, term, term)
		if c > 0 {
			a.Do(add, sum, sum, term)
		}
	}
	return sum
}

func pairDists(a *asm, e elem) {
	dst, pair, rows, tail := a.Reg(a.Base("dst")), a.Reg(a.Base("pairs")), a.Reg(a.Base("rows")), tailMasks(a)
	toBytes(a, "stride", int(e))
	a.Times(a.Len("pairs"), func() {
		x, w := a.Reg(nil), a.Reg(nil)
		a.SetInt32(x, pair.at(0))
		a.SetInt32(x, rows.plus(x, 4))
		a.Int(mul, x, a.Arg("stride"))
		a.Int(add, x, a.Base("x"))
		a.SetInt32(w, pair.at(4))
		a.Int(mul, w, a.Arg("padded"))
		a.Int(shiftLeft, w, 3)
		a.Int(add, w, a.Base("units"))
		a.StoreFirst(dst.at(0), sqDist(a, e, x, w, a.Arg("padded"), tail))
		a.Int(add, dst, 8)
		a.Int(add, pair, 8)
	})
}

func pullRows(a *asm, e elem) {
	pull, tail := a.Reg(a.Base("pulls")), tailMasks(a)
	a.Times(a.Len("pulls"), func() {
		x, w, share := a.Reg(nil), a.Reg(nil), a.Vec(f64, splat(pull.at(8)))
		a.SetInt32(x, pull.at(0))
		a.Int(mul, x, a.Arg("stride"))
		a.Int(mul, x, int(e))
		a.Int(add, x, a.Base("x"))
		a.SetInt32(w, pull.at(4))
		a.Int(mul, w, a.Arg("padded"))
		a.Int(shiftLeft, w, 3)
		sum := a.Reg(w)
		a.Int(add, w, a.Base("units"))
		a.Int(add, sum, a.Base("sums"))
		eachDifference(a, e, x, w, a.Arg("padded"), tail, func(d vec, i reg, ahead, _ int) {
			v := a.Vec(f64, element(sum, f64, i, ahead))
			a.Do(mulAdd, v, share, d)
			a.Store(element(sum, f64, i, ahead), v)
		})
		a.Int(add, pull, 16)
	})
}

// gather copies short rows a word at a time. The last vector of a longer row overlaps the one before.
func gather(a *asm) {
	dst, src, pick := a.Reg(a.Arg("dst")), a.Reg(a.Arg("src")), a.Reg(a.Base("picks"))
	size, step, later := a.Reg(a.Arg("size")), a.Reg(a.Arg("step")), a.Reg(a.Base("later"))
	row := func(pick reg) reg {
		r := a.Reg(pick.at(0))
		a.Int(mul, r, step)
		a.Int(add, r, src)
		a.Int(add, pick, 8)
		return r
	}
	each := func(width int, move func(dst, src mem)) {
		last := a.Reg(size)
		a.Int(sub, last, width)
		a.Times(a.Len("picks"), func() {
			from, next, i := row(pick), row(later), a.Reg(0)
			a.While(i, "<", last, func() {
				if width > 4 {
					a.Prefetch(next.plus(i, 1))
				}
				move(dst.plus(i, 1), from.plus(i, 1))
				a.Int(add, i, width)
			})
			a.Prefetch(next.plus(last, 1))
			a.Prefetch(next.plus(size, 1).at(-1))
			move(dst.plus(last, 1), from.plus(last, 1))
			a.Int(add, dst, size)
		})
	}
	a.If(size, "<", a.width(), func() {
		each(4, func(dst, src mem) {
			word := a.Reg(nil)
			a.SetInt32(word, src)
			a.Put(dst, word, 4)
		})
	})
	a.If(size, ">=", a.width(), func() {
		each(a.width(), func(dst, src mem) { a.Store(dst, a.Vec(f32, src)) })
	})
}
