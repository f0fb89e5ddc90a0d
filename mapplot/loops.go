package mapplot

import (
	"cmp"
	"context"
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/search"
)

// NewLoops is [New] with the loops of a topology drawn over the map, which must be
// of the same rows. The 20 largest are numbered from 1, in the order of t.Features.
func NewLoops(ctx context.Context, g *topomap.Graph, t *topomap.Topology, opts *Options) (*Figure, error) {
	f, err := New(ctx, g, opts)
	if err != nil || t == nil {
		return f, err
	}
	var cycles [][][]float64
	for _, feature := range t.Features {
		if len(feature.Cycle) > 0 {
			cycles = append(cycles, feature.Cycle)
		}
	}
	if cycles == nil {
		return f, nil
	}
	points, err := f.locate(ctx, g.Codebook(), slices.Concat(cycles...), cmp.Or(opts, new(Options)).Columns)
	if err != nil {
		return nil, err
	}
	drawn := loops{figure: f}
	for _, cycle := range cycles {
		drawn.cycles, points = append(drawn.cycles, points[:len(cycle)]), points[len(cycle):]
	}
	f.Axes.Add(drawn)
	return f, nil
}

// locate returns where rows would be drawn in a scene of the chosen columns.
func (s *scene) locate(ctx context.Context, codebook *topomap.Codebook, x [][]float64, chosen []int) ([]point, error) {
	p, err := newProjection(ctx, codebook, topomap.Rows(x))
	if err != nil {
		return nil, err
	}
	points := make([]point, len(x))
	if len(chosen) == 0 && codebook.Dim() > 3 {
		k, radius := min(6, p.units.Len), s.shortest()
		floats.Scale(3*s.across.size(), radius)
		found, err := search.New(p.units).Search(ctx, "", p.rows, k)
		for i := range len(found) / k {
			points[i] = s.among(found[i*k:][:k], radius)
		}
		return points, err
	}
	b, err := p.rows.Copy(ctx)
	if err != nil {
		return nil, err
	}
	columns := chooseColumns(codebook, chosen)
	for i := range points {
		switch row := b.Row(i); len(columns) {
		case 1:
			points[i] = point{x: columns[0].of(row)}
		case 2:
			points[i] = point{x: columns[0].of(row), y: columns[1].of(row)}
		default:
			points[i] = s.box.projectRow(row)
		}
	}
	return points, nil
}

// loops plots cycles over a figure, the first on top.
type loops struct {
	figure *Figure
	cycles [][]point
}

func (l loops) Plot(c draw.Canvas, p *plot.Plot) {
	s, haze := l.figure.sheet(c, p), newHaze(l.figure.scene)
	ink := func(loop int) color.RGBA { return rgb(loopColors[loop%len(loopColors)]) }
	for n, cycle := range slices.Backward(l.cycles) {
		for i, from := range cycle {
			to := cycle[(i+1)%len(cycle)]
			style := draw.LineStyle{Color: ink(n), Width: vg.Length(2.4 - 1.6*haze.at(between(from, to)))}
			s.StrokeLines(style, s.ClipLinesXY([]vg.Point{s.place(from), s.place(to)})...)
			if at := s.place(to); s.Contains(at) { // This rounds the joint.
				s.DrawGlyph(draw.GlyphStyle{Shape: draw.CircleGlyph{}, Color: ink(n), Radius: style.Width / 2}, at)
			}
		}
	}
	style := aligned(smallText, text.XCenter, text.YCenter)
	style.Color = color.White
	for n, cycle := range slices.Backward(l.cycles[:min(len(l.cycles), 20)]) {
		at := s.place(slices.MaxFunc(cycle, func(a, b point) int { return cmp.Compare(a.y, b.y) }))
		if at.Y = min(at.Y+5, s.Max.Y); s.Contains(at) {
			s.DrawGlyph(draw.GlyphStyle{Shape: draw.CircleGlyph{}, Color: ink(n), Radius: 5.5}, at)
			write(s.Canvas, style, at, strconv.Itoa(n+1))
		}
	}
}

// loopColors are those of groups that stand out from the map, and bear white text.
var loopColors = []uint32{0xD55E00, 0x009E73, 0xCC79A7, 0x000000, 0xE69F00}
