package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/atomicfile"
	"github.com/topomap/topomap/internal/container"
)

// An output is where the map goes. The job writes a temporary file in the same
// folder, which replaces the output only after the whole run has succeeded.
type output struct {
	fs              filesystem.Interface
	path, temporary string
}

// openOutput finds, before the work, what would keep the map from being saved.
func openOutput(ctx context.Context, path string) (*output, error) {
	fs, err := filesystem.New(ctx, path)
	if err != nil {
		return nil, err
	}
	o := &output{fs: fs, path: path}
	name := ".topomap-" + rand.Text()
	if o.isLocal() {
		// The workers may be in another working directory.
		o.temporary, err = filepath.Abs(filepath.Join(filepath.Dir(path), name))
		err = errors.Join(err, atomicfile.Check(path))
	} else {
		o.temporary = path[:strings.LastIndex(path, "/")+1] + name
	}
	if err == nil {
		err = o.checkReplaceable(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, fs.Close())
	}
	return o, nil
}

func (o *output) isLocal() bool { return !strings.Contains(o.path, "://") }

// checkReplaceable allows a map, an empty file, or no file.
func (o *output) checkReplaceable(ctx context.Context) error {
	file, err := o.fs.OpenRead(ctx, o.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		// Cloud file systems have errors of their own for a missing file.
		if names, errList := o.fs.List(ctx, o.path); !o.isLocal() && errList == nil && !slices.Contains(names, o.path) {
			return nil
		}
		return err
	}
	defer file.Close()
	r := bufio.NewReader(file)
	start, err := r.Peek(len(container.Magic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(start) == 0:
		return nil
	case string(start) == container.Magic:
		data, err := io.ReadAll(r)
		if err != nil || new(topomap.Graph).UnmarshalBinary(data) == nil {
			return err
		}
	}
	return fmt.Errorf("%s is not a map, and only a map or an empty file is replaced", o.path)
}

// commit puts the job's map in place. If it cannot, the map is kept.
func (o *output) commit(ctx context.Context) error {
	data, err := filesystem.Read(ctx, o.fs, o.temporary)
	if err != nil { // Beam reports a cancelled job as a success.
		return fmt.Errorf("the job was cancelled, or its workers do not share the output's folder: %w", err)
	}
	if err = o.checkReplaceable(ctx); err == nil && o.isLocal() {
		err = atomicfile.Write(o.path, data) // which keeps the old file's owner, permissions and links
	} else if err == nil {
		err = filesystem.Rename(ctx, o.fs, o.temporary, o.path)
	}
	if err != nil {
		err = fmt.Errorf("%w; the new map is in %s", err, o.temporary)
		o.temporary = ""
	}
	return err
}

// close removes the temporary file, if it is there.
func (o *output) close(ctx context.Context) {
	if remover, ok := o.fs.(filesystem.Remover); ok && o.temporary != "" {
		_ = remover.Remove(ctx, o.temporary)
	}
	_ = o.fs.Close()
}
