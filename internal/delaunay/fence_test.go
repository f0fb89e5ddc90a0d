package delaunay

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topomap/topomap/internal/rows"
)

func sitesOf(t *testing.T, n, dim int, place func(p []float64)) *Sites {
	points := rows.NewBlock(n, dim)
	for i := range n {
		place(points.Row(i))
	}
	s, err := New(t.Context(), points, 0)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestFenceAndTriangulationChangeNoLink(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	each := func(f func() float64) func([]float64) {
		return func(p []float64) {
			for c := range p {
				p[c] = f()
			}
		}
	}
	normal := each(rng.NormFloat64)
	flat := func(thickness float64) func([]float64) {
		return func(p []float64) { normal(p); p[0] = p[len(p)-1]/3 + thickness*p[0] }
	}
	for name, place := range map[string]func(p []float64){
		"normal":      normal,
		"grid":        each(func() float64 { return float64(rng.IntN(7)) / 10 }),
		"shaken grid": each(func() float64 { return float64(rng.IntN(7)) + 1e-5*rng.Float64() }),
		"far":         each(func() float64 { return 1e12 + rng.Float64() }),
		"fine grid":   each(func() float64 { return float64(rng.IntN(1000))/10 + 1e-11*rng.Float64() }),
		"curve": func(p []float64) {
			for c, u := 0, rng.Float64(); c < len(p); c++ {
				p[c] = math.Cos(float64(c+1) * 3 * u)
			}
		},
		"flat":        flat(0),
		"nearly flat": flat(1e-5),
		"sphere":      func(p []float64) { normal(p); scale(p, 1/math.Sqrt(dot(p, p))) },
		"many scales": func(p []float64) { normal(p); scale(p, math.Pow(1e40, float64(rng.IntN(5)-2))) },
	} {
		for dim := 1; dim <= maxFenceDim; dim++ {
			s := sitesOf(t, 150, dim, place)
			if name == "normal" && s.neighbours == nil {
				t.Errorf("no triangulation in %d dimensions", dim)
			}
			plain, fenced := *s, *s
			plain.fenced, plain.neighbours, fenced.fenced, fenced.neighbours = false, nil, true, nil
			a, b, c := fenced.NewCell(), plain.NewCell(), s.NewCell()
			for i := range s.original {
				got, want := a.Links(t.Context(), i), b.Links(t.Context(), i)
				chosen := slices.Sorted(slices.Values(c.Links(t.Context(), i)))
				slices.Sort(got)
				if slices.Sort(want); !slices.Equal(got, want) || !slices.Equal(chosen, want) {
					t.Errorf("%s in %d dimensions: site %d has the links %v and %v, want %v", name, dim, i, got, chosen, want)
					break
				}
			}
		}
	}
}

func TestEveryNarrowLinkHasAWitness(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	s := sitesOf(t, 300, 3, func(p []float64) {
		p[0], p[1], p[2] = rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()
		scale(p, (1+3e-9*rng.Float64())/math.Sqrt(dot(p, p)))
	})
	c, witness := s.NewCell(), make([]float64, 3)
	for i := range s.original {
		for _, j := range c.Links(t.Context(), i) {
			if !c.Witness(t.Context(), witness, i, j) {
				t.Errorf("the link %d–%d has no witness", i, j)
			}
		}
	}
}

// The hub of a wheel has as many corners as there are sites.
func TestFenceGivesUpOnAHugeCell(t *testing.T) {
	angle := 0.0
	s := sitesOf(t, 4*maxFacets, 2, func(p []float64) {
		if angle++; angle > 1 {
			p[0], p[1] = math.Sincos(angle)
		}
	})
	s.neighbours = nil
	c := s.NewCell()
	if c.moveTo(0); len(c.fence.facets) > 0 || len(c.near) != 4*maxFacets-1 {
		t.Errorf("%d facets leave %d sites", len(c.fence.facets), len(c.near))
	}
}

// A cell of random sites in space has 15.5 faces on average.
func TestFenceLeavesLittleButTheNeighbours(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	s := sitesOf(t, 2000, 3, func(p []float64) { p[0], p[1], p[2] = rng.Float64(), rng.Float64(), rng.Float64() })
	s.neighbours = nil
	c, near := s.NewCell(), 0
	for i := range 200 {
		c.moveTo(i)
		near += len(c.near)
	}
	if near > 17*200 {
		t.Errorf("%d sites are left for 200 cells", near)
	}
}

// Every test that the triangulation trusts must be right, so its neighbours include
// all links, however nearly the sites lie on spheres and flats.
func TestTriangulationOfNearlyRegularSites(t *testing.T) {
	rng, built := rand.New(rand.NewPCG(4, 0)), 0
	const trials = 400
	for trial := range trials {
		dim, shake := 1+trial%maxFenceDim, math.Pow(10, -17+14*rng.Float64())
		s := sitesOf(t, 6+rng.IntN(20), dim, func(p []float64) {
			for c := range p {
				p[c] = float64(rng.IntN(5))/10 + shake*rng.Float64()
			}
		})
		if s.neighbours == nil {
			continue
		}
		built++
		plain := *s
		plain.neighbours, plain.fenced = nil, false
		a, b := s.NewCell(), plain.NewCell()
		for _, i := range s.distinct {
			a.moveTo(i)
			b.moveTo(i)
			for _, j := range s.distinct {
				if j == i {
					continue
				}
				// Between one and two tolerances, either answer is allowed.
				linked := slices.Contains(a.near, j) && a.hasFace(t.Context(), j, tolerance)
				if linked && !b.hasFace(t.Context(), j, tolerance/2) || !linked && b.hasFace(t.Context(), j, 2*tolerance) {
					t.Fatalf("trial %d, shaken by %g: sites %d and %d are linked: %t", trial, shake, i, j, linked)
				}
			}
		}
	}
	if built < trials/4 || built == trials {
		t.Errorf("%d of %d were triangulated", built, trials)
	}
}
