package main

// The layout of ../walk.go.
const (
	packetRows = 16
	packetLine = 8 * packetRows // the bytes of one column, or one rank
	leafUnits  = 8
	unitBits   = 24
)

func init() {
	define("walk(keys []float64, x []float64, boxes []float64, leaves []float64, cols int, nLeaves int, home int, k int)", walk)
}

// walk visits the leaves in the order of their number xor home, which climbs
// from home through ever larger subtrees beside it. In that order each subtree
// is still an aligned run of 2^level places, so no stack is needed.
func walk(a *asm) {
	nLeaves, home, place := a.Reg(a.Arg("nLeaves")), a.Reg(a.Arg("home")), a.Reg(0)
	level, node := a.Reg(0), a.Reg(home)
	a.Int(add, home, nLeaves) // Nodes are numbered from the root, 1, so the leaves come last.
	scan, next, test, done := a.Label(), a.Label(), a.Label(), a.Label()

	a.Mark(scan)
	a.Scope(func() { scanLeaf(a, node) })

	a.Mark(next)
	a.Set(node, 1)
	a.Int(shiftLeft, node, level)
	a.Int(add, place, node)
	a.JumpIf(place, ">=", nLeaves, done)
	a.TrailingZeros(level, place)

	a.Mark(test)
	a.Set(node, home)
	a.Int(xor, node, place)
	a.Int(shiftRight, node, level)
	a.Scope(func() { a.JumpIf(reaching(a, node), "==", 0, next) })
	a.If(level, ">", 0, func() {
		a.Int(sub, level, 1)
		a.Jump(test)
	})
	a.Int(sub, node, nLeaves)
	a.Jump(scan)
	a.Mark(done)
}

// record takes a register with the address of record i, of so many bytes for
// each column and each of some extra columns.
func record(a *asm, slice string, i reg, bytes, extra int) reg {
	r := a.Reg(a.Arg("cols"))
	a.Int(add, r, extra)
	a.Int(mul, r, i)
	a.Int(mul, r, bytes)
	a.Scope(func() { a.Int(add, r, a.Reg(a.Base(slice))) })
	return r
}

// reaching takes a register that is not zero if a node's box is within reach
// of any row's k-th key.
func reaching(a *asm, node reg) reg {
	box, x, sums := record(a, "boxes", node, 16, 0), a.Reg(a.Base("x")), a.Zeros(f64, packetRows/a.Lanes(f64))
	a.Times(a.Arg("cols"), func() {
		low, high := a.Vec(f64, splat(box.at(0))), a.Vec(f64, splat(box.at(8)))
		row, d := a.Vec(f64, nil), a.Vec(f64, nil)
		for v, sum := range sums {
			a.Load(row, x.at(v*a.width()))
			a.Do(maximum, d, row, low)
			a.Do(minimum, d, d, high)
			a.Do(sub, d, d, row)
			a.Do(mulAdd, sum, d, d)
		}
		a.Int(add, box, 16)
		a.Int(add, x, packetLine)
	})

	kth, tolerance, bound := a.Reg(a.Arg("k")), a.Pattern(f64, 2<<unitBits), a.Vec(f64, nil)
	a.Int(mul, kth, packetLine)
	a.Int(add, kth, a.Reg(a.Base("keys")))
	for v, sum := range sums {
		a.Do(addBits, bound, tolerance, kth.at(v*a.width()-packetLine))
		a.Do(sub, sum, sum, bound)
	}
	for _, sum := range sums[1:] {
		a.Do(minimum, sums[0], sums[0], sum)
	}
	a.Compare(sums[0], "<=", a.Zeros(f64, 1)[0])
	a.Bits(kth, f64)
	return kth
}

// scanLeaf merges a leaf's units into the keys, a vector of rows at a time.
func scanLeaf(a *asm, leaf reg) {
	first, offset := record(a, "leaves", leaf, 8*leafUnits, 1), a.Reg(0)
	distanceBits := a.Pattern(f64, -1<<unitBits)
	a.Repeat(offset, "<", packetLine, func() {
		units, line, sums := a.Reg(first), a.Reg(a.Base("x")), a.Zeros(f64, leafUnits)
		a.Times(a.Arg("cols"), func() {
			row, d := a.Vec(f64, line.plus(offset, 1)), a.Vec(f64, nil)
			for u, sum := range sums {
				a.Do(sub, d, row, splat(units.at(8*u)))
				a.Do(mulAdd, sum, d, d)
			}
			a.Int(add, units, 8*leafUnits)
			a.Int(add, line, packetLine)
		})
		for u, sum := range sums {
			a.Do(and, sum, sum, distanceBits)
			a.Do(or, sum, sum, splat(units.at(8*u)))
		}

		// Each rank keeps the least key that it sees, and passes the others on.
		a.Set(line, a.Base("keys"))
		a.Times(a.Arg("k"), func() {
			kept, least := a.Vec(f64, line.plus(offset, 1)), a.Vec(f64, nil)
			for _, key := range sums {
				a.Do(minimum, least, kept, key)
				a.Do(maximum, key, kept, key)
				kept, least = least, kept
			}
			a.Store(line.plus(offset, 1), kept)
			a.Int(add, line, packetLine)
		})
		for _, key := range sums[1:] {
			a.Do(minimum, sums[0], sums[0], key)
		}
		a.Do(minimum, sums[0], sums[0], line.plus(offset, 1))
		a.Store(line.plus(offset, 1), sums[0])
		a.Int(add, offset, a.width())
	})
}
