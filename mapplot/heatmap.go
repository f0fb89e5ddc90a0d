package mapplot

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/rows"
)

// HeatmapOptions say what a [Heatmap] shows beside the medians. A nil pointer,
// like each zero field, means the default.
type HeatmapOptions struct {
	// Title is written above the heat map.
	Title string
	// GroupNames and Columns name the medians' rows and columns.
	GroupNames, Columns []string
	// Counts, unless nil, gives each group's rows, which are drawn as bars.
	Counts []int
	// Asinh, unless nil, transforms the medians as [topomap.Space.Asinh] does. If
	// every column has a cofactor, they share one scale of colour. Otherwise each
	// column runs from its least median to its greatest.
	Asinh []float64
	// DPI is the pixels to an inch of a PNG. Zero means 200.
	DPI int
}

// A Heatmap draws groups against columns, coloured by their medians, so that a
// reader can name the groups. Similar groups are neighbours, and each has the
// mark that a [Figure] of the same groups gives it.
type Heatmap struct {
	title          string
	names, columns []string
	counts         []int
	shares         *mat.Dense // of the scale of colour; NaN where a median is missing
	order          []int      // of the groups, from the top
	legend         legend

	cell       vg.Length
	grid, page vg.Rectangle
	dpi        int
}

const (
	maxHeatmapSide           = 500
	markWidth      vg.Length = 14
	countBarWidth  vg.Length = 40
)

// NewHeatmap lays out medians, which has a row for each group and at most 500
// rows and columns. NaN stands for a missing one.
func NewHeatmap(medians mat.Matrix, opts *HeatmapOptions) (*Heatmap, error) {
	opts = cmp.Or(opts, new(HeatmapOptions))
	if dense, ok := medians.(*mat.Dense); medians == nil || ok && dense == nil {
		return nil, topomap.ErrNoRows
	}
	groups, cols := medians.Dims()
	if err := opts.check(groups, cols); err != nil {
		return nil, err
	}
	h := &Heatmap{
		title: printable(opts.Title), counts: slices.Clone(opts.Counts), dpi: cmp.Or(opts.DPI, defaultDPI),
		names: labels(opts.GroupNames, groups, strconv.Itoa), columns: labels(opts.Columns, cols, placeholder),
	}
	colors := h.setShares(medians, opts.Asinh)
	h.order, h.legend = similarTogether(h.shares), legend{heading(colors.name), colorBar(colors)}
	h.arrange()
	if size := h.page.Size().Scale(vg.Length(h.dpi) / vg.Inch); size.X*size.Y > maxPixels {
		return nil, fmt.Errorf("%w: a page of %.0f pixels, and the limit is %.0f; lower HeatmapOptions.DPI", topomap.ErrTooLarge, size.X*size.Y, maxPixels)
	}
	return h, nil
}

func (o *HeatmapOptions) check(groups, cols int) error {
	length := func(field string, got, want int) error {
		if got == 0 || got == want {
			return nil
		}
		return &topomap.DimensionError{What: "values in HeatmapOptions." + field, Got: got, Want: want}
	}
	switch {
	case groups == 0 || cols == 0:
		return topomap.ErrNoRows
	case max(groups, cols) > maxHeatmapSide:
		return fmt.Errorf("%w: a heat map of %d groups and %d columns, and the limit is %d of each", topomap.ErrTooLarge, groups, cols, maxHeatmapSide)
	case o.DPI < 0:
		return &topomap.SettingError{Field: "HeatmapOptions.DPI", Value: o.DPI, Want: "at least 1"}
	case len(o.Counts) > 0 && slices.Min(o.Counts) < 0:
		return &topomap.SettingError{Field: "HeatmapOptions.Counts", Value: slices.Min(o.Counts), Want: "at least 0"}
	}
	return cmp.Or(length("GroupNames", len(o.GroupNames), groups), length("Columns", len(o.Columns), cols),
		length("Counts", len(o.Counts), groups), rows.Space{Asinh: o.Asinh}.Check(cols))
}

// labels returns the given names on one line each, or else n default ones.
func labels(given []string, n int, unnamed func(int) string) []string {
	const longest = 40
	names := make([]string, n)
	for i := range names {
		if names[i] = unnamed(i); len(given) > 0 {
			names[i] = strings.ReplaceAll(printable(given[i]), "\n", " ")
		}
		if runes := []rune(names[i]); len(runes) > longest {
			names[i] = string(runes[:longest-1]) + "…"
		}
	}
	return names
}

// setShares places each median on the scale of colour, which it returns.
func (h *Heatmap) setShares(medians mat.Matrix, cofactors []float64) *scale {
	_, cols := medians.Dims()
	all, each := emptySpan, slices.Repeat([]span{emptySpan}, cols)
	h.shares = new(mat.Dense)
	h.shares.Apply(func(_, c int, v float64) float64 {
		if v = transformed(v, cofactors, c); math.IsInf(v, 0) {
			return math.NaN()
		}
		all.add(v)
		each[c].add(v)
		return v
	}, medians)
	colors := &scale{span: span{0, 1}, name: "Median, scaled in each column"}
	if cofactors != nil && slices.Min(cofactors) > 0 {
		colors = &scale{span: all.padded(0), name: "Median, after asinh"}
		if each = slices.Repeat([]span{all}, cols); slices.Min(cofactors) == slices.Max(cofactors) {
			colors.name = transformedName("median", cofactors, 0)
		}
	}
	h.shares.Apply(func(_, c int, v float64) float64 { return each[c].padded(0).share(v) }, h.shares)
	return colors
}

