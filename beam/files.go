package topobeam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // paths without a scheme
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
)

func init() {
	register.DoFn4x1[context.Context, string, func(Block), func(int64), error](&readFn{})
	register.DoFn3x0[[]byte, []int64, func(Block)](&lostFn{})
	register.DoFn3x1[context.Context, []byte, []*topomap.Graph, error](&writeFn{})
}

// ReadOptions are the settings of [Read].
type ReadOptions struct {
	// Options choose the columns, and say how a table is laid out.
	// To assign rows to a codebook, set For to it.
	mapio.Options
	// SkipMissing leaves out rows with a missing value, which otherwise fail the
	// job. The counter "skipped_rows" in the namespace "topomap" has their number.
	SkipMissing bool
}

var skippedRows = beam.NewCounter("topomap", "skipped_rows")

// Read returns a PCollection of [Block] with the rows of the .npy files or
// tables that match a glob, in any file system that is registered with Beam.
// A block's source is its file, whose data rows are numbered from 0. opts may
// be nil.
//
// Read lists the files at once, and opens the first to return the names of the
// columns, if it has any. The other files must have these columns, in any
// order. Each file is streamed by one worker.
func Read(ctx context.Context, s beam.Scope, glob string, opts *ReadOptions) (rows beam.PCollection, columns []string, err error) {
	if opts == nil {
		opts = &ReadOptions{}
	}
	if !s.IsValid() {
		return rows, nil, errScope
	}
	if opts.For != nil && opts.For.Dim() == 0 {
		return rows, nil, &topomap.SettingError{Field: "Options.For", Value: "an empty codebook", Want: "nil, or one with units"}
	}
	files, err := list(ctx, glob)
	if err != nil {
		return rows, nil, err
	}
	own := opts.Options
	if own.For == nil {
		if own.For, err = layoutOf(ctx, files, &own); err != nil {
			return rows, nil, err
		}
	}
	read := &readFn{SkipMissing: opts.SkipMissing, Columns: own.For.Columns(), Cols: own.For.Dim()}
	own.For = nil
	if read.Options, err = json.Marshal(own); err != nil {
		return rows, nil, err
	}
	s = s.Scope("topomap.Read")
	blocks, done := beam.ParDo2(s, read, beam.Reshuffle(s, beam.CreateList(s, files)))
	return markLost(s, blocks, done, len(files)), slices.Clone(read.Columns), nil
}

// markLost adds a lost block unless done has a 1 for each of the files.
func markLost(s beam.Scope, blocks, done beam.PCollection, files int) beam.PCollection {
	return beam.Flatten(s, blocks, beam.ParDo(s, &lostFn{int64(files)}, beam.Impulse(s), sumOf(s, done)))
}

type lostFn struct {
	Files int64
}

func (f *lostFn) ProcessElement(_ []byte, done []int64, emit func(Block)) {
	if !slices.Equal(done, []int64{f.Files}) {
		emit(Block{lost: true})
	}
}

func list(ctx context.Context, glob string) ([]string, error) {
	fs, err := filesystem.New(ctx, glob)
	if err != nil {
		return nil, err
	}
	defer fs.Close()
	files, err := fs.List(ctx, glob)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", glob, err)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%w: no file matches %s", topomap.ErrNoRows, glob)
	}
	slices.Sort(files)
	return files, nil
}

