package ply

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/topomap/topomap/internal/formats"
)

// A header lists the elements of a file, in the order in which they follow.
type header struct {
	format   string
	elements []*element
	lines    int
}

// An element is a kind of thing, such as vertex or face, and their number.
type element struct {
	name       string
	count      int
	properties []property
}

// A property is a number, or a list of them that starts with its length.
type property struct {
	name          string
	value, length formats.Type // length is zero for a number
}

func (p property) isList() bool { return p.length.Size > 0 }

// types has the names of the first description, the later ones with sizes, and
// those that some programs add.
var types = map[string]string{
	"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4", "double": "f8",
	"int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4", "int64": "i8", "uint64": "u8",
	"float16": "f2", "float32": "f4", "float64": "f8", "bool": "u1",
}

func (h *header) typeOf(name string) (t formats.Type) {
	if code := types[name]; code != "" {
		t = formats.Type{Class: code[0], Size: int(code[1] - '0'), BigEndian: h.format == "binary_big_endian"}
	}
	return t
}

func readHeader(f *formats.File) (*header, error) {
	h, end := new(header), f.LineEnd()
	for {
		line, err := f.HeaderLine(end)
		if h.lines++; err != nil {
			return nil, err
		}
		if line == "end_header" && h.format != "" {
			return h, nil
		}
		if words := strings.Fields(line); len(words) > 0 && !h.add(words) {
			return nil, formats.AtLine(h.lines, "the PLY header is damaged at %.40q", line)
		}
	}
}

// add takes a line, and reports whether it is well-formed.
func (h *header) add(words []string) bool {
	switch n := len(words); words[0] {
	case "format":
		h.format = words[min(1, n-1)]
		return h.format == "ascii" || h.format == "binary_little_endian" || h.format == "binary_big_endian"
	case "element":
		count, err := strconv.Atoi(words[n-1])
		h.elements = append(h.elements, &element{name: words[min(1, n-1)], count: count})
		return n == 3 && err == nil && count >= 0
	case "property":
		if n < 3 || h.elements == nil {
			return false
		}
		p := property{name: strings.Join(words[2:], " "), value: h.typeOf(words[1])}
		if words[1] == "list" && n >= 5 {
			p = property{name: words[4], length: h.typeOf(words[2]), value: h.typeOf(words[3])}
		}
		e := h.elements[len(h.elements)-1]
		e.properties = append(e.properties, p)
		return p.value.Valid() && p.isList() == (words[1] == "list") && p.length.Class != 'f' && len(e.properties) <= formats.MaxColumns
	}
	// Some programs write remarks without "comment".
	return words[0] != "end_header" && unicode.IsLetter(rune(words[0][0]))
}
