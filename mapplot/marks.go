package mapplot

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// marks say how each unit looks.
type marks struct {
	spacing    float64  // between units, as a share of the scene's width
	groups     []int    // for each unit, a place in groupNames or -1; nil without groups
	groupNames []string // of the groups that have units
	colors     *scale
	sizes      *scale
	overRows   bool // the rows are coloured too, so units and links give way to them
	named      bool // the groups have names, not only numbers
}

// A scale is a number for each unit, and their range.
type scale struct {
	span
	name   string
	values []float64 // NaN where missing
	lead   vg.Length // of sizes: the largest radius over a usual one
	log    bool      // span and values are logarithms to base 10
}

const minRadius, maxSizedRadius vg.Length = 0.5, 9

func newMarks(spacing float64, opts *Options) *marks {
	m := &marks{spacing: spacing, colors: newScale(opts.Color), sizes: newScale(Values{Name: opts.Size.Name, Data: opts.Size.Data})}
	if m.colors != nil {
		m.colors.addRows(opts.Color.Rows)
		m.colors.span = m.colors.padded(0)
	}
	if m.sizes != nil {
		usual := quantile(slices.DeleteFunc(slices.Clone(m.sizes.values), func(v float64) bool { return !(v > 0) }), 0.9)
		m.sizes.lead = vg.Length(math.Sqrt(max(m.sizes.hi, 0) / cmp.Or(usual, 1)))
	}
	m.named, m.overRows = opts.GroupNames != nil, opts.Rows != nil && (opts.Color.Rows != nil || opts.colorsRowsByGroup())
	used := slices.Compact(slices.Sorted(slices.Values(opts.Groups)))
	used = slices.DeleteFunc(used, func(group int) bool { return group < 0 })
	for _, group := range used {
		name := strconv.Itoa(group)
		if opts.GroupNames != nil {
			name = printable(opts.GroupNames[group])
		}
		m.groupNames = append(m.groupNames, name)
	}
	for _, group := range opts.Groups {
		place, found := slices.BinarySearch(used, group)
		if !found {
			place = -1
		}
		m.groups = append(m.groups, place)
	}
	return m
}

// newScale returns nil if there are no values.
func newScale(v Values) *scale {
	if v.Data == nil {
		return nil
	}
	s := &scale{span: emptySpan, name: printable(v.Name), values: slices.Clone(v.Data), log: v.Log}
	for u, value := range s.values {
		s.values[u] = s.place(value)
		s.add(s.values[u])
	}
	return s
}

// place returns a number as the scale holds it.
func (s *scale) place(value float64) float64 {
	switch {
	case !s.log:
		return value
	case value > 0:
		return math.Log10(value)
	}
	return math.NaN()
}

// addRows widens the range to hold all but the extremes of the rows' numbers.
func (s *scale) addRows(values []float64) {
	var sample []float64
	for _, r := range spread(min(len(values), 10_000), len(values)) {
		if v := s.place(values[r]); !math.IsNaN(v) {
			sample = append(sample, v)
		}
	}
	if sample != nil {
		s.add(quantile(sample, 0.01))
		s.add(quantile(sample, 0.99))
	}
}

// color returns that of a number on the scale.
func (s *scale) color(value float64) color.RGBA {
	if math.IsNaN(value) {
		return missingColor
	}
	return valueColor(s.share(value))
}

func (m *marks) coloured() bool { return m.colors != nil || m.groups != nil }

// fading is how much of the haze the units take. Colours that stand for values
// must still match their legend.
func (m *marks) fading() float64 {
	if m.colors != nil {
		return 0.85
	}
	return 1
}

// shrinking is how much the haze shrinks the units, unless size stands for a value.
func (m *marks) shrinking() float64 {
	if m.sizes != nil {
		return 0
	}
	return 0.5
}

func (m *marks) of(unit int) mark {
	switch {
	case m.colors != nil:
		return mark{color: m.colors.color(m.colors.values[unit])}
	case m.groups != nil && m.groups[unit] >= 0:
		return groupMark(m.groups[unit])
	case m.coloured():
		return mark{color: missingColor}
	}
	return mark{color: unitColor}
}

// plainRadius returns that of a unit with neither colour nor size, in a scene so wide.
func (m *marks) plainRadius(width vg.Length) vg.Length {
	return max(0.35, min(0.15*width*vg.Length(m.spacing), 3))
}

