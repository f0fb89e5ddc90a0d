package main

import (
	"math"
	"slices"
)

// The layout of ../pack.go, in bytes unless it is a count.
const (
	groupUnits = 16
	groupWord  = 4 * groupUnits
	rowHeader  = 8
	tileRows   = 6
)

// The kernels of ../score.go.
func init() {
	const args = "(dst []float32, rows []uint32, rowWords int, picks []int32, groups []uint32, nGroups int, words int, " +
		"left int, ahead *byte, step int)"
	define("scoreFloat32"+args, func(a *asm) { score(a, mulAdd, false) })
	define("scoreInt16"+args, func(a *asm) { score(a, dotInt16, false) }, "AVX512", "AVX2")
	define("scoreInt8"+args, func(a *asm) { score(a, dotInt8, false) })
	define("scoreInt7"+args, func(a *asm) { score(a, dotInt7, false) }, "AVX2")
	define("addInt7"+args, func(a *asm) { score(a, dotInt7, true) }, "AVX2")

	const filtered = "scores []float32, norms []float32, picks []int32, limits []Limit"
	define("kthScores(bounds []float32, "+filtered+", minima []float32, k int)", kthScores)
	define("pickScores(list []int32, "+filtered+", table *bitTable) (n int)", pickScores)
}

// score goes through the units a panel of groups at a time, and with each
// panel through the rows a tile at a time, so that the panel stays in cache.
// It overwrites dst, or adds to it. It moves through the panels in its arguments,
// since x86 has no register left.
func score(a *asm, dot op, adds bool) {
	groupStep, ahead := a.Reg(a.Arg("words")), a.Reg(a.Arg("ahead"))
	a.Int(add, groupStep, 2)
	a.Int(mul, groupStep, groupWord)
	toBytes(a, "rowWords", 4)
	toBytes(a, "nGroups", groupWord)
	toBytes(a, "words", 4)

	panels := []int{1} // A tile has room for 64 units on AVX-512, and for one group elsewhere.
	if a.width() == groupWord {
		panels = []int{4, 2, 1}
	}
	for _, groups := range panels {
		top, end := a.Label(), a.Label()
		a.Scope(func() { a.JumpIf(a.Reg(a.Arg("left")), "<", groups, end) })
		a.Mark(top)
		a.Scope(func() {
			pick, dst := a.Reg(a.Base("picks")), a.Reg(a.Base("dst"))
			for _, rows := range []int{tileRows, 1} {
				next, done := a.Label(), a.Label()
				a.Mark(next)
				a.Scope(func() {
					last := a.Reg(a.Len("picks"))
					a.Int(sub, last, rows)
					a.Int(shiftLeft, last, 2)
					a.Int(add, last, a.Base("picks"))
					a.JumpIf(pick, ">", last, done)
				})
				a.Scope(func() { scoreTile(a, dot, adds, tile{dst, pick, groupStep, ahead, rows, groups}) })
				a.Int(add, pick, 4*rows)
				a.Jump(next)
				a.Mark(done)
			}
			a.Set(dst, a.Base("dst"))
			a.Int(add, dst, groups*groupWord)
			a.Put(a.Base("dst"), dst, 8)
			a.Set(dst, a.Base("groups"))
			a.Address(dst, dst.plus(groupStep, groups))
			a.Put(a.Base("groups"), dst, 8)
		})
		countDown(a, a.Arg("left"), groups, top)
		a.Mark(end)
	}
}

// A stepper is a few arrays, a fixed step apart.
type stepper struct {
	first, step reg
	n           int
}

// cursors takes registers that move through all the arrays together. It
// returns the current address in each, and a function that advances them.
func (s stepper) cursors(a *asm) (at []mem, advance func(bytes int)) {
	var regs []reg
	for i := 0; i < s.n; i += 3 {
		r := a.Reg(s.first)
		for range i {
			a.Int(add, r, s.step)
		}
		regs, at = append(regs, r), append(at, r.at(0), r.plus(s.step, 1), r.plus(s.step, 2))
	}
	return at[:s.n], func(bytes int) {
		for _, r := range regs {
			a.Int(add, r, bytes)
		}
	}
}

// A tile is a few rows and a few groups.
type tile struct {
	dst, pick, groupStep, ahead reg
	rows, groups                int
}

