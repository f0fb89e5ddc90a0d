package mapio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/label"
	"github.com/topomap/topomap/internal/memory"
	"github.com/topomap/topomap/internal/rows"
)

// Open reads the files as one data set, in the order given. The path "-" is
// standard input. Later files must have the columns of the first: by name, in
// any order, or as many if there are no names.
//
// A .npy file of float32 or float64 in the machine's byte order and in C order
// is mapped, not copied, unless columns are chosen. It must not be changed
// until the result is closed; see [Data.Check]. All else takes the memory of its
// numbers, and is refused once it exceeds the memory that the process may use.
//
// Open follows [topomap.WithWorkers], and reports the stage "loading", in KiB,
// to [topomap.WithProgress]. A fault in a file is an [*Error].
func Open(ctx context.Context, opts *Options, paths ...string) (*Data, error) {
	return gather(opts, func(r *reader) error { return r.readPaths(ctx, paths) })
}

// Read is [Open] for one stream. Errors give name as its file.
func Read(ctx context.Context, opts *Options, name string, stream io.Reader) (*Data, error) {
	return gather(opts, func(r *reader) error { return r.readStream(ctx, name, stream) })
}

// Scan reads the files as [Open] does, but in little memory: it calls use for
// each batch of about a megabyte, in order. A batch is valid until use returns.
// Its Missing counts from its own first row, its X is nil if every row is
// missing, and its Notes are those that no earlier batch had.
// An error from use ends the scan, and is returned.
func Scan(ctx context.Context, opts *Options, use func(batch *Data) error, paths ...string) error {
	return scan(opts, use, func(r *reader) error { return r.readPaths(ctx, paths) })
}

// ScanStream is [Scan] for one stream. Errors give name as its file.
func ScanStream(ctx context.Context, opts *Options, use func(batch *Data) error, name string, stream io.Reader) error {
	return scan(opts, use, func(r *reader) error { return r.readStream(ctx, name, stream) })
}

// scan hands the rows that read produces to use.
func scan(opts *Options, use func(batch *Data) error, read func(*reader) error) error {
	r, err := newReader(opts)
	if err != nil {
		return err
	}
	if use == nil {
		return errors.New("the function that takes the batches is nil")
	}
	r.use = func(from *origin, b *formats.Block) error {
		batch := &Data{Columns: r.columns, Notes: r.notes, Cytometry: r.cytometry}
		r.notes = nil
		batch.record(from, b)
		if len(b.Missing) > 0 {
			var complete store // b keeps its storage, as rows are missing
			complete.add(b)
			batch.X = complete.matrix()
		} else {
			batch.X = matrixOf(b.Floats)
		}
		return use(batch)
	}
	return read(r)
}

// gather keeps all the rows that read produces.
func gather(opts *Options, read func(*reader) error) (*Data, error) {
	r, err := newReader(opts)
	if err != nil {
		return nil, err
	}
	d := &Data{}
	var complete store
	gaps := map[string]int{} // by column
	var budget memory.Budget
	r.keeper, r.req.Keep = d, true
	r.use = func(from *origin, b *formats.Block) error {
		d.record(from, b)
		complete.add(b)
		for _, h := range b.Missing {
			gaps[from.Names[from.Used[h.Column]]]++
		}
		// The lists are copied as they grow, and learning takes two words for a row.
		lists := 24*int64(len(d.Missing)) + 48*int64(len(d.marks))
		if err := budget.Check(complete.copied + 16*complete.copiedRows + lists); err != nil {
			return inFile(from.file, err)
		}
		return nil
	}
	if err := read(r); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.X, d.Columns, d.Notes, d.Cytometry = complete.matrix(), r.columns, r.notes, r.cytometry
	if d.X == nil {
		cause := formats.NoRows("every row has a missing value, " + worstGap(gaps, d.rows) + "; Options.Exclude leaves a column out")
		return nil, errors.Join(inFile(d.origins[0].file, cause), d.Close())
	}
	if n := len(d.Missing); n > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("left out %s with a missing value, %s", label.Count(n, "row"), worstGap(gaps, n)))
	}
	return d, nil
}

