package main

import (
	"fmt"
	"math"
)

// The kernels of ../pack.go and ../format.go.
func init() {
	define("narrow(dst []float32, x []float64, centre []float64, by float64) (square float64, peak float64)",
		func(a *asm) { narrow(a, f64, nil) })
	define("narrow32(dst []float32, x []float32, centre []float64, by float64, tail *[8]uint64) (square float64, peak float64)",
		func(a *asm) { narrow(a, f32, tailMasks(a)) })
	define("greaterHalf(x []float32) (square float32)", greaterHalf, "AVX2")
	for _, size := range []int{1, 2} {
		define(fmt.Sprintf("quantize%d(dst []uint32, x []float32, by float32) (lost float32, sum int32)", 8*size),
			func(a *asm) { quantize(a, size) })
	}
}

func narrow(a *asm, e elem, tail []vec) {
	dst, x, centre := a.Reg(a.Base("dst")), a.Reg(a.Base("x")), a.Reg(a.Base("centre"))
	by, size := a.Vec(f64, a.Arg("by")), a.Pattern(f64, math.MaxInt64)
	squares, peaks := a.Zeros(f64, 4), a.Zeros(f64, 4)
	eachDifference(a, e, x, centre, a.Len("x"), tail, func(v vec, i reg, ahead, which int) {
		fetchAhead(a, x, e, i, ahead)
		a.Do(mul, v, v, by)
		a.StoreNarrowed(element(dst, f32, i, ahead), v)
		a.Do(mulAdd, squares[which], v, v)
		a.Do(and, v, v, size)
		a.Do(maximum, peaks[which], peaks[which], v)
	})
	a.StoreFirst(a.Arg("square"), a.Reduce(add, squares...))
	a.StoreFirst(a.Arg("peak"), a.Reduce(maximum, peaks...))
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
