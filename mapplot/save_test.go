package mapplot

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

func encoded(f *Figure, format string) []byte {
	var file bytes.Buffer
	if err := f.Encode(&file, format); err != nil {
		panic(err)
	}
	return file.Bytes()
}

var awkwardTexts = []string{`</text><script>`, `=A1&"b"`, `$\alpha$ %d`, `(IFNγ) \ µm`}

func withAwkwardText(t *testing.T) *Figure {
	g := chain(topomap.Space{}, blobs(2, 2, 2), awkwardTexts[:2]...)
	return must(New(t.Context(), g, &Options{Title: awkwardTexts[2], Groups: []int{0, 1}, GroupNames: []string{awkwardTexts[3], "a\x00\xff😀"}}))
}

func TestTextStaysTextInSVG(t *testing.T) {
	var texts []string
	for d := xml.NewDecoder(bytes.NewReader(encoded(withAwkwardText(t), "svg"))); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if s, ok := token.(xml.CharData); ok {
			texts = append(texts, string(s))
		}
	}
	page{texts: texts}.wantTexts(t, append(awkwardTexts, "a \uFFFD😀")...)
}

func TestTextStaysTextInPDF(t *testing.T) {
	c := newPDFCanvas(400, 400)
	c.doc.SetCompression(false)
	var file bytes.Buffer
	withAwkwardText(t).Draw(draw.NewCanvas(c, 400, 400))
	if err := c.output(&file); err != nil {
		t.Fatal(err)
	}
	escape := strings.NewReplacer(`\`, `\\`, `(`, `\(`, `)`, `\)`)
	for _, s := range append(awkwardTexts, "a \uFFFD?") {
		var bigEndian []byte
		for _, code := range utf16.Encode([]rune(s)) {
			bigEndian = append(bigEndian, byte(code>>8), byte(code))
		}
		if !strings.Contains(file.String(), "("+escape.Replace(string(bigEndian))+") Tj") {
			t.Errorf("%q is not shown as one string", s)
		}
	}
}

func TestSameBytesOnAnyWorkers(t *testing.T) {
	x := blobs(maxDots+1, 5, 1)
	g := hebb(x, 300)
	figure := func(workers int, seed uint64) *Figure {
		return must(New(topomap.WithWorkers(t.Context(), workers), g, &Options{Rows: x, Seed: seed, DPI: 50}))
	}
	one, many, other := figure(1, 0), figure(7, 0), figure(1, 1)
	x.Zero() // A figure keeps none of its input.
	for _, format := range []string{"png", "svg", "pdf"} {
		if !bytes.Equal(encoded(one, format), encoded(many, format)) {
			t.Errorf("%s depends on the workers", format)
		}
	}
	if slices.Equal(one.units, other.units) {
		t.Error("the seed changes nothing")
	}
	if svg := string(encoded(one, "svg")); !strings.Contains(svg, "data:image/png;") || !strings.Contains(svg, ",sans-serif;") {
		t.Error("the SVG lacks its image's type, or a font to fall back on")
	}
}

func TestSave(t *testing.T) {
	t.Chdir(t.TempDir())
	g := chainOf([]float64{0, 0}, []float64{1, 1})
	for name, start := range map[string]string{"a.PNG": "\x89PNG", "a.svg": "<?xml", "a.pdf": "%PDF"} {
		if err := Save(t.Context(), name, g, &Options{Width: 3 * vg.Inch, Height: 2 * vg.Inch, DPI: 300}); err != nil {
			t.Fatal(err)
		}
		if !bytes.HasPrefix(must(os.ReadFile(name)), []byte(start)) {
			t.Errorf("%s does not start with %q", name, start)
		}
	}
	before := must(os.ReadFile("a.PNG"))
	if size := must(png.DecodeConfig(bytes.NewReader(before))); size.Width != 900 || size.Height != 600 {
		t.Errorf("got %d by %d pixels, want 900 by 600", size.Width, size.Height)
	}
	if !bytes.Contains(before, []byte("pHYs\x00\x00\x2e\x23\x00\x00\x2e\x23\x01")) {
		t.Error("the file does not say 11,811 pixels to a metre")
	}

	if err := Save(t.Context(), "a.PNG", g, &Options{Groups: []int{}}); err == nil || !bytes.Equal(before, must(os.ReadFile("a.PNG"))) {
		t.Errorf("got %v, or the earlier file changed", err)
	}
	if err := Save(t.Context(), "a.gif", g, nil); !errors.Is(err, topomap.ErrSetting) || !strings.Contains(err.Error(), `".gif", want .png, .svg or .pdf`) {
		t.Errorf("got %v for an unknown format", err)
	}
	if err := Save(t.Context(), filepath.Join("missing", "a.png"), g, nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v for a missing folder", err)
	}
	if files := must(os.ReadDir(".")); len(files) != 3 {
		t.Errorf("the folder holds %v", files)
	}
}

// BenchmarkSave draws 5,000 units over a million rows.
func BenchmarkSave(b *testing.B) {
	const units, rows = 5000, 1_000_000
	for _, x := range []*mat.Dense{manifold.TwoRegions(rows, 1), manifold.Torus(rows, 1), blobs(rows, 30, 12)} {
		g := hebb(x, units)
		opts := &Options{Rows: x, Groups: must(g.Clusters(12)), Size: Counts(must(g.Codebook().Assign(b.Context(), x)))}
		for _, format := range []string{"png", "svg", "pdf"} {
			b.Run(fmt.Sprintf("columns=%d/%s", g.Codebook().Dim(), format), func(b *testing.B) {
				b.ReportAllocs()
				path := filepath.Join(b.TempDir(), "map."+format)
				for b.Loop() {
					if err := Save(b.Context(), path, g, opts); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}
