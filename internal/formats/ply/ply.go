// Package ply reads the vertices of Turk's polygon file format, as text or in
// either byte order.
package ply

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/table"
	"github.com/topomap/topomap/internal/label"
)

// Open gives the vertices' properties as columns, except those that are lists.
func Open(f *formats.File, req *formats.Request) (*formats.Source, error) {
	h, err := readHeader(f)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(h.elements, func(e *element) bool { return strings.EqualFold(e.name, "vertex") })
	if at < 0 {
		return nil, errors.New("the PLY file has no element called vertex")
	}
	before, vertex, after := h.elements[:at], h.elements[at], h.elements[at+1:]
	var names []string
	var fields []formats.Field
	size := 0
	for _, p := range vertex.properties {
		if !p.isList() {
			names, fields = append(names, p.name), append(fields, formats.Field{Type: p.value, Offset: size})
			size += p.value.Size
		}
	}
	if names == nil {
		return nil, errors.New("the vertices have no coordinates")
	}
	columns, hasLists, what := formats.PointColumns(names), len(names) < len(vertex.properties), fmt.Sprint(vertex.count, " vertices")
	if h.format == "ascii" {
		count := &table.Count{Before: countLines(before), Rows: vertex.count, After: countLines(after), What: what}
		layout := table.Layout{Columns: columns, IsRow: count.IsRow, End: count.End}
		if hasLists {
			layout.Split = vertex.splitWithoutLists
		}
		return table.NewReader(f, h.lines).Open(layout, req)
	}
	if err := skip(f, before); err != nil {
		return nil, err
	}
	records := formats.Records{
		Columns: columns, Field: func(c int) formats.Field { return fields[c] }, Rows: vertex.count, Size: size, What: what,
		Tail: func() error { return cmp.Or(skip(f, after), f.CheckPadding("the elements")) },
	}
	if !hasLists {
		return records.Open(f, req)
	}
	return records.Open(formats.NewFile(f.Name, &withoutLists{f: f, element: vertex}), req)
}

func countLines(elements []*element) (n int) {
	for _, e := range elements {
		if e.properties != nil {
			n += min(e.count, math.MaxInt-n)
		}
	}
	return n
}

func (e *element) splitWithoutLists(cells [][]byte, line []byte) ([][]byte, error) {
	rest := table.Fields(cells, line)
	cells = rest[:0]
	for _, p := range e.properties {
		if len(rest) == 0 {
			return nil, fmt.Errorf("the vertex ends before its property %s", label.Display(p.name))
		}
		n := 0
		if !p.isList() {
			cells = append(cells, rest[0])
		} else if length, err := strconv.ParseUint(string(rest[0]), 10, 30); err == nil && int(length) < len(rest) {
			n = int(length)
		} else {
			return nil, fmt.Errorf("the list %s does not have the length %.20q", label.Display(p.name), rest[0])
		}
		rest = rest[1+n:]
	}
	return append(cells, rest...), nil
}

// skip passes over binary elements, so that a file which is cut among them is noticed.
func skip(f *formats.File, elements []*element) (err error) {
	var numbers []byte
	for _, e := range elements {
		for i := 0; i < e.count && e.properties != nil && err == nil; i++ {
			numbers, err = e.read(f, i, numbers[:0])
		}
	}
	return err
}

// read appends the numbers of the i-th of a binary element, and passes over its lists.
func (e *element) read(f *formats.File, i int, numbers []byte) ([]byte, error) {
	for _, p := range e.properties {
		size := cmp.Or(p.length.Size, p.value.Size)
		start, err := f.Peek(size)
		if err == nil && p.isList() {
			length := float64(start[0])
			if size > 1 {
				length = p.length.At(start)
			}
			if length < 0 || length > math.MaxUint32 {
				return nil, fmt.Errorf("the file is damaged: %s %d has a list of length %g", label.Display(e.name), i, length)
			}
			err = f.Skip(int64(size) + int64(length)*int64(p.value.Size))
		} else if err == nil {
			numbers = append(numbers, start...)
			_, err = f.Discard(size)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("the file is cut short at %s %d of %d", label.Display(e.name), i, e.count)
		} else if err != nil {
			return nil, err
		}
	}
	return numbers, nil
}

// withoutLists gives a binary element as records of one size.
type withoutLists struct {
	*element
	f    *formats.File
	next int
	held bytes.Buffer
}

func (w *withoutLists) Read(p []byte) (int, error) {
	for ; w.held.Len() < len(p) && w.next < w.count; w.next++ {
		numbers, err := w.read(w.f, w.next, w.held.AvailableBuffer())
		if err != nil {
			return 0, err
		}
		w.held.Write(numbers)
	}
	return w.held.Read(p)
}
