package formats

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime/debug"

	"github.com/edsrzf/mmap-go"
)

// A Mapping is a file that is read in place.
type Mapping struct {
	Path  string
	Bytes mmap.MMap   // nil once it is released
	info  fs.FileInfo // from before it was mapped
}

// mapRest maps a plain file, and returns the bytes that are yet to be read.
func (f *File) mapRest() (_ []byte, err error) {
	if f.Size > math.MaxInt {
		return nil, errors.New("the file is larger than this machine can address")
	}
	m := &Mapping{Path: f.Name}
	if m.info, err = f.disk.Stat(); err != nil {
		return nil, err
	}
	if m.Bytes, err = mmap.Map(f.disk, mmap.RDONLY, 0); err != nil {
		return nil, fmt.Errorf("mapping the file: %w", err)
	}
	if f.Mapping = m; int64(len(m.Bytes)) != f.Size {
		return nil, ErrChanged
	}
	return m.Bytes[f.Size-f.Left():], nil
}

// Release unmaps the file, if it is mapped.
func (m *Mapping) Release() error {
	if m == nil || m.Bytes == nil {
		return nil
	}
	return m.Bytes.Unmap()
}

// ErrChanged is for a file that another program has written to.
var ErrChanged = errors.New("the file was changed while it was in use")

// Changed reports a write to the file. One that was removed, or replaced by
// renaming, is still whole in the mapping.
func (m *Mapping) Changed() bool {
	if m == nil {
		return false
	}
	now, err := os.Stat(m.Path)
	return err == nil && os.SameFile(now, m.info) && (now.Size() != m.info.Size() || !now.ModTime().Equal(m.info.ModTime()))
}

// catchFault returns the error of f, or ErrChanged if f reads beyond the end of
// a mapped file.
func catchFault(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = ErrChanged
		default:
			panic(cause)
		}
	}()
	return f()
}
