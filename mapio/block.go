package mapio

import (
	"context"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/rows"
)

// floats is a run of rows of float32 or float64. They are held as bytes, so
// that one piece of code moves both.
type floats struct {
	data   []byte // aligned for the type
	width  int
	single bool
}

// stride returns the size of a row in bytes.
func (f floats) stride() int {
	if f.single {
		return 4 * f.width
	}
	return 8 * f.width
}

func (f floats) len() int { return len(f.data) / f.stride() }

func (f floats) slice(from, to int) floats {
	f.data = f.data[from*f.stride() : to*f.stride()]
	return f
}

func (f floats) matrix() mat.Matrix {
	if f.single {
		return topomap.Float32(f.len(), f.width, view[float32](f.data))
	}
	return mat.NewDense(f.len(), f.width, view[float64](f.data))
}

// view returns the memory of s as a slice of another type.
func view[To, From any](s []From) []To {
	var from From
	var to To
	n := uintptr(len(s)) * unsafe.Sizeof(from) / unsafe.Sizeof(to)
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// aligned returns n bytes that can hold floats, in old if that has room.
func aligned(old []byte, n int) []byte {
	if cap(old) >= n {
		return old[:n]
	}
	return view[byte](make([]float64, (n+cap(old)/16+7)/8))[:n]
}

// A block is a piece of a file on its way from bytes to rows.
type block struct {
	start int    // its first line, or its first row in an array
	lines int    // of text in raw
	raw   []byte // as the file has it

	floats         // every row, those with a missing value too
	inPlace bool   // floats is part of a mapped file
	missing []hole // by row
	marks   []mark // by row
	passed  mark   // the first line that has the shape of a row, but is none
	own     []byte // the block's storage for floats
}

// A hole is the first missing value of a row.
type hole struct{ row, column int }

// A mark gives the place of a row in its file: its line, or its row in an
// array. The rows up to the next mark follow it one by one.
type mark struct{ row, place int }

func (b *block) reset(width int, single bool) {
	b.floats, b.inPlace, b.own = floats{width: width, single: single}, false, b.own[:0]
	b.missing, b.marks, b.passed = b.missing[:0], b.marks[:0], mark{}
}

// room makes the block hold n bytes of its own.
func (b *block) room(n int) []byte {
	b.own = aligned(b.own, n)
	b.data = b.own
	return b.data
}

func (b *block) room64(n int) []float64 { return view[float64](b.room(8 * n)) }

// runs yields the stretches of rows that have no missing value.
func (b *block) runs(yield func(floats) bool) {
	from := 0
	for _, h := range b.missing {
		if h.row > from && !yield(b.slice(from, h.row)) {
			return
		}
		from = h.row + 1
	}
	if from < b.len() {
		yield(b.slice(from, b.len()))
	}
}

// A source is an open table or array.
type source interface {
	// next puts the next piece of the file into b, or reports that there is none.
	next(b *block) (bool, error)
	// decode turns that piece into rows. It runs for several blocks at once.
	decode(b *block) error
}

// eachBlock decodes src on all cores, and gives its blocks to use in order.
// Their storage is used again once use returns.
func eachBlock(ctx context.Context, src source, use func(*block) error) error {
	type job struct {
		block
		done chan error
	}
	var queue []*job
	defer func() {
		for _, j := range queue {
			<-j.done
		}
	}()
	finish := func() (*job, error) {
		j := queue[0]
		queue = queue[1:]
		if err := <-j.done; err != nil {
			return nil, err
		}
		return j, catchFault(func() error { return use(&j.block) })
	}
	workers := make(chan struct{}, min(rows.Workers(ctx), 8)) // reading cannot feed more
	decode := func(j *job) {
		workers <- struct{}{}
		j.done <- catchFault(func() error { return src.decode(&j.block) })
		<-workers
	}
	var readErr error
	for more := true; more; {
		j, err := &job{done: make(chan error, 1)}, ctx.Err()
		if err == nil && len(queue) == 2*cap(workers) {
			j, err = finish()
		}
		if err != nil {
			return err
		}
		if more, readErr = src.next(&j.block); more {
			queue = append(queue, j)
			go decode(j)
		}
	}
	for len(queue) > 0 {
		if _, err := finish(); err != nil {
			return err
		}
	}
	return readErr
}

// A store gathers rows in the pieces in which they were decoded, so that it
// needs little more memory than they fill.
type store struct {
	parts  []floats
	mapped bool // the last part lies in a mapped file

	copied, copiedRows int64 // the bytes and the rows that are not in a mapped file
}

// partCost is about the memory that one more part of a stack takes. Where missing
// values cut a mapped file into shorter runs, a copy is smaller and quicker.
const partCost = 512

// add keeps the rows of b that have no missing value.
func (s *store) add(b *block) {
	part := b.floats
	switch complete := (b.len() - len(b.missing)) * b.stride(); {
	case b.inPlace && len(b.missing)*partCost < complete:
		for run := range b.runs {
			s.refer(run)
		}
		return
	case complete == 0:
		return
	case len(b.missing) == 0 && len(b.own) == complete && cap(b.own)-complete <= complete/16:
		b.own = nil // it is the store's now
	default:
		part.data = aligned(nil, complete)[:0]
		for run := range b.runs {
			part.data = append(part.data, run.data...)
		}
	}
	s.parts, s.mapped = append(s.parts, part), false
	s.copied, s.copiedRows = s.copied+int64(cap(part.data)), s.copiedRows+int64(part.len())
}

// refer keeps rows of a mapped file where they are.
func (s *store) refer(run floats) {
	if s.mapped {
		last := &s.parts[len(s.parts)-1]
		if n := len(last.data); n < cap(last.data) && &last.data[:n+1][n] == &run.data[0] {
			last.data = last.data[:n+len(run.data)]
			return
		}
	}
	s.parts, s.mapped = append(s.parts, run), true
}

// matrix returns all the rows, or nil if there are none.
func (s *store) matrix() mat.Matrix {
	parts := make([]mat.Matrix, len(s.parts))
	for i, part := range s.parts {
		parts[i] = part.matrix()
	}
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return topomap.Stack(parts...)
}