// similarTogether orders the rows as a short path: each is put where it adds the least length.
func similarTogether(x *mat.Dense) (order []int) {
	apart := func(row, place int) (sum float64) {
		if place < 0 || place >= len(order) {
			return 0
		}
		for c, v := range x.RawRowView(row) {
			if d := v - x.At(order[place], c); !math.IsNaN(d) {
				sum += d * d
			}
		}
		return math.Sqrt(sum)
	}
	for row := range x.RawMatrix().Rows {
		best, least := 0, math.Inf(1)
		for place := range len(order) + 1 {
			added := apart(row, place-1) + apart(row, place)
			if place > 0 {
				added -= apart(order[place-1], place)
			}
			if added <= least {
				best, least = place, added
			}
		}
		order = slices.Insert(order, best, row)
	}
	return order
}

// countLabel gives a group's share of all the rows, and its count.
func (h *Heatmap) countLabel(group int) string {
	total := 0.0
	for _, n := range h.counts {
		total += float64(n)
	}
	percent := 100 * float64(h.counts[group]) / max(1, total)
	digits := 1
	if 0 < percent && percent < 1 {
		digits = 1 - int(math.Floor(math.Log10(percent)))
	}
	return fmt.Sprintf("%.*f%% (%s)", digits, percent, thousands(h.counts[group]))
}

// arrange sizes the page to its contents.
func (h *Heatmap) arrange() {
	longest := func(texts []string) (width vg.Length) {
		for _, s := range texts {
			width = max(width, smallText.Width(s))
		}
		return width
	}
	h.cell = max(9.5, min(18, 330/vg.Length(max(len(h.names), len(h.columns)))))
	size := vg.Point{X: vg.Length(len(h.columns)), Y: vg.Length(len(h.names))}.Scale(h.cell)
	_, key := h.legend.flow(2 * barHeight)
	left, bottom := margin+max(longest(h.names), labelText.Width("Group"))+markWidth, margin+longest(h.columns)+4
	h.grid = vg.Rectangle{Max: size}.Add(vg.Point{X: left, Y: max(bottom, margin+key.Y-size.Y)})
	h.page.Max = h.grid.Max.Add(vg.Point{X: key.X + margin, Y: 14 + margin})
	if len(h.counts) > 0 {
		h.page.Max.X += 8 + countBarWidth + longest(labels(nil, len(h.counts), h.countLabel))
	}
	if h.title != "" {
		h.title = wrap(titleText, h.title, h.page.Max.X-2*margin)
		h.page.Max.Y += titleText.Height(h.title) + 4
	}
}

func (h *Heatmap) draw(c draw.Canvas) {
	fill := func(ink color.Color, at, size vg.Point) {
		c.SetColor(ink)
		c.Fill(vg.Rectangle{Max: size}.Add(at).Path())
	}
	fill(color.White, vg.Point{}, h.page.Max)
	write(c, aligned(titleText, text.XCenter, text.YTop), vg.Point{X: h.page.Max.X / 2, Y: h.page.Max.Y - margin}, h.title)
	write(c, aligned(labelText, text.XRight, text.YCenter), vg.Point{X: h.grid.Min.X - 4, Y: h.grid.Max.Y + 7}, "Group")
	if len(h.counts) > 0 {
		write(c, labelText, h.grid.Max.Add(vg.Point{X: 5, Y: 7}), "Share (count)")
	}
	const gap = 0.6
	for line, group := range h.order {
		y := h.grid.Max.Y - (vg.Length(line)+0.5)*h.cell
		write(c, aligned(smallText, text.XRight, text.YCenter), vg.Point{X: h.grid.Min.X - markWidth, Y: y}, h.names[group])
		groupMark(group).draw(c, vg.Point{X: h.grid.Min.X - markWidth/2, Y: y}, 3)
		for column, share := range h.shares.RawRowView(group) {
			ink := missingColor
			if !math.IsNaN(share) {
				ink = valueColor(share)
			}
			fill(ink, vg.Point{X: h.grid.Min.X + vg.Length(column)*h.cell, Y: y - (h.cell-gap)/2}, vg.Point{X: h.cell - gap, Y: h.cell - gap})
		}
		if len(h.counts) > 0 {
			length := countBarWidth * vg.Length(h.counts[group]) / vg.Length(max(1, slices.Max(h.counts)))
			fill(rowColor, vg.Point{X: h.grid.Max.X + 5, Y: y - 0.3*h.cell}, vg.Point{X: length, Y: 0.6 * h.cell})
			write(c, smallText, vg.Point{X: h.grid.Max.X + 8 + length, Y: y}, h.countLabel(group))
		}
	}
	upright := aligned(smallText, text.XRight, text.YCenter)
	upright.Rotation = math.Pi / 2
	for column, name := range h.columns {
		write(c, upright, vg.Point{X: h.grid.Min.X + (vg.Length(column)+0.5)*h.cell, Y: h.grid.Min.Y - 3}, name)
	}
	_, key := h.legend.flow(2 * barHeight)
	h.legend.draw(c, vg.Point{X: h.page.Max.X - margin - key.X, Y: h.grid.Max.Y + 13}, 2*barHeight, 0)
}

// Save writes the heat map to a file, as [Figure.Save] does.
func (h *Heatmap) Save(path string) error { return h.picture().save(path) }

// Encode writes the heat map in a format, as [Figure.Encode] does.
func (h *Heatmap) Encode(w io.Writer, format string) error { return h.picture().encode(w, format) }

func (h *Heatmap) picture() picture {
	if h == nil || h.shares == nil {
		return picture{}
	}
	return picture{h.draw, h.page.Max.X, h.page.Max.Y, h.dpi}
}
