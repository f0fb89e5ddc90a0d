package container

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Decoder reads the fields that an [Encoder] wrote. After its first failure
// every read returns zero, so a caller reads on and checks [Decoder.Close]
// before it uses the values. No length exceeds what the data can hold, and
// nothing that is returned aliases the data.
type Decoder struct {
	Version int // of the contents

	rest []byte
	err  error
}

// Failf refuses the data, unless it has been refused already. The error wraps
// ErrFormat.
func (d *Decoder) Failf(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("%w: %s", ErrFormat, fmt.Sprintf(format, args...))
		d.rest = nil
	}
}

// Fail refuses the data because a constructor refused its values with err.
func (d *Decoder) Fail(err error) { d.Failf("%s", strings.TrimPrefix(err.Error(), "topomap: ")) }

// CheckVersion refuses the data unless it has the earliest version that can hold its values.
func (d *Decoder) CheckVersion(earliest int) {
	if d.Version != earliest {
		d.Failf("it has version %d, and the contents of version %d", d.Version, earliest)
	}
}

// Close returns the first failure, or an error if fields are left unread.
func (d *Decoder) Close() error {
	if len(d.rest) > 0 {
		d.Failf("%d bytes follow the last field", len(d.rest))
	}
	return d.err
}

// Uint64 reads one word.
func (d *Decoder) Uint64() uint64 {
	if len(d.rest) < Word {
		d.Failf("a field is missing")
		return 0
	}
	return order.Uint64(d.take(Word))
}

// Int reads a signed word, which must fit this platform's int.
func (d *Decoder) Int() int {
	v := int64(d.Uint64())
	if int64(int(v)) != v {
		d.Failf("%d is too large for this platform", v)
		return 0
	}
	return int(v)
}

// Index reads an integer from 0 to n-1.
func (d *Decoder) Index(n int) int {
	v := d.Int()
	if v < 0 || v >= n {
		d.Failf("%d is outside 0 to %d", v, n-1)
		return 0
	}
	return v
}

// length reads the number of items that follow, each at least itemSize bytes
// long. The data is sure to have room for them.
func (d *Decoder) length(itemSize int) int {
	n := d.Uint64()
	if n > uint64(len(d.rest)/max(itemSize, 1)) {
		d.Failf("a list of %d items has only %d bytes", n, len(d.rest))
		return 0
	}
	return int(n)
}

// Float reads a float, which may be NaN or infinite.
func (d *Decoder) Float() float64 { return math.Float64frombits(d.Uint64()) }

// Bool reads a word that must be 0 or 1.
func (d *Decoder) Bool() bool { return d.Index(2) == 1 }

// Bytes reads a length and that many bytes.
func (d *Decoder) Bytes() []byte { return slices.Clone(d.take(d.length(1))) }

// Text reads a length and that many bytes.
func (d *Decoder) Text() string { return string(d.take(d.length(1))) }

// Floats reads a list of floats. An empty list is nil.
func (d *Decoder) Floats() []float64 { return ReadList(d, Word, d.Float) }

// ReadList reads a length, and then each item, which takes at least itemSize
// bytes, by calling read. An empty list is nil.
func ReadList[T any](d *Decoder, itemSize int, read func() T) []T {
	n := d.length(itemSize)
	if n == 0 {
		return nil
	}
	items := make([]T, n)
	for i := range items {
		items[i] = read()
	}
	return items
}

func (d *Decoder) take(n int) []byte {
	field := d.rest[:n]
	d.rest = d.rest[n:]
	return field
}
