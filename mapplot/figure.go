package mapplot

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/topomap/topomap"
)

// A Figure is a map that is ready to draw, with its axes and legend. It keeps
// none of its input.
//
// It is also a [plot.Plotter] of the rows, links and units alone, for a plot
// of the caller's own.
type Figure struct {
	// Axes holds the title, the axes and the map. Change its labels and ranges,
	// or add plotters to draw over the map. For one or two columns its
	// coordinates are the rows' own, after any [topomap.Space.Asinh].
	Axes *plot.Plot

	*scene
	marks         *marks
	legend        legend
	width, height vg.Length // of the page; zero to fit
	dpi           int
}

var errEmptyGraph = fmt.Errorf("%w: the graph is empty", topomap.ErrTooFewUnits)

// New lays out a figure of g. It reads Options.Rows once or twice, and keeps
// 8 bytes for each, or 12 if they are coloured.
func New(ctx context.Context, g *topomap.Graph, opts *Options) (*Figure, error) {
	if g == nil || g.Codebook().Len() == 0 {
		return nil, errEmptyGraph
	}
	opts = cmp.Or(opts, new(Options))
	if err := opts.check(g.Codebook()); err != nil {
		return nil, err
	}
	s, err := newScene(ctx, g, opts)
	if err != nil {
		return nil, err
	}
	f := &Figure{
		Axes: plot.New(), scene: s, marks: newMarks(s.spacing(), opts),
		width: opts.Width, height: opts.Height, dpi: cmp.Or(opts.DPI, defaultDPI),
	}
	s.cloud.paint(f.marks, opts)
	f.legend = newLegend(f.marks, s.cloud)
	f.Axes.BackgroundColor = nil
	f.Axes.Title.Text, f.Axes.Title.TextStyle = printable(opts.Title), aligned(titleText, draw.XCenter, draw.YTop)
	f.Axes.Title.Padding = 4
	styleAxis(&f.Axes.X, s.across)
	styleAxis(&f.Axes.Y, s.up)
	f.Axes.Add(f)
	return f, nil
}

// empty reports whether f did not come from New, and so has nothing to draw.
func (f *Figure) empty() bool { return f == nil || f.scene == nil || f.Axes == nil }

// styleAxis labels an axis, and hides its line and ticks unless it has a scale.
func styleAxis(a *plot.Axis, of axis) {
	a.Label.Text, a.Label.Padding, a.Padding = of.name, 3, 2
	a.Label.TextStyle.Font, a.Tick.Label.Font = labelText.Font, smallText.Font
	a.Tick.Length, a.Tick.Marker = 3, plot.ConstantTicks(nil)
	if !of.scaled {
		a.Width, a.Label.TextStyle.Font = 0, smallText.Font
	}
}

// DataRange implements [plot.DataRanger].
func (f *Figure) DataRange() (xmin, xmax, ymin, ymax float64) {
	if f.empty() {
		return emptySpan.lo, emptySpan.hi, emptySpan.lo, emptySpan.hi
	}
	return f.across.lo, f.across.hi, f.up.lo, f.up.hi
}

// GlyphBoxes implements [plot.GlyphBoxer], to keep room for what overhangs the range.
func (f *Figure) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	if f.empty() {
		return nil
	}
	boxes := f.box.glyphBoxes(p)
	x, y := extent(f.units)
	r := f.marks.radius(defaultWidth)
	around := vg.Rectangle{Min: vg.Point{X: -r, Y: -r}, Max: vg.Point{X: r, Y: r}}
	for _, corner := range []point{{x: x.lo, y: y.lo}, {x: x.hi, y: y.hi}} {
		boxes = append(boxes, plot.GlyphBox{X: p.X.Norm(corner.x), Y: p.Y.Norm(corner.y), Rectangle: around})
	}
	return boxes
}

// Plot implements [plot.Plotter].
func (f *Figure) Plot(c draw.Canvas, p *plot.Plot) {
	if f.empty() {
		return
	}
	sheet := f.sheet(c, p)
	f.box.draw(sheet)
	f.cloud.draw(sheet, f.dpi)
	f.drawGraph(sheet)
	if f.box == nil || f.marks.colors != nil { // In depth, a name may land on a group in front.
		f.marks.drawNames(sheet, f.units)
	}
}

// A sheet is a canvas, and the place on it of each point of a scene.
type sheet struct {
	draw.Canvas
	place func(point) vg.Point
	width vg.Length // of the whole scene, which may reach beyond the canvas
}

func (f *Figure) sheet(c draw.Canvas, p *plot.Plot) sheet {
	x, y := p.Transforms(&c)
	width := min(x(f.across.hi)-x(f.across.lo), (y(f.up.hi)-y(f.up.lo))/vg.Length(f.aspect))
	return sheet{c, func(at point) vg.Point { return vg.Point{X: x(at.x), Y: y(at.y)} }, width}
}
