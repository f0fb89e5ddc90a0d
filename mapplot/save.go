package mapplot

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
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
func (f *Figure) Save(path string) error { return f.picture().save(path) }

// Encode writes the figure in a format: "png", "svg" or "pdf", in either case
// and with or without a dot. The same figure gives the same bytes.
func (f *Figure) Encode(w io.Writer, format string) error { return f.picture().encode(w, format) }

// A picture is a drawing on a page. The zero value is that of an empty figure or barcode.
type picture struct {
	draw          func(draw.Canvas)
	width, height vg.Length
	dpi           int
}

func (f *Figure) picture() picture {
	if f.empty() {
		return picture{}
	}
	width, height := f.pageSize()
	return picture{f.Draw, width, height, f.dpi}
}

func (p picture) save(path string) error {
	var file bytes.Buffer
	if err := p.encode(&file, filepath.Ext(path)); err != nil {
		return err
	}
	return atomicfile.Write(path, file.Bytes())
}

func (p picture) encode(w io.Writer, format string) error {
	encode, err := encoder(format)
	switch {
	case err != nil:
		return err
	case p.draw == nil:
		return fmt.Errorf("%w: the picture is empty; make it with New, NewBarcode or NewHeatmap", topomap.ErrSetting)
	case w == nil:
		return &topomap.SettingError{Field: "w", Want: "a writer"}
	}
	return encode(p, w)
}

func encoder(format string) (func(picture, io.Writer) error, error) {
	switch strings.ToLower(strings.TrimPrefix(format, ".")) {
	case "png":
		return picture.encodePNG, nil
	case "svg":
		return picture.encodeSVG, nil
	case "pdf":
		return picture.encodePDF, nil
	}
	return nil, &topomap.SettingError{Field: "format", Value: `"` + format + `"`, Want: ".png, .svg or .pdf"}
}

func (p picture) encodePNG(w io.Writer) error {
	c := vgimg.NewWith(vgimg.UseWH(p.width, p.height), vgimg.UseDPI(p.dpi))
	p.draw(draw.New(c))
	var file bytes.Buffer
	if err := png.Encode(&file, c.Image()); err != nil {
		return err
	}
	const header = 33 // the signature and the chunk IHDR
	_, err := w.Write(slices.Insert(file.Bytes(), header, resolutionChunk(p.dpi)...))
	return err
}

// resolutionChunk returns PNG's chunk pHYs, from which a document takes the picture's size.
func resolutionChunk(dpi int) []byte {
	const length, metres = 9, 1
	put, perMetre := binary.BigEndian.AppendUint32, uint32(float64(dpi)/0.0254+0.5)
	body := append(put(put([]byte("pHYs"), perMetre), perMetre), metres)
	return put(append(put(nil, length), body...), crc32.ChecksumIEEE(body))
}

// svgMends name the fonts that have Liberation's measures, for viewers without
// it, and give embedded images their true type. Users' text cannot match,
// since its quotes are escaped.
var svgMends = strings.NewReplacer(
	`style="font-family:Liberation Sans;`, `style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
	`href="data:image/jpg;`, `href="data:image/png;`,
)

func (p picture) encodeSVG(w io.Writer) error {
	c := vgsvg.New(p.width, p.height)
	p.draw(draw.New(c))
	var file strings.Builder
	if _, err := c.WriteTo(&file); err != nil {
		return err
	}
	_, err := svgMends.WriteString(w, file.String())
	return err
}

func (p picture) encodePDF(w io.Writer) error {
	c := newPDFCanvas(p.width, p.height)
	p.draw(draw.NewCanvas(c, p.width, p.height))
	return c.output(w)
}
