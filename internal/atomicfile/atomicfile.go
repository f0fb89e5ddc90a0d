// Package atomicfile replaces files whole or not at all.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Write puts data in the file at path. If it fails, an earlier file is as it
// was. An earlier file keeps its permissions, and a link to it stays a link.
func Write(path string, data []byte) error {
	target, err := resolve(path)
	if err == nil {
		err = replace(target, data)
	}
	return describe(path, err)
}

// Check reports what would stop a Write to path, so that no work is done in vain.
func Check(path string) error {
	target, err := resolve(path)
	if err != nil {
		return describe(path, err)
	}
	probe, err := os.CreateTemp(filepath.Dir(target), ".probe")
	if err != nil {
		return describe(path, err)
	}
	return describe(path, errors.Join(probe.Close(), os.Remove(probe.Name())))
}

// resolve follows links. It refuses a folder, a device or a read-only file, all
// of which renaming might replace.
func resolve(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return path, nil
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Mode()&0o222 == 0:
		return "", errors.New("it is read-only")
	}
	return filepath.EvalSymlinks(path)
}

// describe names the file that was asked for, in place of a temporary one.
func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	var inner *fs.PathError
	if errors.As(err, &inner) {
		err = inner.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