// scoreTile has every sum in a register. It moves dst on to the next tile. At
// every word it fetches a little more of the rows that come later.
func scoreTile(a *asm, dot op, adds bool, t tile) {
	rows := make([]reg, t.rows) // Each points to its end.
	for r := range rows {
		rows[r] = a.Reg(nil)
		a.SetInt32(rows[r], t.pick.at(4*r))
		a.Int(mul, rows[r], a.Arg("rowWords"))
		a.Int(add, rows[r], a.Base("rows"))
		a.Int(add, rows[r], a.Arg("words"))
	}
	cursors := []reg{a.Reg(a.Base("groups"))}
	groupAt := []mem{cursors[0].at(0), cursors[0].plus(t.groupStep, 1)}
	if t.groups > 2 {
		cursors = append(cursors, a.Reg(nil))
		a.Address(cursors[1], cursors[0].plus(t.groupStep, 2))
		groupAt = append(groupAt, cursors[1].at(0), cursors[1].plus(t.groupStep, 1))
	}
	unitAt, i := lineVectors(a, groupAt[:t.groups]), a.Reg(0)
	a.Int(sub, i, a.Arg("words"))
	sums := make([][]vec, t.rows)
	for r := range sums {
		for range unitAt {
			sums[r] = append(sums[r], a.Vec(f32, splat(rows[r].plus(i, 1).at(4))))
		}
	}

	a.Repeat(i, "<", 0, func() {
		units, x := loadAll(a, unitAt, 0), a.Vec(f32, nil)
		for r := range sums {
			a.Load(x, splat(rows[r].plus(i, 1).at(rowHeader)))
			for u, sum := range sums[r] {
				a.Do(dot, sum, units[u], x)
			}
		}
		if t.rows > 1 {
			a.Prefetch(t.ahead.at(0))
			a.Int(add, t.ahead, a.Arg("step"))
		}
		for _, cursor := range cursors {
			a.Int(add, cursor, groupWord)
		}
		a.Int(add, i, 4)
	})

	if dot == dotInt7 {
		a.Scope(func() {
			ones := a.Pattern(f32, 0x0001_0001)
			for _, sum := range slices.Concat(sums...) {
				a.Do(mulInt16, sum, sum, ones)
			}
		})
	}

	// After its words a group has its units' steps, and then their squared lengths.
	steps, rowScale, dst := loadAll(a, unitAt, 0), a.Vec(f32, nil), t.dst
	a.Int(sub, i, a.Arg("words"))
	for r := range sums {
		a.Load(rowScale, splat(rows[r].plus(i, 1)))
		for u, sum := range sums[r] {
			if dot != mulAdd {
				a.Convert(toFloat32, sum, sum)
				a.Do(mul, sum, sum, steps[u])
			}
			a.Do(mul, sum, sum, rowScale)
			a.Do(add, sum, sum, unitAt[u].at(groupWord))
			if adds {
				a.Do(add, sum, sum, dst.at(u*a.width()))
			}
			a.Store(dst.at(u*a.width()), sum)
		}
		a.Int(add, dst, a.Arg("nGroups"))
	}
}

func loadAll(a *asm, from []mem, offset int) (vs []vec) {
	for _, m := range from {
		vs = append(vs, a.Vec(f32, m.at(offset)))
	}
	return vs
}

// eachLimit calls body with the address of each picked row's Limit.
func eachLimit(a *asm, body func(limit reg)) {
	pick := a.Reg(a.Base("picks"))
	a.Times(a.Len("picks"), func() {
		limit := a.Reg(nil)
		a.SetInt32(limit, pick.at(0))
		a.Int(shiftLeft, limit, 3)
		a.Int(add, limit, a.Base("limits"))
		a.Int(add, pick, 4)
		body(limit)
	})
}

func kthScores(a *asm) {
	minima, period, scores, dst := a.Reg(a.Base("minima")), a.Reg(a.Len("minima")), a.Reg(a.Base("scores")), a.Reg(a.Base("bounds"))
	none, k := a.Const(f32, math.Inf(-1)), a.Vec(f32, nil)
	a.Scope(func() { a.Load(k, a.Reg(a.Arg("k"))) })
	a.Convert(toFloat32, k, k)
	eachLimit(a, func(limit reg) {
		a.Scope(func() { laneMinima(a, minima, period, scores, a.Vec(f32, splat(limit.at(0)))) })
		bound, many, done := a.Vec(f32, none), a.Label(), a.Label()
		a.Scope(func() {
			a.JumpIf(a.Reg(a.Arg("k")), ">", 1, many)
			a.Load(bound, a.Reduce(minimum, loadAll(a, lineVectors(a, []mem{minima.at(0)}), 0)...))
			a.Jump(done)
		})

		// The answer is the greatest of the minima that have fewer than k below them.
		a.Mark(many)
		a.Scope(func() {
			countBelow(a, f32, minima, period, func(_ reg, mine, below vec) {
				a.Compare(below, "<", k)
				a.Select(mine, mine, none)
				a.Do(maximum, bound, bound, mine)
			})
		})
		a.Reduce(maximum, bound)
		a.Mark(done)
		a.StoreFirst(dst.at(0), bound)
		a.Int(add, dst, 4)
	})
}

