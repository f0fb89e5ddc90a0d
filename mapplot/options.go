package mapplot

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/fault"
)

// Options say what a figure shows. A nil pointer, like each zero field, means
// the default.
type Options struct {
	// Title is written above the map.
	Title string
	// Rows, unless nil, are drawn beneath the map: a few as dots, and many as a
	// shading of their density. They have the map's columns. They take the colours
	// of their groups or of Color.Rows, and are otherwise grey.
	Rows mat.Matrix

	// Groups, unless nil, holds a group for each unit, as from Graph.Clusters.
	// Each group gets its own colour and shape. A negative number means none.
	Groups []int
	// GroupNames, unless nil, names the groups from 0 up.
	GroupNames []string
	// Color colours the units. Groups are then shown only by their names.
	Color Values
	// Size makes each unit's area proportional to its value.
	Size Values

	// Columns, unless empty, picks one, two or three columns to draw.
	Columns []int
	// View is the direction from which three columns are seen.
	// Nil means an azimuth of -60° and an elevation of 40°.
	View *View
	// Seed fixes the layout of more than three columns.
	Seed uint64

	// Width and Height are the size of the page, from 2 to 100 inches.
	// Zero means as much as the map needs, up to 6 by 5 inches.
	Width, Height vg.Length
	// DPI is the pixels to an inch of a PNG, and of the shading of rows in any
	// format. Zero means 200. A page may have 100 million pixels.
	DPI int
}

// Values are a number for each unit.
type Values struct {
	// Name heads the legend.
	Name string
	// Data holds the numbers, or is nil for none. NaN stands for a missing one,
	// whose unit is grey, or as small as can be.
	Data []float64
	// Log selects a logarithmic scale of colour, on which numbers that are not
	// positive count as missing. Sizes are always proportional.
	Log bool
	// Rows, unless nil, holds a number for each of [Options.Rows], to colour them on
	// the same scale. That then reaches from their 1st to their 99th percentile, or further.
	Rows []float64
}

// Counts returns the number of rows in each unit's cell.
func Counts(cells *topomap.Cells) Values {
	if cells == nil {
		return Values{}
	}
	return Values{Name: "Count", Data: cells.Masses()}
}

// Column returns a column's values at the units of c, and at the rows of x unless
// that is nil, for [Options.Color]. They are after any [topomap.Space.Asinh].
// It panics if there is no such column.
func Column(c *topomap.Codebook, column int, x mat.Matrix) Values {
	cofactors := c.Space().Asinh
	of := func(m mat.Matrix) []float64 {
		values := mat.Col(nil, column, m)
		for i, v := range values {
			values[i] = transformed(v, cofactors, column)
		}
		return values
	}
	v := Values{Name: placeholder(column), Data: of(c.Units())}
	if names := c.Columns(); names != nil {
		v.Name = names[column]
	}
	if v.Name = transformedName(v.Name, cofactors, column); x != nil {
		v.Rows = of(x)
	}
	return v
}

// A View is the direction from which three columns are seen, in degrees.
type View struct {
	Azimuth   float64 // around the third column's axis, from the first's towards the second's
	Elevation float64 // above the plane of the first two, from -90 to 90
}

const (
	defaultWidth, defaultHeight = 6 * vg.Inch, 5 * vg.Inch
	minSide, maxSide            = 2 * vg.Inch, 100 * vg.Inch
	defaultDPI                  = 200
	maxPixels                   = 100e6
)

// check reports the first field that does not suit the codebook.
func (o *Options) check(c *topomap.Codebook) error {
	return cmp.Or(
		o.checkGroups(c.Len()),
		o.Color.check("Color", c.Len(), -fault.MaxValue),
		o.Size.check("Size", c.Len(), 0),
		o.checkRowColors(),
		o.checkView(c.Dim()),
		o.checkPage(),
	)
}

func (o *Options) checkGroups(units int) error {
	if o.Groups != nil && len(o.Groups) != units {
		return &topomap.DimensionError{What: "values in Options.Groups", Got: len(o.Groups), Want: units}
	}
	for u, group := range o.Groups {
		if o.GroupNames != nil && group >= len(o.GroupNames) {
			return badSetting(fmt.Sprintf("Groups[%d]", u), group, fmt.Sprintf("one of the %d in GroupNames", len(o.GroupNames)))
		}
	}
	return nil
}

func (v Values) check(field string, units int, least float64) error {
	if v.Data != nil && len(v.Data) != units {
		return &topomap.DimensionError{What: "values in Options." + field, Got: len(v.Data), Want: units}
	}
	for u, value := range v.Data {
		if value < least || value > fault.MaxValue {
			return badSetting(fmt.Sprintf("%s.Data[%d]", field, u), value, fmt.Sprintf("%g to %g, or NaN", least, fault.MaxValue))
		}
	}
	return nil
}

func (o *Options) checkRowColors() error {
	if o.Color.Rows == nil {
		return nil
	}
	if o.Rows == nil || o.Color.Data == nil {
		return badSetting("Color.Rows", "set", "nil, without both Options.Rows and Color.Data")
	}
	n, _ := o.Rows.Dims()
	return Values{Data: o.Color.Rows}.check("Color.Rows", n, -fault.MaxValue)
}

// colorsRowsByGroup reports whether each row's nearest unit is needed.
func (o *Options) colorsRowsByGroup() bool { return o.Groups != nil && o.Color.Data == nil }

func (o *Options) checkView(dim int) error {
	if len(o.Columns) > 3 {
		return badSetting("Columns", o.Columns, "at most three")
	}
	for i, c := range o.Columns {
		if c < 0 || c >= dim {
			return badSetting(fmt.Sprintf("Columns[%d]", i), c, fmt.Sprintf("0 to %d", dim-1))
		}
	}
	if v := o.View; v != nil && !(math.Abs(v.Azimuth) <= math.MaxFloat64 && math.Abs(v.Elevation) <= 90) {
		return badSetting("View", *v, "a finite azimuth, and an elevation from -90 to 90")
	}
	return nil
}

func (o *Options) checkPage() error {
	width, height := cmp.Or(o.Width, defaultWidth)/vg.Inch, cmp.Or(o.Height, defaultHeight)/vg.Inch
	dpi := float64(cmp.Or(o.DPI, defaultDPI))
	usable := func(inches vg.Length) bool { return inches >= minSide/vg.Inch && inches <= maxSide/vg.Inch }
	switch pixels := float64(width*height) * dpi * dpi; {
	case !usable(width):
		return badSetting("Width", fmt.Sprintf("%.3g inches", width), "2 to 100")
	case !usable(height):
		return badSetting("Height", fmt.Sprintf("%.3g inches", height), "2 to 100")
	case dpi < 0:
		return badSetting("DPI", o.DPI, "at least 1")
	case pixels > maxPixels:
		return fmt.Errorf("%w: a page of %.0f pixels, and the limit is %.0f; lower Options.DPI", topomap.ErrTooLarge, pixels, maxPixels)
	}
	return nil
}

func badSetting(field string, value any, want string) error {
	return &topomap.SettingError{Field: "Options." + field, Value: value, Want: want}
}
