package topomap

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/delaunay"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// InCell reports whether v lies in the Voronoi cell of the given units: whether
// no other unit is nearer to v than any of them. One unit gives the first-order
// cell V_i of Martinetz (1993), equation 1, and two the second-order cell V_ij
// of equation 7. Cells include their borders, so a pattern may lie in several.
func (c *Codebook) InCell(v mat.Vector, units ...int) (bool, error) {
	if len(units) == 0 {
		return false, &SettingError{Field: "units", Value: units, Want: "at least one unit"}
	}
	if err := c.checkK(len(units)); err != nil {
		return false, err
	}
	x := make([]float64, c.units.Stride)
	if err := rows.Vector(x, v, c.Dim(), c.space); err != nil {
		return false, err
	}
	farthest := 0.0
	for n, i := range units {
		if i < 0 || i >= c.Len() {
			return false, &SettingError{Field: fmt.Sprintf("units[%d]", n), Value: i, Want: fmt.Sprint("0 to ", c.Len()-1)}
		}
		farthest = max(farthest, kernel.Reference(x, c.index.Units.Row(i)))
	}
	for k := range c.Len() {
		if kernel.Reference(x, c.index.Units.Row(k)) < farthest && !slices.Contains(units, k) {
			return false, nil
		}
	}
	return true, nil
}

// AssignPairs divides the rows of x by their two nearest units, into the masked
// second-order cells of Martinetz (1993), equation 9, as [Codebook.Assign] does
// for the first order. Each key has the lower unit first, and its rows are in
// rising order. The keys are the links that the Hebb rule learns from x.
func (c *Codebook) AssignPairs(ctx context.Context, x mat.Matrix) (map[[2]int][]int, error) {
	src, err := c.openFor(2, x, nil)
	if err != nil {
		return nil, err
	}
	cells := make(map[[2]int][]int)
	err = c.index.Sweep(ctx, "assigning", src, 2, func(b *rows.Block, found []search.Match) {
		for r := range b.Len {
			i, j := found[2*r].Unit, found[2*r+1].Unit
			pair := [2]int{min(i, j), max(i, j)}
			cells[pair] = append(cells[pair], b.Start+r)
		}
	})
	if err != nil {
		return nil, err
	}
	return cells, nil
}

// Delaunay returns the graph that links units whose cells share a face
// (Martinetz, 1993, equation 6), in any dimension. It holds every link that the
// Hebb rule can learn from a pattern with no tie for second place (Theorem 1).
//
// Cells that meet only in a corner or along an edge, as the diagonal ones of a
// grid do, are not linked. Nor are those whose face has a margin under 1e-9 of
// the squared distances around the pair. A copy of a unit is linked only to its
// lowest twin; in a cosine space, units of one direction are copies. All counts
// and strengths are 0.
//
// In up to 4 columns the time grows about as the units do, unless they lie on
// or very near a flat, a sphere or a grid. Otherwise it grows with their square,
// and with the cube in many columns, where nearly all pairs are linked. The limit
// is 50,000 units in up to 3 columns and 20,000 in up to 5; beyond that, units³ ×
// columns may not exceed 1e12. Past it the error is [ErrTooLarge].
func (c *Codebook) Delaunay(ctx context.Context) (*Graph, error) {
	cells, err := c.voronoiCells(ctx)
	if err != nil {
		return nil, err
	}
	var (
		mu    sync.Mutex
		pairs []uint64 // the lower unit, then the higher; they sort faster than links
		done  int
	)
	err = rows.Each(ctx, c.Len(), func(worker, i int) {
		linked := cells[worker].Links(ctx, i)
		mu.Lock()
		defer mu.Unlock()
		for _, j := range linked {
			pairs = append(pairs, uint64(min(i, j))<<32|uint64(max(i, j)))
		}
		done++
		rows.Report(ctx, "triangulating", done, c.Len())
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(pairs)
	links := slices.Grow([]Link(nil), len(pairs))
	for _, pair := range pairs {
		links = append(links, Link{I: int(pair >> 32), J: int(uint32(pair))})
	}
	return newGraph(c, links), nil
}

// Witnesses returns a row for each link: a pattern that is equally near the
// link's two units and farther from the rest, so that the Hebb rule learns the
// link from it (where units have copies, ties go to the lowest). Every link of the
// [Codebook.Delaunay] graph has one. Units whose cells share no face have none,
// which is an [ErrSetting].
func (c *Codebook) Witnesses(ctx context.Context, links []Link) (*mat.Dense, error) {
	cells, err := c.voronoiCells(ctx)
	if err != nil {
		return nil, err
	}
	if len(links) == 0 {
		return &mat.Dense{}, nil
	}
	if l := slices.IndexFunc(links, func(l Link) bool { return min(l.I, l.J) < 0 || max(l.I, l.J) >= c.Len() }); l >= 0 {
		return nil, notDelaunay(links, l)
	}
	witnesses, found := rows.NewBlock(len(links), c.Dim()), make([]bool, len(links))
	err = rows.Each(ctx, len(links), func(worker, l int) {
		witness := witnesses.Row(l)[:c.Dim()]
		found[l] = cells[worker].Witness(ctx, witness, links[l].I, links[l].J)
		if c.space.Cosine && floats.Norm(witness, 2) < 1e-12 { // Two opposite units, and no others.
			perpendicular(witness, c.index.Units.Row(links[l].I)[:c.Dim()])
		}
	})
	if err != nil {
		return nil, err
	}
	if l := slices.Index(found, false); l >= 0 {
		return nil, notDelaunay(links, l)
	}
	c.space.Leave(witnesses)
	return mat.DenseCopyOf(witnesses.Dense()), nil
}

func notDelaunay(links []Link, l int) error {
	return &SettingError{
		Field: fmt.Sprintf("links[%d]", l), Value: fmt.Sprintf("%d–%d", links[l].I, links[l].J),
		Want: "two units whose cells share a face",
	}
}

// perpendicular sets dst at a right angle to the unit vector u.
func perpendicular(dst, u []float64) {
	col := slices.IndexFunc(u, func(v float64) bool { return math.Abs(v) < 0.8 })
	if col < 0 { // In one dimension every pattern links the pair.
		copy(dst, u)
		return
	}
	floats.ScaleTo(dst, -u[col], u)
	dst[col]++
}

// voronoiCells returns a finder of faces for each worker.
func (c *Codebook) voronoiCells(ctx context.Context) ([]*delaunay.Cell, error) {
	if err := c.checkK(1); err != nil {
		return nil, err
	}
	limit := int(math.Cbrt(1e12 / float64(c.Dim())))
	switch {
	case c.Dim() <= 3:
		limit = 50_000
	case c.Dim() <= 5:
		limit = 20_000
	}
	if c.Len() > limit {
		return nil, fmt.Errorf("%w: the Delaunay graph of %d units, and the limit in %d columns is %d; "+
			"use fewer units, or learn the induced graph with CompetitiveHebb", ErrTooLarge, c.Len(), c.Dim(), limit)
	}
	tolerance := 0.0
	if c.space.Cosine {
		tolerance = 1e-14 // Scaled to length 1, units of one direction differ by rounding.
	}
	sites, err := delaunay.New(ctx, c.index.Units, tolerance)
	if err != nil {
		return nil, err
	}
	cells := make([]*delaunay.Cell, rows.Workers(ctx))
	for worker := range cells {
		cells[worker] = sites.NewCell()
	}
	return cells, nil
}
