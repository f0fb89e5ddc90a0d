package formats

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"unsafe"
)

// A Field says where a binary file keeps the values of one column.
type Field struct {
	Type
	Offset int // of its first value, from the start of the data
	Step   int // from one value to the next; 0 for the size of a record
}

// Records describes rows of a fixed size in bytes, which is how most binary
// formats keep them.
type Records struct {
	*Columns
	Field    func(column int) Field
	Rows     int
	Size     int    // of one row
	What     string // the rows, for a message: "397 points"
	ByColumn bool   // the first row is not complete until the last column
}

// records is a Source of them.
type records struct {
	*Records
	f      *File
	data   []byte  // all the records, unless they come as a stream
	fields []Field // of the chosen columns
	single bool    // float32 holds them all
	packed bool    // they have one type, and follow each other
	absent []float64
	row    int // the next to be read
}

// Open returns the records, which are the next bytes of f. Floats that are to be
// kept are mapped where that saves a copy.
func (rec *Records) Open(f *File, req *Request) (*Source, error) {
	if rec.Rows > math.MaxInt/rec.Size {
		return nil, fmt.Errorf("the header promises %s, more than this machine can address", rec.What)
	}
	if left := f.Left(); left >= 0 {
		if err := rec.checkSize(left); err != nil {
			return nil, err
		}
	}
	if rec.Rows == 0 {
		return nil, ErrNoRows
	}
	s, err := rec.Choose(req)
	if err == nil {
		err = s.Check(req.Model)
	}
	if err != nil {
		return nil, err
	}
	r := &records{Records: rec, f: f, single: true, packed: !rec.ByColumn, absent: req.Absent()}
	for i, c := range s.Used {
		r.fields = append(r.fields, rec.Field(c))
		field, first := &r.fields[i], r.fields[0]
		field.Step = cmp.Or(field.Step, rec.Size)
		r.single = r.single && field.single()
		r.packed = r.packed && field.Type == first.Type && field.Offset == first.Offset+i*first.Size
	}
	src := &Source{Selection: s, Next: r.next, Decode: r.decode}
	switch {
	case f.plain && (rec.ByColumn || req.Keep && r.verbatim()):
		r.data, err = f.mapRest()
	case rec.ByColumn:
		r.data, err = ReadAll(io.LimitReader(f, int64(rec.Rows*rec.Size)+1))
	default:
		return src, nil
	}
	src.Rows = rec.Rows
	return src, cmp.Or(err, rec.checkSize(int64(len(r.data))))
}

// checkSize compares the bytes that follow the header with what it promises.
func (rec *Records) checkSize(have int64) error {
	switch want := int64(rec.Rows * rec.Size); {
	case have < want:
		return fmt.Errorf("the file is cut short: its header promises %s in %d bytes, but %d follow", rec.What, want, have)
	case have > want:
		return fmt.Errorf("more data follows the %s that the header promises", rec.What)
	}
	return nil
}

// whole reports whether the records hold the chosen columns, in order, and nothing else.
func (r *records) whole() bool { return r.packed && len(r.fields)*r.fields[0].Size == r.Size }

// verbatim reports whether the records are already the rows that are wanted.
func (r *records) verbatim() bool { return r.whole() && r.fields[0].native() }

func (r *records) next(_ context.Context, b *Block) (bool, error) {
	b.Start, b.Count = r.row, min(max(r.f.Chunk/r.Size, 1), r.Rows-r.row)
	if r.row += b.Count; r.data != nil {
		return b.Count > 0, nil
	}
	b.Raw = Aligned(b.Raw, max(b.Count*r.Size, 1)) // after the last row, look for one byte more
	n, err := ReadUpTo(r.f, b.Raw)
	if err == nil && (n < len(b.Raw) || b.Count == 0) {
		return false, r.checkSize(int64(b.Start*r.Size) + int64(n))
	}
	return err == nil, err
}

func (r *records) decode(b *Block) error {
	b.Reset(len(r.fields), r.single)
	b.Place(0, b.Start)
	src, first := b.Raw, 0
	if r.data != nil {
		src, first = r.data, b.Start
	}
	switch {
	case r.verbatim() && uintptr(unsafe.Pointer(&src[0]))%uintptr(r.fields[0].Size) == 0:
		b.Data, b.InPlace = src[first*r.Size:][:b.Count*r.Size], r.data != nil
	case r.single:
		fill(r, View[float32](b.Room(b.Count)), src, first)
	default:
		fill(r, View[float64](b.Room(b.Count)), src, first)
	}
	b.FindHoles(r.absent)
	return nil
}

// fill converts the rows of src from first on, until dst is full.
func fill[T float](r *records, dst []T, src []byte, first int) {
	width := len(r.fields)
	n := len(dst) / width
	if f := r.fields[0]; r.whole() || r.packed && width >= 16 {
		load := loader[T](f.Type)
		if r.whole() {
			n, width = 1, len(dst)
		}
		for i := range n {
			if from := src[f.Offset+(first+i)*r.Size:]; f.native() {
				copy(View[byte](dst[i*width:][:width]), from)
			} else {
				load(dst[i*width:], 1, from, f.Size, width, f.BigEndian)
			}
		}
		return
	}
	for row := 0; row < n; row += tile {
		for c, f := range r.fields {
			loader[T](f.Type)(dst[row*width+c:], width, src[f.Offset+(first+row)*f.Step:], f.Step, min(tile, n-row), f.BigEndian)
		}
	}
}

// tile is the number of rows that are converted column by column, in cache.
const tile = 256
