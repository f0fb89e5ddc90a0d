package mapio

import (
	"bytes"
	"errors"
	"slices"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/fcs"
	"github.com/topomap/topomap/internal/formats/npy"
	"github.com/topomap/topomap/internal/formats/table"
)

// A format is one kind of file that people bring.
type format struct {
	// is tells the format by the start of the file's content.
	is func(head []byte) bool
	// open reads the header, or refuses the file.
	open func(*formats.File, *formats.Request) (*formats.Source, error)
}

// inputFormats lists them in the order in which they are tried.
var inputFormats = []format{
	{starts(npy.Magic), npy.Open},
	{starts(container.Magic), refuse("a saved map, where data was expected")},
	{starts("PK\x03\x04"), refuse("a zip archive, such as .xlsx or .npz" + convert)},
	{starts("\xd0\xcf\x11\xe0"), refuse("an .xls workbook" + convert)},
	{starts("PAR1\x15"), refuse("a Parquet file" + convert)},
	{starts("\x89HDF"), refuse("an HDF5 file" + convert)},
	{starts("FCS2.0  ", "FCS3."), fcs.Open},
	{starts("ply\n", "ply\r"), refuse("a PLY file" + convert)},
}

const convert = "; save its numbers as CSV or .npy"

// open finds the file's format. What no format claims is a plain table.
func open(f *formats.File, req *formats.Request) (*formats.Source, error) {
	if err := f.Unpack(); err != nil {
		return nil, err
	}
	head, err := f.Head()
	if err != nil {
		return nil, err
	}
	for _, format := range inputFormats {
		if format.is(head) {
			return format.open(f, req)
		}
	}
	return table.Open(f, req)
}

func starts(prefixes ...string) func([]byte) bool {
	return func(head []byte) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) })
	}
}

func refuse(what string) func(*formats.File, *formats.Request) (*formats.Source, error) {
	return func(*formats.File, *formats.Request) (*formats.Source, error) {
		return nil, errors.New("this is " + what)
	}
}
