package main

import "fmt"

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
		signBit, exponentBits := a.Pattern(f64, -1<<63), a.Pattern(f64, 0x7ff<<52)
		x := a.Reg(a.Base("x"))
		a.Sweep(f64, a.Len("x"), 1, func(i reg, _, _ int) {
			v, cofactor := a.Vec(f64, element(x, f64, i, 0)), a.Vec(f64, element(cofactors, f64, i, 0))
			z, root, y, p, t := a.Vec(f64, nil), a.Vec(f64, one), a.Vec(f64, nil), a.Vec(f64, nil), a.Vec(f64, nil)
			sign := a.Vec(f64, nil)
			a.Do(and, sign, v, signBit)
			a.Do(xor, z, v, sign)
			a.Do(div, z, z, cofactor)
			a.Do(mulAdd, root, z, z)
			a.Convert(squareRoot, root, root)
			a.Do(add, y, z, root)
			a.Do(mul, p, y, constant(sqrt2))
			a.Do(and, p, p, exponentBits)

			a.Do(sub, t, y, p)
			a.Do(add, y, y, p)
			a.Do(add, root, root, one)
			a.Compare(p, "==", one)
			a.Select(t, z, t)
			a.Compare(p, "==", one)
			a.Select(y, root, y)
			a.Do(div, t, t, y)

			square, sum, next := z, y, root
			a.Do(mul, square, t, t)
			a.Load(sum, constant(series+terms-1))
			for n := terms - 2; n >= 0; n-- {
				a.Load(next, constant(series+n))
				a.Do(mulAdd, next, sum, square)
				sum, next = next, sum
			}
			a.Do(mul, sum, sum, t)

			shiftLanesRight(a, p, 52) // The exponent becomes the last digits of 2⁵².
			a.Do(or, p, p, constant(twoTo52))
			a.Do(sub, p, p, constant(bias))
			a.Do(mulAdd, sum, p, constant(ln2))
			a.Do(or, sum, sum, sign)
			a.Compare(cofactor, "==", zero)
			a.Select(sum, v, sum)
			a.Store(element(x, f64, i, 0), sum)
		})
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
