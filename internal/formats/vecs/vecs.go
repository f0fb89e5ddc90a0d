// Package vecs reads the .fvecs, .bvecs and .ivecs files of the benchmarks of
// vector search. Each vector is its length, as a little-endian int32, and then its values.
package vecs

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/topomap/topomap/internal/formats"
)

// The types of the values.
var (
	Floats   = formats.Type{Class: 'f', Size: 4}
	Bytes    = formats.Type{Class: 'u', Size: 1}
	Integers = formats.Type{Class: 'i', Size: 4}
)

// Of returns the function that opens a file of the given type.
func Of(t formats.Type) func(*formats.File, *formats.Request) (*formats.Source, error) {
	return func(f *formats.File, req *formats.Request) (*formats.Source, error) { return open(f, req, t) }
}

func open(f *formats.File, req *formats.Request, t formats.Type) (*formats.Source, error) {
	start, err := f.Head()
	if err != nil || len(start) < 4 {
		return nil, cmp.Or(err, error(formats.ErrNoRows))
	}
	length := binary.LittleEndian.Uint32(start)
	if length == 0 || length > formats.MaxColumns {
		return nil, fmt.Errorf("the first vector claims %d values, so the file is not what its name says", length)
	}
	size := 4 + int(length)*t.Size
	if len(start) < min(size, formats.HeadSize) {
		return nil, fmt.Errorf("the file is cut short: row 0 has %d of its %d bytes", len(start), size)
	}
	src, err := formats.Records{
		Columns: formats.NewColumns(nil, slices.Repeat([]formats.Kind{formats.Number}, int(length))),
		Field:   func(c int) formats.Field { return formats.Field{Type: t, Offset: 4 + c*t.Size} },
		Rows:    -1, Size: size,
	}.Open(f, req)
	if err != nil {
		return nil, err
	}
	decode := src.Decode
	src.Decode = func(b *formats.Block) error {
		for row := range b.Count {
			if n := binary.LittleEndian.Uint32(b.Raw[row*size:]); n != length {
				return fmt.Errorf("row %d claims %d values, but the first has %d", b.Start+row, n, length)
			}
		}
		return decode(b)
	}
	return src, nil
}
