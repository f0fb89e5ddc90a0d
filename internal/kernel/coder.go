package kernel

// These are the inner loops of the winning-strength coder. All are in float64,
// and every length and width is a multiple of Strip.

// Strip is the number of lanes to which the coder pads its vectors.
const Strip = 8

// Multiply sets the first width columns of dst, whose rows are stride apart, to
// the product of x and tile. The rows of tile are width long, and x has a
// column for each. Every sum runs down the tile in order, so its rounding does
// not depend on its place in dst.
func Multiply(dst []float64, stride int, x, tile []float64, width int) {
	depth := len(tile) / width
	for at := 0; len(x) > 0; at, x = at+stride, x[depth:] {
		for lane := 0; lane < width; lane += Strip {
			var s0, s1, s2, s3, s4, s5, s6, s7 float64
			for k, v := range x[:depth] {
				t := (*[Strip]float64)(tile[k*width+lane:])
				s0, s1, s2, s3 = s0+v*t[0], s1+v*t[1], s2+v*t[2], s3+v*t[3]
				s4, s5, s6, s7 = s4+v*t[4], s5+v*t[5], s6+v*t[6], s7+v*t[7]
			}
			*(*[Strip]float64)(dst[at+lane:]) = [Strip]float64{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

// Eliminate zeroes each p[i] for which p[i] − c[i]·winner ≤ margin. It returns
// the first index of the greatest that is left, or -1 if none is positive.
func Eliminate(p, c []float64, winner, margin float64) int {
	best, at := 0.0, -1
	for i, v := range p {
		if v == 0 {
			continue
		}
		if v-c[i]*winner <= margin {
			p[i] = 0
		} else if v > best {
			best, at = v, i
		}
	}
	return at
}

// Inhibit fills dst, which like c has a row for each of from and a column for
// each of to, with gain·c·(from − c·to)/(to − c·from), or 0 where c ≤ 0.
func Inhibit(dst, c, from, to []float64, gain float64) {
	for j, pj := range from {
		dst, c := dst[j*len(to):][:len(to)], c[j*len(to):][:len(to)]
		for i, pi := range to {
			cij := max(c[i], 0)
			dst[i] = gain * cij * ((pj - cij*pi) / (pi - cij*pj))
		}
	}
}

// Respond replaces each load by 1/(1 + load), and sets miss to
// 1 − x·(1 + load). It returns the dot products of miss with itself, with miss1
// and with miss2.
func Respond(load, miss, x, miss1, miss2 []float64) (dots [3]float64) {
	for i, l := range load {
		m := 1 - x[i]*(1+l)
		load[i], miss[i] = 1/(1+l), m
		dots = [3]float64{dots[0] + m*m, dots[1] + m*miss1[i], dots[2] + m*miss2[i]}
	}
	return dots
}

// Extrapolate sets dst to f + a·(f1 − f) + b·(f2 − f), kept between f/4 and 1.
func Extrapolate(dst, f, f1, f2 []float64, a, b float64) {
	for i, v := range f {
		dst[i] = min(max(v+a*(f1[i]-v)+b*(f2[i]-v), v/4), 1)
	}
}
