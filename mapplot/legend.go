package mapplot

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A legend is entries that run down the right of the map, in as many columns as they need.
type legend []entry

// An entry is a line of a legend, or a colour bar.
type entry struct {
	size vg.Point
	head bool // it starts a section
	// draw is given the middle of the left edge, and the largest unit's radius.
	draw func(c draw.Canvas, at vg.Point, largest vg.Length)
}

const (
	legendTextWidth vg.Length = 90
	legendGap       vg.Length = 10 // before a column, and between sections
	barWidth        vg.Length = 9
	barHeight       vg.Length = 90
)

func newLegend(m *marks, rows *cloud) legend {
	var l legend
	switch {
	case m.colors != nil:
		l = append(l, heading(m.colors.name))
		if slices.ContainsFunc(m.colors.values, func(v float64) bool { return !math.IsNaN(v) }) {
			l = append(l, colorBar(m.colors))
		}
		if slices.ContainsFunc(m.colors.values, math.IsNaN) {
			l = append(l, key(mark{color: missingColor}, "missing"))
		}
	case len(m.groupNames) > distinctGroups:
		l = append(l, heading(thousands(len(m.groupNames))+" groups; their marks repeat"))
	case m.groups != nil:
		l = append(l, heading("Group"))
		for group, name := range m.groupNames {
			l = append(l, key(groupMark(group), name))
		}
		if slices.Contains(m.groups, -1) {
			l = append(l, key(mark{color: missingColor}, "none"))
		}
	}
	if m.sizes != nil && m.sizes.hi > tiny {
		l = append(append(l, heading(m.sizes.name)), sizeKeys(m)...)
	}
	if rows != nil {
		e := keyed(3, rows.caption(), func(c draw.Canvas, at vg.Point, _ vg.Length) {
			if c.SetColor(faded(rowColor, 0.4)); m.overRows {
				c.Fill(shapes[0].path(at, 1.2))
			} else {
				c.Fill(shapes[1].path(at, 4))
			}
		})
		e.head = true
		l = append(l, e)
	}
	return l
}

func heading(s string) entry {
	s = wrap(labelText, s, legendTextWidth)
	return entry{vg.Point{X: labelText.Width(s), Y: labelText.Height(s) + 3}, true, func(c draw.Canvas, at vg.Point, _ vg.Length) {
		write(c, labelText, at, s)
	}}
}

// keyed returns an entry with a symbol of some radius, and text after it.
func keyed(radius vg.Length, s string, symbol func(draw.Canvas, vg.Point, vg.Length)) entry {
	s = wrap(smallText, s, legendTextWidth)
	indent := 2*radius + 6
	size := vg.Point{X: indent + smallText.Width(s), Y: smallText.Height(s) + 2.5}
	return entry{size, false, func(c draw.Canvas, at vg.Point, largest vg.Length) {
		symbol(c, at.Add(vg.Point{X: radius + 1}), largest)
		write(c, smallText, at.Add(vg.Point{X: indent}), s)
	}}
}

func key(m mark, name string) entry {
	return keyed(3, name, func(c draw.Canvas, at vg.Point, _ vg.Length) { m.draw(c, at, 3) })
}

// sizeKeys shows up to three round values, from the largest down.
func sizeKeys(m *marks) (keys []entry) {
	sample := mark{color: unitColor}
	if m.coloured() {
		sample.color = rgb(0xFFFFFF)
	}
	least, last := m.sizes.hi, 0.0
	for _, v := range m.sizes.values {
		if v > 0 {
			least = min(least, max(v, m.sizes.hi/16))
		}
	}
	for _, limit := range []float64{m.sizes.hi, math.Sqrt(m.sizes.hi) * math.Sqrt(least), least} {
		value, power := roundDown(limit)
		if value == last {
			continue
		}
		e := keyed(maxSizedRadius-2, number(value, power), func(c draw.Canvas, at vg.Point, largest vg.Length) {
			radius := m.sizes.radius(value, largest)
			sample.draw(c, at, radius)
			c.SetLineStyle(draw.LineStyle{Color: mix(sample.color, rgb(0), 0.7), Width: 0.5})
			c.Stroke(sample.shape.path(at, radius))
		})
		e.size.Y = max(e.size.Y, 2*m.sizes.radius(value, maxSizedRadius))
		keys, last = append(keys, e), value
	}
	return keys
}

