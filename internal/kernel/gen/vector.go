package main

// The kernels of ../vector.go. All their lengths are multiples of 8.
func init() {
	define("widen(dst []float64, src []float32)", func(a *asm) {
		dst, src := a.Reg(a.Base("dst")), a.Reg(a.Base("src"))
		a.Sweep(f64, a.Len("src"), 4, func(i reg, ahead, _ int) {
			v := a.Vec(f64, nil)
			fetchAhead(a, src, f32, i, ahead)
			a.LoadWidened(v, element(src, f32, i, ahead))
			a.Store(element(dst, f64, i, ahead), v)
		})
	})

	define("move(dst []float64, src []float64)", func(a *asm) {
		dst, src := a.Reg(a.Base("dst")), a.Reg(a.Base("src"))
		a.Sweep(f64, a.Len("src"), 4, func(i reg, ahead, _ int) {
			fetchAhead(a, src, f64, i, ahead)
			a.Store(element(dst, f64, i, ahead), a.Vec(f64, element(src, f64, i, ahead)))
		})
	})

	define("divide(x []float64, by []float64)", func(a *asm) {
		by := a.Reg(a.Base("by"))
		update(a, "x", func(v vec, i reg, ahead int) { a.Do(div, v, v, element(by, f64, i, ahead)) })
	})

	define("scale(x []float64, factor float64)", func(a *asm) {
		factor := a.Vec(f64, a.Arg("factor"))
		update(a, "x", func(v vec, _ reg, _ int) { a.Do(mul, v, v, factor) })
	})

	define("pull(sum []float64, x []float64, w []float64, h float64)", func(a *asm) {
		x, w, h := a.Reg(a.Base("x")), a.Reg(a.Base("w")), a.Vec(f64, a.Arg("h"))
		update(a, "sum", func(sum vec, i reg, ahead int) { a.Do(mulAdd, sum, h, difference(a, x, w, i, ahead)) })
	})

	define("sumSquares(x []float64) (sum float64)", func(a *asm) {
		x, sums := a.Reg(a.Base("x")), a.Zeros(f64, 4)
		a.Sweep(f64, a.Len("x"), len(sums), func(i reg, ahead, which int) {
			fetchAhead(a, x, f64, i, ahead)
			v := a.Vec(f64, element(x, f64, i, ahead))
			a.Do(mulAdd, sums[which], v, v)
		})
		a.StoreFirst(a.Arg("sum"), a.Reduce(add, sums...))
	})

	define("ranks(dst []float64, x []float64)", func(a *asm) {
		dst := a.Reg(a.Base("dst"))
		countBelow(a, f64, a.Reg(a.Base("x")), a.Reg(a.Len("x")), func(i reg, _, below vec) {
			a.Store(element(dst, f64, i, 0), below)
		})
	})

	define("sqDists(dst []float64, x []float64, units []float64, picks []int32)", func(a *asm) {
		dst, x, n := a.Reg(a.Base("dst")), a.Reg(a.Base("x")), a.Reg(a.Len("x"))
		units, picks := a.Reg(a.Base("units")), a.Reg(a.Base("picks"))
		a.Times(a.Len("picks"), func() {
			w := a.Reg(nil)
			a.SetInt32(w, picks.at(0))
			a.Int(mul, w, n)
			a.Address(w, units.plus(w, 8))
			a.StoreFirst(dst.at(0), sqDist(a, f64, x, w, n, nil))
			a.Int(add, dst, 8)
			a.Int(add, picks, 4)
		})
	})
}

// sqDist takes a vector with the squared distance from x to w in every lane. Every
// kernel that reports a distance sums it in this order.
func sqDist(a *asm, e elem, x, w reg, n any, tail []vec) vec {
	sums := a.Zeros(f64, 4)
	eachDifference(a, e, x, w, n, tail, func(d vec, _ reg, _, which int) { a.Do(mulAdd, sums[which], d, d) })
	return a.Reduce(add, sums...)
}

// eachDifference calls use, as Sweep does, with each vector of x − w. x has
// elements e, and both have n, a multiple of 8. The tail, unless it is nil, has
// the masks that clear what lies past the end of x among the last 8.
func eachDifference(a *asm, e elem, x, w reg, n any, tail []vec, use func(d vec, i reg, ahead, which int)) {
	load := func(i reg, ahead int) vec {
		d := loadAsFloat64(a, e, element(x, e, i, ahead))
		a.Do(sub, d, d, element(w, f64, i, ahead))
		return d
	}
	a.Scope(func() {
		var before any // the elements before the last 8, which are at last+offset
		last, offset := reg(""), 0
		if n, fixed := n.(int); fixed {
			before, offset = n-8, n-8
		}
		if before == nil {
			last = a.Reg(n)
			a.Int(sub, last, 8)
			before = last
		}
		a.Sweep(f64, before, 4, func(i reg, ahead, which int) { use(load(i, ahead), i, ahead, which) })
		for v := range 8 / a.Lanes(f64) {
			a.Scope(func() {
				d := load(last, offset+v*a.Lanes(f64))
				if tail != nil {
					a.Do(and, d, d, tail[v])
				}
				use(d, last, offset+v*a.Lanes(f64), 3-v)
			})
		}
	})
}

// fetchAhead asks once for each cache line, well before it is needed. It is for
// the kernels that are the first to touch the caller's rows.
func fetchAhead(a *asm, base reg, e elem, i reg, ahead int) {
	if ahead*int(e)%64 == 0 {
		a.Prefetch(element(base, e, i, ahead).at(2048))
	}
}

// update changes each vector of a float64 slice argument in place.
func update(a *asm, name string, change func(v vec, i reg, ahead int)) {
	base := a.Reg(a.Base(name))
	a.Sweep(f64, a.Len(name), 4, func(i reg, ahead, _ int) {
		v := a.Vec(f64, element(base, f64, i, ahead))
		change(v, i, ahead)
		a.Store(element(base, f64, i, ahead), v)
	})
}

// difference takes a vector with x − w, at element i+ahead of both.
func difference(a *asm, x, w, i reg, ahead int) vec {
	d := a.Vec(f64, element(x, f64, i, ahead))
	a.Do(sub, d, d, element(w, f64, i, ahead))
	return d
}

// countBelow calls use with the index of each vector of n values, a multiple of
// 8, with that vector, and with the number of values that are below each lane.
func countBelow(a *asm, e elem, values, n reg, use func(i reg, mine, below vec)) {
	zero, one := a.Zeros(e, 1)[0], a.Const(e, 1)
	a.Sweep(e, n, 1, func(i reg, _, _ int) {
		mine, below, j := a.Vec(e, element(values, e, i, 0)), a.Zeros(e, 2), a.Reg(0)
		a.Repeat(j, "<", n, func() {
			other := a.Vec(e, nil)
			for ahead := range 8 {
				a.Load(other, splat(element(values, e, j, ahead)))
				a.Compare(other, "<", mine)
				a.Select(other, one, zero)
				a.Do(add, below[ahead%2], below[ahead%2], other)
			}
			a.Int(add, j, 8)
		})
		a.Do(add, below[0], below[0], below[1])
		use(i, mine, below[0])
	})
}
