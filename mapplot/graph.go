package mapplot

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A stroke is a unit or a link, in the order of drawing.
type stroke struct {
	at   point
	unit int // -1 for a link
	link link
}

// drawGraph draws the links and the units, from back to front.
func (f *Figure) drawGraph(s sheet) {
	haze, radius := newHaze(f.scene), f.marks.radius(s.width)
	width := max(0.2, min(0.35*f.marks.plainRadius(s.width), 0.8))
	ink, opacity := linkColor, f.linkOpacity(float64(width/s.width))
	if f.marks.coloured() {
		ink = quietLinkColor
	}
	if f.marks.overRows {
		opacity /= 2
	}
	for _, next := range f.strokes(haze) {
		fade := haze.at(next.at)
		if next.unit < 0 {
			l := next.link
			style := draw.LineStyle{Color: translucent(ink, opacity*(1-fade)*l.weight), Width: width * vg.Length(1-0.4*fade)}
			s.StrokeLines(style, s.ClipLinesXY([]vg.Point{s.place(f.units[l.i]), s.place(f.units[l.j])})...)
		} else if at := s.place(next.at); s.Contains(at) {
			mark := f.marks.of(next.unit)
			mark.color = faded(mark.color, fade*f.marks.fading())
			mark.draw(s.Canvas, at, f.marks.scale(next.unit, radius)*vg.Length(1-f.marks.shrinking()*fade))
		}
	}
}

// linkOpacity thins the ink of links so many and long that they would blot out
// the units. Their width is a share of the scene's.
func (s *scene) linkOpacity(width float64) float64 {
	const mostInk = 0.12 // as a share of the scene's area
	ink := 0.0
	for _, l := range s.links {
		ink += s.length(l) * width * l.weight / s.aspect
	}
	return max(0.15, min(mostInk/ink, 1))
}

// strokes returns the far before the near. In a flat scene it returns faint
// links, firm links, large units and then small ones, so that none is lost.
func (f *Figure) strokes(h *haze) []stroke {
	all := make([]stroke, 0, len(f.links)+len(f.units))
	for _, l := range f.links {
		all = append(all, stroke{between(f.units[l.i], f.units[l.j]), -1, l})
	}
	for u, at := range f.units {
		all = append(all, stroke{at: at, unit: u})
	}
	order := func(s stroke) float64 {
		switch {
		case h != nil && s.unit < 0:
			return s.at.near - h.cell // behind its own ends
		case h != nil:
			return s.at.near
		case s.unit < 0:
			return s.link.weight - 2
		}
		return 1 / float64(f.marks.scale(s.unit, maxSizedRadius))
	}
	slices.SortStableFunc(all, func(a, b stroke) int { return cmp.Compare(order(a), order(b)) })
	return all
}

// faded moves a colour a share of the way to white.
func faded(c color.RGBA, share float64) color.RGBA { return mix(c, rgb(0xFFFFFF), share) }

// translucent gives a colour one of 51 opacities; a PDF needs an object for each.
func translucent(c color.RGBA, opacity float64) color.NRGBA {
	return color.NRGBA{c.R, c.G, c.B, 5 * uint8(max(1, 51*opacity+0.5))}
}
