package mapplot

import (
	"cmp"
	"image/color"
	"io"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/topomap/topomap"
)

// SurfaceOptions say how a mesh is drawn. A nil pointer, like each zero field,
// means the default.
type SurfaceOptions struct {
	// Title is written above the mesh.
	Title string
	// View is the direction from which the mesh is seen. Nil means an azimuth
	// of -60° and an elevation of 25°, or from above for two columns.
	View *View
	// YUp stands the mesh on its second column, as modelling programs do, and
	// not on its third. The view's angles turn with it.
	YUp bool
	// Width, Height and DPI are as in [Options].
	Width, Height vg.Length
	DPI           int
}

// A SurfaceFigure is a shaded mesh that is ready to draw. It shows the vertices'
// colours if there are any, and otherwise the faces' fronts in sand and their
// backs in blue. Edges are drawn where there is room for them. In SVG and PDF
// the mesh is an image. The figure keeps none of its input.
type SurfaceFigure struct {
	vertices []r3.Vec // across, up and towards the viewer, about the origin
	size     r3.Vec   // of their range, with 1 for the longer of the first two
	colors   []color.RGBA
	faces    [][3]int
	opts     SurfaceOptions
}

// SaveSurface draws s and writes the picture to a file. It is [NewSurface] and [SurfaceFigure.Save].
func SaveSurface(path string, s *topomap.Surface, opts *SurfaceOptions) error {
	f, err := NewSurface(s, opts)
	if err != nil {
		return err
	}
	return f.Save(path)
}

// NewSurface lays out a figure of s, in parallel projection.
func NewSurface(s *topomap.Surface, opts *SurfaceOptions) (*SurfaceFigure, error) {
	opts = cmp.Or(opts, new(SurfaceOptions))
	page := Options{View: opts.View, Width: opts.Width, Height: opts.Height, DPI: opts.DPI}
	if err := cmp.Or(s.Check(), page.checkView(3), page.checkPage()); err != nil {
		return nil, err
	}
	n, cols := s.Vertices.Dims()
	view := View{Azimuth: -60, Elevation: 25}
	if cols == 2 {
		view = View{Azimuth: -90, Elevation: 90}
	}
	right, up, toward := cmp.Or(opts.View, &view).directions()
	f := &SurfaceFigure{colors: append(s.Colors[:0:0], s.Colors...), faces: append(s.Faces[:0:0], s.Faces...), opts: *opts}
	x, y := emptySpan, emptySpan
	for v := range n {
		var row [3]float64
		for c := range cols {
			row[c] = s.Vertices.At(v, c) - s.Vertices.At(0, c)
		}
		p := r3.Vec{X: row[0], Y: row[1], Z: row[2]}
		if opts.YUp {
			p.Y, p.Z = -p.Z, p.Y
		}
		p = r3.Vec{X: r3.Dot(p, right), Y: r3.Dot(p, up), Z: r3.Dot(p, toward)}
		x.add(p.X)
		y.add(p.Y)
		f.vertices = append(f.vertices, p)
	}
	scale := 1 / math.Max(math.Max(x.size(), y.size()), 1e-300)
	for v, p := range f.vertices {
		f.vertices[v] = r3.Scale(scale, r3.Sub(p, r3.Vec{X: x.at(0.5), Y: y.at(0.5)}))
	}
	f.size = r3.Vec{X: max(x.size()*scale, 0.4), Y: max(y.size()*scale, 0.4)}
	return f, nil
}

// Save is as [Figure.Save].
func (f *SurfaceFigure) Save(path string) error { return f.picture().save(path) }

// Encode is as [Figure.Encode].
func (f *SurfaceFigure) Encode(w io.Writer, format string) error {
	return f.picture().encode(w, format)
}

func (f *SurfaceFigure) picture() picture {
	if f == nil || f.vertices == nil {
		return picture{}
	}
	page := vg.Point{X: cmp.Or(f.opts.Width, defaultWidth), Y: cmp.Or(f.opts.Height, defaultHeight)}
	scale := min(page.X/vg.Length(f.size.X), page.Y/vg.Length(f.size.Y))
	fitted := func(side float64) vg.Length { return vg.Length(math.Ceil(float64(scale)*side - 1e-6)) }
	return picture{f.Draw, cmp.Or(f.opts.Width, fitted(f.size.X)), cmp.Or(f.opts.Height, fitted(f.size.Y)), cmp.Or(f.opts.DPI, defaultDPI)}
}

// Draw draws the figure in c, which may be one panel of a larger page.
func (f *SurfaceFigure) Draw(c draw.Canvas) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -margin, margin, -margin)
	if f == nil {
		return
	}
	if f.opts.Title != "" {
		title := wrap(titleText, printable(f.opts.Title), c.Size().X)
		write(c, aligned(titleText, draw.XCenter, draw.YTop), vg.Point{X: c.Center().X, Y: c.Max.Y}, title)
		c.Max.Y -= titleText.Height(title) + margin
	}
	dpi := float64(cmp.Or(f.opts.DPI, defaultDPI))
	if width, height := int(c.Size().X.Dots(dpi)), int(c.Size().Y.Dots(dpi)); width > 0 && height > 0 {
		c.DrawImage(c.Rectangle, f.shade(width, height))
	}
}
