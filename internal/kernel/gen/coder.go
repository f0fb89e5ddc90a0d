package main

// strip is the number of float64 of which the coder's lengths are multiples.
const strip = 8

// The kernels of ../coder.go.
func init() {
	define("multiply(dst []float64, stride int, x []float64, tile []float64, width int, rows int, depth int)", func(a *asm) {
		m := multiplier{
			a: a, dst: a.Reg(a.Base("dst")), x: a.Reg(a.Base("x")),
			stride: a.Reg(a.Arg("stride")), width: a.Reg(a.Arg("width")), depth: a.Reg(a.Arg("depth")),
		}
		left := a.Reg(a.Arg("rows"))
		for _, r := range []reg{m.stride, m.width, m.depth} {
			a.Int(shiftLeft, r, 3)
		}
		// Eight sums or more keep the multipliers busy. AVX2 has no room for sixteen.
		for _, block := range []struct{ rows, vectors int }{{4, min(4, len(a.vecs)/6)}, {1, 8}} {
			a.While(left, ">=", block.rows, func() {
				m.rows(block.rows, block.vectors)
				a.Int(sub, left, block.rows)
			})
		}
	})

	define("combine(dst []float64, vectors []float64, picks []int, by []float64)", func(a *asm) {
		dst, vectors, width := a.Reg(a.Base("dst")), a.Reg(a.Base("vectors")), a.Reg(a.Len("dst"))
		a.Int(shiftLeft, width, 3)
		spans(a, width, 8, func(at reg, n int) {
			picks, by, sums := a.Reg(a.Base("picks")), a.Reg(a.Base("by")), a.Zeros(f64, n)
			a.Times(a.Len("picks"), func() {
				row, factor := a.Reg(picks.at(0)), a.Vec(f64, splat(by.at(0)))
				a.Int(mul, row, width)
				a.Int(add, row, at)
				for v, sum := range sums {
					a.Do(mulAdd, sum, factor, vectors.plus(row, 1).at(v*a.width()))
				}
				a.Int(add, picks, 8)
				a.Int(add, by, 8)
			})
			for v, sum := range sums {
				a.Store(dst.plus(at, 1).at(v*a.width()), sum)
			}
		})
	})

	define("addScaled(dst []float64, by float64, x []float64)", func(a *asm) {
		x, by := a.Reg(a.Base("x")), a.Vec(f64, a.Arg("by"))
		update(a, "dst", func(v vec, i reg, ahead int) { a.Do(mulAdd, v, by, element(x, f64, i, ahead)) })
	})

	define("eliminate(p []float64, c []float64, winner float64, margin float64) (best int)", func(a *asm) {
		p, c := a.Reg(a.Base("p")), a.Reg(a.Base("c"))
		winner, margin := a.Vec(f64, a.Arg("winner")), a.Vec(f64, a.Arg("margin"))
		zero, peaks := a.Zeros(f64, 1)[0], a.Zeros(f64, 4)
		a.Sweep(f64, a.Len("p"), len(peaks), func(i reg, ahead, which int) {
			v := a.Vec(f64, element(p, f64, i, ahead))
			rest := a.Vec(f64, v)
			a.Do(mulSub, rest, winner, element(c, f64, i, ahead))
			a.Compare(margin, "<", rest)
			a.Select(v, v, zero)
			a.Store(element(p, f64, i, ahead), v)
			a.Do(maximum, peaks[which], peaks[which], v)
		})
		peak, i, found := a.Reduce(maximum, peaks...), a.Reg(-a.Lanes(f64)), a.Reg(nil)
		a.Repeat(found, "==", 0, func() {
			a.Int(add, i, a.Lanes(f64))
			a.Compare(peak, "==", p.plus(i, 8))
			a.Bits(found, f64)
		})
		a.TrailingZeros(found, found)
		a.Int(add, i, found)
		a.Put(a.Arg("best"), i, 8)
	})

	define("inhibit(dst []float64, c []float64, from []float64, to []float64, gain float64)", func(a *asm) {
		dst, c, from, to := a.Reg(a.Base("dst")), a.Reg(a.Base("c")), a.Reg(a.Base("from")), a.Reg(a.Base("to"))
		width, gain, zero := a.Reg(a.Len("to")), a.Vec(f64, a.Arg("gain")), a.Zeros(f64, 1)[0]
		a.Times(a.Len("from"), func() {
			pj := a.Vec(f64, splat(from.at(0)))
			a.Sweep(f64, width, 1, func(i reg, _, _ int) {
				cij, above, below := a.Vec(f64, nil), a.Vec(f64, pj), a.Vec(f64, to.plus(i, 8))
				a.Do(maximum, cij, zero, c.plus(i, 8))
				a.Do(mulSub, above, cij, below)
				a.Do(mulSub, below, cij, pj)
				a.Do(div, above, above, below)
				a.Do(mul, cij, cij, gain)
				a.Do(mul, cij, cij, above)
				a.Store(dst.plus(i, 8), cij)
			})
			a.Int(add, from, 8)
			a.Address(c, c.plus(width, 8))
			a.Address(dst, dst.plus(width, 8))
		})
	})

	define("respond(load []float64, miss []float64, x []float64, miss1 []float64, miss2 []float64) (dot0 float64, dot1 float64, dot2 float64)", func(a *asm) {
		load, miss, x := a.Reg(a.Base("load")), a.Reg(a.Base("miss")), a.Reg(a.Base("x"))
		miss1, miss2 := a.Reg(a.Base("miss1")), a.Reg(a.Base("miss2"))
		one, dots := a.Const(f64, 1), a.Zeros(f64, 3)
		a.Sweep(f64, a.Len("load"), 1, func(i reg, _, _ int) {
			v, m := a.Vec(f64, nil), a.Vec(f64, one)
			a.Do(add, v, one, load.plus(i, 8))
			a.Do(mulSub, m, v, x.plus(i, 8))
			a.Do(div, v, one, v)
			a.Store(load.plus(i, 8), v)
			a.Store(miss.plus(i, 8), m)
			for k, other := range []any{m, miss1.plus(i, 8), miss2.plus(i, 8)} {
				a.Do(mulAdd, dots[k], m, other)
			}
		})
		for k, name := range []string{"dot0", "dot1", "dot2"} {
			a.StoreFirst(a.Arg(name), a.Reduce(add, dots[k]))
		}
	})

	define("extrapolate(dst []float64, f []float64, f1 []float64, f2 []float64, by1 float64, by2 float64)", func(a *asm) {
		dst, f, f1, f2 := a.Reg(a.Base("dst")), a.Reg(a.Base("f")), a.Reg(a.Base("f1")), a.Reg(a.Base("f2"))
		by1, by2, one, quarter := a.Vec(f64, a.Arg("by1")), a.Vec(f64, a.Arg("by2")), a.Const(f64, 1), a.Const(f64, 0.25)
		a.Sweep(f64, a.Len("f"), 1, func(i reg, _, _ int) {
			v, least := a.Vec(f64, f.plus(i, 8)), a.Vec(f64, nil)
			a.Do(mul, least, v, quarter)
			a.Do(mulAdd, v, by1, difference(a, f1, f, i, 0))
			a.Do(mulAdd, v, by2, difference(a, f2, f, i, 0))
			a.Do(maximum, v, v, least)
			a.Do(minimum, v, v, one)
			a.Store(dst.plus(i, 8), v)
		})
	})
}

