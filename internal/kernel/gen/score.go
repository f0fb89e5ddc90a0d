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
	const args = "(dst []float32, rows []uint32, rowWords int, nRows int, groups []uint32, nGroups int, words int)"
	define("scoreFloat32"+args, func(a *asm) { score(a, mulAdd, false) })
	define("scoreInt16"+args, func(a *asm) { score(a, dotInt16, false) }, "AVX512", "AVX2")
	define("scoreInt8"+args, func(a *asm) { score(a, dotInt8, false) })
	define("scoreInt7"+args, func(a *asm) { score(a, dotInt7, false) }, "AVX2")
	define("addInt7"+args, func(a *asm) { score(a, dotInt7, true) }, "AVX2")

	define("kthScore(scores []float32, norms []float32, eps float32, minima []float32, k int) (bound float32)", kthScore)
	define("markScores(marks []uint64, scores []float32, norms []float32, eps float32, bound float32)", markScores)
}

// score goes through the units a panel of groups at a time, and with each
// panel through the rows a tile at a time, so that the panel stays in cache.
// It overwrites dst, or adds to it.
func score(a *asm, dot op, adds bool) {
	panel, column, groupsLeft := a.Reg(a.Base("groups")), a.Reg(a.Base("dst")), a.Reg(a.Arg("nGroups"))
	groupStep, rowStep := a.Reg(a.Arg("words")), a.Reg(a.Arg("rowWords"))
	a.Int(add, groupStep, 2)
	a.Int(mul, groupStep, groupWord)
	a.Int(mul, rowStep, 4)

	widest := 1 // A tile has room for 64 units on AVX-512, and for one group elsewhere.
	if a.width() == groupWord {
		widest = 4
	}
	for _, groups := range slices.Compact([]int{widest, 1}) {
		a.While(groupsLeft, ">=", groups, func() {
			row, dst, rowsLeft := a.Reg(a.Base("rows")), a.Reg(column), a.Reg(a.Arg("nRows"))
			for _, rows := range []int{tileRows, 1} {
				a.While(rowsLeft, ">=", rows, func() {
					scoreTile(a, dot, adds, dst, stepper{row, rowStep, rows}, stepper{panel, groupStep, groups})
					a.Int(sub, rowsLeft, rows)
				})
			}
			a.Address(panel, panel.plus(groupStep, groups))
			a.Int(add, column, groups*groupWord)
			a.Int(sub, groupsLeft, groups)
		})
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

// scoreTile scores a few rows against a few groups, with every sum in a
// register. It moves dst and the first row on to the next tile.
func scoreTile(a *asm, dot op, adds bool, dst reg, rows, groups stepper) {
	rowAt, advanceRows := rows.cursors(a)
	groupAt, advanceGroups := groups.cursors(a)
	var unitAt []mem // for each vector of units
	for _, group := range groupAt {
		for offset := 0; offset < groupWord; offset += a.width() {
			unitAt = append(unitAt, group.at(offset))
		}
	}
	sums := make([][]vec, rows.n)
	for r := range sums {
		for range unitAt {
			sums[r] = append(sums[r], a.Vec(f32, splat(rowAt[r].at(4))))
		}
	}

	a.Times(a.Arg("words"), func() {
		units, x := loadAll(a, unitAt, 0), a.Vec(f32, nil)
		for r := range sums {
			a.Load(x, splat(rowAt[r].at(rowHeader)))
			for u, sum := range sums[r] {
				a.Do(dot, sum, units[u], x)
			}
		}
		advanceRows(4)
		advanceGroups(groupWord)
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
	steps, rowScale, dstStep := loadAll(a, unitAt, 0), a.Vec(f32, nil), a.Reg(a.Arg("nGroups"))
	a.Int(mul, dstStep, groupWord)
	for r := range sums {
		a.Load(rowScale, splat(rows.first.at(0)))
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
		a.Int(add, dst, dstStep)
		a.Int(add, rows.first, rows.step)
	}
}

func loadAll(a *asm, from []mem, offset int) (vs []vec) {
	for _, m := range from {
		vs = append(vs, a.Vec(f32, m.at(offset)))
	}
	return vs
}

func kthScore(a *asm) {
	minima, end := a.Reg(a.Base("minima")), a.Reg(a.Len("minima"))
	a.Scope(func() { laneMinima(a, minima, end) })

	// The answer is the greatest of the minima that have fewer than k below them.
	bound, none := a.Const(f32, math.Inf(-1)), a.Const(f32, math.Inf(-1))
	k := a.Vec(f32, a.Reg(a.Arg("k")))
	a.Convert(toFloat32, k, k)
	countBelow(a, f32, minima, end, func(_ reg, mine, below vec) {
		a.Compare(below, "<", k)
		a.Select(mine, mine, none)
		a.Do(maximum, bound, bound, mine)
	})
	a.StoreFirst(a.Arg("bound"), a.Reduce(maximum, bound))
}

// laneMinima lowers minima[i] to the least upper bound among units i, i+period, and so on.
func laneMinima(a *asm, minima, period reg) {
	scores, norms, n := a.Reg(a.Base("scores")), a.Reg(a.Base("norms")), a.Reg(a.Len("scores"))
	eps, start := a.Vec(f32, a.Arg("eps")), a.Reg(0)
	a.Repeat(start, "<", period, func() {
		// Four vectors in turn hide the latency of each.
		vectors := groupUnits / a.Lanes(f32)
		least, i := make([]vec, 4), a.Reg(start)
		for v := range least {
			least[v] = a.Vec(f32, element(minima, f32, start, v%vectors*a.Lanes(f32)))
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
}

func markScores(a *asm) {
	marks, scores, norms := a.Reg(a.Base("marks")), a.Reg(a.Base("scores")), a.Reg(a.Base("norms"))
	eps, bound, left := a.Vec(f32, a.Arg("eps")), a.Vec(f32, a.Arg("bound")), a.Reg(a.Len("scores"))
	for _, units := range []int{64, groupUnits} {
		a.While(left, ">=", units, func() {
			word, bits, lower := a.Reg(nil), a.Reg(nil), a.Vec(f32, nil)
			for u := 0; u < units; u += a.Lanes(f32) {
				a.Load(lower, scores.at(4*u))
				a.Do(mulSub, lower, eps, norms.at(4*u))
				a.Compare(lower, "<=", bound)
				if u == 0 {
					a.Bits(word, f32)
					continue
				}
				a.Bits(bits, f32)
				a.Int(shiftLeft, bits, u)
				a.Int(or, word, bits)
			}
			a.Put(marks.at(0), word, units/8)
			a.Int(add, marks, units/8)
			a.Int(add, scores, 4*units)
			a.Int(add, norms, 4*units)
			a.Int(sub, left, units)
		})
	}
}
