package formats

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"unsafe"

	"github.com/topomap/topomap/internal/memory"
	"github.com/topomap/topomap/internal/rows"
)

// A Field says where a binary file keeps the values of one column, and what they mean.
type Field struct {
	Type
	Stream int // which of Records.Stream holds it, if that is set
	Offset int // of its first value, from the start of the data or the stream
	Step   int // from one value to the next; 0 for the size of a record

	Convert func(values []float64) // if set, turns stored values into true ones
	Wide    bool                   // the true ones need float64, whatever the type
	Mix     []Term                 // if set, the column is this sum of true values
}

// A Term is a multiple of a column.
type Term struct {
	Column int
	Weight float64
}

// Records describes rows of a fixed size in bytes, which is how binary formats
// keep them.
type Records struct {
	*Columns
	Field func(column int) Field
	Rows  int    // -1 for as many as the file holds
	Size  int    // of one row
	What  string // the rows, for a message: "397 points"

	Padding  int64        // how many bytes may follow the rows
	Tail     func() error // if set, reads and checks what follows them instead
	Mappable bool         // nothing follows, and floats may stay in the mapped file
	ByColumn bool         // the first row is not complete until the last column

	// Stream, if set, opens the values of some columns, which are then not read
	// from the file. It is called in rising order. Streams are read concurrently.
	Stream func(id int) (io.Reader, error)
}

// records is a Source of them.
type records struct {
	*Records
	*converter
	f       *File
	data    []byte // all the records, if they are at hand
	streams []stream
	step    int // rows in a block
	row     int // the next to be read
	absent  []float64
	slab    *memory.Slab // nil unless the rows are kept
}

// A stream fills its own part of each block.
type stream struct {
	io.Reader
	offset, size int // of that part, and of one row in it
	err          error
}

// Open returns the records, which are the next bytes of f.
func (rec Records) Open(f *File, req *Request) (*Source, error) {
	if rec.Rows > math.MaxInt/rec.Size {
		return nil, fmt.Errorf("the header promises %s, more than this machine can address", rec.What)
	}
	if left := f.Left(); left >= 0 && rec.Stream == nil {
		if err := rec.checkSize(left); err != nil {
			return nil, err
		}
	}
	if rec.Rows == 0 {
		return nil, ErrNoRows
	}
	s, err := rec.Select(req)
	if err != nil {
		return nil, err
	}
	r := &records{Records: &rec, converter: newConverter(&rec, s.Used), f: f, step: max(f.Chunk/rec.Size, 1), absent: req.Absent()}
	if req.Keep {
		r.slab = new(memory.Slab)
	}
	src := &Source{Selection: s, Rows: rec.Rows, Next: r.next, Decode: r.decode}
	switch {
	case rec.Stream != nil:
		src.Next = r.nextOfStreams
		return src, r.openStreams()
	case f.plain && (rec.ByColumn || rec.Mappable && req.Keep && r.verbatim()):
		r.data, err = f.mapRest()
	case rec.ByColumn:
		r.data, err = ReadAll(io.LimitReader(f, int64(rec.Rows*rec.Size)+1))
	default:
		src.Rows = 0
		return src, nil
	}
	return src, cmp.Or(err, rec.checkSize(int64(len(r.data))))
}

// checkSize compares the bytes that follow the header with what it promises.
func (rec *Records) checkSize(have int64) error {
	switch size, want := int64(rec.Size), int64(rec.Rows*rec.Size); {
	case rec.Rows < 0 && have%size != 0:
		return fmt.Errorf("the file is cut short: row %d has %d of its %d bytes", have/size, have%size, size)
	case rec.Rows < 0:
	case have < want:
		return fmt.Errorf("the file is cut short: its header promises %s in %d bytes, but %d follow", rec.What, want, have)
	case have-want > rec.Padding && rec.Tail == nil:
		return fmt.Errorf("more data follows the %s that the header promises", rec.What)
	}
	return nil
}