// roundDown returns v's first digit times its power of ten.
func roundDown(v float64) (round float64, power int) {
	power = int(math.Floor(math.Log10(v) + 1e-9))
	return math.Floor(v/math.Pow10(power)+1e-8) * math.Pow10(power), power
}

func colorBar(s *scale) entry {
	ticks := s.barTicks()
	size := vg.Point{X: barWidth + 5 + widest(ticks), Y: barHeight + 10}
	return entry{size, false, func(c draw.Canvas, at vg.Point, _ vg.Length) {
		height := func(share float64) vg.Length { return at.Y + barHeight*vg.Length(share-0.5) }
		const steps = 64
		for i := range steps { // Each step overlaps the next, so that no seam shows.
			c.SetColor(valueColor((float64(i) + 0.5) / steps))
			c.Fill(vg.Rectangle{Min: vg.Point{X: at.X, Y: height(float64(i) / steps)}, Max: vg.Point{X: at.X + barWidth, Y: height(min(1, float64(i+2)/steps))}}.Path())
		}
		for _, t := range ticks {
			y := height(s.share(t.Value))
			c.StrokeLine2(draw.LineStyle{Color: rgb(0), Width: 0.5}, at.X+barWidth, y, at.X+barWidth+3, y)
			write(c, aligned(smallText, text.XLeft, text.YCenter), vg.Point{X: at.X + barWidth + 5, Y: y}, t.Label)
		}
	}}
}

// barTicks returns the ticks of a colour bar, whose labels stack more closely
// than those of an axis.
func (s *scale) barTicks() (ticks []plot.Tick) {
	if !s.log {
		return s.ticks(1.9 * barHeight)
	}
	if s.size() < 1 {
		ticks = span{math.Pow(10, s.lo), math.Pow(10, s.hi)}.ticks(1.5 * barHeight)
		for i, t := range ticks {
			ticks[i].Value = math.Log10(t.Value)
		}
		return ticks
	}
	digits, every := []float64{1}, math.Ceil(s.size()/6)
	if s.size() < 3 {
		digits = append(digits, 3)
	}
	for power := every * math.Floor(s.lo/every); power <= s.hi+1e-9; power += every {
		for _, digit := range digits {
			if at := power + math.Log10(digit); s.lo-1e-9 <= at && at <= s.hi+1e-9 {
				ticks = append(ticks, plot.Tick{Value: at, Label: number(digit*math.Pow(10, power), int(power))})
			}
		}
	}
	return ticks
}

// flow returns where each entry goes, from the top left of a legend that may
// be so tall, and the size of the whole.
func (l legend) flow(height vg.Length) (places []vg.Point, size vg.Point) {
	left, depth := legendGap, vg.Length(0)
	for i, e := range l {
		need := e.size.Y
		if e.head && depth > 0 {
			depth += legendGap
		}
		if e.head && i+1 < len(l) && !l[i+1].head { // A heading stays with what it heads.
			need += l[i+1].size.Y
		}
		if depth > 0 && depth+need > height+1e-6 {
			left, depth = size.X+legendGap, 0
		}
		places = append(places, vg.Point{X: left, Y: -depth - e.size.Y/2})
		depth += e.size.Y
		size = vg.Point{X: max(size.X, left+e.size.X), Y: max(size.Y, depth)}
	}
	return places, size
}

func (l legend) draw(c draw.Canvas, topLeft vg.Point, height, largest vg.Length) {
	places, _ := l.flow(height)
	for i, e := range l {
		e.draw(c, topLeft.Add(places[i]), largest)
	}
}