// laneMinima sets minima[i] to the least upper bound among units i, i+period, and
// so on. It moves the scores on to the next row.
func laneMinima(a *asm, minima, period, scores reg, eps vec) {
	norms, n, start, far := a.Reg(a.Base("norms")), a.Reg(a.Len("norms")), a.Reg(0), a.Const(f32, math.Inf(1))
	a.Repeat(start, "<", period, func() {
		// Four vectors in turn hide the latency of each.
		vectors := groupUnits / a.Lanes(f32)
		least, i := make([]vec, 4), a.Reg(start)
		for v := range least {
			least[v] = a.Vec(f32, far)
		}
		end := a.Label()
		a.While(i, "<", n, func() {
			upper := a.Vec(f32, nil)
			for v, m := range least {
				ahead := v % vectors * a.Lanes(f32)
				if v > 0 && ahead == 0 {
					a.Int(add, i, period)
					a.JumpIf(i, ">=", n, end)
				}
				a.Load(upper, element(scores, f32, i, ahead))
				a.Do(mulAdd, upper, eps, element(norms, f32, i, ahead))
				a.Do(minimum, m, m, upper)
			}
			a.Int(add, i, period)
		})
		a.Mark(end)
		for v := len(least) - 1; v >= vectors; v-- {
			a.Do(minimum, least[v-vectors], least[v-vectors], least[v])
		}
		for v, m := range least[:vectors] {
			a.Store(element(minima, f32, start, v*a.Lanes(f32)), m)
		}
		a.Int(add, start, groupUnits)
	})
	a.Address(scores, scores.plus(n, 4))
}

// pickScores writes a whole vector of indices, and moves on by as many as are
// picked. It has a branch only to skip long runs, in which picks are seldom.
func pickScores(a *asm) {
	const long = 4 * groupUnits
	list, scores, table := a.Reg(a.Base("list")), a.Reg(a.Base("scores")), a.Reg(a.Arg("table"))
	index, step := a.Zeros(f32, 1)[0], a.Pattern(f32, a.Lanes(f32))
	longStep := a.Pattern(f32, long)
	wide, compresses := a.machine.(*x86)
	if compresses = compresses && wide.wide(); compresses {
		a.Load(index, table.at(256*36))
	}
	collect := func(indices vec, count reg) {
		if compresses {
			wide.compress(indices, index, count)
		} else {
			a.Bits(count, f32)
			a.Int(shiftLeft, count, 2)
			a.Do(addBits, indices, index, table.plus(count, 8))
			a.SetInt32(count, table.plus(count, 1).at(256*32))
		}
		a.Do(addBits, index, index, step)
	}
	eachLimit(a, func(limit reg) {
		eps, bound := a.Vec(f32, splat(limit.at(0))), a.Vec(f32, splat(limit.at(4)))
		norms, left := a.Reg(a.Base("norms")), a.Reg(a.Len("norms"))
		compare := func(u int) {
			lower := a.Vec(f32, scores.at(4*u))
			a.Do(mulSub, lower, eps, norms.at(4*u))
			a.Compare(lower, "<=", bound)
		}
		for _, units := range []int{long, 2 * groupUnits, groupUnits} {
			a.While(left, ">=", units, func() {
				next, some := a.Label(), a.Label()
				if units == long {
					a.Scope(func() {
						all, bits := a.Reg(0), a.Reg(nil)
						for u := 0; u < units; u += a.Lanes(f32) {
							a.Scope(func() { compare(u) })
							a.Bits(bits, f32)
							a.Int(or, all, bits)
						}
						a.JumpIf(all, "!=", 0, some)
					})
					a.Do(addBits, index, index, longStep)
					a.Jump(next)
					a.Mark(some)
				}
				// A load waits for the addresses of earlier stores, so a few go before theirs.
				together := min(4, units/a.Lanes(f32))
				for u := 0; u < units; u += together * a.Lanes(f32) {
					a.Scope(func() {
						indices, counts := make([]vec, together), make([]reg, together)
						for v := range together {
							a.Scope(func() { compare(u + v*a.Lanes(f32)) })
							indices[v], counts[v] = a.Vec(f32, nil), a.Reg(nil)
							collect(indices[v], counts[v])
						}
						for v := range together {
							a.Store(list.at(0), indices[v])
							a.Address(list, list.plus(counts[v], 4))
						}
					})
				}
				a.Mark(next)
				a.Int(add, scores, 4*units)
				a.Int(add, norms, 4*units)
				a.Int(sub, left, units)
			})
		}
	})
	a.Int(sub, list, a.Base("list"))
	a.Int(shiftRight, list, 2)
	a.Put(a.Arg("n"), list, 8)
}