// inPlace reports whether the rows can stay where the mapped file has them.
func (r *records) inPlace() bool {
	return r.data != nil && r.verbatim() && uintptr(unsafe.Pointer(&r.data[0]))%uintptr(r.fields[0].Size) == 0
}

// advance gives b its rows, and reports whether there are any.
func (r *records) advance(b *Block) bool {
	if b.Start, b.Count = r.row, r.step; r.Rows >= 0 {
		b.Count = min(r.step, r.Rows-r.row)
	}
	if stride := (Floats{Width: len(r.fields), Single: r.single}).Stride(); r.slab != nil && b.Own == nil && b.Count > 0 && !r.inPlace() {
		b.Own = r.slab.Take(b.Count*stride, min(max(r.Rows-r.row, 0), math.MaxInt32/stride)*stride)
	}
	r.row += b.Count
	return b.Count > 0
}

func (r *records) next(_ context.Context, b *Block) (bool, error) {
	if more := r.advance(b); r.data != nil {
		return more, nil
	}
	done := int64(b.Start) * int64(r.Size)
	if b.Count == 0 && r.Tail != nil {
		return false, r.Tail()
	} else if b.Count == 0 {
		n, err := io.Copy(io.Discard, r.f)
		return false, cmp.Or(err, r.checkSize(done+n))
	}
	b.Raw = Aligned(b.Raw, b.Count*r.Size)
	n, err := ReadUpTo(r.f, b.Raw)
	if err == nil && n < len(b.Raw) {
		b.Count, err = n/r.Size, r.checkSize(done+int64(n))
	}
	return err == nil && b.Count > 0, err
}

// openStreams opens those that hold chosen columns, and moves the fields to where
// a block will have their values.
func (r *records) openStreams() error {
	sizes := map[int]int{}
	for _, f := range r.fields {
		sizes[f.Stream] = f.Step
	}
	r.Size = 0
	for _, size := range sizes {
		r.Size += size
	}
	chunk := r.f.Chunk
	if r.slab != nil { // The workers wait for each other after a block, so kept rows come in fewer.
		chunk *= 4
	}
	r.step, r.size = min(max(chunk/r.Size, 1), r.Rows), r.Size
	offsets, offset := map[int]int{}, 0
	for _, id := range slices.Sorted(maps.Keys(sizes)) {
		values, err := r.Stream(id)
		if err != nil {
			return err
		}
		r.streams = append(r.streams, stream{Reader: values, offset: offset, size: sizes[id]})
		offsets[id], offset = offset, offset+r.step*sizes[id]
	}
	for i, f := range r.fields {
		r.fields[i].Offset += offsets[f.Stream]
	}
	return nil
}

func (r *records) nextOfStreams(ctx context.Context, b *Block) (bool, error) {
	more := r.advance(b)
	b.Raw = Aligned(b.Raw, r.step*r.Size)
	err := rows.Each(ctx, len(r.streams), func(_, i int) {
		s := &r.streams[i]
		part := b.Raw[s.offset:][:max(b.Count*s.size, 1)] // after the last row, look for one byte more
		var n int
		if n, s.err = ReadUpTo(s, part); s.err == nil && n != b.Count*s.size {
			s.err = fmt.Errorf("the data is damaged near row %d: it does not hold the %s that the header promises", b.Start+n/s.size, r.What)
		}
	})
	for _, s := range r.streams {
		err = cmp.Or(err, s.err)
	}
	return more && err == nil, err
}

func (r *records) decode(b *Block) error {
	b.Reset(len(r.fields), r.single)
	b.Place(0, b.Start)
	src, first := b.Raw, 0
	if r.data != nil {
		src, first = r.data, b.Start
	}
	switch {
	case r.inPlace() || r.verbatim() && r.slab == nil && r.data == nil:
		b.Data, b.InPlace = src[first*r.Size:][:b.Count*r.Size], r.data != nil
	case r.single:
		convert(r.converter, View[float32](b.Room(b.Count)), src, first, &b.work)
	default:
		convert(r.converter, View[float64](b.Room(b.Count)), src, first, &b.work)
	}
	b.FindHoles(r.absent)
	return nil
}
