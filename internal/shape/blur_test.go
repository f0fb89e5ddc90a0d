package shape

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/rows"
)

// sampleOf draws n rows.
func sampleOf(t *testing.T, n int, point func(rng *rand.Rand) []float64) *sample {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	points := rows.NewBlock(n, len(point(rng)))
	for row := range n {
		copy(points.Row(row), point(rng))
	}
	s, err := newSample(t.Context(), points)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// sphere draws from a unit sphere with Gaussian noise, in some of cols columns.
func sphere(own, cols int, noise float64) func(*rand.Rand) []float64 {
	return func(rng *rand.Rand) []float64 {
		p := make([]float64, cols)
		for c := range own {
			p[c] = rng.NormFloat64()
		}
		rows.Normalize(p)
		for c := range p {
			p[c] += noise * rng.NormFloat64()
		}
		return p
	}
}

// cube draws from a cube of side 2, in some of cols columns.
func cube(own, cols int) func(*rand.Rand) []float64 {
	return func(rng *rand.Rand) []float64 {
		p := make([]float64, cols)
		for c := range own {
			p[c] = 2*rng.Float64() - 1
		}
		return p
	}
}

// mixed draws a share of its points from b.
func mixed(a, b func(*rand.Rand) []float64, share float64) func(*rand.Rand) []float64 {
	return func(rng *rand.Rand) []float64 {
		if rng.Float64() < share {
			return b(rng)
		}
		return a(rng)
	}
}

// thinned keeps each point with a chance that depends on its first column.
func thinned(point func(*rand.Rand) []float64, chance func(x float64) float64) func(*rand.Rand) []float64 {
	return func(rng *rand.Rand) []float64 {
		for {
			if p := point(rng); rng.Float64() < chance(p[0]) {
				return p
			}
		}
	}
}

func step(x float64) float64 { return math.Pow(30, math.Round(x/2+0.5)-1) }

func blurOf(t *testing.T, s *sample) (b blur) {
	t.Helper()
	s, err := s.withoutStrays(t.Context(), &b)
	if err != nil {
		t.Fatal(err)
	}
	b.measure(s, s.accompanied())
	return b
}

func TestForm(t *testing.T) {
	for want, point := range []func(*rand.Rand) []float64{curve: sphere(2, 5, 0), sheet: sphere(3, 5, 0), plate: cube(2, 5), solid: cube(3, 5)} {
		if got := sampleOf(t, 1000, point).form(); got != form(want) {
			t.Errorf("got form %d, want %d", got, want)
		}
	}
}

func TestVoidBoundsTheDistanceFromTheShapeToItsRows(t *testing.T) {
	fade := func(x float64) float64 { return math.Pow(1000, x/2-0.5) }
	for name, shape := range map[string]func(*rand.Rand) []float64{"ring": sphere(2, 2, 0), "sphere": sphere(3, 3, 0), "square": cube(2, 2)} {
		for profile, chance := range map[string]func(float64) float64{"even": func(float64) float64 { return 1 }, "step": step, "fading": fade} {
			s := sampleOf(t, 1500, thinned(shape, chance))
			farthest, rng := 0.0, rand.New(rand.NewPCG(2, 0))
			for range 3000 {
				p, least := shape(rng), math.Inf(1)
				for row := range s.Len {
					least = min(least, floats.Distance(p, s.Row(row)[:s.Cols], 2))
				}
				farthest = max(farthest, least)
			}
			if void := blurOf(t, s).void; void < farthest || profile == "even" && void > 3.5*farthest {
				t.Errorf("%s %s: the bound is %.3g, and the widest void %.3g", profile, name, void, farthest)
			}
		}
	}
}

func TestNoiseIsAFewStandardDeviations(t *testing.T) {
	for _, deviation := range []float64{0, 0.03, 0.1} {
		if got := blurOf(t, sampleOf(t, 8000, sphere(2, 2, deviation))).noise; got < 1.5*deviation || got > 5*deviation+0.005 {
			t.Errorf("got %.3g for a deviation of %g", got, deviation)
		}
	}
}

func TestLayerTellsStraysFromSparseParts(t *testing.T) {
	for _, c := range []struct {
		name       string
		point      func(*rand.Rand) []float64
		lean       float64
		background bool
	}{
		{"a plane among strays", mixed(cube(2, 3), cube(3, 3), 0.1), 0, true},
		{"a square with a sparse half", thinned(cube(2, 2), step), 2 / math.Pi, false},
		{"a line with a sparse half", thinned(cube(1, 2), step), 1, false},
	} {
		l, err := sampleOf(t, 4000, c.point).sparseLayer(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(l.lean()-c.lean) > 0.1 || l.isBackground() != c.background {
			t.Errorf("%s: lean %.2f, background %v", c.name, l.lean(), l.isBackground())
		}
		if depth := l.enclosedDepth(); depth > 0 {
			t.Errorf("%s has no hole, but encloses a row at a depth of %.2g", c.name, depth)
		}
	}
	l, err := sampleOf(t, 4000, mixed(sphere(2, 2, 0), cube(2, 2), 0.1)).sparseLayer(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if depth := l.enclosedDepth(); depth < 0.85 || depth > 1 {
		t.Errorf("a unit ring encloses strays to a depth of %.2g", depth)
	}
}

func TestRowsAtTheEdgeOfASparsePartAreNotLone(t *testing.T) {
	s := sampleOf(t, 4000, mixed(thinned(cube(2, 3), step), cube(3, 3), 0.002))
	kept := s.accompanied()
	onPlane := len(s.where(func(row int) bool { return s.Row(row)[2] == 0 }))
	for _, row := range kept {
		if x := s.Row(row); x[0] > 0.3 && math.Abs(x[2]) > 0.2 {
			t.Errorf("the stray at %v is kept", x)
		} else if x[2] == 0 {
			onPlane--
		}
	}
	if onPlane > 3 || len(kept) == s.Len {
		t.Errorf("%d rows are lone, of which %d are on the plane", s.Len-len(kept), onPlane)
	}
}
