package main

import (
	"fmt"
	"math"
)

// The kernels of ../pack.go and ../format.go.
func init() {
	define("narrow(dst []float32, x []float64, centre []float64, by float64) (square float64, peak float64)", narrow)
	define("centreRows(dst []float32, sizes []size, x []float32, stride int, picks []int32, centre []float32, by float32, tail []int32)", centreRows)
	define("greaterHalf(x []float32) (square float32)", greaterHalf, "AVX2")
	for _, size := range []int{1, 2} {
		define(fmt.Sprintf("quantize%d(dst []uint32, x []float32, by float32) (lost float32, sum int32)", 8*size),
			func(a *asm) { quantize(a, size) })
	}
}

func narrow(a *asm) {
	dst, x, centre := a.Reg(a.Base("dst")), a.Reg(a.Base("x")), a.Reg(a.Base("centre"))
	by, size := a.Vec(f64, a.Arg("by")), a.Pattern(f64, math.MaxInt64)
	squares, peaks := a.Zeros(f64, 4), a.Zeros(f64, 4)
	a.Sweep(f64, a.Len("x"), 4, func(i reg, ahead, which int) {
		v := difference(a, x, centre, i, ahead)
		a.Do(mul, v, v, by)
		a.StoreNarrowed(element(dst, f32, i, ahead), v)
		a.Do(mulAdd, squares[which], v, v)
		a.Do(and, v, v, size)
		a.Do(maximum, peaks[which], peaks[which], v)
	})
	a.StoreFirst(a.Arg("square"), a.Reduce(add, squares...))
	a.StoreFirst(a.Arg("peak"), a.Reduce(maximum, peaks...))
}

func centreRows(a *asm) {
	dst, size, pick, centre := a.Reg(a.Base("dst")), a.Reg(a.Base("sizes")), a.Reg(a.Base("picks")), a.Reg(a.Base("centre"))
	by, unsigned, tail, last := a.Vec(f32, a.Arg("by")), a.Pattern(f32, math.MaxInt32), a.Reg(a.Base("tail")), a.Reg(a.Len("centre"))
	a.Int(sub, last, groupUnits)
	toBytes(a, "stride", 4)
	a.Times(a.Len("picks"), func() {
		x, squares, peaks := a.Reg(nil), a.Zeros(f32, 2), a.Zeros(f32, 2)
		a.SetInt32(x, pick.at(0))
		a.Int(mul, x, a.Arg("stride"))
		a.Int(add, x, a.Base("x"))
		move := func(i reg, ahead, which int) {
			fetchAhead(a, x, f32, i, ahead)
			v := a.Vec(f32, element(x, f32, i, ahead))
			a.Do(sub, v, v, element(centre, f32, i, ahead))
			if a.Do(mul, v, v, by); i == last {
				a.Do(and, v, v, tail.at(4*ahead))
			}
			a.Store(element(dst, f32, i, ahead), v)
			a.Do(mulAdd, squares[which], v, v)
			a.Do(and, v, v, unsigned)
			a.Do(maxInt32, peaks[which], peaks[which], v)
		}
		a.Sweep(f32, last, 2, move)
		for ahead := 0; ahead < groupUnits; ahead += a.Lanes(f32) {
			a.Scope(func() { move(last, ahead, 1) })
		}
		a.StoreFirst(size.at(0), a.Reduce(add, squares...))
		a.StoreFirst(size.at(4), a.Reduce(maxInt32, peaks...))
		a.Address(dst, element(dst, f32, last, groupUnits))
		a.Int(add, size, 8)
		a.Int(add, pick, 4)
	})
}

func greaterHalf(a *asm) {
	x, sums := a.Reg(a.Base("x")), a.Zeros(f32, 2)
	a.Sweep(f32, a.Len("x"), 2, func(i reg, ahead, which int) {
		v := a.Vec(f32, element(x, f32, i, ahead))
		a.Do(mulAdd, sums[which], v, v)
	})
	sum, other := sums[0], sums[1]
	a.Do(add, sum, sum, other)
	for _, size := range []int{16, 4} { // The pairs are 8 bytes apart.
		a.Swap(other, sum, size)
		a.Do(add, sum, sum, other)
	}
	a.Swap(other, sum, 8)
	a.Do(maximum, sum, sum, other)
	a.StoreFirst(a.Arg("square"), sum)
}

// quantize rounds to integers of size bytes.
func quantize(a *asm, size int) {
	dst, x, by := a.Reg(a.Base("dst")), a.Reg(a.Base("x")), a.Vec(f32, a.Arg("by"))
	lost, sums := a.Zeros(f32, 2), a.Zeros(f32, 2)
	a.Sweep(f32, a.Len("x"), 2, func(i reg, ahead, which int) {
		v, q := a.Vec(f32, element(x, f32, i, ahead)), a.Vec(f32, nil)
		a.Do(mul, v, v, by)
		a.Convert(toInt32, q, v)
		a.StoreInts(dst.plus(i, size).at(ahead*size), q, size)
		a.Do(addBits, sums[which], sums[which], q)
		a.Convert(toFloat32, q, q)
		a.Do(sub, v, v, q)
		a.Do(mulAdd, lost[which], v, v)
	})
	a.StoreFirst(a.Arg("lost"), a.Reduce(add, lost...))
	a.StoreFirst(a.Arg("sum"), a.Reduce(addBits, sums...))
}
