// Package atomicfile replaces files whole or not at all.
//
// It does not use renameio, which has no Windows port, and whose temporary name
// is too long for the file system if the target's name is near the limit.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write puts data in the file at path. If it fails, an earlier file is as it
// was. An earlier file keeps its permissions and, as far as the user may set
// them, its owner and group. A link stays a link, and its target is written.
func Write(path string, data []byte) error {
	temp, target, err := create(path)
	if err != nil {
		return describe(path, err)
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), target)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // the first error is the cause
	}
	return describe(path, err)
}

// Check reports what would stop a Write to path, so that no work is done in vain.
func Check(path string) error {
	temp, _, err := create(path)
	if err == nil {
		err = errors.Join(temp.Close(), os.Remove(temp.Name()))
	}
	return describe(path, err)
}

// HoldsOther reports whether path is a file with content that does not begin
// with start. Writing there would replace a file of another kind.
func HoldsOther(path, start string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	first, _ := io.ReadAll(io.LimitReader(file, int64(len(start))))
	return string(first) != start
}

// create returns the file that path leads to, and an empty one beside it that
// can take its place.
func create(path string) (temp *os.File, target string, err error) {
	old, err := replaceable(path)
	if err != nil {
		return nil, "", err
	}
	target = followLinks(path)
	dir, _ := filepath.Split(target)
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600 // until it has its group
	}
	temp, err = os.OpenFile(dir+".topomap-"+rand.Text()[:12], os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil || old == nil {
		return temp, target, err
	}
	if err := inherit(temp, old); err != nil {
		return nil, "", errors.Join(err, temp.Close(), os.Remove(temp.Name()))
	}
	return temp, target, nil
}

// replaceable describes the file at path, or returns nil if there is none. It
// refuses a folder, a device and a file that the user may not write, because
// renaming asks only for the right to write the folder.
func replaceable(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Mode()&0o222 == 0:
		return nil, errors.New("it is read-only")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	return info, file.Close()
}

// followLinks returns the end of a chain of links, which need not exist. It does
// not clean the path, as ".." after a link to a folder is not its parent in the text.
func followLinks(path string) string {
	for range 255 { // a loop has already failed os.Stat
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = dir + next
		}
		path = next
	}
	return path
}

// describe names the file that was asked for, in place of a temporary one.
func describe(path string, err error) error {
	var inner *fs.PathError
	var rename *os.LinkError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &inner):
		err = inner.Err
	case errors.As(err, &rename):
		err = rename.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
