package topomap

import (
	"context"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/mesh"
	"github.com/topomap/topomap/internal/rows"
)

// ErrNotSurface is the kind of error that [Codebook.Surface] returns for rows
// that lie along a curve, fill a volume, or have more than three columns.
var ErrNotSurface = mesh.ErrNotSurface

// A Surface is a mesh of triangles. It is an oriented manifold: an edge has one
// face or two, which run along it in opposite directions, and the faces at a
// vertex form one fan. No face passes through another.
type Surface struct {
	// Vertices has a row for each vertex, in the rows' own coordinates.
	Vertices *mat.Dense
	// Faces holds three vertices for each face, anticlockwise as seen from
	// outside. An open part faces up the third column if it is as flat as a
	// terrain, and otherwise to its convex side.
	Faces [][3]int
	// Colors is nil, or has one for each vertex; see [Surface.Paint].
	Colors []color.RGBA

	// Parts is the number of connected pieces, and Rims that of the loops of
	// edges with one face: a closed surface has none. Handles is the sum of the
	// parts' genera: 0 for a sphere, and 1 for a torus.
	Parts, Rims, Handles int
}

// LearnSurface is the whole job in one call: gas places the units on the rows of
// x, and [Codebook.Surface] makes the mesh. If gas has neither Units nor Start,
// it gets 20·√rows units, or a third of the rows if that is less.
func LearnSurface(ctx context.Context, x mat.Matrix, gas NeuralGas) (*Surface, error) {
	src, err := rows.Open(x, 0, rows.Space(gas.Space))
	if err != nil {
		return nil, err
	}
	if gas.Units == 0 && gas.Start == nil {
		gas.Units = max(3, min(src.Rows/3, int(20*math.Sqrt(float64(src.Rows)))))
	}
	if err := mesh.Screen(ctx, src, gas.Units); err != nil {
		return nil, err
	}
	c, err := gas.Fit(ctx, x, nil)
	if err != nil {
		return nil, err
	}
	return c.Surface(ctx, x)
}

// Surface returns a triangle mesh of the rows of x, which must lie on a surface
// in two or three columns. It needs no normals. True rims and holes stay open.
//
// Martinetz's Theorem 2 says that units which are dense on a manifold have a
// triangulation of it among their Delaunay simplices. Surface makes them dense
// where they are not, and picks that triangulation out:
//
//  1. It drops stray rows, splits each cell that is not flat, and merges cells
//     that are small beside the noise. Each cell's mean is a vertex.
//  2. A front grows over the triangles that are nearly Delaunay, cheapest first:
//     those that lie along their cells' rows, have rows on them, and bend least.
//  3. A gap is filled, unless it is too large to be chance at the density nearby.
//  4. Edges collapse where the mesh is flattest, until there are no more vertices
//     than units, or the topology allows no fewer. The vertices then move, and
//     edges flip, to fit the rows by least squares.
//
// So the units set the mesh's fineness, but a vertex is not a unit. Two sheets
// are told apart if they are about three times the rows' spacing apart.
//
// It reads x once, and keeps up to 32 distinct rows for each unit, or 100,000 in
// all if that is more. Its time is about linear in the rows and the units.
func (c *Codebook) Surface(ctx context.Context, x mat.Matrix) (*Surface, error) {
	src, err := c.openFor(3, x, nil)
	if err != nil {
		return nil, err
	}
	m, err := mesh.Build(ctx, c.index, src)
	if err != nil {
		return nil, err
	}
	c.space.Leave(m.Vertices)
	return &Surface{Vertices: m.Vertices.Dense(), Faces: m.Faces, Parts: m.Parts, Rims: m.Rims, Handles: m.Handles}, nil
}

// Paint sets Colors to the mean colour of the rows of x that are nearest to each
// vertex. A vertex without rows takes a neighbour's. colors has a row for each
// row of x: red, green and blue, from 0 to 255.
func (s *Surface) Paint(ctx context.Context, x, colors mat.Matrix) error {
	if err := s.Check(); err != nil {
		return err
	}
	src, err := rows.Open(colors, 3, rows.Space{})
	if err != nil {
		return err
	}
	vertices, err := NewCodebook(s.Vertices)
	if err != nil {
		return err
	}
	cells, err := vertices.Assign(ctx, x)
	if err != nil {
		return err
	}
	if src.Rows != len(cells.Labels) {
		return &DimensionError{What: "rows of colours", Got: src.Rows, Want: len(cells.Labels)}
	}
	painted, err := mesh.Paint(ctx, s.Faces, cells.Labels, cells.Counts, src)
	if err == nil {
		s.Colors = painted
	}
	return err
}

// Check reports whether the fields fit together, as they must for the mesh to be
// written or drawn. It is for a Surface that has been edited or made by hand.
func (s *Surface) Check() error {
	if s == nil || s.Vertices == nil {
		return fmt.Errorf("%w: the surface is empty", ErrNoRows)
	}
	src, err := rows.Open(s.Vertices, 0, rows.Space{})
	switch {
	case err != nil:
		return err
	case src.Cols < 2 || src.Cols > 3:
		return &DimensionError{What: "columns in Surface.Vertices", Got: src.Cols, Want: 3}
	case s.Colors != nil && len(s.Colors) != src.Rows:
		return &DimensionError{What: "colours in Surface.Colors", Got: len(s.Colors), Want: src.Rows}
	}
	for i, f := range s.Faces {
		if min(f[0], f[1], f[2]) < 0 || max(f[0], f[1], f[2]) >= src.Rows {
			return &SettingError{Field: fmt.Sprintf("Surface.Faces[%d]", i), Value: f, Want: fmt.Sprint("vertices from 0 to ", src.Rows-1)}
		}
	}
	_, err = src.All()
	return err
}
