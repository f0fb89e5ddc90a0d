package mapplot

import (
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/plot/vg"
)

// A cloud is the rows beneath a map.
type cloud struct {
	x, y   span
	shares [][2]float32 // of the way along x and y, so that no offset costs precision
	of     int          // the rows that these stand for
	picks  []int        // which of them these are; nil for all
	units  []int32      // the nearest unit of each, if it is needed
	colors []color.RGBA // nil for grey
}

// maxDots is the most rows that are drawn one by one.
const maxDots = 6000

func newCloud(s *scene, n, of int) *cloud {
	return &cloud{x: s.across.span, y: s.up.span, shares: make([][2]float32, n), of: of}
}

func (c *cloud) set(row int, at point) {
	c.shares[row] = [2]float32{float32(c.x.share(at.x)), float32(c.y.share(at.y))}
}

// paint gives the rows the colours of their own numbers, or else of their groups.
func (c *cloud) paint(m *marks, opts *Options) {
	if !m.overRows {
		return
	}
	c.colors = make([]color.RGBA, len(c.shares))
	for i := range c.colors {
		switch {
		case opts.Color.Rows == nil:
			c.colors[i] = m.of(int(c.units[i])).color
		case c.picks == nil:
			c.colors[i] = m.colors.color(m.colors.place(opts.Color.Rows[i]))
		default:
			c.colors[i] = m.colors.color(m.colors.place(opts.Color.Rows[c.picks[i]]))
		}
	}
	c.picks, c.units = nil, nil
}

func (c *cloud) point(shares [2]float32) point {
	return point{x: c.x.at(float64(shares[0])), y: c.y.at(float64(shares[1]))}
}

// corners returns two points that span the cloud, or none if it is nil.
func (c *cloud) corners() []point {
	if c == nil {
		return nil
	}
	lo, hi := c.shares[0], c.shares[0]
	for _, s := range c.shares {
		lo, hi = [2]float32{min(lo[0], s[0]), min(lo[1], s[1])}, [2]float32{max(hi[0], s[0]), max(hi[1], s[1])}
	}
	return []point{c.point(lo), c.point(hi)}
}

func (c *cloud) caption() string {
	if len(c.shares) < c.of {
		return thousands(len(c.shares)) + " of " + thousands(c.of) + " rows"
	}
	return counted(c.of, "row")
}

func (c *cloud) draw(s sheet, dpi int) {
	if c == nil || !(s.Size().X > 0 && s.Size().Y > 0) {
		return
	}
	if len(c.shares) > maxDots {
		s.DrawImage(s.Rectangle, c.count(s, dpi).shade())
		return
	}
	s.SetColor(faded(rowColor, 0.3))
	radius := vg.Length(max(0.7, min(30/math.Sqrt(float64(len(c.shares))), 1.5)))
	for i, shares := range c.shares {
		if at := s.place(c.point(shares)); s.Contains(at) {
			if c.colors != nil {
				s.SetColor(faded(c.colors[i], 0.25))
			}
			s.Fill(shape{}.path(at, radius))
		}
	}
}

// A density is the rows that fall on each pixel, from the top left.
type density struct {
	width, height int
	counts        []float64
	colors        []color.RGBA // of one of the rows on or beside each pixel; nil for grey
}

// count spreads each row over a dot three pixels across.
func (c *cloud) count(s sheet, dpi int) *density {
	perPoint := float64(min(dpi, defaultDPI)) / float64(vg.Inch)
	d := &density{width: int(float64(s.Size().X)*perPoint) + 1, height: int(float64(s.Size().Y)*perPoint) + 1}
	d.counts = make([]float64, d.width*d.height)
	across, down := vg.Length(d.width)/s.Size().X, vg.Length(d.height)/s.Size().Y
	if c.colors != nil {
		d.colors = make([]color.RGBA, len(d.counts))
	}
	rng := rand.New(rand.NewPCG(0, 0))
	for i, shares := range c.shares {
		at := s.place(c.point(shares))
		if x, y := (at.X-s.Min.X)*across, (s.Max.Y-at.Y)*down; x >= 0 && y >= 0 && x < vg.Length(d.width) && y < vg.Length(d.height) {
			pixel := int(y)*d.width + int(x)
			// Each row on a pixel is as likely to colour it, whatever their order.
			if d.counts[pixel]++; d.colors != nil && rng.Float64()*d.counts[pixel] < 1 {
				d.colors[pixel] = c.colors[i]
			}
		}
	}
	d.blur(1)
	d.blur(d.width)
	return d
}

// blur shares each count with the pixels a step before and after it.
func (d *density) blur(step int) {
	sharp := slices.Clone(d.counts)
	for i := step; i < len(sharp); i++ {
		if step > 1 || i%d.width > 0 {
			d.counts[i] += 0.75 * sharp[i-step]
			d.counts[i-step] += 0.75 * sharp[i]
			if d.colors != nil && sharp[i] == 0 && sharp[i-step] > 0 {
				d.colors[i] = d.colors[i-step]
			} else if d.colors != nil && sharp[i-step] == 0 && sharp[i] > 0 {
				d.colors[i-step] = d.colors[i]
			}
		}
	}
}

// shade returns an image in which a lone row shows, and the shade deepens with
// the logarithm of the count. It has few levels, which keeps files small.
func (d *density) shade() image.Image {
	const levels = 6
	var occupied []float64
	for i := 0; i < len(d.counts); i += 7 {
		if d.counts[i] > 0 {
			occupied = append(occupied, d.counts[i])
		}
	}
	// Where rows are mostly alone they are darker, or they would be lost.
	full := max(4, quantile(occupied, 0.99))
	lone, darkest := max(0.2, 0.55/max(1, quantile(occupied, 0.5))), 0.55
	if d.colors != nil {
		lone, darkest = 0.55, 0.85
	}
	img := image.NewNRGBA(image.Rect(0, 0, d.width, d.height))
	for i, n := range d.counts {
		opacity := lone * n
		if n > 1 {
			opacity = lone + (darkest-lone)*math.Round(levels*min(1, math.Log(n)/math.Log(full)))/levels
		}
		ink := rowColor
		if d.colors != nil && n > 0 {
			ink = d.colors[i]
		}
		img.SetNRGBA(i%d.width, i/d.width, color.NRGBA{ink.R, ink.G, ink.B, uint8(255 * opacity)})
	}
	return img
}
