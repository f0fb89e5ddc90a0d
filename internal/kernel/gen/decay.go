package main

import "math"

func init() { define("decay(x []float64, sigma float64, terms *[14]float64)", decay) }

// decay writes exp(−t) as 2ⁿ·exp(r), with a whole n and a small r.
func decay(a *asm) {
	const (
		round  = 0x1.8p52       // Adding it leaves the nearest integer in the low bits.
		coarse = 0x1.62e42fep-1 // ln 2, with few enough digits to be multiplied exactly
		spare  = 100            // keeps 2ⁿ in range until the last product, which may underflow
	)
	terms, sigma, twice := a.Reg(a.Arg("terms")), a.Vec(f64, a.Arg("sigma")), a.Const(f64, -2)
	a.Do(mul, twice, twice, sigma)
	floor, perLn2, rounder := a.Const(f64, -750), a.Const(f64, 1/math.Ln2), a.Const(f64, round+spare)
	high, low, last := a.Const(f64, coarse), a.Const(f64, math.Ln2-coarse), a.Const(f64, math.Ldexp(1, -spare))
	update(a, "x", func(r vec, _ reg, _ int) {
		a.Do(div, r, r, sigma)
		a.Do(div, r, r, twice)
		a.Do(maximum, r, r, floor)
		bits, n := a.Vec(f64, rounder), a.Vec(f64, nil)
		a.Do(mulAdd, bits, r, perLn2)
		a.Do(sub, n, bits, rounder)
		a.Do(mulSub, r, n, high)
		a.Do(mulSub, r, n, low)
		sum, next := a.Vec(f64, splat(terms.at(8*13))), n
		for term := 12; term >= 0; term-- {
			a.Load(next, splat(terms.at(8*term)))
			a.Do(mulAdd, next, sum, r)
			sum, next = next, sum
		}
		a.ShiftLeft(bits, bits, 52)
		a.Do(addBits, sum, sum, bits)
		a.Do(mul, r, sum, last)
	})
}
