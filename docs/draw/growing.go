package main

import (
	"bytes"
	"context"
	"image"
	"image/color"
	imagedraw "image/draw"
	"image/gif"
	"os"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

const side = 320 // in pixels, and in points

var (
	ground = color.Gray{Y: 0xe6}
	ink    = color.RGBA{R: 0x00, G: 0x5a, B: 0x96, A: 0xff}
	// palette has the background, the ground, and the blends of that with the ink.
	palette = color.Palette{
		color.White, ground, ink,
		color.RGBA{R: 0x4d, G: 0x89, B: 0xb1, A: 0xff}, color.RGBA{R: 0x99, G: 0xb7, B: 0xcb, A: 0xff},
	}
)

// growing draws the animation of docs/streams.md.
func growing(ctx context.Context, name string) {
	gas, err := topomap.NewGrowingGas(2, &topomap.GrowingOptions{MaxUnits: 100, InsertEvery: 300})
	check(err)
	var film gif.GIF
	for frame := range 24 {
		// Later frames are longer, since a large map changes slowly.
		check(gas.Learn(ctx, manifold.TwoRegions(300+100*frame, uint64(frame))))
		film.Image, film.Delay = append(film.Image, picture(gas.Graph())), append(film.Delay, 25)
	}
	film.Delay[len(film.Delay)-1] = 250
	var file bytes.Buffer
	check(gif.EncodeAll(&file, &film))
	check(os.WriteFile(name, file.Bytes(), 0o644))
}

// picture draws a map over the two regions.
func picture(g *topomap.Graph) *image.Paletted {
	const margin = 8
	page := vgimg.NewWith(vgimg.UseWH(side, side), vgimg.UseDPI(72))
	for y := range side {
		for x := range side {
			if manifold.InTwoRegions(float64(x-margin)/(side-2*margin), 1-float64(y-margin)/(side-2*margin)) {
				page.Image().Set(x, y, ground)
			}
		}
	}
	canvas, units := draw.New(page), g.Codebook().Units()
	place := func(unit int) vg.Point {
		at := vg.Point{X: vg.Length(units.At(unit, 0)), Y: vg.Length(units.At(unit, 1))}
		return at.Scale(side - 2*margin).Add(vg.Point{X: margin, Y: margin})
	}
	for _, link := range g.Links() {
		canvas.StrokeLines(draw.LineStyle{Color: ink, Width: 1}, []vg.Point{place(link.I), place(link.J)})
	}
	for unit := range g.Codebook().Len() {
		canvas.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: 3, Shape: draw.CircleGlyph{}}, place(unit))
	}
	frame := image.NewPaletted(page.Image().Bounds(), palette)
	imagedraw.Draw(frame, frame.Rect, page.Image(), image.Point{}, imagedraw.Src)
	return frame
}
