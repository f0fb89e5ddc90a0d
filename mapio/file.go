package mapio

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/edsrzf/mmap-go"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/memory"
)

// A file is one input.
type file struct {
	name  string
	r     *bufio.Reader
	chunk int // bytes in a block

	disk     *os.File // nil unless it was opened here
	size     int64    // 0 unless it is a regular file
	read     int64    // bytes of those that have been read
	mappable bool     // r gives the bytes of a regular file as they are
	mapping  mmap.MMap
	info     fs.FileInfo // from before it was mapped
}

func newFile(name string, r io.Reader) *file {
	f := &file{name: name, chunk: chunkSize}
	f.r = bufio.NewReaderSize(counter{r, &f.read}, 64<<10)
	return f
}

func openFile(path string) (*file, error) {
	if path == "-" {
		return newFile("standard input", os.Stdin), nil
	}
	disk, err := os.Open(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	f := newFile(path, disk)
	f.disk, f.size = disk, sizeOf(path)
	f.mappable = f.size > 0
	return f, nil
}

// sizeOf returns the size of a regular file, and 0 for anything else.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if path == "-" || err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// close closes the file, but not its mapping.
func (f *file) close() {
	if f.disk != nil {
		_ = f.disk.Close() // nothing was written
	}
}

func (f *file) mapBytes() (_ []byte, err error) {
	if f.size > math.MaxInt {
		return nil, errors.New("the file is larger than this machine can address")
	}
	if f.info, err = f.disk.Stat(); err != nil {
		return nil, err
	}
	if f.mapping, err = mmap.Map(f.disk, mmap.RDONLY, 0); err != nil {
		return nil, fmt.Errorf("mapping the file: %w", err)
	}
	return f.mapping, nil
}

// done returns how many of the file's bytes lie behind b.
func (f *file) done(src source, b *block) int64 {
	if a, ok := src.(*array); ok && a.r == nil {
		return int64(float64(f.size) * float64(b.start+b.len()) / float64(a.rows))
	}
	return f.read
}

// otherFormats are those that people bring by mistake, by their first bytes.
var otherFormats = []struct{ start, what string }{
	{"PK\x03\x04", "a zip archive, such as .xlsx or .npz"},
	{"\xd0\xcf\x11\xe0", "an .xls workbook"},
	{"PAR1\x15", "a Parquet file"},
	{"\x89HDF", "an HDF5 file"},
	{"FCS2.0  ", "an FCS file"},
	{"FCS3.", "an FCS file"},
	{"ply\n", "a PLY file"},
	{"ply\r", "a PLY file"},
}

// open tells a table from an array.
func (f *file) open(keep bool, opts *Options, m *model) (source, *origin, error) {
	if f.startsWith("\x1f\x8b") {
		unpacked, err := gzip.NewReader(f.r)
		if err != nil {
			return nil, nil, err
		}
		f.r, f.mappable = bufio.NewReader(unpacked), false
	}
	if f.startsWith(npyMagic) {
		a, err := openArray(f, keep, opts, m)
		if err != nil {
			return nil, nil, err
		}
		return a, &origin{file: f.name, selection: a.selection}, nil
	}
	if f.startsWith(container.Magic) {
		return nil, nil, errors.New("this is a saved map, where data was expected")
	}
	for _, other := range otherFormats {
		if f.startsWith(other.start) {
			return nil, nil, fmt.Errorf("this is %s; save its numbers as CSV or .npy", other.what)
		}
	}
	t, err := openTable(f.r, f.chunk, opts, m)
	if err != nil {
		return nil, nil, err
	}
	return t, &origin{file: f.name, selection: t.selection, text: true}, nil
}

func (f *file) startsWith(prefix string) bool {
	start, _ := f.r.Peek(len(prefix)) // a failure comes again with the next read
	return bytes.Equal(start, []byte(prefix))
}

// A counter counts the bytes that are read through it.
type counter struct {
	r io.Reader
	n *int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	*c.n += int64(n)
	return n, err
}

// readAll is io.ReadAll within the memory that the process may use.
func readAll(r io.Reader) ([]byte, error) {
	var budget memory.Budget
	for data := make([]byte, 0, 4096); ; data = slices.Grow(data, len(data)) {
		n, err := readUpTo(r, data[len(data):cap(data)])
		if data = data[:len(data)+n]; err != nil || len(data) < cap(data) {
			return data, err
		}
		if err := budget.Check(4 * int64(len(data))); err != nil { // the next buffer, and all before it
			return nil, err
		}
	}
}
