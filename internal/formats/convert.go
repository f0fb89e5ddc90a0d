package formats

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A converter turns records into rows of the chosen columns.
type converter struct {
	fields []Field // of the chosen columns; their terms refer to inputs
	inputs []Field // those from which columns are computed
	size   int     // of a record
	single bool    // float32 holds all the fields
	packed bool    // they are plain values of one type, and follow each other
}

func newConverter(rec *Records, chosen []int) *converter {
	c := &converter{size: rec.Size, single: true, packed: !rec.ByColumn}
	field := func(column int) Field {
		f := rec.Field(column)
		f.Step = cmp.Or(f.Step, rec.Size)
		return f
	}
	inputs := map[int]int{} // by column
	for i, column := range chosen {
		f := field(column)
		if f.Mix = slices.Clone(f.Mix); f.Mix == nil && f.Convert != nil {
			f.Mix = []Term{{column, 1}}
		}
		for k, term := range f.Mix {
			if _, ok := inputs[term.Column]; !ok {
				inputs[term.Column], c.inputs = len(c.inputs), append(c.inputs, field(term.Column))
			}
			f.Mix[k].Column = inputs[term.Column]
		}
		c.fields = append(c.fields, f)
		first := c.fields[0]
		c.single = c.single && f.single() && !f.Wide
		c.packed = c.packed && f.Mix == nil && f.Type == first.Type && f.Stream == first.Stream && f.Offset == first.Offset+i*f.Size
	}
	return c
}

// whole reports whether a record holds the chosen columns, in order, and nothing else.
func (c *converter) whole() bool { return c.packed && len(c.fields)*c.fields[0].Size == c.size }

// verbatim reports whether the records are already the rows that are wanted.
func (c *converter) verbatim() bool { return c.whole() && c.fields[0].native() }

// tile is the number of rows that are converted column by column, in cache.
const tile = 256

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
	step := min(tile, n)
	*work = slices.Grow((*work)[:0], (len(c.inputs)+1)*step)
	for row := 0; row < n; row += step {
		count := min(step, n-row)
		input := func(i int) []float64 { return (*work)[i*step : i*step+count] }
		for i, f := range c.inputs {
			loader[float64](f.Type)(input(i), 1, src[f.Offset+(first+row)*f.Step:], f.Step, count, f.BigEndian)
			if f.Convert != nil {
				f.Convert(input(i))
			}
		}
		for column, f := range c.fields {
			out := dst[row*width+column:]
			if f.Mix == nil {
				loader[T](f.Type)(out, width, src[f.Offset+(first+row)*f.Step:], f.Step, count, f.BigEndian)
				continue
			}
			sum := floats.ScaleTo(input(len(c.inputs)), f.Mix[0].Weight, input(f.Mix[0].Column))
			for _, term := range f.Mix[1:] {
				floats.AddScaled(sum, term.Weight, input(term.Column))
			}
			for i, v := range sum {
				out[i*width] = T(v)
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
