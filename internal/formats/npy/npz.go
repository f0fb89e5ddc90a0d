package npy

import (
	"archive/zip"
	"errors"
	"fmt"
	"strings"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
)

// OpenArchive reads one array of a .npz file, which is a zip archive of .npy files.
func OpenArchive(f *formats.File, req *formats.Request) (*formats.Source, error) {
	content, err := f.Rest()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, fmt.Errorf("the zip archive is damaged or cut short: %w", err)
	}
	var names []string
	members := map[string]*zip.File{}
	for _, member := range archive.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			names, members[name] = append(names, name), member
		}
	}
	member := members[req.Array]
	switch {
	case names == nil:
		return nil, errors.New("this is a zip archive without NumPy arrays; unpack it")
	case member != nil:
	case req.Array != "":
		return nil, fmt.Errorf("no array %q; the arrays are %s", req.Array, label.List(names))
	case members["format"] != nil && members["shape"] != nil && members["data"] != nil:
		return nil, errors.New("this is a sparse matrix of SciPy; convert it with numpy.save(OUT, scipy.sparse.load_npz(FILE).toarray())")
	case len(names) > 1:
		return nil, fmt.Errorf("the file has %d arrays (%s); choose one with Options.Array", len(names), label.List(names))
	default:
		member = members[names[0]]
	}
	stream, err := member.Open() // it holds nothing that needs closing
	if err != nil {
		return nil, err
	}
	array := formats.NewFile(f.Name, stream)
	if array.Chunk = f.Chunk; !array.StartsWith(Magic) {
		return nil, errHeader
	}
	return Open(array, req)
}