// radius returns that of the largest unit, in a scene so wide.
func (m *marks) radius(width vg.Length) vg.Length {
	switch spacing := width * vg.Length(m.spacing); {
	case m.sizes != nil:
		return max(2, min(0.42*spacing*m.sizes.lead, maxSizedRadius))
	case m.overRows:
		return max(0.8, min(0.2*spacing, 2.2))
	case m.coloured():
		return max(0.8, min(0.32*spacing, 4))
	}
	return m.plainRadius(width)
}

// scale returns a unit's radius, given that of the largest.
func (m *marks) scale(unit int, largest vg.Length) vg.Length {
	if m.sizes == nil {
		return largest
	}
	return m.sizes.radius(m.sizes.values[unit], largest)
}

func (s *scale) radius(value float64, largest vg.Length) vg.Length {
	if !(value > 0) {
		return minRadius
	}
	return max(minRadius, largest*vg.Length(math.Sqrt(value/s.hi)))
}

// drawNames writes each group's name on the map, where colour alone does not tell it.
func (m *marks) drawNames(s sheet, units []point) {
	const maxNames = 100
	if n := len(m.groupNames); n > maxNames || n <= safeColors && m.colors == nil && (!m.named || !m.overRows) {
		return
	}
	members := make([][]vg.Point, len(m.groupNames))
	for u, group := range m.groups {
		if group >= 0 {
			members[group] = append(members[group], s.place(units[u]))
		}
	}
	style := aligned(smallText, text.XCenter, text.YCenter)
	var taken []vg.Rectangle
	for group, name := range m.groupNames {
		at, name := central(members[group]), wrap(style, name, legendTextWidth)
		if !s.Contains(at) || m.overRows && !m.prevails(group, at, s, units) {
			continue
		}
		w, h := style.Width(name)/2+1.5, style.Height(name)/2
		top := slices.MaxFunc(members[group], func(a, b vg.Point) int { return cmp.Compare(a.Y, b.Y) }).Y
		if top-at.Y < 2*h { // The name would hide much of the group.
			at.Y = min(top+h+m.radius(s.width), s.Max.Y)
		}
		at.X = max(s.Min.X+w, min(at.X, s.Max.X-w))
		if plate, ok := clearOf(taken, vg.Rectangle{Min: vg.Point{X: -w, Y: -h}, Max: vg.Point{X: w, Y: h}}.Add(at)); ok {
			taken = append(taken, plate)
			s.SetColor(color.NRGBA{0xFF, 0xFF, 0xFF, 0xD0})
			s.Fill(plate.Path())
			write(s.Canvas, style, plate.Min.Add(plate.Size().Scale(0.5)), name)
		}
	}
}

// prevails reports whether most of the units around a place are the group's own,
// so that its name would not seem to be another's.
func (m *marks) prevails(group int, at vg.Point, s sheet, units []point) bool {
	const around vg.Length = 8
	balance := 0
	for u, other := range m.groups {
		if d := s.place(units[u]).Sub(at); d.Dot(d) < around*around && other == group {
			balance++
		} else if d.Dot(d) < around*around {
			balance--
		}
	}
	return balance > 0
}

// clearOf moves r down by up to two lines, until it overlaps none of the others.
func clearOf(others []vg.Rectangle, r vg.Rectangle) (moved vg.Rectangle, ok bool) {
	overlaps := func(o vg.Rectangle) bool {
		return r.Min.X < o.Max.X && o.Min.X < r.Max.X && r.Min.Y < o.Max.Y && o.Min.Y < r.Max.Y
	}
	for range 7 {
		if !slices.ContainsFunc(others, overlaps) {
			return r, true
		}
		r = r.Add(vg.Point{Y: -3})
	}
	return r, false
}

// central returns the point that is nearest to the median of them all.
func central(points []vg.Point) vg.Point {
	xs, ys := make([]vg.Length, len(points)), make([]vg.Length, len(points))
	for i, p := range points {
		xs[i], ys[i] = p.X, p.Y
	}
	median := vg.Point{X: quantile(xs, 0.5), Y: quantile(ys, 0.5)}
	return slices.MinFunc(points, func(a, b vg.Point) int {
		a, b = a.Sub(median), b.Sub(median)
		return cmp.Compare(a.Dot(a), b.Dot(b))
	})
}
