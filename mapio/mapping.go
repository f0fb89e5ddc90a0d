package mapio

import (
	"errors"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/edsrzf/mmap-go"
)

// A mapping is a file that is read in place, and its state when it was opened.
type mapping struct {
	bytes mmap.MMap // nil once it is released
	path  string
	info  fs.FileInfo // nil if it was never mapped
}

var errChanged = errors.New("the file was changed while it was in use")

// check reports a write to the file. One that was removed, or replaced by
// renaming, is still whole in the mapping.
func (m mapping) check() error {
	if m.info == nil {
		return nil
	}
	now, err := os.Stat(m.path)
	if err == nil && os.SameFile(now, m.info) && (now.Size() != m.info.Size() || !now.ModTime().Equal(m.info.ModTime())) {
		return inFile(m.path, errChanged)
	}
	return nil
}

// catchFault returns the error of f, or errChanged if f reads beyond the end of
// a mapped file.
func catchFault(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = errChanged
		default:
			panic(cause)
		}
	}()
	return f()
}
