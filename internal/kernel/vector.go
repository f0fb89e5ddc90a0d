package kernel

// Reference returns the squared distance that defines which unit is nearest.
func Reference(x, w []float64) float64 {
	var s float64
	w = w[:len(x)]
	for c := range x {
		d := x[c] - w[c]
		s += float64(d * d) // The conversion forbids a fused multiply-add.
	}
	return s
}

// whole returns how many of n elements the assembly takes. The twin does the rest.
func whole(n int) int { return n &^ 7 }

// Widen copies src to the start of dst.
func Widen(dst []float64, src []float32) {
	n := whole(len(src))
	widen(dst[:n], src[:n])
	widenGo(dst[n:], src[n:])
}

func widenGo(dst []float64, src []float32) {
	for i, v := range src {
		dst[i] = float64(v)
	}
}

// Copy copies src to the start of dst. Unlike copy, it fetches ahead what
// follows src, which is likely to be the next row.
func Copy(dst, src []float64) {
	n := whole(len(src))
	move(dst[:n], src[:n])
	for i := n; i < len(src); i++ {
		dst[i] = src[i]
	}
}

func moveGo(dst, src []float64) { copy(dst, src) }

// Divide divides x by the same places of by.
func Divide(x, by []float64) {
	n := whole(len(x))
	divide(x[:n], by[:n])
	divideGo(x[n:], by[n:])
}

func divideGo(x, by []float64) {
	for i := range x {
		x[i] /= by[i]
	}
}

// Scale multiplies x by factor.
func Scale(x []float64, factor float64) {
	n := whole(len(x))
	if n > 0 {
		scale(x[:n], factor)
	}
	scaleGo(x[n:], factor)
}

func scaleGo(x []float64, factor float64) {
	for i := range x {
		x[i] *= factor
	}
}

// Pull adds h·(x − w) to sum, which may be w itself.
func Pull(sum, x, w []float64, h float64) {
	n := whole(len(sum))
	if n > 0 {
		pull(sum[:n], x[:n], w[:n], h)
	}
	pullGo(sum[n:], x[n:], w[n:], h)
}

func pullGo(sum, x, w []float64, h float64) {
	x, w = x[:len(sum)], w[:len(sum)]
	for i := range sum {
		sum[i] += h * (x[i] - w[i])
	}
}

// SumSquares returns the squared length of x.
func SumSquares(x []float64) float64 {
	n := whole(len(x))
	sum := sumSquaresGo(x[n:])
	if n > 0 {
		sum += sumSquares(x[:n])
	}
	return sum
}

func sumSquaresGo(x []float64) (sum float64) {
	for _, v := range x {
		sum += v * v
	}
	return sum
}

// SqDists sets dst[i] to the squared distance from x to row picks[i] of units,
// whose rows are as long as x. That length is below 8, and the result is then
// Reference's, or it is a multiple of 8, and the sum is in another order.
func SqDists(dst, x, units []float64, picks []int32) {
	dst = dst[:len(picks)]
	if len(x) < 8 {
		for i, u := range picks {
			dst[i] = Reference(x, units[int(u)*len(x):])
		}
		return
	}
	for _, u := range picks {
		_ = units[int(u)*len(x):][len(x)-1]
	}
	if len(picks) > 0 {
		sqDists(dst, x, units, picks)
	}
}

// SqDist is SqDists for one unit.
func SqDist(x, w []float64) float64 {
	var d [1]float64
	SqDists(d[:], x, w, []int32{0})
	return d[0]
}

func sqDistsGo(dst, x, units []float64, picks []int32) {
	for i, u := range picks {
		var s0, s1, s2, s3 float64
		unit := units[int(u)*len(x):]
		for c := 0; c < len(x); c += 4 {
			a, b := (*[4]float64)(x[c:]), (*[4]float64)(unit[c:])
			d0, d1, d2, d3 := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
			s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
		}
		dst[i] = (s0 + s1) + (s2 + s3)
	}
}

// Ranks sets dst[i] to the number of values below x[i], with no branch to
// mispredict but in quadratic time. The length must be a multiple of 8.
func Ranks(dst, x []float64) { ranks(dst[:len(x)], x[:whole(len(x))]) }

func ranksGo(dst, x []float64) {
	for i, mine := range x {
		dst[i] = 0
		for _, other := range x {
			if other < mine {
				dst[i]++
			}
		}
	}
}
