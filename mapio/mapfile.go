package mapio

import (
	"cmp"
	"io"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/atomicfile"
	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/formats"
)

// Save writes the map to a file, as [topomap.Graph.MarshalBinary] gives it.
// If it fails, an earlier file is as it was.
func Save(path string, g *topomap.Graph) error {
	data, err := cmp.Or(g, new(topomap.Graph)).MarshalBinary()
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}

// Load reads a map that [Save] wrote. The path "-" is standard input.
func Load(path string) (*topomap.Graph, error) {
	f, err := formats.OpenFile(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	defer f.Close()
	var stream io.Reader = f
	if !f.StartsWith(container.Magic) {
		stream = io.LimitReader(stream, 64) // enough to refuse data of any size
	}
	data, err := io.ReadAll(stream)
	if err != nil {
		return nil, inFile(f.Name, err)
	}
	g := new(topomap.Graph)
	if err := g.UnmarshalBinary(data); err != nil {
		return nil, inFile(f.Name, err)
	}
	return g, nil
}
