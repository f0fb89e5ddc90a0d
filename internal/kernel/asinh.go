package kernel

import "math"

// asinhTable holds the constants of gen/asinh.go. The last ten are the series of 2·atanh t.
var asinhTable = []float64{
	math.Sqrt2, math.Ln2, 0x1p52, 0x1p52 + 1023,
	2, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19,
}

// Asinh sets each x[i] to asinh(x[i]/cofactors[i]), to within 1e-15, relatively,
// and leaves it as it is where the cofactor is 0. No quotient may exceed 1e150
// in size. A value gets the same bits wherever it lies in x.
func Asinh(x, cofactors []float64) {
	n := whole(len(x))
	asinh(x[:n], cofactors[:n], asinhTable)
	if n < len(x) {
		var rest, theirs [8]float64
		copy(rest[:], x[n:])
		copy(theirs[:], cofactors[n:len(x)])
		asinh(rest[:], theirs[:], asinhTable)
		copy(x[n:], rest[:])
	}
}

func asinhGo(x, cofactors, _ []float64) {
	for i, cofactor := range cofactors {
		if cofactor != 0 {
			x[i] = math.Asinh(x[i] / cofactor)
		}
	}
}
