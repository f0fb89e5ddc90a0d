package mapplot

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"math"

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
	// coordinates are the rows' own.
	Axes *plot.Plot

	*scene
	marks         *marks
	legend        legend
	width, height vg.Length // of the page; zero to fit
	dpi           int
}

// margin is the blank border of a figure.
const margin vg.Length = 8

// New lays out a figure of g. It reads Options.Rows once or twice, and keeps
// 8 bytes for each.
func New(ctx context.Context, g *topomap.Graph, opts *Options) (*Figure, error) {
	if g == nil || g.Codebook() == nil {
		return nil, fmt.Errorf("%w: the graph is empty", topomap.ErrTooFewUnits)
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
	f.legend = newLegend(f.marks, s.cloud)
	f.Axes.BackgroundColor = nil
	f.Axes.Title.Text, f.Axes.Title.TextStyle = printable(opts.Title), aligned(titleText, draw.XCenter, draw.YTop)
	f.Axes.Title.Padding = 4
	styleAxis(&f.Axes.X, s.across)
	styleAxis(&f.Axes.Y, s.up)
	f.Axes.Add(f)
	return f, nil
}

// styleAxis labels an axis, and hides its line and ticks unless it has a scale.
func styleAxis(a *plot.Axis, of axis) {
	a.Label.Text, a.Label.Padding, a.Padding = of.name, 3, 2
	a.Label.TextStyle.Font, a.Tick.Label.Font = labelText.Font, smallText.Font
	a.Tick.Length, a.Tick.Marker = 3, plot.ConstantTicks(nil)
	if !of.scaled {
		a.Width, a.Label.TextStyle.Font = 0, smallText.Font
	}
}

// Draw draws the whole figure in c, which may be one panel of a larger page.
func (f *Figure) Draw(c draw.Canvas) {
	c.FillPolygon(color.White, []vg.Point{c.Min, {X: c.Max.X, Y: c.Min.Y}, c.Max, {X: c.Min.X, Y: c.Max.Y}})
	page := f.arrange(c.Size())
	origin := c.Min.Add(c.Size().Sub(page.size).Scale(0.5))
	panel := draw.Canvas{Canvas: c.Canvas, Rectangle: page.panel.Add(origin)}
	page.axes.Draw(panel)
	data := page.axes.DataCanvas(panel)
	top := max(data.Max.Y, panel.Min.Y+page.legend.Y)
	f.legend.draw(c, vg.Point{X: panel.Max.X, Y: top}, page.legend.Y, f.marks.radius(f.sheet(data, page.axes).width))
}

// An arrangement places the parts of a figure.
type arrangement struct {
	axes   *plot.Plot   // a copy of Figure.Axes, with text and ticks that fit
	panel  vg.Rectangle // where it is drawn
	legend vg.Point     // the size of the legend, on its right
	size   vg.Point     // of both, with the margin
}

// arrange finds the largest map of the right proportions that fits in room.
func (f *Figure) arrange(room vg.Point) arrangement {
	room = room.Sub(vg.Point{X: 2 * margin, Y: 2 * margin})
	legend := f.legend.size(room.Y)
	room.X = max(room.X-legend.X, room.X/3)
	aspect := vg.Length(f.aspect * (f.Axes.Y.Max - f.Axes.Y.Min) / f.up.size() * f.across.size() / (f.Axes.X.Max - f.Axes.X.Min))

	var axes *plot.Plot
	size := room
	for range 4 { // The text depends on the size, and the size on the text.
		axes = f.fitAxes(size)
		border := size.Sub(axes.DataCanvas(draw.Canvas{Rectangle: vg.Rectangle{Max: size}}).Size())
		width := max(1, min(room.X-border.X, (room.Y-border.Y)/aspect))
		size = border.Add(vg.Point{X: width, Y: width * aspect})
	}
	height := max(size.Y, legend.Y)
	return arrangement{
		axes: axes, legend: legend,
		panel: vg.Rectangle{Max: size}.Add(vg.Point{X: margin, Y: margin + (height-size.Y)/2}),
		size:  vg.Point{X: size.X + legend.X + 2*margin, Y: height + 2*margin},
	}
}

// fitAxes returns a copy of the axes whose text and ticks suit a size.
func (f *Figure) fitAxes(size vg.Point) *plot.Plot {
	p := *f.Axes
	p.Title.Text = wrap(p.Title.TextStyle, p.Title.Text, size.X)
	fit := func(a *plot.Axis, of axis, length vg.Length) {
		a.Label.Text = wrap(a.Label.TextStyle, a.Label.Text, length*0.85)
		if ticks, ok := a.Tick.Marker.(plot.ConstantTicks); ok && ticks == nil && of.scaled {
			a.Tick.Marker = plot.ConstantTicks(span{a.Min, a.Max}.ticks(length * 0.85))
		}
	}
	fit(&p.X, f.across, size.X)
	fit(&p.Y, f.up, size.Y)
	return &p
}

// pageSize returns the size that was asked for, or else the one that is needed.
func (f *Figure) pageSize() (width, height vg.Length) {
	need := f.arrange(vg.Point{X: cmp.Or(f.width, defaultWidth), Y: cmp.Or(f.height, defaultHeight)}).size
	whole := func(l vg.Length) vg.Length { return vg.Length(math.Ceil(float64(l) - 1e-6)) }
	return cmp.Or(f.width, whole(need.X)), cmp.Or(f.height, whole(need.Y))
}

// DataRange implements [plot.DataRanger].
func (f *Figure) DataRange() (xmin, xmax, ymin, ymax float64) {
	return f.across.lo, f.across.hi, f.up.lo, f.up.hi
}

// GlyphBoxes implements [plot.GlyphBoxer], to keep room for what overhangs the range.
func (f *Figure) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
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
	sheet := f.sheet(c, p)
	f.box.draw(sheet)
	f.cloud.draw(sheet, f.dpi)
	f.drawGraph(sheet)
	f.marks.drawNames(sheet, f.units)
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
