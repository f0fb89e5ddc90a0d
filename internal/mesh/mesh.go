// Package mesh makes a triangle mesh of rows that lie on a surface.
//
// The files follow the steps that docs/meshes.md describes:
//
//	sample, survey, cells       the rows of each vertex
//	density, candidates, front  the faces
//	holes, span, parts          the topology
//	simplify, fit, flip, cross  the geometry
package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// ErrNotSurface reports rows that have no mesh.
var ErrNotSurface = errors.New("topomap: the rows are not a surface")

// A Mesh is an oriented manifold of triangles.
type Mesh struct {
	Vertices             *rows.Block
	Faces                [][3]int
	Parts, Rims, Handles int
}

// checkColumns reports whether rows with so many columns can have a mesh.
func checkColumns(cols int) error {
	if cols < 2 || cols > 3 {
		return fmt.Errorf("%w: a mesh needs 2 or 3 columns, and they have %d", ErrNotSurface, cols)
	}
	return nil
}

// Build returns a mesh of the rows, which have two or three columns, with at
// most one vertex for each unit, unless its topology needs more.
func Build(ctx context.Context, units *search.Index, src *rows.Source) (*Mesh, error) {
	if err := checkColumns(src.Cols); err != nil {
		return nil, err
	}
	frame := frameOf(units.Units)
	c, err := sample(ctx, units, src, frame)
	if err != nil {
		return nil, err
	}
	c, sampled, noise, err := c.prepared(ctx)
	if err != nil {
		return nil, err
	}
	m, err := connect(ctx, c, sampled)
	if err != nil {
		return nil, err
	}
	rows.Report(ctx, "meshing", 2, 3)
	into := m.simplify(ctx, units.Units.Len)
	for v, w := range into {
		if int(w) != v {
			m.rows[w] += m.rows[v]
		}
	}
	unfitted := slices.Clone(m.at)
	covered := m.fit(ctx, c, into, noise)
	m.untangle(ctx, unfitted)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if covered < 0.5 || m.vertexCount() == 0 {
		return nil, fmt.Errorf("%w: a mesh of %d units would leave most of them out", ErrNotSurface, units.Units.Len)
	}
	rows.Report(ctx, "meshing", 3, 3)
	return m.export(frame, src.Cols), nil
}

// prepared returns cells without strays, of sizes that suit the noise and the
// bends. It also returns a finder of their rows, and the noise.
func (c *cells) prepared(ctx context.Context) (_ *cells, sampled *finder, noise float64, err error) {
	sampled = newFinder(c.all)
	survey, err := newSurvey(ctx, sampled)
	if err == nil {
		c, sampled, err = survey.withoutStrays(ctx, c, sampled)
	}
	if err == nil {
		c, err = c.coarsened(ctx, survey.noise)
	}
	if err == nil {
		c, err = c.refined(ctx, survey.noise)
	}
	return c, sampled, survey.noise, err
}

// connect returns a manifold on the cells' means.
func connect(ctx context.Context, c *cells, sampled *finder) (*mender, error) {
	rows.Report(ctx, "meshing", 1, 3)
	n, err := newNeighbourhood(ctx, c.means())
	if err != nil {
		return nil, err
	}
	d, err := newDensity(ctx, sampled, n.at, n.near)
	if err != nil {
		return nil, err
	}
	m := &mender{n.grow(ctx, n.candidates(ctx, c.spreads, d)), d, make([]int, len(n.at)), make([]bool, len(n.at))}
	for v, cell := range c.rows {
		m.rows[v] = len(cell)
	}
	if m.mend(ctx); ctx.Err() == nil {
		m.open(ctx)
	}
	return m, ctx.Err()
}
