package mapplot

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A scene is where everything lies, in the coordinates of the plot.
type scene struct {
	across, up axis
	aspect     float64 // the height of the ranges on the page, over their width
	units      []point
	links      []link
	cloud      *cloud // nil without rows
	box        *box   // nil unless three columns are drawn
}

// A point is a place in the plot, and with three columns how near the viewer it is.
type point struct{ x, y, near float64 }

// A link joins two units. Its weight, up to 1, says how firmly it is drawn.
type link struct {
	i, j   int
	weight float64
}

// An axis is a range with a name.
type axis struct {
	span
	name   string
	scaled bool // its numbers mean something
}

// padding is the share of a range that is added at each end.
const padding = 0.03

// maxStretch is how many times as long as the second longest axis the longest
// may be. Beyond it, each axis gets its own scale.
const maxStretch = 8

func newScene(ctx context.Context, g *topomap.Graph, opts *Options) (*scene, error) {
	codebook := g.Codebook()
	p, err := newProjection(ctx, codebook, opts.Rows)
	if err != nil {
		return nil, err
	}
	s := &scene{links: chooseLinks(g), units: make([]point, codebook.Len())}
	if len(opts.Columns) == 0 && codebook.Dim() > 3 {
		return s, s.layOut(ctx, p, opts.Seed, linksNote(g, s))
	}
	if err := p.measure(ctx, chooseColumns(codebook, opts.Columns)); err != nil {
		return nil, err
	}
	if len(p.columns) == 3 {
		err = s.seeSolid(ctx, p, opts.View)
	} else {
		err = s.seeFlat(ctx, p)
	}
	if err == nil && p.rows != nil && opts.colorsRowsByGroup() {
		s.cloud.units = make([]int32, p.rows.Rows)
		err = search.New(p.units).Sweep(ctx, "assigning", p.rows, 1, func(b *rows.Block, found []search.Match) {
			for r, m := range found {
				s.cloud.units[b.Start+r] = int32(m.Unit)
			}
		})
	}
	if note := linksNote(g, s); note != "" {
		s.across.name += "\n" + note
	}
	return s, err
}

// A projection is the units and rows, and the few columns in which they are seen, if any.
type projection struct {
	units   *rows.Block  // in the space
	rows    *rows.Source // in the space, or nil
	columns []column
}

// A column is an axis whose range holds the units and rows, in their own
// coordinates but for Space.Asinh.
type column struct {
	axis
	index int
	scale float64
}

// of returns the column's value in a row of the space.
func (c *column) of(row []float64) float64 { return row[c.index] * c.scale }

func newProjection(ctx context.Context, codebook *topomap.Codebook, x mat.Matrix) (*projection, error) {
	p, space := new(projection), rows.Space(codebook.Space())
	units, err := rows.Open(codebook.Units(), 0, space)
	if err == nil {
		p.units, err = units.Copy(ctx)
	}
	if err == nil && x != nil {
		p.rows, err = rows.Open(x, codebook.Dim(), space)
	}
	return p, err
}

func chooseColumns(codebook *topomap.Codebook, indices []int) []column {
	if len(indices) == 0 {
		indices = []int{0, 1, 2}[:codebook.Dim()]
	}
	names, scale := codebook.Columns(), codebook.Space().Scale
	columns := make([]column, len(indices))
	for i, index := range indices {
		c := column{axis{emptySpan, placeholder(index), true}, index, 1}
		if names != nil {
			c.name = printable(names[index])
		} else if codebook.Dim() <= 3 {
			c.name = "xyz"[index:][:1]
		}
		c.name = transformedName(c.name, codebook.Space().Asinh, index)
		if scale != nil {
			c.scale = scale[index]
		}
		columns[i] = c
	}
	return columns
}

// placeholder names a column that has no name.
func placeholder(column int) string { return fmt.Sprint("V", column+1) }

// transformed returns a column's value after [topomap.Space.Asinh].
func transformed(v float64, cofactors []float64, column int) float64 {
	if cofactors == nil || cofactors[column] == 0 {
		return v
	}
	return math.Asinh(v / cofactors[column])
}

// transformedName names a column's values after [topomap.Space.Asinh].
func transformedName(name string, cofactors []float64, column int) string {
	if cofactors == nil || cofactors[column] == 0 {
		return name
	}
	return fmt.Sprintf("asinh(%s / %g)", name, cofactors[column])
}

// measure keeps the columns, and widens their ranges to hold the units and the rows.
func (p *projection) measure(ctx context.Context, columns []column) error {
	p.columns = columns
	cover := func(_ *struct{}, b *rows.Block, _ int) {
		for i := range columns {
			c := &columns[i]
			for r := range b.Len {
				c.add(c.of(b.Row(r)))
			}
		}
	}
	if cover(nil, p.units, 0); p.rows == nil {
		return nil
	}
	pass := rows.Pass[struct{}]{Commit: cover}
	return pass.Run(ctx, p.rows)
}

