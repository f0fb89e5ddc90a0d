package main

import (
	"fmt"
	"slices"
)

// The kernel of ../asinh.go. For z ≥ 0, asinh z = log y, where y = z + √(z² + 1).
// With p = 2ᵉ the power of two nearest to y,
//
//	log y = e·log 2 + 2·atanh t,  t = (y − p)/(y + p),
//
// and |t| < 0.172, so ten terms of the series of atanh reach full precision.
// Where p is 1, t is taken as z/(1 + √(z² + 1)), which is equal and does not cancel.
//
// The constants do not fit in AVX2's registers, so most are read from a table.
func init() {
	const sqrt2, ln2, twoTo52, bias, series, terms = 0, 1, 2, 3, 4, 10 // places in asinhTable
	define("asinh(x []float64, cofactors []float64, table []float64)", func(a *asm) {
		cofactors, table := a.Reg(a.Base("cofactors")), a.Reg(a.Base("table"))
		constant := func(place int) splat { return splat(table.at(8 * place)) }
		zero, one := a.Zeros(f64, 1)[0], a.Const(f64, 1)
		magnitudeBits, exponentBits := a.Pattern(f64, 1<<63-1), a.Pattern(f64, 0x7ff<<52)
		x, i, end := a.Reg(a.Base("x")), a.Reg(0), a.Reg(nil)
		// One value's steps all wait for each other, so as many vectors as the registers hold take turns.
		for _, vectors := range slices.Compact([]int{min(4, len(a.vecs)/5), 1}) {
			a.Set(end, a.Len("x"))
			a.Int(sub, end, vectors*a.Lanes(f64))
			a.While(i, "<=", end, func() {
				type state struct {
					value, cofactor  mem
					z, root, y, p, t vec
				}
				all := make([]state, vectors)
				for n := range all {
					v, ahead := func() vec { return a.Vec(f64, nil) }, n*a.Lanes(f64)
					all[n] = state{element(x, f64, i, ahead), element(cofactors, f64, i, ahead), v(), v(), v(), v(), v()}
				}
				each := func(step func(s state)) {
					for _, s := range all {
						step(s)
					}
				}
				each(func(s state) {
					a.Do(and, s.z, magnitudeBits, s.value)
					a.Do(div, s.z, s.z, s.cofactor)
				})
				each(func(s state) {
					a.Load(s.root, one)
					a.Do(mulAdd, s.root, s.z, s.z)
					a.Convert(squareRoot, s.root, s.root)
				})
				each(func(s state) {
					a.Do(add, s.y, s.z, s.root)
					a.Do(mul, s.p, s.y, constant(sqrt2))
					a.Do(and, s.p, s.p, exponentBits)
					a.Do(sub, s.t, s.y, s.p)
					a.Do(add, s.y, s.y, s.p)
					a.Do(add, s.root, s.root, one)
					a.Compare(s.p, "==", one)
					a.Select(s.t, s.z, s.t)
					a.Compare(s.p, "==", one)
					a.Select(s.y, s.root, s.y)
					a.Do(div, s.t, s.t, s.y)
				})
				// z becomes t², and the series' sum alternates between y and root, to end in root.
				each(func(s state) {
					a.Do(mul, s.z, s.t, s.t)
					a.Load(s.y, constant(series+terms-1))
				})
				for n := terms - 2; n >= 0; n-- {
					each(func(s state) {
						sums := [2]vec{s.root, s.y}
						a.Load(sums[n%2], constant(series+n))
						a.Do(mulAdd, sums[n%2], sums[1-n%2], s.z)
					})
				}
				each(func(s state) {
					a.Do(mul, s.t, s.t, s.root)
					shiftLanesRight(a, s.p, 52) // The exponent becomes the last digits of 2⁵².
					a.Do(or, s.p, s.p, constant(twoTo52))
					a.Do(sub, s.p, s.p, constant(bias))
					a.Do(mulAdd, s.t, s.p, constant(ln2))
					a.Load(s.y, s.value)
					a.Do(and, s.z, magnitudeBits, s.y)
					a.Do(xor, s.z, s.z, s.y) // the sign
					a.Do(or, s.t, s.t, s.z)
					a.Compare(zero, "==", s.cofactor)
					a.Select(s.t, s.y, s.t)
					a.Store(s.value, s.t)
				})
				a.Int(add, i, vectors*a.Lanes(f64))
			})
		}
	})
}

// shiftLanesRight shifts each 64-bit lane of v as an unsigned integer.
func shiftLanesRight(a *asm, v vec, by int) {
	switch m := a.machine.(type) {
	case *x86:
		m.do("VPSRLQ", by, v, v)
	case *neon:
		m.emit("VUSHR", immediate(by), lanesOf(v), lanesOf(v))
	default:
		panic(fmt.Sprintf("%T has no shift of lanes", m))
	}
}
