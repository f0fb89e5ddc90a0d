package mapio

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/atomicfile"
	"github.com/topomap/topomap/internal/export"
)

// ExportSurface writes a mesh to a file whose name ends in .obj, .ply or .stl.
// If it fails, an earlier file is as it was.
//
// OBJ and PLY are text, with every digit of the vertices, and their colours if
// they have any. STL has no colours. It is binary, unless float32 is too coarse
// for the vertices, as for survey coordinates; then it is text too.
func ExportSurface(path string, s *topomap.Surface) error {
	data, err := encodeSurface(filepath.Ext(path), s)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}

// WriteSurface is like [ExportSurface], but writes to w. The format is "obj",
// "ply" or "stl", in either case and with or without a dot.
func WriteSurface(w io.Writer, format string, s *topomap.Surface) error {
	if w == nil {
		return errors.New("the writer is nil")
	}
	data, err := encodeSurface(format, s)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func encodeSurface(ending string, s *topomap.Surface) ([]byte, error) {
	format, err := export.FindMesh(ending)
	if err == nil {
		err = s.Check()
	}
	if err != nil {
		return nil, err
	}
	return format.Encode(s), nil
}
