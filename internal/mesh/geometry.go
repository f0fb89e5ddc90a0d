package mesh

import "math"

// A vec is a point or a direction. Its methods, unlike gonum's r3.Norm and
// r3.Unit, do not guard against overflow: every point is scaled to about 1.
type vec struct{ x, y, z float64 }

func (a vec) add(b vec) vec        { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) sub(b vec) vec        { return vec{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec) scale(s float64) vec  { return vec{a.x * s, a.y * s, a.z * s} }
func (a vec) dot(b vec) float64    { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vec) sq() float64          { return a.dot(a) }
func (a vec) norm() float64        { return math.Sqrt(a.sq()) }
func (a vec) sqDist(b vec) float64 { return a.sub(b).sq() }
func (a vec) mid(b vec) vec        { return a.add(b).scale(0.5) }

func (a vec) cross(b vec) vec {
	return vec{a.y*b.z - a.z*b.y, a.z*b.x - a.x*b.z, a.x*b.y - a.y*b.x}
}

// tiny is added to a divisor that may be zero.
const tiny = 1e-150

// unit returns a with length 1, or zero if a is zero.
func (a vec) unit() vec { return a.scale(1 / (a.norm() + tiny)) }

// areaVector returns the normal of a triangle, as long as twice its area.
func areaVector(a, b, c vec) vec { return b.sub(a).cross(c.sub(a)) }

// sqSize returns the mean of the squares of a triangle's edges.
func sqSize(a, b, c vec) float64 { return (a.sqDist(b)+b.sqDist(c)+c.sqDist(a))/3 + tiny }

// roundness is 1 for an equilateral triangle, and 0 for one without area.
func roundness(a, b, c vec) float64 {
	return math.Sqrt(areaVector(a, b, c).sq()*4/3) / sqSize(a, b, c)
}

// circumcentre returns the centre of the circle through a triangle's corners.
func circumcentre(a, b, c vec) vec {
	u, v := b.sub(a), c.sub(a)
	n := u.cross(v)
	return a.add(v.scale(u.sq()).sub(u.scale(v.sq())).cross(n).scale(0.5 / (n.sq() + tiny)))
}

// middle returns the centre of the smallest circle around a triangle.
func middle(a, b, c vec) vec {
	for range 3 {
		if b.sub(a).dot(c.sub(a)) <= 0 {
			return b.mid(c)
		}
		a, b, c = b, c, a
	}
	return circumcentre(a, b, c)
}

// closest returns the weights on a triangle's corners of its point nearest to p,
// and the squared distance. A weight is zero if that point is on the opposite edge.
func closest(p, a, b, c vec) (weights [3]float64, sqDist float64) {
	u, v, w := b.sub(a), c.sub(a), p.sub(a)
	uu, uv, vv, wu, wv := u.sq(), u.dot(v), v.sq(), w.dot(u), w.dot(v)
	det, s, t := uu*vv-uv*uv, vv*wu-uv*wv, uu*wv-uv*wu
	clamp := func(x float64) float64 {
		if x < 0 {
			return 0
		} else if x > 1 {
			return 1
		}
		return x
	}
	switch {
	case s > 0 && t > 0 && s+t < det:
		s, t = s/det, t/det
	case t <= 0 && (wu > 0 || s > 0) && (wu < uu || s+t < det):
		s, t = clamp(wu/(uu+tiny)), 0
	case s <= 0 && (wv < vv || s+t < det):
		s, t = 0, clamp(wv/(vv+tiny))
	default:
		t = clamp((wv - wu - uv + uu) / (uu + vv - 2*uv + tiny))
		s = 1 - t
	}
	return [3]float64{1 - s - t, s, t}, w.sub(u.scale(s)).sub(v.scale(t)).sq()
}

// A sym is a symmetric 3×3 matrix. gonum's take fifty times as long at this size.
type sym struct{ xx, xy, xz, yy, yz, zz float64 }

// addOuter adds weight·v·vᵀ.
func (m *sym) addOuter(v vec, weight float64) {
	w := v.scale(weight)
	m.xx, m.xy, m.xz = m.xx+w.x*v.x, m.xy+w.x*v.y, m.xz+w.x*v.z
	m.yy, m.yz, m.zz = m.yy+w.y*v.y, m.yz+w.y*v.z, m.zz+w.z*v.z
}

func (m *sym) add(o *sym) {
	*m = sym{m.xx + o.xx, m.xy + o.xy, m.xz + o.xz, m.yy + o.yy, m.yz + o.yz, m.zz + o.zz}
}

func (m *sym) trace() float64 { return m.xx + m.yy + m.zz }

func (m *sym) times(v vec) vec {
	return vec{m.xx*v.x + m.xy*v.y + m.xz*v.z, m.xy*v.x + m.yy*v.y + m.yz*v.z, m.xz*v.x + m.yz*v.y + m.zz*v.z}
}

// adjugate returns the adjugate and the determinant of m + shift·I.
func (m *sym) adjugate(shift float64) (adj sym, det float64) {
	xx, yy, zz := m.xx+shift, m.yy+shift, m.zz+shift
	adj = sym{
		yy*zz - m.yz*m.yz, m.xz*m.yz - m.xy*zz, m.xy*m.yz - m.xz*yy,
		xx*zz - m.xz*m.xz, m.xy*m.xz - xx*m.yz, xx*yy - m.xy*m.xy,
	}
	return adj, xx*adj.xx + m.xy*adj.xy + m.xz*adj.xz
}

// solve returns x with (m + ridge·I)·x = b.
func (m *sym) solve(b vec, ridge float64) vec {
	adj, det := m.adjugate(ridge)
	return adj.times(b).scale(1 / (det + tiny))
}

// eigenvalues returns them in rising order, by the trigonometric solution of the cubic.
func (m *sym) eigenvalues() (least, middle, most float64) {
	mean := m.trace() / 3
	d := vec{m.xx - mean, m.yy - mean, m.zz - mean}
	radius := math.Sqrt((d.sq() + 2*vec{m.xy, m.xz, m.yz}.sq()) / 6)
	_, det := m.adjugate(-mean)
	sin, cos := math.Sincos(math.Acos(max(-1, min(det/(2*radius*radius*radius+tiny), 1))) / 3)
	least, most = mean-radius*(cos+math.Sqrt(3)*sin), mean+2*radius*cos
	return max(least, 0), max(3*mean-least-most, 0), most
}

// linear reports whether the two lesser eigenvalues together are under about some
// share of the greatest.
func (m *sym) linear(share float64) bool {
	adj, _ := m.adjugate(0)
	return adj.trace() <= share*m.trace()*m.trace()
}

// eigenvector returns that of an eigenvalue, or zero if it has several.
func (m *sym) eigenvector(value float64) vec {
	adj, _ := m.adjugate(-value)
	best := vec{adj.xx, adj.xy, adj.xz}
	for _, column := range [2]vec{{adj.xy, adj.yy, adj.yz}, {adj.xz, adj.yz, adj.zz}} {
		if column.sq() > best.sq() {
			best = column
		}
	}
	return best.unit()
}

// A spread is the mean and the covariance of some points.
type spread struct {
	mean vec
	sym
}

func spreadOf(points []vec) (s spread) {
	share := 1 / float64(max(1, len(points)))
	for _, p := range points {
		s.mean = s.mean.add(p)
	}
	s.mean = s.mean.scale(share)
	for _, p := range points {
		s.addOuter(p.sub(s.mean), share)
	}
	return s
}
