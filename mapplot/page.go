package mapplot

import (
	"cmp"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// margin is the blank border of a figure.
const margin vg.Length = 8

// Draw draws the whole figure in c, which may be one panel of a larger page.
// Text keeps its size, unless it would leave the map no room.
func (f *Figure) Draw(c draw.Canvas) {
	if f.empty() {
		return
	}
	c.SetColor(color.White)
	c.Fill(c.Path())
	page, ok := f.arrange(c.Size())
	if !ok {
		return
	}
	c.Push()
	defer c.Pop()
	c.Translate(c.Center().Sub(page.size.Scale(page.zoom / 2)))
	c.Scale(float64(page.zoom), float64(page.zoom))
	c.Rectangle = page.panel
	page.axes.Draw(c)
	data := page.axes.DataCanvas(c)
	top := vg.Point{X: c.Max.X, Y: max(data.Max.Y, margin+page.legend.Y)}
	f.legend.draw(c, top, page.legend.Y, f.marks.radius(f.sheet(data, page.axes).width))
}

// An arrangement places the parts of a figure.
type arrangement struct {
	axes   *plot.Plot   // a copy of Figure.Axes, with text and ticks that fit
	panel  vg.Rectangle // where it is drawn
	legend vg.Point     // the size of the legend, on its right
	size   vg.Point     // of both, with the margin
	zoom   vg.Length    // by which all of it is scaled
}

// arrange fits the figure into room, at full size if it can.
func (f *Figure) arrange(room vg.Point) (page arrangement, ok bool) {
	for zoom := vg.Length(1); zoom > 0.01 && !ok; zoom *= 0.9 {
		page, ok = f.arrangeIn(room.Scale(1 / zoom).Sub(vg.Point{X: 2 * margin, Y: 2 * margin}))
		page.zoom = zoom
	}
	return page, ok
}

// arrangeIn finds the largest map of the right proportions that fits in room,
// and reports whether it is large enough to read.
func (f *Figure) arrangeIn(room vg.Point) (page arrangement, ok bool) {
	_, page.legend = f.legend.flow(room.Y)
	if page.legend.X > room.X/2 || page.legend.Y > room.Y {
		return page, false
	}
	room.X -= page.legend.X
	x, y := span{f.Axes.X.Min, f.Axes.X.Max}.padded(0), span{f.Axes.Y.Min, f.Axes.Y.Max}.padded(0)
	aspect := vg.Length(max(0.1, min(f.aspect*(y.size()/f.up.size())/(x.size()/f.across.size()), 4)))

	size, least := room, vg.Length(30)
	if f.box != nil {
		least = sideLength / 2
	}
	for range 4 { // The text depends on the size, and the size on the text.
		page.axes = f.fitAxes(size)
		border := size.Sub(page.axes.DataCanvas(draw.Canvas{Rectangle: vg.Rectangle{Max: size}}).Size())
		width := min(room.X-border.X, (room.Y-border.Y)/aspect)
		if !(width >= least && border.X >= 0 && border.Y >= 0) {
			return page, false
		}
		size = border.Add(vg.Point{X: width, Y: width * aspect})
	}
	height := max(size.Y, page.legend.Y)
	page.panel = vg.Rectangle{Max: size}.Add(vg.Point{X: margin, Y: margin + (height-size.Y)/2})
	page.size = vg.Point{X: size.X + page.legend.X + 2*margin, Y: height + 2*margin}
	return page, true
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
	if f.across.scaled && !f.up.scaled { // gonum counts on an upright axis to make room for the first label.
		p.Y.Padding += widest(p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max)) / 2
	}
	return &p
}

// pageSize returns the size that was asked for, or else the one that is needed.
func (f *Figure) pageSize() (width, height vg.Length) {
	size := vg.Point{X: cmp.Or(f.width, defaultWidth), Y: cmp.Or(f.height, defaultHeight)}
	if page, ok := f.arrange(size); ok && page.zoom == 1 {
		size = page.size
	}
	whole := func(l vg.Length) vg.Length { return vg.Length(math.Ceil(float64(l) - 1e-6)) }
	return cmp.Or(f.width, whole(size.X)), cmp.Or(f.height, whole(size.Y))
}
