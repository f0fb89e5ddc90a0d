// Package pcd reads the point clouds of the Point Cloud Library, up to version 0.7.
package pcd

import (
	"bytes"
	"encoding/binary"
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

// A header holds the words that follow each keyword.
type header map[string][]string

// A field is an entry of FIELDS, which may have several values.
type field struct {
	formats.Type
	name  string
	count int
}

// Open gives a column for each value of a point. The gaps of an organised cloud
// are NaN, and so become missing rows.
func Open(f *formats.File, req *formats.Request) (*formats.Source, error) {
	h, lines, end := header{}, 0, f.LineEnd()
	for ; h["DATA"] == nil; lines++ {
		line, err := f.HeaderLine(end)
		if err != nil {
			return nil, err
		}
		if words := strings.Fields(line); len(words) > 1 && line[0] != '#' {
			h[strings.Replace(words[0], "COLUMNS", "FIELDS", 1)] = words[1:]
		}
	}
	fields, err := h.fields()
	if err != nil {
		return nil, err
	}
	points, err := h.points()
	if err != nil {
		return nil, err
	}
	encoding := strings.ToLower(h["DATA"][0])
	records, starts := layOut(fields, encoding)
	if records.Size == 0 {
		return nil, h.damaged("FIELDS")
	}
	records.Rows, records.What = points, fmt.Sprint(points, " points")
	switch encoding {
	case "ascii":
		count := &table.Count{Rows: points, What: records.What}
		layout := table.Layout{Columns: records.Columns, IsRow: count.IsRow, End: count.End}
		if c := slices.IndexFunc(records.Names, isColor); c >= 0 && records.Field(c).Size == 4 {
			layout.Split = splitWithColor(c)
		}
		return table.NewReader(f, lines).Open(layout, req)
	case "binary":
		records.Tail = func() error { return f.CheckPadding("the " + records.What) } // PCL adds zeros, up to a page of memory
	case "binary_compressed":
		if records.Stream, err = openCompressed(f, &records, starts); err != nil {
			return nil, err
		}
	default:
		return nil, h.damaged("DATA")
	}
	return records.Open(f, req)
}

func isColor(name string) bool { return name == "rgb" || name == "rgba" }

// splitWithColor makes cell c an integer. Text has a colour either as that or as
// the float with the same bits, such as 4.2108e+06, and some versions of PCL
// declare the float for both.
func splitWithColor(c int) func([][]byte, []byte) ([][]byte, error) {
	return func(cells [][]byte, line []byte) ([][]byte, error) {
		if cells = table.Fields(cells, line); c < len(cells) && bytes.ContainsAny(cells[c], ".eE") {
			if value, err := strconv.ParseFloat(string(cells[c]), 32); err == nil {
				cells[c] = strconv.AppendUint(nil, uint64(math.Float32bits(float32(value))), 10)
			}
		}
		return cells, nil
	}
}

func (h header) damaged(key string) error {
	return fmt.Errorf("the PCD header is damaged: its %s is %.60q", key, strings.Join(h[key], " "))
}

// fields gives one float32 for each where the header is silent, as before version 0.6.
func (h header) fields() ([]field, error) {
	n := len(h["FIELDS"])
	for _, entry := range [][2]string{{"SIZE", "4"}, {"TYPE", "F"}, {"COUNT", "1"}} {
		if key := entry[0]; h[key] == nil {
			h[key] = slices.Repeat(entry[1:], n)
		} else if len(h[key]) != n {
			return nil, h.damaged(key)
		}
	}
	fields, values := make([]field, n), 0
	for i, name := range h["FIELDS"] {
		size, _ := strconv.Atoi(h["SIZE"][i])
		count, err := strconv.Atoi(h["COUNT"][i])
		fields[i] = field{formats.Type{Class: h["TYPE"][i][0] | 0x20, Size: size}, name, count}
		if !fields[i].Valid() {
			return nil, fmt.Errorf("the field %s has the unknown type %.9s of size %.9s", label.Display(name), h["TYPE"][i], h["SIZE"][i])
		}
		if err != nil || count < 0 || count > formats.MaxColumns-values {
			return nil, h.damaged("COUNT")
		}
		if values += count; isColor(name) && size == 4 {
			fields[i].Class = 'u' // the bits of a colour, which as a float may be NaN
		}
	}
	return fields, nil
}

func (h header) points() (int, error) {
	number := func(key string) (int, error) {
		n, err := strconv.Atoi(strings.Join(h[key], " "))
		if err != nil || n < 0 {
			return 0, h.damaged(key)
		}
		return n, nil
	}
	if h["POINTS"] != nil {
		return number("POINTS")
	}
	width, err := number("WIDTH")
	if h["HEIGHT"] == nil || err != nil {
		return width, err
	}
	height, err := number("HEIGHT")
	return int(min(float64(width)*float64(height), math.MaxInt32)), err
}

// layOut returns the columns, and where each field starts in a point. Fields called
// _ are padding, which only plain binary data has. Compressed data has all the
// values of one field before those of the next.
func layOut(fields []field, encoding string) (records formats.Records, starts []int) {
	var names []string
	var places []formats.Field
	groups := map[string][]int{}
	for id, f := range fields {
		starts = append(starts, records.Size)
		if f.name == "_" {
			if encoding == "binary" {
				records.Size += f.count * f.Size
			}
			continue
		}
		if f.count == 1 {
			names = append(names, f.name)
		} else if f.count > 1 {
			groups[f.name] = formats.Span(len(names), f.count)
			names = append(names, formats.Spread(f.name, f.count)...)
		}
		for k := range f.count {
			place := formats.Field{Type: f.Type, Offset: records.Size + k*f.Size}
			if encoding == "binary_compressed" {
				place.Stream, place.Offset, place.Step = id, k*f.Size, f.count*f.Size
			}
			places = append(places, place)
		}
		records.Size += f.count * f.Size
	}
	records.Columns, records.Field = formats.PointColumns(names), func(c int) formats.Field { return places[c] }
	records.Groups = groups
	return records, append(starts, records.Size)
}

// openCompressed returns the Records.Stream of compressed data, which begins with
// its size and its size when unpacked. Each field gets a decoder of its own, so
// that the rows come in order and in little memory.
func openCompressed(f *formats.File, records *formats.Records, starts []int) (func(int) (io.Reader, error), error) {
	sizes, err := f.Take(8)
	if err != nil {
		return nil, err
	}
	rest, err := f.Rest()
	if err != nil {
		return nil, err
	}
	packed, unpacked := int64(binary.LittleEndian.Uint32(sizes)), int64(binary.LittleEndian.Uint32(sizes[4:]))
	points := int64(records.Rows)
	if packed > rest.Size() {
		return nil, fmt.Errorf("the file is cut short: its header promises %s in %d bytes, but %d follow", records.What, packed, rest.Size())
	} else if points > unpacked || points*int64(records.Size) != unpacked {
		return nil, fmt.Errorf("the file is damaged: %s do not take the %d bytes that it unpacks to", records.What, unpacked)
	}
	z, at := lzf{src: io.NewSectionReader(rest, 0, packed)}, int64(0)
	return func(id int) (io.Reader, error) {
		start := points * int64(starts[id])
		if _, err := io.CopyN(io.Discard, &z, start-at); err != nil {
			return nil, errDamaged
		}
		at = start
		return io.LimitReader(z.clone(), points*int64(starts[id+1])-start), nil
	}, nil
}
