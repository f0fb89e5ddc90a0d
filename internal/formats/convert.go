package formats

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/topomap/topomap/internal/kernel"
)

// A converter turns records into rows of the chosen columns.
type converter struct {
	fields []column // the chosen ones
	inputs []column // those from which others are computed
	size   int      // of a record
	single bool     // float32 holds all the fields
	packed bool     // they are plain values of one type, and follow each other
}

// A column is a Field that is ready to be read.
type column struct {
	Field
	loads   [2]any    // a load[float32] and a load[float64]
	inputs  []int     // if it is computed, these of the converter's inputs,
	weights []float64 // times these
}

func newConverter(rec *Records, chosen []int) *converter {
	c := &converter{size: rec.Size, single: true, packed: !rec.ByColumn}
	loads := map[Type][2]any{}
	prepare := func(index int) column {
		f := rec.Field(index)
		if f.Step = cmp.Or(f.Step, rec.Size); loads[f.Type][0] == nil {
			loads[f.Type] = [2]any{loader[float32](f.Type), loader[float64](f.Type)}
		}
		return column{Field: f, loads: loads[f.Type]}
	}
	inputs := map[int]int{} // by column
	for i, index := range chosen {
		f := prepare(index)
		if f.Mix == nil && f.Convert != nil {
			f.Mix = []Term{{index, 1}}
		}
		for _, term := range f.Mix {
			if _, ok := inputs[term.Column]; !ok {
				inputs[term.Column], c.inputs = len(c.inputs), append(c.inputs, prepare(term.Column))
			}
			f.inputs, f.weights = append(f.inputs, inputs[term.Column]), append(f.weights, term.Weight)
		}
		c.fields = append(c.fields, f)
		first := &c.fields[0]
		c.single = c.single && f.single() && !f.Wide
		c.packed = c.packed && f.Mix == nil && f.Type == first.Type && f.Stream == first.Stream && f.Offset == first.Offset+i*f.Size
	}
	return c
}

// loadRows reads n values of a column, from the given row of src on.
func loadRows[T float](f *column, dst []T, dstStep int, src []byte, row, n int) {
	f.loads[unsafe.Sizeof(dst[0])/8].(load[T])(dst, dstStep, src[f.Offset+row*f.Step:], f.Step, n, f.BigEndian)
}

// whole reports whether a record holds the chosen columns, in order, and nothing else.
func (c *converter) whole() bool { return c.packed && len(c.fields)*c.fields[0].Size == c.size }

// verbatim reports whether the records are already the rows that are wanted.
func (c *converter) verbatim() bool { return c.whole() && c.fields[0].native() }

// convert fills dst from the rows of src, from first on.
func convert[T float](c *converter, dst []T, src []byte, first int, work *[]float64) {
	width := len(c.fields)
	n := len(dst) / width
	if f := c.fields[0]; c.whole() || c.packed && width >= 16 {
		load := loader[T](f.Type)
		if c.whole() {
			n, width = 1, len(dst)
		}
		for i := range n {
			if from := src[f.Offset+(first+i)*c.size:]; f.native() {
				copy(View[byte](dst[i*width:][:width]), from)
			} else {
				load(dst[i*width:], 1, from, f.Size, width, f.BigEndian)
			}
		}
		return
	}
	// A tile of rows is converted column by column, while it is in the first cache.
	tile := min(max(2048/width, 64), n+kernel.Strip-1) / kernel.Strip * kernel.Strip
	*work = slices.Grow((*work)[:0], (len(c.inputs)+1)*tile)[:(len(c.inputs)+1)*tile]
	sum, inputs := (*work)[:tile], (*work)[tile:]
	for row := 0; row < n; row += tile {
		count := min(tile, n-row)
		out := dst[row*width:][:count*width]
		clear(out) // which fetches its memory in order
		for i := range c.inputs {
			f, values := &c.inputs[i], inputs[i*tile:][:count]
			if loadRows(f, values, 1, src, first+row, count); f.Convert != nil {
				f.Convert(values)
			}
		}
		for k := range c.fields {
			f := &c.fields[k]
			if f.Mix == nil {
				loadRows(f, out[k:], width, src, first+row, count)
				continue
			}
			kernel.Combine(sum, inputs, f.inputs, f.weights)
			for i, v := range sum[:count] {
				out[k+i*width] = T(v)
			}
		}
	}
}

// Linear returns a Field.Convert that gives value × scale + offset.
func Linear(scale, offset float64) func([]float64) {
	return func(values []float64) {
		for i, v := range values {
			values[i] = float64(v*scale) + offset // not fused, so that all processors agree
		}
	}
}

// Bits returns a Field.Convert that takes n bits of an unsigned integer, from the
// given one upwards.
func Bits(lowest, n int) func([]float64) {
	return func(values []float64) {
		for i, v := range values {
			values[i] = float64(uint64(v) >> lowest & (1<<n - 1))
		}
	}
}
