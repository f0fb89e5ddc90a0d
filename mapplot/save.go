package mapplot

import (
	"bytes"
	"context"
	"image/png"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/atomicfile"
)

// Save draws g and writes the picture to a file. It is [New] and [Figure.Save].
func Save(ctx context.Context, path string, g *topomap.Graph, opts *Options) error {
	if _, err := encoder(filepath.Ext(path)); err != nil {
		return err
	}
	f, err := New(ctx, g, opts)
	if err != nil {
		return err
	}
	return f.Save(path)
}

// Save writes the figure to a file whose name ends in .png, .svg or .pdf.
// A failure leaves an earlier file as it was.
func (f *Figure) Save(path string) error {
	var file bytes.Buffer
	if err := f.Encode(&file, filepath.Ext(path)); err != nil {
		return err
	}
	return atomicfile.Write(path, file.Bytes())
}

// Encode writes the figure in a format: "png", "svg" or "pdf", in either case
// and with or without a dot. The same figure gives the same bytes.
func (f *Figure) Encode(w io.Writer, format string) error {
	encode, err := encoder(format)
	if err != nil {
		return err
	}
	return encode(f, w)
}

func encoder(format string) (func(*Figure, io.Writer) error, error) {
	switch strings.ToLower(strings.TrimPrefix(format, ".")) {
	case "png":
		return (*Figure).encodePNG, nil
	case "svg":
		return (*Figure).encodeSVG, nil
	case "pdf":
		return (*Figure).encodePDF, nil
	}
	return nil, &topomap.SettingError{Field: "the picture's format", Value: `"` + format + `"`, Want: ".png, .svg or .pdf"}
}

func (f *Figure) encodePNG(w io.Writer) error {
	c := vgimg.NewWith(vgimg.UseWH(f.pageSize()), vgimg.UseDPI(f.dpi))
	f.Draw(draw.New(c))
	return png.Encode(w, c.Image())
}

// svgMends name the fonts that have Liberation's measures, for viewers without
// it, and give embedded images their true type. Users' text cannot match,
// since its quotes are escaped.
var svgMends = strings.NewReplacer(
	`style="font-family:Liberation Sans;`, `style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
	`href="data:image/jpg;`, `href="data:image/png;`,
)

func (f *Figure) encodeSVG(w io.Writer) error {
	c := vgsvg.New(f.pageSize())
	f.Draw(draw.New(c))
	var file strings.Builder
	if _, err := c.WriteTo(&file); err != nil {
		return err
	}
	_, err := svgMends.WriteString(w, file.String())
	return err
}

func (f *Figure) encodePDF(w io.Writer) error {
	width, height := f.pageSize()
	c := newPDFCanvas(width, height)
	f.Draw(draw.NewCanvas(c, width, height))
	return c.output(w)
}