// layoutOf returns the columns of the first complete row in the files.
func layoutOf(ctx context.Context, files []string, opts *mapio.Options) (layout *topomap.Codebook, err error) {
	found := errors.New("found")
	for _, file := range files {
		err := scan(ctx, file, opts, func(batch *mapio.Data) (err error) {
			if batch.X == nil {
				return nil
			}
			_, cols := batch.X.Dims()
			if layout, err = withColumns(cols, batch.Columns); err != nil {
				return err
			}
			return found
		})
		if errors.Is(err, found) {
			return layout, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%w: no row of %s, nor of any later file, is complete", topomap.ErrNoRows, files[0])
}

// withColumns returns a codebook that stands only for its columns, for mapio.Options.For.
func withColumns(cols int, names []string) (*topomap.Codebook, error) {
	c, err := topomap.NewCodebook(mat.NewDense(1, cols, nil))
	if err != nil {
		return nil, err
	}
	return c.WithColumns(names)
}

func scan(ctx context.Context, file string, opts *mapio.Options, use func(*mapio.Data) error) error {
	fs, err := filesystem.New(ctx, file)
	if err != nil {
		return err
	}
	defer fs.Close()
	stream, err := fs.OpenRead(ctx, file)
	if err != nil {
		return err
	}
	defer stream.Close()
	return mapio.ScanStream(ctx, opts, use, file, stream)
}

// readFn reads one file.
type readFn struct {
	Options     []byte // mapio.Options without For, as JSON
	Cols        int
	Columns     []string
	SkipMissing bool
}

func (f *readFn) ProcessElement(ctx context.Context, file string, emit func(Block), done func(int64)) (err error) {
	var opts mapio.Options
	if err := json.Unmarshal(f.Options, &opts); err != nil {
		return err
	}
	if opts.For, err = withColumns(f.Cols, f.Columns); err != nil {
		return err
	}
	var next int64
	err = scan(ctx, file, &opts, func(batch *mapio.Data) error {
		first := next
		next += int64(batch.Len())
		if len(batch.Missing) > 0 && !f.SkipMissing {
			return fmt.Errorf("%s: %w: row %d has a missing value", file, topomap.ErrValue, first+int64(batch.Missing[0]))
		}
		skippedRows.Inc(ctx, int64(len(batch.Missing)))
		if batch.X != nil {
			emit(blockOf(file, first, batch))
		}
		return nil
	})
	if err == nil {
		done(1)
	}
	return err
}

// blockOf copies a batch.
func blockOf(file string, first int64, batch *mapio.Data) Block {
	n, cols := batch.X.Dims()
	b := Block{Source: file, First: first, Cols: cols}
	if narrow, ok := batch.X.(interface{ RawFloat32() ([]float32, int) }); ok {
		data, stride := narrow.RawFloat32()
		b.Float32 = make([]float32, 0, n*cols)
		for row := range n {
			b.Float32 = append(b.Float32, data[row*stride:][:cols]...)
		}
	} else {
		b.Float64 = mat.DenseCopyOf(batch.X).RawMatrix().Data
	}
	if len(batch.Missing) > 0 {
		for row := range batch.Len() {
			if _, missing := slices.BinarySearch(batch.Missing, row); !missing {
				b.Numbers = append(b.Numbers, first+int64(row))
			}
		}
	}
	return b
}

// Write saves the one *topomap.Graph of a PCollection as a map that the topomap
// command and mapio.Load open. A local file is replaced atomically, and any
// other as its file system does it. It panics if no file system is registered
// for the path.
//
// The map is saved as soon as the graph is there. Another branch of the pipeline
// may still fail after that, so to keep an old map unless the whole job succeeds,
// write to a new name and rename the file once the run has returned.
func Write(s beam.Scope, path string, graph beam.PCollection) {
	filesystem.ValidateScheme(path)
	s = s.Scope("topomap.Write")
	beam.ParDo0(s, &writeFn{path}, beam.Impulse(s), beam.SideInput{Input: graph})
}

type writeFn struct {
	Path string
}

func (f *writeFn) ProcessElement(ctx context.Context, _ []byte, graph []*topomap.Graph) error {
	if len(graph) == 0 {
		return nil // An earlier stage has failed.
	}
	g, err := only(graph)
	if err != nil {
		return err
	}
	if !strings.Contains(f.Path, "://") {
		return mapio.Save(f.Path, g)
	}
	data, err := g.MarshalBinary()
	if err != nil {
		return err
	}
	fs, err := filesystem.New(ctx, f.Path)
	if err != nil {
		return err
	}
	defer fs.Close()
	return filesystem.Write(ctx, fs, f.Path, data)
}
