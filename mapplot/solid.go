package mapplot

import (
	"cmp"
	"context"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A box is the axes of three columns: a ruled floor, and one upright edge.
type box struct {
	columns           []column
	sides             []float64 // their lengths, up to 1
	right, up, toward r3.Vec    // the viewer's directions
	grid              [][2]point
	rulers            []ruler
}

// A ruler is an edge of the box that carries a column's ticks.
type ruler struct {
	from, to point
	outward  vg.Point // of length 1 on the page
	ticks    []point
	labels   []label
}

// A label is text at an offset on the page from a point.
type label struct {
	at     point
	offset vg.Point
	style  text.Style
	text   string
}

// sideLength is about the length on the page of the box's longest side.
const sideLength vg.Length = 260

// seeSolid draws three columns in parallel projection.
func (s *scene) seeSolid(ctx context.Context, p *projection, view *View) error {
	b := newBox(p, *cmp.Or(view, &View{Azimuth: -60, Elevation: 40}))
	s.box, s.across.span, s.up.span = b, span{-2, 2}, span{-2, 2}
	err := s.fill(ctx, p, b.projectRow, func(_ int, row []float64) point { return b.projectRow(row) })
	corners := []point{b.project(0, 0, 0), b.project(0, 1, 0), b.project(1, 0, 0), b.project(1, 1, 0)}
	for _, r := range b.rulers {
		corners = append(corners, r.to)
	}
	s.frame(corners...)
	return err
}

func newBox(p *projection, view View) *box {
	b := &box{columns: p.columns, sides: p.proportions()}
	b.right, b.up, b.toward = view.directions()
	if b.sides == nil {
		b.sides = []float64{1, 1, 1}
	}
	for i := range b.columns {
		b.columns[i].span = b.columns[i].padded(padding)
	}
	b.rule()
	return b
}

// project returns the point that lies some share of the way along each side.
func (b *box) project(x, y, z float64) point {
	v := r3.Vec{X: x * b.sides[0], Y: y * b.sides[1], Z: z * b.sides[2]}
	return point{r3.Dot(v, b.right), r3.Dot(v, b.up), r3.Dot(v, b.toward)}
}

func (b *box) projectRow(row []float64) point {
	x, y, z := &b.columns[0], &b.columns[1], &b.columns[2]
	return b.project(x.share(x.of(row)), y.share(y.of(row)), z.share(z.of(row)))
}

// rule puts rulers on the floor's two lower edges and over its leftmost corner.
func (b *box) rule() {
	end := func(slope float64) float64 { // where a side is lowest
		if slope < 0 {
			return 1
		}
		return 0
	}
	tilt := func(up, toward float64) float64 { return end(up - 1e-6*toward) }
	lowX, lowY := tilt(b.up.X, b.toward.X), tilt(b.up.Y, b.toward.Y)
	leftX, leftY := end(b.right.X), end(b.right.Y)
	for _, at := range append(b.addRuler(0, func(t float64) point { return b.project(t, lowY, 0) }), 0, 1) {
		b.grid = append(b.grid, [2]point{b.project(at, 0, 0), b.project(at, 1, 0)})
	}
	for _, at := range append(b.addRuler(1, func(t float64) point { return b.project(lowX, t, 0) }), 0, 1) {
		b.grid = append(b.grid, [2]point{b.project(0, at, 0), b.project(1, at, 0)})
	}
	b.addRuler(2, func(t float64) point { return b.project(leftX, leftY, t) })
}

// addRuler adds a column's ruler, unless it is seen end on. It returns how far
// along it the ticks lie.
func (b *box) addRuler(column int, along func(share float64) point) (shares []float64) {
	c, r := b.columns[column], ruler{from: along(0), to: along(1)}
	line := r.to.flat().Sub(r.from.flat())
	length := vg.Length(math.Sqrt(float64(line.Dot(line))))
	if length < 0.06 {
		return nil
	}
	r.outward = vg.Point{X: line.Y, Y: -line.X}.Scale(1 / length)
	if r.outward.Dot(along(0.5).flat().Sub(b.project(0.5, 0.5, 0.5).flat())) < 0 {
		r.outward = r.outward.Scale(-1)
	}
	style := aligned(smallText, text.XAlignment(max(-0.5, min(r.outward.X, 0.5))-0.5), text.YAlignment(r.outward.Y/2-0.5))
	ticks := c.ticks(sideLength * length)
	for _, t := range ticks {
		shares = append(shares, c.share(t.Value))
		at := along(c.share(t.Value))
		r.ticks, r.labels = append(r.ticks, at), append(r.labels, label{at, r.outward.Scale(5), style, t.Label})
	}
	r.addName(c.name, widest(ticks))
	b.rulers = append(b.rulers, r)
	return shares
}

// addName puts a name beyond tick labels of some width. All but the shortest
// names run along the ruler.
func (r *ruler) addName(name string, width vg.Length) {
	l := label{at: between(r.from, r.to), style: aligned(labelText, text.XCenter, text.YCenter), text: wrap(labelText, name, sideLength*2/3)}
	if len([]rune(name)) > 2 {
		l.style.Rotation = math.Atan((r.to.y - r.from.y) / (r.to.x - r.from.x))
	}
	clearance := max(r.outward.X, -r.outward.X)*width + max(r.outward.Y, -r.outward.Y)*smallText.Height("0")
	l.offset = r.outward.Scale(9 + clearance + l.style.Height(l.text)/2)
	r.labels = append(r.labels, l)
}

// flat drops a point's depth.
func (p point) flat() vg.Point { return vg.Point{X: vg.Length(p.x), Y: vg.Length(p.y)} }

func (b *box) draw(s sheet) {
	if b == nil {
		return
	}
	for _, line := range b.grid {
		s.StrokeLines(draw.LineStyle{Color: color.Gray{0xE0}, Width: 0.4}, []vg.Point{s.place(line[0]), s.place(line[1])})
	}
	ink := draw.LineStyle{Color: color.Black, Width: 0.5}
	for _, r := range b.rulers {
		s.StrokeLines(ink, []vg.Point{s.place(r.from), s.place(r.to)})
		for _, at := range r.ticks {
			s.StrokeLines(ink, []vg.Point{s.place(at), s.place(at).Add(r.outward.Scale(3))})
		}
		for _, l := range r.labels {
			write(s.Canvas, l.style, s.place(l.at).Add(l.offset), l.text)
		}
	}
}

func (b *box) glyphBoxes(p *plot.Plot) (boxes []plot.GlyphBox) {
	if b == nil {
		return nil
	}
	for _, r := range b.rulers {
		for _, l := range r.labels {
			boxes = append(boxes, plot.GlyphBox{X: p.X.Norm(l.at.x), Y: p.Y.Norm(l.at.y), Rectangle: l.style.Rectangle(l.text).Add(l.offset)})
		}
	}
	return boxes
}
