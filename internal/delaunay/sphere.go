package delaunay

// A sphere is a simplex with the test for its circumsphere. The first corner is never infinity.
type sphere struct {
	corners [maxFenceDim + 1]int32
	across  [maxFenceDim + 1]int32 // the simplex opposite each corner
	waiting int32                  // the first site that has it as its conflict, or none
	tested  int32                  // the last site whose cavity reached it
	inside  bool                   // it was part of that cavity
	sign    int8                   // its orientation

	// A site at the offset y from the first corner is inside if normal·(y, |y|²) is positive. The square of that
	// product's rounding is under |y|²·(fixedError + growingError·|y|²).
	normal                   lifted
	fixedError, growingError float64
}

// A lifted point is an offset followed by its squared length.
type lifted = [maxFenceDim + 1]float64

// lift sets y to a site's offset from another, and its square.
func (t *triangulation) lift(y *lifted, site, from int32) {
	p, q := &t.scaled[site], &t.scaled[from]
	a, b, c, d := p[0]-q[0], p[1]-q[1], p[2]-q[2], p[3]-q[3]
	y[0], y[1], y[2], y[3], y[4] = a, b, c, d, (a*a+b*b)+(c*c+d*d)
}

// side returns 1 if a site is surely inside a sphere, -1 if it is surely outside, and otherwise 0.
func (t *triangulation) side(of *sphere, site int32) int {
	var y lifted
	t.lift(&y, site, of.corners[0])
	return of.side(&y)
}

func (of *sphere) side(y *lifted) int {
	n := &of.normal
	depth := (n[0]*y[0] + n[1]*y[1]) + (n[2]*y[2] + n[3]*y[3]) + n[4]*y[4]
	if depth*depth <= y[4]*(of.fixedError+of.growingError*y[4])+tiny {
		return 0
	}
	if depth > 0 {
		return 1
	}
	return -1
}

// setSphere sets the normal to the cofactors of the lifted corners. Unit vectors stand in for missing dimensions, and
// for infinity, which lies along the last.
//
// A test is then a determinant of five rows. The absolute values of its terms sum to at most 80 times the product of
// the offsets' lengths and the greatest of them, or without that if a corner is infinity. Each term takes fewer than
// 30 roundings.
func (t *triangulation) setSphere(of *sphere) {
	const relative = 80 * 30 * 0x1p-53
	var rows [maxFenceDim]lifted
	product, greatest, finite := relative*relative, 0.0, true
	for r := range rows {
		switch {
		case r >= t.dim:
			rows[r][r] = 1
		case of.corners[r+1] == infinity:
			rows[r][maxFenceDim], finite = 1, false
		default:
			t.lift(&rows[r], of.corners[r+1], of.corners[0])
			if product *= rows[r][maxFenceDim]; rows[r][maxFenceDim] > greatest {
				greatest = rows[r][maxFenceDim]
			}
		}
	}
	if of.fixedError, of.growingError = product, 0; finite {
		of.fixedError, of.growingError = product*greatest, product
	}

	// The minors of the first two rows, and then of three, are named for their columns.
	a, b, c, d := &rows[0], &rows[1], &rows[2], &rows[3]
	m01, m02, m03, m04 := a[0]*b[1]-a[1]*b[0], a[0]*b[2]-a[2]*b[0], a[0]*b[3]-a[3]*b[0], a[0]*b[4]-a[4]*b[0]
	m12, m13, m14 := a[1]*b[2]-a[2]*b[1], a[1]*b[3]-a[3]*b[1], a[1]*b[4]-a[4]*b[1]
	m23, m24, m34 := a[2]*b[3]-a[3]*b[2], a[2]*b[4]-a[4]*b[2], a[3]*b[4]-a[4]*b[3]
	m012, m013, m014 := c[0]*m12-c[1]*m02+c[2]*m01, c[0]*m13-c[1]*m03+c[3]*m01, c[0]*m14-c[1]*m04+c[4]*m01
	m023, m024, m034 := c[0]*m23-c[2]*m03+c[3]*m02, c[0]*m24-c[2]*m04+c[4]*m02, c[0]*m34-c[3]*m04+c[4]*m03
	m123, m124 := c[1]*m23-c[2]*m13+c[3]*m12, c[1]*m24-c[2]*m14+c[4]*m12
	m134, m234 := c[1]*m34-c[3]*m14+c[4]*m13, c[2]*m34-c[3]*m24+c[4]*m23
	sign := float64(of.sign)
	of.normal[0] = sign * (d[1]*m234 - d[2]*m134 + d[3]*m124 - d[4]*m123)
	of.normal[1] = -sign * (d[0]*m234 - d[2]*m034 + d[3]*m024 - d[4]*m023)
	of.normal[2] = sign * (d[0]*m134 - d[1]*m034 + d[3]*m014 - d[4]*m013)
	of.normal[3] = -sign * (d[0]*m124 - d[1]*m024 + d[2]*m014 - d[4]*m012)
	of.normal[4] = sign * (d[0]*m123 - d[1]*m023 + d[2]*m013 - d[3]*m012)
}
