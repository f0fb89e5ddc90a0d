package main

import "fmt"

// The kernels of ../load.go.
func init() {
	for _, e := range []elem{f32, f64} {
		define(fmt.Sprintf("loadRows%[1]d(dst []float64, squares []float64, x []float%[1]d, stride int, masks []uint64, by []float64)", 8*e),
			func(a *asm) { loadRows(a, e) })
	}
	define("scaleRows(x []float64, padded int, factors []float64)", func(a *asm) {
		x, factors := a.Reg(a.Base("x")), a.Reg(a.Base("factors"))
		a.Times(a.Len("factors"), func() {
			factor := a.Vec(f64, splat(factors.at(0)))
			a.Sweep(f64, a.Arg("padded"), 4, func(i reg, ahead, _ int) {
				v := a.Vec(f64, nil)
				a.Do(mul, v, factor, element(x, f64, i, ahead))
				a.Store(element(x, f64, i, ahead), v)
			})
			a.Address(x, x.plus(a.Reg(a.Arg("padded")), 8))
			a.Int(add, factors, 8)
		})
	})
}

// loadRows sums each row's squares in the order that sumSquares has.
func loadRows(a *asm, e elem) {
	dst, square, x := a.Reg(a.Base("dst")), a.Reg(a.Base("squares")), a.Reg(a.Base("x"))
	masks, padded, stride, by := a.Reg(a.Base("masks")), a.Reg(a.Len("masks")), a.Reg(a.Arg("stride")), a.Reg(a.Len("by"))
	each := func(change func(v vec, i reg, ahead int)) {
		a.Times(a.Len("squares"), func() {
			sums := a.Zeros(f64, 4)
			a.Sweep(f64, padded, len(sums), func(i reg, ahead, which int) {
				fetchAhead(a, x, e, i, ahead)
				v := loadAsFloat64(a, e, element(x, e, i, ahead))
				a.Do(and, v, v, element(masks, f64, i, ahead))
				change(v, i, ahead)
				a.Store(element(dst, f64, i, ahead), v)
				a.Do(mulAdd, sums[which], v, v)
			})
			a.StoreFirst(square.at(0), a.Reduce(add, sums...))
			a.Int(add, square, 8)
			a.Address(x, x.plus(stride, int(e)))
			a.Address(dst, dst.plus(padded, 8))
		})
	}
	a.If(by, "==", 0, func() { each(func(vec, reg, int) {}) })
	a.If(by, "!=", 0, func() {
		a.Set(by, a.Base("by"))
		each(func(v vec, i reg, ahead int) { a.Do(div, v, v, element(by, f64, i, ahead)) })
	})
}

// loadAsFloat64 takes a vector with the elements at src.
func loadAsFloat64(a *asm, e elem, src mem) vec {
	if e == f64 {
		return a.Vec(f64, src)
	}
	v := a.Vec(f64, nil)
	a.LoadWidened(v, src)
	return v
}
