package main

import (
	"bytes"
	"context"
	"image"
	"image/color"
	imagedraw "image/draw"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/topomap/topomap"
)

// walls are those of a made-up floor of 14 by 10 m, each from (x, y) to (x, y):
// three rooms on either side of a corridor, with a pillar in the largest.
var walls = [][4]float64{
	{0, 0, 14, 0}, {14, 0, 14, 10}, {14, 10, 0, 10}, {0, 10, 0, 0},
	{0, 4, 2.6, 4}, {3.8, 4, 7.4, 4}, {8.6, 4, 9.6, 4}, {10.8, 4, 14, 4}, {4.5, 0, 4.5, 4}, {9, 0, 9, 4},
	{0, 6, 0.6, 6}, {1.8, 6, 4.4, 6}, {5.6, 6, 12.2, 6}, {13.4, 6, 14, 6}, {3.5, 6, 3.5, 10}, {10, 6, 10, 10},
	{6.6, 7.6, 7.4, 7.6}, {7.4, 7.6, 7.4, 8.4}, {7.4, 8.4, 6.6, 8.4}, {6.6, 8.4, 6.6, 7.6},
}

// stops are the places from which the robot scans.
var stops = [][2]float64{
	{1, 1}, {3.2, 3}, {3.2, 5}, {1.2, 5}, {1.2, 7}, {2, 9}, {5, 5}, {5, 7}, {6, 9}, {9, 8},
	{8, 5}, {8, 3}, {6, 1.5}, {10.2, 5}, {10.2, 3}, {12.5, 1.5}, {12.8, 5}, {12.8, 7}, {11, 9},
}

// floor draws the maps of docs/streams.md, without Clear and with it.
func floor(ctx context.Context, name string) {
	const metre, margin = 30, 10 // in points
	page := vgimg.NewWith(vgimg.UseWH(2*(14*metre+2*margin), 10*metre+2*margin+18), vgimg.UseDPI(108))
	canvas, orange := draw.New(page), color.RGBA{R: 0xd5, G: 0x5e, A: 0xff}
	for i, title := range []string{"Learn alone", "Learn and Clear"} {
		corner := vg.Point{X: vg.Length(margin + i*(14*metre+2*margin)), Y: margin}
		place := func(x, y float64) vg.Point {
			return vg.Point{X: vg.Length(x), Y: vg.Length(y)}.Scale(metre).Add(corner)
		}
		g := mapFloor(ctx, i == 1)
		units := g.Codebook().Units()
		unit := func(u int) vg.Point { return place(units.At(u, 0), units.At(u, 1)) }
		for _, link := range g.Links() {
			canvas.StrokeLines(draw.LineStyle{Color: palette[4], Width: 0.8}, []vg.Point{unit(link.I), unit(link.J)})
		}
		for _, w := range walls {
			canvas.StrokeLines(draw.LineStyle{Color: color.Black, Width: 2}, []vg.Point{place(w[0], w[1]), place(w[2], w[3])})
		}
		ends, err := g.Codebook().Search(ctx, mat.NewDense(2, 2, []float64{1, 1, 11, 9}), 1)
		check(err)
		goal := g.Node(int64(ends[1].Unit))
		tree, _ := path.AStar(g.Node(int64(ends[0].Unit)), goal, g, nil)
		route, _ := tree.To(goal.ID())
		var line []vg.Point
		for _, node := range route {
			line = append(line, unit(int(node.ID())))
		}
		canvas.StrokeLines(draw.LineStyle{Color: orange, Width: 2.5}, line)
		for _, end := range ends {
			canvas.DrawGlyph(draw.GlyphStyle{Color: orange, Radius: 4, Shape: draw.CircleGlyph{}}, unit(end.Unit))
		}
		style := plot.New().Title.TextStyle
		style.Font.Variant, style.Font.Size, style.YAlign = "Sans", 14, draw.YBottom
		canvas.FillText(style, place(7, 10.2), title)
	}
	colours := append(color.Palette{color.Black, color.Gray{Y: 0x80}, orange, color.RGBA{R: 0xea, G: 0xae, B: 0x80, A: 0xff},
		color.RGBA{R: 0xcc, G: 0xdb, B: 0xe5, A: 0xff}}, palette...)
	small := image.NewPaletted(page.Image().Bounds(), colours)
	imagedraw.Draw(small, small.Rect, page.Image(), image.Point{}, imagedraw.Src)
	var file bytes.Buffer
	check(png.Encode(&file, small))
	check(os.WriteFile(name, file.Bytes(), 0o644))
}

// mapFloor learns the free space that a laser sees all round from each stop.
func mapFloor(ctx context.Context, clear bool) *topomap.Graph {
	const beams = 720
	gas, err := topomap.NewGrowingGas(2, &topomap.GrowingOptions{Resolution: 0.3})
	check(err)
	random := rand.New(rand.NewPCG(1, 0))
	var scans []mat.Matrix // the hits of each
	for _, stop := range slices.Repeat(stops, 3) {
		var free, hits [][]float64
		for beam := range beams {
			sin, cos := math.Sincos(2 * math.Pi * (float64(beam) + random.Float64()) / beams)
			at := func(d float64) []float64 { return []float64{stop[0] + d*cos, stop[1] + d*sin} }
			depth := toWall(r2.Vec{X: stop[0], Y: stop[1]}, r2.Vec{X: cos, Y: sin})
			hits = append(hits, at(depth))
			for range int(100*depth*depth*math.Pi/beams + random.Float64()) {
				free = append(free, at((depth-0.1)*math.Sqrt(random.Float64())))
			}
		}
		scans = append(scans, topomap.Rows(hits))
		if check(gas.Learn(ctx, topomap.Rows(free))); clear {
			check(gas.Clear(ctx, topomap.Stack(scans[max(0, len(scans)-5):]...), 0.15))
		}
	}
	return gas.Graph()
}

// toWall returns the distance along a ray to the first wall.
func toWall(from, ray r2.Vec) float64 {
	depth := math.Inf(1)
	for _, w := range walls {
		start, along := r2.Sub(r2.Vec{X: w[0], Y: w[1]}, from), r2.Vec{X: w[2] - w[0], Y: w[3] - w[1]}
		d, share := r2.Cross(start, along)/r2.Cross(ray, along), r2.Cross(start, ray)/r2.Cross(ray, along)
		if d > 0 && share >= 0 && share <= 1 {
			depth = min(depth, d)
		}
	}
	return depth
}
