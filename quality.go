package topomap

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/gas"
	"github.com/topomap/topomap/internal/links"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// Distortion returns the mean squared distance from a row of x to its nearest
// unit, in the codebook's [Space]. weights is nil or holds one for each row.
func (c *Codebook) Distortion(ctx context.Context, x mat.Matrix, weights []float64) (float64, error) {
	return c.mean(ctx, x, weights, 1, func(nearest []search.Match) float64 { return nearest[0].SqDist })
}

// TopographicError returns the share of the rows of x whose two nearest units
// are not linked. weights is nil or holds one for each row.
//
// Use rows that the graph has not seen: on those it was learned from, the Hebb
// rule makes the error 0.
func (g *Graph) TopographicError(ctx context.Context, x mat.Matrix, weights []float64) (float64, error) {
	return g.codebook.mean(ctx, x, weights, 2, func(nearest []search.Match) float64 {
		if g.HasEdgeBetween(int64(nearest[0].Unit), int64(nearest[1].Unit)) {
			return 0
		}
		return 1
	})
}

// mean returns the weighted mean over the rows of a function of their k nearest units.
func (c *Codebook) mean(ctx context.Context, x mat.Matrix, weights []float64, k int, f func([]search.Match) float64) (float64, error) {
	src, err := c.openFor(k, x, weights)
	if err != nil {
		return 0, err
	}
	weights, _ = gas.RescaleWeights(weights)
	var sum, mass float64
	err = c.index.Sweep(ctx, "measuring", src, k, func(b *rows.Block, found []search.Match) {
		s, m := sum, mass
		for r := range b.Len {
			weight := rows.Weight(weights, b.Start+r)
			s += weight * f(found[r*k:][:k])
			m += weight
		}
		sum, mass = s, m
	})
	if err != nil {
		return 0, err
	}
	return sum / mass, nil
}

// TopographicFunction measures how far another graph over the same units, such
// as a self-organising map's lattice, is from preserving the topology that g
// has learned. It returns the function Φ of Villmann, Der, Herrmann and
// Martinetz (1997). For k > 0,
//
//	Φ(k)  counts neighbours in g that are more than k steps apart in lattice,
//	Φ(−k) counts neighbours in lattice that are more than k steps apart in g,
//
// as a mean over the units, and Φ(0) = Φ(1) + Φ(−1). So Φ(0) is 0 just when
// lattice preserves topology by Definition 2 of Martinetz (1993). A lattice with
// too few dimensions shows at large k, and one with too many at large −k.
//
// The lattice's node IDs are unit indices. Its weights, directions and loops
// are ignored. Units with no path between them count at every k. For a
// rectangular lattice, use [Graph.TopographicFunctionOfGrid].
func (g *Graph) TopographicFunction(ctx context.Context, lattice graph.Graph) (func(k int) float64, error) {
	if err := g.codebook.checkK(1); err != nil {
		return nil, err
	}
	given, err := links.OfLattice(lattice, g.order())
	if err != nil {
		return nil, err
	}
	inLattice, err := g.view().StepsIn(ctx, given)
	if err != nil {
		return nil, err
	}
	return g.phi(ctx, given, inLattice)
}

// TopographicFunctionOfGrid is [Graph.TopographicFunction] for a rectangular
// lattice with the given sides, such as 10, 10. The units fill it in order, row
// by row: the last coordinate changes fastest.
//
// No one graph describes such a lattice. For k > 0 Villmann et al. measure it in
// the maximum norm, so that a diagonal is one step; for k < 0 they count as
// neighbours only those along an axis. A lattice that lies flat on a square then
// has Φ(0) = 0, whichever diagonals g has learned.
func (g *Graph) TopographicFunctionOfGrid(ctx context.Context, sides ...int) (func(k int) float64, error) {
	if err := g.codebook.checkK(1); err != nil {
		return nil, err
	}
	places := 1.0
	for _, side := range sides {
		places *= float64(max(side, 0))
	}
	if places != float64(g.order()) {
		return nil, &SettingError{Field: "sides", Value: sides, Want: fmt.Sprintf("positive numbers whose product is the %d units", g.order())}
	}
	return g.phi(ctx, links.OfGrid(sides, g.order()), g.view().GridSteps(sides))
}

// phi returns Φ, given how many steps each link of g spans in the lattice.
func (g *Graph) phi(ctx context.Context, lattice *links.Graph, inLattice []int) (func(k int) float64, error) {
	inGraph, err := lattice.StepsIn(ctx, g.view())
	if err != nil {
		return nil, err
	}
	slices.Sort(inLattice)
	slices.Sort(inGraph)
	units := g.order()
	over := func(steps []int, k int) float64 {
		within, _ := slices.BinarySearch(steps, k+1)
		return 2 * float64(len(steps)-within) / float64(units) // Each pair counts for both its units.
	}
	return func(k int) float64 {
		switch k = max(-units, min(k, units)); {
		case k > 0:
			return over(inLattice, k)
		case k < 0:
			return over(inGraph, -k)
		}
		return over(inLattice, 1) + over(inGraph, 1)
	}, nil
}

