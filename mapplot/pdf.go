package mapplot

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// A pdfCanvas is a [vg.Canvas] on one PDF page. gonum's own garbles all text
// beyond ASCII, such as IFNγ or a minus sign, and stamps the file with the time.
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height float64
	fonts  map[string]bool
	images int
	noLine bool // the line width is zero, which in PDF would still draw
}

func newPDFCanvas(width, height vg.Length) *pdfCanvas {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.AddPage()
	c := &pdfCanvas{doc: doc, height: height.Points(), fonts: make(map[string]bool)}
	c.Push()
	vg.Initialize(c)
	return c
}

func (c *pdfCanvas) output(w io.Writer) error {
	c.Pop()
	return c.doc.Output(w)
}

// flip returns a point in fpdf's coordinates, which run down the page.
func (c *pdfCanvas) flip(p vg.Point) (x, y float64) { return p.X.Points(), c.height - p.Y.Points() }

func (c *pdfCanvas) Push()                 { c.doc.TransformBegin() }
func (c *pdfCanvas) Pop()                  { c.doc.TransformEnd() }
func (c *pdfCanvas) Rotate(angle float64)  { c.doc.TransformRotate(angle*180/math.Pi, 0, c.height) }
func (c *pdfCanvas) Translate(by vg.Point) { c.doc.TransformTranslate(by.X.Points(), -by.Y.Points()) }
func (c *pdfCanvas) Scale(x, y float64)    { c.doc.TransformScale(100*x, 100*y, 0, c.height) }

func (c *pdfCanvas) SetLineWidth(width vg.Length) {
	c.noLine = width <= 0
	c.doc.SetLineWidth(max(0, width.Points()))
}

func (c *pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	dashes := make([]float64, len(pattern))
	for i, d := range pattern {
		dashes[i] = d.Points()
	}
	c.doc.SetDashPattern(dashes, offset.Points())
}

func (c *pdfCanvas) SetColor(ink color.Color) {
	if ink == nil {
		ink = color.Black
	}
	n := color.NRGBAModel.Convert(ink).(color.NRGBA)
	r, g, b := int(n.R), int(n.G), int(n.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(n.A)/0xFF, "Normal")
}

func (c *pdfCanvas) Fill(p vg.Path) { c.paint(p, "F") }

func (c *pdfCanvas) Stroke(p vg.Path) {
	if !c.noLine {
		c.paint(p, "D")
	}
}

func (c *pdfCanvas) paint(path vg.Path, style string) {
	for i, part := range path {
		x, y := c.flip(part.Pos)
		switch {
		case part.Type == vg.ArcComp:
			c.arc(part, i == 0)
		case part.Type == vg.MoveComp || i == 0:
			c.doc.MoveTo(x, y)
		case part.Type == vg.LineComp:
			c.doc.LineTo(x, y)
		case part.Type == vg.CloseComp:
			c.doc.ClosePath()
		case part.Type == vg.CurveComp:
			x0, y0 := c.flip(part.Control[0])
			x1, y1 := c.flip(part.Control[len(part.Control)-1])
			if len(part.Control) == 1 { // Raise the quadratic to a cubic.
				fromX, fromY := c.doc.GetXY()
				x0, y0, x1, y1 = (fromX+2*x0)/3, (fromY+2*y0)/3, (x+2*x0)/3, (y+2*y0)/3
			}
			c.doc.CurveBezierCubicTo(x0, y0, x1, y1, x, y)
		}
	}
	if len(path) > 0 {
		c.doc.DrawPath(style)
	}
}

// arc adds an arc to the path, as a cubic curve for each quarter turn or less.
func (c *pdfCanvas) arc(a vg.PathComp, first bool) {
	pieces := max(1, math.Ceil(math.Abs(a.Angle)/(math.Pi/2)))
	step := a.Angle / pieces
	at := func(angle, tangent float64) (x, y float64) {
		sin, cos := math.Sincos(angle)
		return c.flip(a.Pos.Add(vg.Point{X: vg.Length(cos - tangent*sin), Y: vg.Length(sin + tangent*cos)}.Scale(a.Radius)))
	}
	if first {
		c.doc.MoveTo(at(a.Start, 0))
	}
	c.doc.LineTo(at(a.Start, 0))
	handle := 4 * math.Tan(step/4) / 3
	for i := range int(pieces) {
		from := a.Start + float64(i)*step
		x0, y0 := at(from, handle)
		x1, y1 := at(from+step, -handle)
		x, y := at(from+step, 0)
		c.doc.CurveBezierCubicTo(x0, y0, x1, y1, x, y)
	}
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, s string) {
	if name := face.Name(); !c.fonts[name] {
		var file bytes.Buffer
		_, err := face.Face.WriteSourceTo(nil, &file)
		c.doc.SetError(err)
		c.doc.AddUTF8FontFromBytes(name, "", file.Bytes())
		c.fonts[name] = true
	}
	c.doc.SetFont(face.Name(), "", face.Font.Size.Points())
	x, y := c.flip(at)
	c.doc.Text(x, y, strings.Map(func(r rune) rune {
		if r > 0xFFFF { // fpdf has two bytes for a character.
			return '?'
		}
		return r
	}, s))
}

func (c *pdfCanvas) DrawImage(r vg.Rectangle, img image.Image) {
	var file bytes.Buffer
	c.doc.SetError(png.Encode(&file, img))
	c.images++
	name, options := strconv.Itoa(c.images), fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	c.doc.RegisterImageOptionsReader(name, options, &file)
	x, y := c.flip(vg.Point{X: r.Min.X, Y: r.Max.Y})
	c.doc.ImageOptions(name, x, y, r.Size().X.Points(), r.Size().Y.Points(), false, options, 0, "")
}
