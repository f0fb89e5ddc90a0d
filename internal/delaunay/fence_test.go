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

func TestFenceChangesNoLink(t *testing.T) {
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
		"flat":        flat(0),
		"nearly flat": flat(1e-5),
		"sphere":      func(p []float64) { normal(p); scale(p, 1/math.Sqrt(dot(p, p))) },
		"many scales": func(p []float64) { normal(p); scale(p, math.Pow(1e40, float64(rng.IntN(5)-2))) },
	} {
		for dim := 1; dim <= maxFenceDim; dim++ {
			s := sitesOf(t, 150, dim, place)
			plain, fenced := *s, *s
			plain.fenced, fenced.fenced = false, true
			a, b := fenced.NewCell(), plain.NewCell()
			for i := range s.original {
				got, want := a.Links(t.Context(), i), b.Links(t.Context(), i)
				slices.Sort(got)
				if slices.Sort(want); !slices.Equal(got, want) {
					t.Errorf("%s in %d dimensions: site %d has the links %v, want %v", name, dim, i, got, want)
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
	c := sitesOf(t, 4*maxFacets, 2, func(p []float64) {
		if angle++; angle > 1 {
			p[0], p[1] = math.Sincos(angle)
		}
	}).NewCell()
	if c.moveTo(0); len(c.fence.facets) > 0 || len(c.near) != 4*maxFacets-1 {
		t.Errorf("%d facets leave %d sites", len(c.fence.facets), len(c.near))
	}
}

// A cell of random sites in space has 15.5 faces on average.
func TestFenceLeavesLittleButTheNeighbours(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	s := sitesOf(t, 2000, 3, func(p []float64) { p[0], p[1], p[2] = rng.Float64(), rng.Float64(), rng.Float64() })
	c, near := s.NewCell(), 0
	for i := range 200 {
		c.moveTo(i)
		near += len(c.near)
	}
	if near > 17*200 {
		t.Errorf("%d sites are left for 200 cells", near)
	}
}
