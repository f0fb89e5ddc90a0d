package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

// A leaf is a column as Parquet stores it: values of one type, which may lie in lists.
type leaf struct {
	*pq.Column
	file    *pq.File
	name    string
	logical format.LogicalType
	length  int  // the values in a row
	numeric bool // it can be read
	checked bool // by checkPages
}

// leavesOf walks the schema, whose elements the metadata lists in the same order.
func leavesOf(file *pq.File) (leaves []*leaf) {
	elements := file.Metadata().Schema
	var walk func(*pq.Column)
	walk = func(c *pq.Column) {
		if c.Leaf() {
			leaves = append(leaves, newLeaf(file, c, &elements[0]))
		}
		elements = elements[1:]
		for _, child := range c.Columns() {
			walk(child)
		}
	}
	walk(file.Root())
	return leaves
}

// newLeaf calls it by its path, without the levels that only make a list.
func newLeaf(file *pq.File, c *pq.Column, element *format.SchemaElement) *leaf {
	l, path := &leaf{Column: c, file: file, length: 1}, c.Path()
	if n := len(path); l.isList() && n > 2 && (path[n-2] == "list" || path[n-2] == "bag") {
		path = path[:n-2]
	} else if l.isList() && n > 1 && path[n-1] == "array" {
		path = path[:n-1]
	}
	if logical := c.Type().LogicalType(); logical != nil {
		l.logical = *logical
	}
	l.logical.Float16 = element.LogicalType.V.Float16 // parquet-go has no type for it
	l.name = strings.Join(path, ".")
	l.numeric = c.MaxRepetitionLevel() <= 1 && (l.logical.Decimal != nil || l.logical.Float16 != nil ||
		slices.Contains([]pq.Kind{pq.Boolean, pq.Int32, pq.Int64, pq.Float, pq.Double}, c.Type().Kind()))
	return l
}

func (l *leaf) isList() bool { return l.MaxRepetitionLevel() > 0 }

// size is 4 if float32 holds every value exactly, and else 8.
func (l *leaf) size() int {
	kind := l.Type().Kind()
	if kind == pq.Float || kind == pq.Boolean || l.logical.Float16 != nil || l.logical.Integer != nil && l.logical.Integer.BitWidth <= 16 {
		return 4
	}
	return 8
}

// surveyRows is the number of rows by which a column is judged.
const surveyRows = 1000

// survey returns the kind of the column, and finds the length of its lists.
// As in a table, times and truth values are not read by default.
func (l *leaf) survey(isIndex bool) (formats.Kind, error) {
	switch kind := l.Type().Kind(); {
	case !l.numeric && l.isList():
		return formats.Nested, nil
	case !l.numeric:
		return formats.Text, nil
	case l.isEmpty():
		return formats.Empty, nil
	case l.isList():
		if err := l.findLength(); err != nil || !l.numeric {
			return formats.Nested, err
		}
	case isIndex:
		return formats.Counter, nil
	case (kind == pq.Int32 || kind == pq.Int64) && (l.logical.Integer != nil || l.logical == format.LogicalType{}):
		values := make([]float64, surveyRows)
		c := newCursor[float64](l)
		defer c.close()
		n, err := formats.ReadUpTo(c, formats.View[byte](values))
		if err != nil || formats.NumbersRows(l.name, values[:n/8]) {
			return formats.Counter, err
		}
	}
	if l.Type().Kind() == pq.Boolean || l.logical.Date != nil || l.logical.Time != nil || l.logical.Timestamp != nil {
		return formats.Extra, nil
	}
	return formats.Number, nil
}

// isEmpty reports whether the statistics say that all values are null.
func (l *leaf) isEmpty() bool {
	return l.logical.Unknown != nil || !slices.ContainsFunc(l.file.Metadata().RowGroups, func(group format.RowGroup) bool {
		chunk := &group.Columns[l.Index()].MetaData
		return chunk.Statistics.NullCount != chunk.NumValues
	})
}

// findLength takes the length of the first lists, leaving aside null and empty ones.
// Lists that differ cannot be read.
func (l *leaf) findLength() error {
	if err := l.checkPages(); err != nil {
		return err
	}
	pages := l.Pages()
	defer pages.Close()
	var lengths []int
	run, present := 0, false
	endRow := func() {
		if present || run > 1 {
			lengths = append(lengths, run)
		}
		run, present = 0, false
	}
	for len(lengths) < surveyRows && len(slices.Compact(slices.Clone(lengths))) < 2 {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			endRow()
			break
		} else if err != nil {
			return damaged(err)
		}
		defined := page.DefinitionLevels()
		for i, level := range page.RepetitionLevels() {
			if level == 0 {
				endRow()
			}
			run, present = run+1, present || int(defined[i]) == l.MaxDefinitionLevel()
		}
		pq.Release(page)
	}
	if l.numeric = len(slices.Compact(lengths)) == 1; l.numeric {
		l.length = lengths[0]
	}
	return nil
}

// open returns the values of every row, as floats of the leaf's size.
func (l *leaf) open() (io.Reader, error) {
	switch {
	case !l.numeric:
		return nil, fmt.Errorf("column %s holds neither numbers nor lists of numbers that have one length", label.Display(l.name))
	case l.size() == 4:
		return newCursor[float32](l), nil
	}
	return newCursor[float64](l), nil
}
