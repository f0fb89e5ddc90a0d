package topomap_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// drawnFrom returns n points of a region in [-1, 1]², none nearer than apart to another.
func drawnFrom(inside func([]float64) bool, n int, apart float64, seed uint64) *mat.Dense {
	rng := rand.New(rand.NewPCG(seed, 2))
	var points [][]float64
	for len(points) < n {
		p := []float64{2*rng.Float64() - 1, 2*rng.Float64() - 1}
		near := func(q []float64) bool { return math.Hypot(p[0]-q[0], p[1]-q[1]) < apart }
		if inside(p) && (apart == 0 || !slices.ContainsFunc(points, near)) {
			points = append(points, p)
		}
	}
	return mat.DenseCopyOf(topomap.Rows(points))
}

// inducedDelaunay follows Definition 3: it links units whose common face has a
// point in the region, and returns such a point for each link. borders lists
// where the line p + s·d may cross the region's border.
func inducedDelaunay(units *mat.Dense, inside func([]float64) bool, borders func(p, d []float64) []float64) (pairSet, mat.Matrix) {
	induced := pairSet{}
	var witnesses [][]float64
	for pair := range planarDelaunay(units) {
		lo, hi, at := planarFace(units, pair[0], pair[1])
		p, q := at(0), at(1)
		cuts := append(borders(p, []float64{q[0] - p[0], q[1] - p[1]}), lo, hi)
		slices.Sort(cuts)
		for i := 1; i < len(cuts) && !induced[pair]; i++ {
			if s := (cuts[i-1] + cuts[i]) / 2; lo < s && s < hi && inside(at(s)) {
				induced[pair], witnesses = true, append(witnesses, at(s))
			}
		}
	}
	return induced, topomap.Rows(witnesses)
}

func inTwoRectangles(p []float64) bool {
	return 0.3 <= math.Abs(p[0]) && math.Abs(p[0]) <= 1 && math.Abs(p[1]) <= 1
}

func rectangleBorders(p, d []float64) (cuts []float64) {
	for _, v := range []float64{-1, -0.3, 0.3, 1} {
		cuts = append(cuts, (v-p[0])/d[0], (v-p[1])/d[1])
	}
	return cuts
}

// inAnnulus and annulusBorders describe the ring between two radii.
func inAnnulus(inner, outer float64) func([]float64) bool {
	return func(p []float64) bool { return inner <= math.Hypot(p[0], p[1]) && math.Hypot(p[0], p[1]) <= outer }
}

func annulusBorders(p, d []float64) (cuts []float64) {
	a, b := d[0]*d[0]+d[1]*d[1], p[0]*d[0]+p[1]*d[1]
	for _, radius := range []float64{0.5, 1} {
		if square := b*b - a*(p[0]*p[0]+p[1]*p[1]-radius*radius); square > 0 {
			cuts = append(cuts, (-b-math.Sqrt(square))/a, (-b+math.Sqrt(square))/a)
		}
	}
	return cuts
}

func TestTheorem2(t *testing.T) {
	for _, region := range []struct {
		name           string
		inside, padded func([]float64) bool
		borders        func(p, d []float64) []float64
	}{
		{"rectangles", inTwoRectangles, inTwoRectangles, rectangleBorders},
		// Triangles at the inner rim cut across it by a little, however many units there are.
		{"annulus", inAnnulus(0.5, 1), inAnnulus(0.45, 1), annulusBorders},
	} {
		for seed := range uint64(4) {
			units, x := drawnFrom(region.inside, 110, 0.11, seed), drawnFrom(region.inside, 5000, 0, seed+10)
			c := orFail(topomap.NewCodebook(units))(t)
			if d := orFail(c.Density(t.Context(), x, region.padded))(t); !d.Dense() {
				t.Fatalf("%s, seed %d: the units are not dense: %v", region.name, seed, d)
			}
			induced, witnesses := inducedDelaunay(units, region.inside, region.borders)
			if len(induced) >= len(delaunayOf(t, units)) {
				t.Fatalf("%s, seed %d: the region masks no link", region.name, seed)
			}
			hebbPairs(t, c, witnesses).mustEqual(t, region.name, induced)
			learned := hebbPairs(t, c, x)
			if extra := learned.without(induced); extra != nil || len(learned) < len(induced)*8/10 {
				t.Errorf("%s, seed %d: learned %d of %d links, and also %v", region.name, seed, len(learned), len(induced), extra)
			}
		}
	}
}

func TestDensityNamesTheEvidence(t *testing.T) {
	// Unit 1 is alone in the left rectangle, and unit 3 is outside both.
	units := mat.NewDense(4, 2, []float64{0.4, 0, -0.4, 0, 0.9, 0, 1.5, 1.5})
	x := mat.NewDense(3, 2, []float64{0.6, 0.2, -0.9, 0, 1, 1})
	for _, space := range []topomap.Space{{}, {Scale: []float64{8, 8}}} {
		d := orFail(orFail(topomap.NewCodebookIn(space, units))(t).Density(t.Context(), x, inTwoRectangles))(t)
		if d.Dense() || !slices.Equal(d.UnitsOutside, []int{3}) || !slices.Equal(d.RowsLeaving, []int{1, 2}) {
			t.Errorf("%v: got %+v", space, d)
		}
	}
}

func TestDensityInACosineSpaceAsksAboutTheSphere(t *testing.T) {
	c := orFail(topomap.NewCodebookIn(topomap.Space{Cosine: true}, gaussianCloud(30, 3, 1)))(t)
	onSphere := func(p []float64) bool { return math.Abs(p[0]*p[0]+p[1]*p[1]+p[2]*p[2]-1) < 1e-12 }
	if d := orFail(c.Density(t.Context(), gaussianCloud(100, 3, 2), onSphere))(t); !d.Dense() {
		t.Errorf("got %+v", d)
	}
}

// Dividing by a scale and multiplying again must not take a point over the manifold's edge.
func TestDensityKeepsTheEdgeInAScaledSpace(t *testing.T) {
	for scale := 1.0; scale < 40; scale++ {
		const lo, hi = 0.1, 0.9
		x := mat.NewDense(3, 1, []float64{lo, hi, 0.4})
		c := orFail(topomap.NewCodebookIn(topomap.Space{Scale: []float64{scale}}, x.Slice(0, 2, 0, 1)))(t)
		if d := orFail(c.Density(t.Context(), x, func(p []float64) bool { return lo <= p[0] && p[0] <= hi }))(t); !d.Dense() {
			t.Errorf("scale %v: %+v", scale, d)
		}
	}
}
