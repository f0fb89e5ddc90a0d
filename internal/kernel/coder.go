package kernel

// These are the inner loops of the winning-strength coder. All are in float64,
// and every width is a positive multiple of Strip.

// Strip is the number of lanes to which the coder pads its vectors.
const Strip = 8

// strips returns width, which must be a positive multiple of Strip.
func strips(width int) int {
	if width <= 0 || width%Strip != 0 {
		panic("kernel: a width is not a whole number of strips")
	}
	return width
}

// Multiply sets the first width columns of dst, whose rows are stride apart, to
// the product of x, which has the given rows and depth columns, and tile, which
// has depth rows and width columns. Every sum runs down the tile in order, so
// its rounding does not depend on its place in dst.
func Multiply(dst []float64, stride int, x, tile []float64, width, rows, depth int) {
	_, _, _ = dst[(rows-1)*stride+width-1], x[rows*depth-1], tile[depth*width-1]
	multiply(dst, stride, x, tile, strips(width), rows, depth)
}

func multiplyGo(dst []float64, stride int, x, tile []float64, width, rows, depth int) {
	for r := range rows {
		for lane := 0; lane < width; lane += Strip {
			var s0, s1, s2, s3, s4, s5, s6, s7 float64
			for k, v := range x[r*depth:][:depth] {
				t := (*[Strip]float64)(tile[k*width+lane:])
				s0, s1, s2, s3 = s0+v*t[0], s1+v*t[1], s2+v*t[2], s3+v*t[3]
				s4, s5, s6, s7 = s4+v*t[4], s5+v*t[5], s6+v*t[6], s7+v*t[7]
			}
			*(*[Strip]float64)(dst[r*stride+lane:]) = [Strip]float64{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

// Combine sets dst to the sum of by[i] times row picks[i] of vectors, whose
// rows are as long as dst. That length is below Strip or a multiple of it.
func Combine(dst, vectors []float64, picks []int, by []float64) {
	if len(dst) < Strip || len(picks) == 0 {
		combineGo(dst, vectors, picks, by)
		return
	}
	for _, row := range picks {
		_ = vectors[row*len(dst):][len(dst)-1]
	}
	combine(dst[:strips(len(dst))], vectors, picks, by[:len(picks)])
}

func combineGo(dst, vectors []float64, picks []int, by []float64) {
	clear(dst)
	for i, row := range picks {
		addScaledGo(dst, by[i], vectors[row*len(dst):])
	}
}

// AddScaled adds by·x to dst, which may have any length.
func AddScaled(dst []float64, by float64, x []float64) {
	n := whole(len(dst))
	addScaled(dst[:n], by, x[:n])
	addScaledGo(dst[n:], by, x[n:])
}

func addScaledGo(dst []float64, by float64, x []float64) {
	for i, v := range x[:len(dst)] {
		dst[i] += by * v
	}
}

// Eliminate zeroes each p[i] for which p[i] − c[i]·winner ≤ margin, and returns
// the first index of the greatest that is left. None may be NaN, and those that
// are left may not be negative.
func Eliminate(p, c []float64, winner, margin float64) int {
	return eliminate(p, c[:strips(len(p))], winner, margin)
}

func eliminateGo(p, c []float64, winner, margin float64) (best int) {
	peak := 0.0
	for i, v := range p {
		switch {
		case v == 0:
		case v-c[i]*winner <= margin:
			p[i] = 0
		case v > peak:
			peak, best = v, i
		}
	}
	return best
}

// Inhibit fills dst, which like c has a row for each of from and a column for
// each of to, with gain·c·(from − c·to)/(to − c·from), or 0 where c ≤ 0.
// dst may be c itself.
func Inhibit(dst, c, from, to []float64, gain float64) {
	last := len(from)*strips(len(to)) - 1
	_, _ = dst[last], c[last]
	inhibit(dst, c, from, to, gain)
}

func inhibitGo(dst, c, from, to []float64, gain float64) {
	for j, pj := range from {
		dst, c := dst[j*len(to):][:len(to)], c[j*len(to):][:len(to)]
		for i, pi := range to {
			cij := max(c[i], 0)
			dst[i] = gain * cij * ((pj - cij*pi) / (pi - cij*pj))
		}
	}
}

// Respond sets miss to 1 − x·(1 + load), and replaces load by 1/(1 + load). It
// returns the dot products of miss with itself, with miss1 and with miss2.
func Respond(load, miss, x, miss1, miss2 []float64) (dot0, dot1, dot2 float64) {
	n := strips(len(load))
	return respond(load, miss[:n], x[:n], miss1[:n], miss2[:n])
}

func respondGo(load, miss, x, miss1, miss2 []float64) (dot0, dot1, dot2 float64) {
	for i, l := range load {
		m := 1 - x[i]*(1+l)
		load[i], miss[i] = 1/(1+l), m
		dot0, dot1, dot2 = dot0+m*m, dot1+m*miss1[i], dot2+m*miss2[i]
	}
	return dot0, dot1, dot2
}

// Extrapolate sets dst to f + by1·(f1 − f) + by2·(f2 − f), kept between f/4 and 1.
func Extrapolate(dst, f, f1, f2 []float64, by1, by2 float64) {
	n := strips(len(f))
	extrapolate(dst[:n], f, f1[:n], f2[:n], by1, by2)
}

func extrapolateGo(dst, f, f1, f2 []float64, by1, by2 float64) {
	for i, v := range f {
		dst[i] = min(max(v+by1*(f1[i]-v)+by2*(f2[i]-v), v/4), 1)
	}
}
