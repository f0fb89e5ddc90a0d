package mapio

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"unsafe"
)

// An array is a source of rows in the .npy format.
type array struct {
	*npyHeader
	*selection
	r     io.Reader // the values, if they come as a stream
	data  []byte    // the values, if they are at hand
	whole bool      // every column is read, in order
	step  int       // rows in a block
	row   int       // the next to be read

	absent []float64 // what marks a missing value, besides NaN
}

// openArray reads the header of an array. If keep is set, the rows are to
// outlast their blocks, so they are mapped where that saves a copy.
func openArray(f *file, keep bool, opts *Options, m *model) (*array, error) {
	h, err := readNpyHeader(f.r)
	if err != nil {
		return nil, err
	}
	if f.mappable {
		if err := h.checkSize(f.size - int64(h.length)); err != nil {
			return nil, err
		}
	}
	if h.rows == 0 {
		return nil, errNoRows
	}
	a := &array{npyHeader: h, r: f.r, step: max(f.chunk/(h.cols*h.size), 1), absent: numbersAmong(opts.Missing)}
	if a.selection, err = newColumns(nil, slices.Repeat([]kind{numberKind}, h.cols)).choose(opts, m); err != nil {
		return nil, err
	}
	if err := a.check(m); err != nil {
		return nil, err
	}
	a.whole = len(a.used) == h.cols && slices.IsSorted(a.used)
	switch {
	case f.mappable && (h.fortran || keep && a.whole && h.float && !h.swapped):
		if a.data, err = f.mapBytes(); err != nil {
			return nil, err
		}
		a.data = a.data[min(h.length, len(a.data)):]
	case h.fortran: // the first row is not complete until the last column
		if a.data, err = readAll(io.LimitReader(f.r, h.dataSize()+1)); err != nil {
			return nil, err
		}
	default:
		return a, nil
	}
	a.r = nil
	return a, h.checkSize(int64(len(a.data)))
}

func (a *array) next(b *block) (bool, error) {
	b.start = a.row
	a.row += a.blockRows(b)
	if a.r == nil {
		return a.row > b.start, nil
	}
	stride := a.cols * a.size
	b.raw = aligned(b.raw, max((a.row-b.start)*stride, 1)) // after the last row, look for one byte more
	n, err := readUpTo(a.r, b.raw)
	if err == nil && (n < len(b.raw) || a.row == b.start) {
		return false, a.checkSize(int64(b.start)*int64(stride) + int64(n))
	}
	return err == nil, err
}

func (a *array) blockRows(b *block) int { return min(a.step, a.rows-b.start) }

func (a *array) decode(b *block) error {
	b.reset(len(a.used), a.single)
	b.marks = append(b.marks, mark{0, b.start})
	n := a.blockRows(b)
	var src []byte
	if stride := a.cols * a.size; a.r != nil {
		src = b.raw
	} else if !a.fortran {
		src = a.data[b.start*stride : (b.start+n)*stride]
	}
	switch {
	case a.fortran:
		a.gather(b, n, 1, func(c int) []byte {
			return a.native(b, a.data[(c*a.rows+b.start)*a.size:][:n*a.size])
		})
	case !a.whole:
		src = a.native(b, src)
		a.gather(b, n, a.cols, func(c int) []byte { return src[c*a.size:] })
	case a.float:
		b.data = a.native(b, src)
		b.inPlace = a.r == nil && &b.data[0] == &src[0]
	default:
		a.convert(b.room(n*b.stride()), a.native(b, src), n*a.cols, 1, 1)
	}
	if a.single {
		findHoles[float32](b, a.absent, 0x7f80_0000_7f80_0000)
	} else {
		findHoles[float64](b, a.absent, 0x7ff0_0000_0000_0000)
	}
	return nil
}

// gather fills b with n rows, column by column.
func (a *array) gather(b *block, n, step int, column func(c int) []byte) {
	dst, size := b.room(n*b.stride()), b.stride()/b.width
	for slot, c := range a.used {
		a.convert(dst[slot*size:], column(c), n, b.width, step)
	}
}

// native returns values aligned and in the machine's byte order: as they are,
// or else in b.raw.
func (a *array) native(b *block, values []byte) []byte {
	if !a.swapped && uintptr(unsafe.Pointer(&values[0]))%uintptr(a.size) == 0 {
		return values
	}
	b.raw = aligned(b.raw, len(values))
	copy(b.raw, values)
	if a.swapped {
		swapBytes(b.raw, a.size)
	}
	return b.raw
}

// findHoles lists the rows of b that have a NaN, or one of the absent values.
// exponents masks the exponent bits of the floats in eight bytes.
func findHoles[T float32 | float64](b *block, absent []float64, exponents uint64) {
	if len(absent) == 0 && allFinite(b.data, exponents) {
		return
	}
	isHole := func(v T) bool {
		return math.IsNaN(float64(v)) || slices.ContainsFunc(absent, func(a float64) bool { return T(a) == v })
	}
	values := view[T](b.data)
	for row := range b.len() {
		if c := slices.IndexFunc(values[row*b.width:][:b.width], isHole); c >= 0 {
			b.missing = append(b.missing, hole{row, c})
		}
	}
}

// allFinite reports whether no exponent has all its bits set. Adding one to
// such an exponent, and to no other, carries into the sign bit.
func allFinite(data []byte, exponents uint64) bool {
	ones := exponents &^ (exponents << 1)
	var carries uint64
	for ; len(data) >= 32; data = data[32:] {
		carries |= (binary.NativeEndian.Uint64(data)&exponents + ones) |
			(binary.NativeEndian.Uint64(data[8:])&exponents + ones) |
			(binary.NativeEndian.Uint64(data[16:])&exponents + ones) |
			(binary.NativeEndian.Uint64(data[24:])&exponents + ones)
	}
	if len(data) > 0 {
		var rest [32]byte
		copy(rest[:], data)
		if !allFinite(rest[:], exponents) {
			return false
		}
	}
	return carries&(exponents<<1&^exponents) == 0
}