// proportions returns each column's length in the space, with 1 for the
// longest. It returns nil if the map would then be a sliver.
func (p *projection) proportions() []float64 {
	lengths := make([]float64, len(p.columns))
	for i, c := range p.columns {
		lengths[i] = c.size() / c.scale
	}
	sorted := slices.Sorted(slices.Values(lengths))
	longest, second := sorted[len(sorted)-1], sorted[len(sorted)-2]
	if longest >= maxStretch*second {
		return nil
	}
	for i := range lengths {
		lengths[i] /= longest
	}
	return lengths
}

// seeFlat draws two columns as they are, and one as a strip.
func (s *scene) seeFlat(ctx context.Context, p *projection) error {
	x := &p.columns[0]
	s.across, s.up, s.aspect = x.axis, axis{span: span{-1, 1}}, 0.12
	project := func(row []float64) point { return point{x: x.of(row)} }
	scatter := func(r int, row []float64) point {
		_, spread := math.Modf(float64(r) * math.Phi)
		return point{x: x.of(row), y: 1.6*spread - 0.8}
	}
	if len(p.columns) == 2 {
		y := &p.columns[1]
		s.up, s.aspect = y.axis, 0.75
		if lengths := p.proportions(); lengths != nil {
			// A thin map keeps its shape, in a frame that has room for text.
			wide, tall := max(lengths[0], lengths[1]/2), max(lengths[1], lengths[0]/3)
			s.across.span, s.up.span = x.atLeast(x.size()*wide/lengths[0]), y.atLeast(y.size()*tall/lengths[1])
			s.aspect = tall / wide
		}
		project = func(row []float64) point { return point{x: x.of(row), y: y.of(row)} }
		scatter = func(_ int, row []float64) point { return project(row) }
	}
	s.across.span, s.up.span = s.across.padded(padding), s.up.padded(padding)
	return s.fill(ctx, p, project, scatter)
}

// fill places the units and the rows. The scene's ranges must be about right.
func (s *scene) fill(ctx context.Context, p *projection, unit func([]float64) point, row func(int, []float64) point) error {
	for u := range s.units {
		s.units[u] = unit(p.units.Row(u))
	}
	if p.rows == nil {
		return ctx.Err()
	}
	s.cloud = newCloud(s, p.rows.Rows, p.rows.Rows)
	pass := rows.Pass[struct{}]{Stage: "drawing", Work: func(_ *struct{}, b *rows.Block) error {
		for r := range b.Len {
			s.cloud.set(b.Start+r, row(b.Start+r, b.Row(r)))
		}
		return nil
	}}
	return pass.Run(ctx, p.rows)
}

// frame sets the ranges to hold the units, the rows and some more points, at one scale.
func (s *scene) frame(more ...point) {
	x, y := extent(slices.Concat(s.units, more, s.cloud.corners()))
	size := cmp.Or(max(x.size(), y.size()), 1)
	s.across.span, s.up.span = x.atLeast(size/2).padded(padding), y.atLeast(size/3).padded(padding)
	s.aspect = s.up.size() / s.across.size()
}

func extent(points []point) (x, y span) {
	x, y = emptySpan, emptySpan
	for _, at := range points {
		x.add(at.x)
		y.add(at.y)
	}
	return x, y
}

// length returns a link's length, as a share of the scene's width.
func (s *scene) length(l link) float64 {
	a, b := s.units[l.i], s.units[l.j]
	return math.Hypot(math.Hypot(a.x-b.x, a.near-b.near)/s.across.size(), (a.y-b.y)/s.up.size()*s.aspect)
}

// shortest returns the length of each unit's shortest link, or 0 if it has none.
func (s *scene) shortest() []float64 {
	shortest := make([]float64, len(s.units))
	for _, l := range s.links {
		length := s.length(l)
		shortest[l.i], shortest[l.j] = min(cmp.Or(shortest[l.i], length), length), min(cmp.Or(shortest[l.j], length), length)
	}
	return shortest
}

// spacing returns the usual distance from a unit to the next, as a share of
// the scene's width. It is from half to all of that of units that fill the scene.
func (s *scene) spacing() float64 {
	even := math.Sqrt(s.aspect / float64(len(s.units)))
	linked := slices.DeleteFunc(s.shortest(), func(length float64) bool { return length == 0 })
	return max(even/2, min(cmp.Or(quantile(linked, 0.5), even), even))
}