// worstGap names the column in which most of the total rows first lack a value.
func worstGap(gaps map[string]int, total int) string {
	worst := ""
	for name, n := range gaps {
		if n > gaps[worst] || n == gaps[worst] && name < worst {
			worst = name
		}
	}
	if gaps[worst] == total {
		return "in column " + label.Display(worst)
	}
	return fmt.Sprintf("%d of them in column %s", gaps[worst], label.Display(worst))
}

// A reader takes files one after another, and holds them to the same columns.
type reader struct {
	req    formats.Request
	use    func(*origin, *formats.Block) error
	keeper *Data // owns the mappings, if rows are kept after use

	columns     []string
	cytometry   *Cytometry
	notes       []string
	noted       map[string]bool
	files       int
	done, total int64 // bytes
}

func newReader(opts *Options) (*reader, error) {
	req, err := cmp.Or(opts, new(Options)).request()
	return &reader{req: req, noted: map[string]bool{}}, err
}

func (r *reader) readStream(ctx context.Context, name string, stream io.Reader) error {
	if stream == nil {
		return formats.NoRows("the stream is nil")
	}
	return r.readFile(ctx, formats.NewFile(name, stream))
}

func (r *reader) readPaths(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return formats.NoRows("no file to read")
	}
	for _, path := range paths {
		size := formats.SizeOf(path)
		if r.total += size; size == 0 {
			r.total = 0
			break
		}
	}
	for _, path := range paths {
		f, err := formats.OpenFile(path)
		if err != nil {
			return inFile(path, err)
		}
		err = r.readFile(ctx, f)
		if f.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readFile(ctx context.Context, f *formats.File) (err error) {
	src, err := open(f, &r.req)
	if r.keeper == nil {
		defer func() { _ = f.Mapping.Release() }() // nothing was written
	} else if f.Mapping != nil {
		r.keeper.mappings = append(r.keeper.mappings, f.Mapping)
	}
	if err != nil {
		return inFile(f.Name, err)
	}
	from := &origin{file: f.Name, text: src.Text, Selection: src.Selection}
	if r.adopt(from); r.files == 1 {
		r.cytometry = (*Cytometry)(src.Cytometry)
	}
	var useErr error
	var passed formats.Mark // its row counts from the start of the block at hand
	err = src.Each(ctx, func(b *formats.Block) error {
		if passed.Place == 0 {
			passed = b.Passed
		}
		if passed.Place > 0 && 0 <= passed.Row && passed.Row < b.Len() { // below the last row it shifts nothing
			r.note(from, fmt.Sprintf("line %d is not counted as a row, nor is any other comment or line of separators only", passed.Place))
		}
		passed.Row -= b.Len()
		if b.Len() > 0 {
			useErr = r.use(from, b)
		}
		done := f.Done
		if src.Rows > 0 {
			done = int64(float64(f.Size) * float64(b.Start+b.Len()) / float64(src.Rows))
		}
		rows.Report(ctx, "loading", int((r.done+done)>>10), int(r.total>>10))
		return useErr
	})
	if f.Mapping.Changed() {
		return inFile(f.Name, formats.ErrChanged)
	}
	r.done += max(f.Size, f.Done)
	if err != nil && useErr == nil && ctx.Err() == nil {
		return inFile(f.Name, err)
	}
	return err
}

// adopt takes a file's notes, and its columns if it is the first.
func (r *reader) adopt(from *origin) {
	if r.files++; r.files == 1 {
		if from.Named || !from.Implicit || len(r.req.Exclude) > 0 || from.Counters != nil {
			r.columns = from.NamesOf(from.Used)
		}
		if r.req.Model == nil {
			r.req.Model = &formats.Model{Owner: from.file, Names: slices.Clone(r.columns), Width: len(from.Used), Spare: from.NamesOf(from.Counters), First: true}
		}
	}
	for _, note := range from.Notes {
		r.note(from, note)
	}
}

// note keeps a note, unless an earlier file had the same.
func (r *reader) note(from *origin, note string) {
	if r.noted[note] {
		return
	}
	if r.noted[note] = true; r.files > 1 {
		note = from.file + ": " + note
	}
	r.notes = append(r.notes, note)
}
