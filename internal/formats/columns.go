package formats

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/label"
)

// A Kind is what a cell or a column holds.
type Kind uint8

// The kinds.
const (
	Empty Kind = iota // missing values only
	Number
	Text
	Index   // the unnamed row labels of R and pandas
	Nested  // lists of several lengths, or of text, or of lists
	Counter // numbers that only number the rows
	Extra   // numbers that are read only if they are asked for, such as a point's colour
)

// Columns describes the columns of one file.
type Columns struct {
	Names []string // unique; V1, V2 and so on where the file gives none
	Kinds []Kind
	Named bool // the file has a header

	Aliases []string         // nil, or a second name for each column, "" for none
	Groups  map[string][]int // the names of fields that span several columns
}

// NewColumns takes a header, or nil.
func NewColumns(header []string, kinds []Kind) *Columns {
	names := make([]string, len(kinds))
	for i, name := range header {
		names[i] = label.Decode(name)
	}
	c := &Columns{Names: label.Unique(names), Kinds: kinds, Named: header != nil}
	firstNamed := slices.IndexFunc(header, func(name string) bool { return name != "" })
	for i, name := range header {
		if (i < firstNamed || rereadIndex.MatchString(name)) && len(kinds) > 1 && kinds[i] != Empty {
			kinds[i] = Index
		}
	}
	return c
}

// PointColumns returns the fields of a point cloud, of which x, y and z are read
// by default. If it has no coordinates, all are.
func PointColumns(names []string) *Columns {
	c := NewColumns(names, slices.Repeat([]Kind{Extra}, len(names)))
	for i, name := range c.Names {
		if len(name) == 1 && strings.Contains("xyzXYZ", name) {
			c.Kinds[i] = Number
		}
	}
	c.EnsureNumbers()
	return c
}

// EnsureNumbers makes all numbers count by default, if otherwise none would.
func (c *Columns) EnsureNumbers() {
	if !slices.Contains(c.Kinds, Number) {
		for i, k := range c.Kinds {
			if k >= Counter {
				c.Kinds[i] = Number
			}
		}
	}
}

// Spread returns the names of the columns of a field that has n values in a row.
func Spread(name string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = name + "_" + strconv.Itoa(i)
	}
	return names
}

// Span returns the n columns from first on.
func Span(first, n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = first + i
	}
	return columns
}

// rereadIndex matches what pandas and readr call an unnamed first column, once
// they have read it and written it again.
var rereadIndex = regexp.MustCompile(`^(Unnamed: 0(\.\d+)*|\.\.\.1)$`)

// NamesOf returns the names of some columns.
func (c *Columns) NamesOf(columns []int) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = c.Names[column]
	}
	return names
}

// Label names column i in a message.
func (c *Columns) Label(i int) string { return label.Display(c.Names[i]) }

// idName matches the names of columns that identify rows, such as key, CustomerID,
// sample_id and Event.No.
var idName = regexp.MustCompile(`(?i:(^|[^\pL])(id|key|index|idx|no|nr|#)\.?|^(row|event|record|case|obs|rowid|rownum|(row|event|record|case)[ ._]?(number|num)))$|\p{Ll}(ID|Id|No)$`)

// NumbersRows reports whether the first values of a column only number the rows:
// they count up from 0 or 1, or are whole numbers that rise under a name such as id.
func NumbersRows(name string, values []float64) bool {
	counts := len(values) >= 8 && (values[0] == 0 || values[0] == 1) // fewer may do so by chance
	for i, v := range values {
		if v != math.Trunc(v) || i > 0 && v <= values[i-1] {
			return false
		}
		counts = counts && v == values[0]+float64(i)
	}
	return counts || len(values) >= 3 && idName.MatchString(name)
}
