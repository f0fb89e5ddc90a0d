package mapplot

import (
	"fmt"
	"image/color"
	"io"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/topomap/topomap"
)

// A Barcode draws the evidence for a topology: a bar for each component, loop
// and cavity, over the range of slack in which it is there. Long bars are the
// shape, and short ones noise. The plateau that gave the answer is shaded.
type Barcode struct {
	// Axes holds the title, the axes and the bars.
	Axes *plot.Plot
}

const mostBars = 20

// NewBarcode lays out the bars of t: of each kind, the 20 longest. The barcode
// of a nil t is empty, and saving it is an error.
func NewBarcode(t *topomap.Topology) *Barcode {
	if t == nil {
		return new(Barcode)
	}
	p := plot.New()
	p.Title.Text = fmt.Sprintf("Betti numbers %d, %d, %d", t.Betti[0], t.Betti[1], t.Betti[2])
	if !t.Conclusive {
		p.Title.Text += " (not conclusive)"
	}
	p.Title.TextStyle, p.Title.Padding = aligned(titleText, draw.XCenter, draw.YTop), 4
	styleAxis(&p.X, axis{name: fmt.Sprintf("Slack, with %s units", thousands(t.Plateau.Units)), scaled: true})
	styleAxis(&p.Y, axis{})
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, 1, 0, 3
	p.X.Tick.Marker = plot.ConstantTicks(span{0, 1}.ticks(4 * vg.Inch))

	bands := barBands{plateau: t.Plateau}
	var labels plot.ConstantTicks
	for dim, label := range []string{"Components", "Loops", "Cavities"} {
		all := slices.DeleteFunc(slices.Clone(t.Bars), func(b topomap.Bar) bool { return b.Dim != dim })
		if bands.bars[dim] = all[:min(len(all), mostBars)]; len(all) > mostBars {
			label += fmt.Sprintf("\n(%d of %s)", mostBars, thousands(len(all)))
		}
		labels = append(labels, plot.Tick{Value: 2.5 - float64(dim), Label: label})
	}
	p.Y.Tick.Marker, p.Y.Tick.Length = labels, 0
	p.Add(bands)
	return &Barcode{p}
}

// Save writes the barcode to a file, as [Figure.Save] does.
func (b *Barcode) Save(path string) error { return b.picture().save(path) }

// Encode writes the barcode in a format, as [Figure.Encode] does.
func (b *Barcode) Encode(w io.Writer, format string) error { return b.picture().encode(w, format) }

func (b *Barcode) picture() picture {
	if b == nil || b.Axes == nil {
		return picture{}
	}
	return picture{
		draw:  func(c draw.Canvas) { b.Axes.Draw(draw.Crop(c, margin, -margin, margin, -margin)) },
		width: 5 * vg.Inch, height: 3.5 * vg.Inch, dpi: defaultDPI,
	}
}

// barBands plots the bars of each dimension in a band of height 1.
type barBands struct {
	bars    [3][]topomap.Bar
	plateau topomap.Plateau
}

func (b barBands) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	fill := func(with color.Color, from, to, top, bottom float64) {
		c.SetColor(with)
		c.Fill(vg.Rectangle{Min: vg.Point{X: x(from), Y: y(bottom)}, Max: vg.Point{X: x(min(to, 1)), Y: y(top)}}.Path())
	}
	fill(rgb(0xEEEEEE), b.plateau.From, b.plateau.To, 3, 0)
	for dim, bars := range b.bars {
		top, step := float64(3-dim), 0.9/float64(max(len(bars), 10))
		fill(missingColor, 0, 1, top, top-0.005)
		for i, bar := range bars {
			at := top - 0.5 + step*(float64(len(bars))/2-float64(i))
			fill(rgb(groupColors[dim]), bar.Birth, bar.Death, at, at-0.7*step)
		}
	}
}