// Density lists the evidence against units being dense on a manifold.
// It shows where more units are needed.
type Density struct {
	UnitsOutside []int // the units that are not on the manifold
	RowsLeaving  []int // the rows whose triangle leaves it
}

// Dense reports whether there is no such evidence.
func (d *Density) Dense() bool { return len(d.UnitsOutside)+len(d.RowsLeaving) == 0 }

// Density checks Definition 4 of Martinetz (1993). Units are dense on a
// manifold M if they lie on it, and so does the triangle that each pattern of M
// makes with its two nearest units. The Hebb rule then learns the induced
// Delaunay graph (Theorem 2).
//
// The patterns are the rows of x, and inside reports whether a point, in the
// rows' own coordinates, is on M. It must not keep the slice. Each triangle is
// tried at 45 points, so the check can refute density but not prove it. A curved
// surface holds no flat triangle, so inside must give it some thickness. In a
// cosine space the triangles are spherical, and the points have length 1 there.
// Under [Space.Asinh] they are flat in the transformed columns.
func (c *Codebook) Density(ctx context.Context, x mat.Matrix, inside func(point []float64) bool) (*Density, error) {
	if inside == nil {
		return nil, &SettingError{Field: "inside", Value: nil, Want: "a function"}
	}
	src, err := c.openFor(2, x, nil)
	if err != nil {
		return nil, err
	}
	// Scale keeps a triangle flat, so it is left out: its rounding could take a point off the manifold's edge.
	m, units := mask{inside: inside, point: rows.NewBlock(1, c.Dim())}, c.units
	if c.space.Cosine || c.space.Asinh != nil {
		m.space, units = c.space, c.index.Units
	}
	corners, err := rows.Open(x, c.Dim(), m.space)
	if err != nil {
		return nil, err
	}
	var (
		d      Density
		buffer []float64
	)
	err = c.index.Sweep(ctx, "checking", src, 2, func(b *rows.Block, found []search.Match) {
		patterns, _ := corners.Read(&buffer, b.Start, b.Len) // The search has checked these rows.
		for r := 0; r < patterns.Len && ctx.Err() == nil; r++ {
			if !m.holdsTriangle(patterns.Row(r), units.Row(found[2*r].Unit), units.Row(found[2*r+1].Unit)) {
				d.RowsLeaving = append(d.RowsLeaving, b.Start+r)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for i := range c.Len() {
		if copy(m.point.Data, units.Row(i)); !m.holdsPoint() {
			d.UnitsOutside = append(d.UnitsOutside, i)
		}
	}
	return &d, nil
}

// A mask asks the caller's manifold about points of a space.
type mask struct {
	space  rows.Space
	inside func([]float64) bool
	point  *rows.Block
}

func (m mask) holdsPoint() bool {
	if m.space.Cosine && !rows.Normalize(m.point.Data) {
		return false
	}
	m.space.Leave(m.point)
	return m.inside(m.point.Data[:m.point.Cols])
}

// holdsTriangle tries a grid of points on the triangle, its sides included.
func (m mask) holdsTriangle(v, first, second []float64) bool {
	const steps = 8
	for a := 0.0; a <= 1; a += 1.0 / steps {
		for b := 0.0; a+b <= 1; b += 1.0 / steps {
			for c := range v {
				// Rounding must not take a point past the corners, which may lie on the manifold's edge.
				p := v[c] + a*(first[c]-v[c]) + b*(second[c]-v[c])
				m.point.Data[c] = max(min(v[c], first[c], second[c]), min(p, max(v[c], first[c], second[c])))
			}
			if !m.holdsPoint() {
				return false
			}
		}
	}
	return true
}

// TypicalDistance estimates, from the links alone, how far the rows that g was
// learned on lie from their units. It errs on the high side. Rows that are several
// times as far, on average, are unlike those: in other units of measure, say, or
// not transformed alike. It is 0 if no link has a count.
func (g *Graph) TypicalDistance(ctx context.Context) (float64, error) {
	if len(g.links) == 0 {
		return 0, ctx.Err()
	}
	sigma, err := g.codebook.medianSpacing(ctx)
	mean, total := 0.0, 0.0
	for _, l := range g.links {
		if total += l.Count; l.Count > 0 {
			// A row at d from both units adds exp(−d²/σ²) to the strength. In many
			// columns that distance can far exceed the link's length.
			length, _ := g.Weight(int64(l.I), int64(l.J))
			exponent := -math.Log(max(math.SmallestNonzeroFloat64, min(l.Strength/l.Count, 1)))
			mean += (max(length, sigma*math.Sqrt(exponent)) - mean) * (l.Count / total)
		}
	}
	return mean, err
}
