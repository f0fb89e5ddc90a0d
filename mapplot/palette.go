package mapplot

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var (
	unitColor      = rgb(0x0B3C6E)
	linkColor      = rgb(0x0072B2)
	quietLinkColor = rgb(0x777777) // between units whose colour means something
	missingColor   = rgb(0xBBBBBB)
	rowColor       = rgb(0x8C8C8C)
)

// groupColors start with Okabe and Ito's eight, which stay apart under colour
// blindness. The others are for rows, which have no shapes to tell them apart.
var groupColors = []uint32{
	0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9, 0xD55E00, 0xF0E442, 0x000000,
	0x882255, 0x7B4FD6, 0x8C6239, 0x8FD14F, 0xEE2277, 0x20D5C4, 0x1F2A80, 0x7A8A1E, 0xBFA8FF, 0x1F5555, 0xFFB0A0, 0xB01818,
}

// safeColors is how many of groupColors need no shape or name beside them.
const safeColors = 8

// valueColors are evenly spaced stops of viridis, by van der Walt and Smith,
// whose lightness rises steadily.
var valueColors = []uint32{0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xFF}
}

// mix returns the colour a share of the way from a to b.
func mix(a, b color.RGBA, share float64) color.RGBA {
	channel := func(a, b uint8) uint8 { return uint8(float64(a)*(1-share) + float64(b)*share + 0.5) }
	return color.RGBA{channel(a.R, b.R), channel(a.G, b.G), channel(a.B, b.B), 0xFF}
}

// valueColor returns the colour a share of the way up the scale.
func valueColor(share float64) color.RGBA {
	at := max(0, min(share, 1)) * float64(len(valueColors)-1)
	below := min(int(at), len(valueColors)-2)
	return mix(rgb(valueColors[below]), rgb(valueColors[below+1]), at-float64(below))
}

// A shape is a regular polygon, or a circle if it has no corners.
type shape struct {
	corners int
	turn    float64 // to the first corner, in whole turns
}

var shapes = []shape{{}, {4, 0.125}, {3, 0.25}, {4, 0}, {3, 0.75}}

// distinctGroups is how many groups can each have a mark of their own.
var distinctGroups = safeColors * len(shapes)

// A mark is how a unit looks.
type mark struct {
	color color.RGBA
	shape shape
}

// groupMark runs through the colours, and takes the next shape after every eight.
func groupMark(n int) mark {
	return mark{rgb(groupColors[n%len(groupColors)]), shapes[n/safeColors%len(shapes)]}
}

// draw draws the mark with the area of a circle. A darker rim sets a large
// one off from its neighbours, and a pale one from the page.
func (m mark) draw(c draw.Canvas, at vg.Point, radius vg.Length) {
	path := m.shape.path(at, radius)
	c.SetColor(m.color)
	c.Fill(path)
	if radius >= 1.5 {
		c.SetLineStyle(draw.LineStyle{Color: mix(m.color, rgb(0), 0.3), Width: 0.3})
		c.Stroke(path)
	}
}

func (s shape) path(at vg.Point, radius vg.Length) vg.Path {
	var p vg.Path
	if s.corners == 0 {
		p.Move(at.Add(vg.Point{X: radius}))
		p.Arc(at, radius, 0, 2*math.Pi)
	}
	for i := range s.corners {
		n := float64(s.corners)
		corner := radius * vg.Length(math.Sqrt(2*math.Pi/(n*math.Sin(2*math.Pi/n))))
		sin, cos := math.Sincos(2 * math.Pi * (s.turn + float64(i)/n))
		p.Line(at.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(corner)))
	}
	p[0].Type = vg.MoveComp
	p.Close()
	return p
}
