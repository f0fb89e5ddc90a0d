package mesh

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/topomap/topomap/internal/mesh/meshtest"
)

func randomVec(rng *rand.Rand) vec {
	return vec{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
}

func triangleOf(a, b, c vec) r3.Triangle {
	return r3.Triangle{{X: a.x, Y: a.y, Z: a.z}, {X: b.x, Y: b.y, Z: b.z}, {X: c.x, Y: c.y, Z: c.z}}
}

func TestClosestIsTheNearestPoint(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		p, a, b, c := randomVec(rng), randomVec(rng), randomVec(rng), randomVec(rng)
		w, sqDist := closest(p, a, b, c)
		want := meshtest.MeanDistance(mat.NewDense(1, 3, []float64{p.x, p.y, p.z}), []r3.Triangle{triangleOf(a, b, c)})
		foot := a.scale(w[0]).add(b.scale(w[1])).add(c.scale(w[2]))
		if math.Abs(math.Sqrt(sqDist)-want) > 1e-9 || math.Abs(foot.sub(p).norm()-want) > 1e-9 {
			t.Fatalf("%v is %g from %v, %v, %v; got %g at %v", p, want, a, b, c, math.Sqrt(sqDist), w)
		}
	}
}

func TestEigenvaluesAreGonums(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for i := range 300 {
		var m sym
		for range 2 + i%3 {
			m.addOuter(randomVec(rng), 1)
		}
		var eigen mat.EigenSym
		eigen.Factorize(mat.NewSymDense(3, []float64{m.xx, m.xy, m.xz, m.xy, m.yy, m.yz, m.xz, m.yz, m.zz}), false)
		least, middle, most := m.eigenvalues()
		for k, value := range []float64{least, middle, most} {
			v := m.eigenvector(value)
			if math.Abs(value-eigen.Values(nil)[k]) > 1e-9 || m.times(v).sub(v.scale(value)).norm() > 1e-6 || v.sq() < 0.99 {
				t.Fatalf("%v: got %g with %v, want %g", m, value, v, eigen.Values(nil)[k])
			}
		}
	}
}

func TestCrossingsAreThoseOfEveryPair(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	s := newSurface(make([]vec, 3*1500))
	var triangles []r3.Triangle
	for v := int32(0); int(v) < len(s.at); v += 3 {
		centre := randomVec(rng).scale(7)
		s.at[v], s.at[v+1], s.at[v+2] = centre.add(randomVec(rng)), centre.add(randomVec(rng)), centre.add(randomVec(rng))
		triangles = append(triangles, triangleOf(s.points(s.faces[s.add(face{v, v + 1, v + 2})])))
	}
	crossed := s.crossings(t.Context())
	var found []r3.Triangle
	for i, triangle := range triangles {
		if slices.Contains(crossed, int32(i)) {
			found = append(found, triangle)
		}
	}
	all := meshtest.Crossings(triangles)
	if among := meshtest.Crossings(found); all < 100 || among != all || len(found) > 2*all {
		t.Errorf("%d pairs cross, and %d among the %d faces that were found", all, among, len(found))
	}
}

func TestTheCheckFindsFaults(t *testing.T) {
	tetrahedron := [][3]int{{0, 1, 2}, {0, 2, 3}, {0, 3, 1}, {1, 3, 2}}
	if got, err := meshtest.Check(4, tetrahedron[1:]); err != nil || got != (meshtest.Topology{Parts: 1, Rims: 1}) {
		t.Errorf("an open tetrahedron: %v, %v", got, err)
	}
	for name, faces := range map[string][][3]int{
		"pinched":      {{0, 1, 2}, {0, 3, 4}},
		"three faces":  {{0, 1, 2}, {1, 0, 3}, {0, 1, 4}},
		"turned":       {{0, 1, 2}, {0, 2, 3}, {0, 4, 3}},
		"unused point": tetrahedron,
	} {
		if _, err := meshtest.Check(5, faces); err == nil {
			t.Errorf("%s passes", name)
		}
	}
}
