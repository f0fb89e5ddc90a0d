package topomap

import (
	"cmp"
	"context"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// Within appends the units within a radius of v to dst, nearest first. The radius
// is a distance in the [Space], and a unit is within it if its squared distance,
// by the plain loop, is at most radius × radius. Within allocates only to make
// room for a larger answer than before.
func (c *Codebook) Within(dst []Match, v mat.Vector, radius float64) ([]Match, error) {
	if err := cmp.Or(c.checkK(1), fault.CheckRadius(radius)); err != nil {
		return dst, err
	}
	x := patterns.Get().(*[]float64)
	defer patterns.Put(x)
	*x = rows.Resize(*x, c.units.Stride)
	if err := rows.Vector(*x, v, c.Dim(), c.space); err != nil {
		return dst, err
	}
	found := c.index.Within(*(*[]search.Match)(unsafe.Pointer(&dst)), *x, radius*radius)
	return *(*[]Match)(unsafe.Pointer(&found)), nil
}

// SearchWithin returns, for each row of x, what [Codebook.Within] finds.
func (c *Codebook) SearchWithin(ctx context.Context, x mat.Matrix, radius float64) ([][]Match, error) {
	src, err := c.openFor(1, x, nil)
	if err := cmp.Or(err, fault.CheckRadius(radius)); err != nil {
		return nil, err
	}
	found, err := c.index.SearchWithin(ctx, "searching", src, radius*radius, maxMatches)
	return *(*[][]Match)(unsafe.Pointer(&found)), err
}
