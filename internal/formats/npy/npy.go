// Package npy reads NumPy's arrays, whose format numpy.lib.format describes.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/topomap/topomap/internal/formats"
)

// Magic starts a .npy file.
const Magic = "\x93NUMPY"

// maxHeader is far above the header of any array of plain numbers.
const maxHeader = 1 << 20

var (
	descrEntry = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([^'"]*)['"]|(\[.*\]))`)
	fieldEntry = regexp.MustCompile(`\('([^']*)', '([^']*)'\)(, )?`)
	orderEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)

	errRecords = errors.New("the array holds records that are not just numbers; save a plain one, as numpy.lib.recfunctions.structured_to_unstructured makes")
	errHeader  = errors.New("the .npy header is damaged or cut short")
)

// Open reads an array. It stands in for npyio, which knows no version 3, panics on
// some damaged headers, and allocates whatever length a header claims.
func Open(r *formats.File, req *formats.Request) (*formats.Source, error) {
	var start [12]byte // magic, version, and a length of two or four bytes
	if _, err := io.ReadFull(r, start[:10]); err != nil {
		return nil, errHeader
	}
	switch version := start[6]; version {
	case 1:
	case 2, 3:
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return nil, errHeader
		}
	default:
		return nil, fmt.Errorf("version %d of the .npy format is not known; 1 to 3 are", version)
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > maxHeader {
		return nil, errHeader
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return nil, errHeader
	}
	descr, order, shape := descrEntry.FindSubmatch(text), orderEntry.FindSubmatch(text), shapeEntry.FindSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return nil, errHeader
	}
	rows, cols, what, err := parseShape(string(shape[1]))
	if err != nil {
		return nil, err
	}
	if descr[2] != nil && cols == 1 {
		return openStructured(r, req, string(descr[2]), rows)
	}
	t, err := parseType(string(descr[1]))
	if err != nil {
		return nil, err
	}
	rec := formats.Records{
		Columns: formats.NewColumns(nil, slices.Repeat([]formats.Kind{formats.Number}, cols)),
		Rows:    rows, Size: cols * t.Size, What: what, Mappable: true,
		ByColumn: string(order[1]) == "True" && rows > 1 && cols > 1,
	}
	rec.Field = func(c int) formats.Field {
		if rec.ByColumn {
			return formats.Field{Type: t, Offset: c * rows * t.Size, Step: t.Size}
		}
		return formats.Field{Type: t, Offset: c * t.Size}
	}
	return rec.Open(r, req)
}

// openStructured reads a vector of records, each of which is a row with named columns.
func openStructured(f *formats.File, req *formats.Request, descr string, rows int) (*formats.Source, error) {
	rec := formats.Records{Rows: rows, What: fmt.Sprint(rows, " records")}
	var names []string
	var fields []formats.Field
	for _, entry := range fieldEntry.FindAllStringSubmatch(descr, -1) {
		t, err := parseType(entry[2])
		if err != nil {
			return nil, errRecords
		}
		names, fields = append(names, entry[1]), append(fields, formats.Field{Type: t, Offset: rec.Size})
		rec.Size += t.Size
	}
	if names == nil || fieldEntry.ReplaceAllString(descr, "") != "[]" {
		return nil, errRecords
	}
	rec.Columns = formats.NewColumns(names, slices.Repeat([]formats.Kind{formats.Number}, len(names)))
	rec.Field = func(c int) formats.Field { return fields[c] }
	return rec.Open(f, req)
}

func parseType(descr string) (t formats.Type, err error) {
	if descr == "" {
		return t, errRecords
	}
	if code := strings.Replace(strings.TrimLeft(descr, "<>|="), "b1", "u1", 1); len(code) == 2 {
		t = formats.Type{Class: code[0], Size: int(code[1] - '0'), BigEndian: descr[0] == '>' || descr[0] != '<' && cpu.IsBigEndian}
	}
	if !t.Valid() {
		return t, fmt.Errorf("the array's type %.20q is not a float or an integer; convert it with astype(float)", descr)
	}
	return t, nil
}

// parseShape takes a vector as one column.
func parseShape(shape string) (rows, cols int, what string, err error) {
	sizes := strings.Fields(strings.NewReplacer(",", " ", "L", " ").Replace(shape))
	if len(sizes) == 1 {
		sizes = append(sizes, "1")
	}
	if len(sizes) != 2 {
		return 0, 0, "", fmt.Errorf("the array has the shape (%.80s); reshape it to rows × columns", strings.Join(sizes, ", "))
	}
	rows, _ = strconv.Atoi(sizes[0]) // too large a number gives the largest int
	cols, _ = strconv.Atoi(sizes[1])
	if cols > formats.MaxColumns {
		err = formats.ErrWide
	} else if cols == 0 {
		err = errors.New("the array has no columns")
	}
	return rows, cols, fmt.Sprintf("%.40s × %d values", sizes[0], cols), err
}
