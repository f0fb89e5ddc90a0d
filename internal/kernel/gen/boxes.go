package main

import "math"

// The kernel of ../boxes.go.
func init() {
	define("boxGaps(gaps []float32, keys []int32, coords []float32, boxes []box, mask int32)", boxGaps)
}

func boxGaps(a *asm) {
	const axes = 8
	line, mask := a.Reg(a.Len("keys")), a.Vec(f32, a.Arg("mask"))
	a.Int(mul, line, 4)
	a.Sweep(f32, a.Len("keys"), 1, func(i reg, _, _ int) {
		var coords []vec
		at := a.Reg(a.Base("coords"))
		for range axes {
			coords = append(coords, a.Vec(f32, element(at, f32, i, 0)))
			a.Int(add, at, line)
		}
		box, least := a.Reg(a.Base("boxes")), a.Pattern(f32, math.MaxInt32)
		a.Do(and, least, least, mask)
		a.Set(at, a.Base("gaps"))
		a.Times(a.Len("boxes"), func() {
			gap, d := a.Zeros(f32, 1)[0], a.Vec(f32, nil)
			for axis, v := range coords {
				a.Do(maximum, d, v, splat(box.at(8*axis)))
				a.Do(minimum, d, d, splat(box.at(8*axis+4)))
				a.Do(sub, d, d, v)
				a.Do(mulAdd, gap, d, d)
			}
			a.Store(element(at, f32, i, 0), gap)
			a.Load(d, splat(box.at(8*axes)))
			a.Do(andOr, gap, mask, d)
			a.Do(minInt32, least, least, gap)
			a.Int(add, at, line)
			a.Int(add, box, 8*axes+4)
		})
		a.Set(at, a.Base("keys"))
		a.Store(element(at, f32, i, 0), least)
	})
}
