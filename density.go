package topomap

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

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
func (c *Codebook) Density(ctx context.Context, x mat.Matrix, inside func(point []float64) bool) (*Density, error) {
	if inside == nil {
		return nil, &SettingError{Field: "inside", Value: nil, Want: "a function"}
	}
	if err := c.checkK(2); err != nil {
		return nil, err
	}
	// Scale keeps a triangle flat, so it is left out: its rounding could take a point off the manifold's edge.
	m, units := mask{inside: inside, point: rows.NewBlock(1, c.Dim())}, c.units
	if c.space.Cosine {
		m.space, units = c.space, c.index.Units
	}
	src, err := rows.Open(x, c.Dim(), m.space)
	if err != nil {
		return nil, err
	}
	var (
		d      Density
		buffer []float64
	)
	err = c.sweep(ctx, "checking", x, nil, 2, func(b *rows.Block, found []search.Match) {
		patterns, _ := src.Read(&buffer, b.Start, b.Len) // The sweep has checked these rows.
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