// spans covers width bytes, a whole number of strips, with as few runs of up to
// most vectors as it can. body gets a run's offset and its number of vectors.
func spans(a *asm, width reg, most int, body func(at reg, vectors int)) {
	a.Scope(func() {
		at, left := a.Reg(0), a.Reg(width)
		for vectors := most; vectors > 0; vectors -= strip / a.Lanes(f64) {
			a.While(left, ">=", vectors*a.width(), func() {
				body(at, vectors)
				a.Int(add, at, vectors*a.width())
				a.Int(sub, left, vectors*a.width())
			})
		}
	})
}

// A multiplier holds the registers of multiply. Its lengths are in bytes.
type multiplier struct {
	a                    *asm
	dst, x               reg
	stride, width, depth reg
}

// rows computes n rows of the product, 1 or 4, and moves on past them.
func (m multiplier) rows(n, mostVectors int) {
	spans(m.a, m.width, mostVectors, func(at reg, vectors int) {
		sums := m.sums(at, n, vectors)
		out := m.a.Reg(m.dst)
		for r := range n {
			for v := range vectors {
				m.a.Store(out.plus(at, 1).at(v*m.a.width()), sums[r*vectors+v])
			}
			m.a.Int(add, out, m.stride)
		}
	})
	m.a.Address(m.dst, m.dst.plus(m.stride, n))
	m.a.Address(m.x, m.x.plus(m.depth, n))
}

// sums takes vectors that hold n rows of x times some columns of the tile.
func (m multiplier) sums(at reg, n, vectors int) []vec {
	a := m.a
	sums := a.Zeros(f64, n*vectors)
	a.Scope(func() {
		tile, x, end, triple := a.Reg(a.Base("tile")), a.Reg(m.x), a.Reg(nil), a.Reg(nil)
		a.Int(add, tile, at)
		a.Address(end, x.plus(m.depth, 1))
		a.Address(triple, m.depth.plus(m.depth, 2))
		values := []mem{x.at(0), x.plus(m.depth, 1), x.plus(m.depth, 2), x.plus(triple, 1)}
		a.Repeat(x, "<", end, func() {
			columns, value := make([]any, vectors), a.Vec(f64, nil)
			for v := range columns {
				if columns[v] = tile.at(v * a.width()); n > 1 {
					columns[v] = a.Vec(f64, columns[v])
				}
			}
			for r := range n {
				a.Load(value, splat(values[r]))
				for v, column := range columns {
					a.Do(mulAdd, sums[r*vectors+v], value, column)
				}
			}
			a.Int(add, tile, m.width)
			a.Int(add, x, 8)
		})
	})
	return sums
}
