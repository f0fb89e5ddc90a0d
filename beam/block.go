package topobeam

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Row]())
	register.DoFn2x0[Row, func(Block)](&batchFn{})
	register.Emitter1[Block]()
}

// A Row is one pattern. Its Source and Number together must differ from every
// other row's: they decide whether it is sampled, and name it in errors and
// assignments.
type Row struct {
	Source string // such as a file's name
	Number int64
	Values []float64
	Weight *float64 // nil means 1
}

// A Block is several rows of one source. About a megabyte is a good size.
type Block struct {
	Source  string
	First   int64   // the number of the first row; the others count on from it
	Numbers []int64 // unless nil, the number of each row instead

	// The values, one row after another, are in one of the two slices.
	Cols    int
	Float32 []float32
	Float64 []float64

	Weights []float64 // nil, or one for each row
}

// len returns the number of rows.
func (b Block) len() int { return (len(b.Float32) + len(b.Float64)) / max(b.Cols, 1) }

func (b Block) number(row int) int64 {
	if b.Numbers != nil {
		return b.Numbers[row]
	}
	return b.First + int64(row)
}

func (b Block) weight(row int) float64 {
	if b.Weights != nil {
		return b.Weights[row]
	}
	return 1
}

// use calls f with the rows, and gives the place of any fault that it reports.
func (b Block) use(f func(x mat.Matrix) error) error {
	n := b.len()
	if b.Cols < 1 || n*b.Cols != max(len(b.Float32), len(b.Float64)) || len(b.Float32) > 0 && len(b.Float64) > 0 ||
		b.Numbers != nil && len(b.Numbers) != n {
		return fmt.Errorf("%s: row %d: %w: a block has %d columns, %d float32 and %d float64 values, and %d row numbers",
			b.Source, b.First, topomap.ErrDimension, b.Cols, len(b.Float32), len(b.Float64), len(b.Numbers))
	}
	switch {
	case n == 0:
		return nil
	case len(b.Float32) > 0:
		return b.locate(f(topomap.Float32(n, b.Cols, b.Float32)))
	}
	return b.locate(f(mat.NewDense(n, b.Cols, b.Float64)))
}

// locate turns an error about the block's matrix into one about its source.
func (b Block) locate(err error) error {
	if err == nil {
		return nil
	}
	if bad, ok := errors.AsType[*topomap.ValueError](err); ok {
		bad.Row = int(b.number(bad.Row))
		return fmt.Errorf("%s: %w", b.Source, bad)
	}
	if bad, ok := errors.AsType[*topomap.WeightError](err); ok {
		if bad.Row < 0 {
			return nil // All the weights are zero, but other blocks may have some.
		}
		bad.Row = int(b.number(bad.Row))
		return fmt.Errorf("%s: %w", b.Source, bad)
	}
	return fmt.Errorf("%s: row %d: %w", b.Source, b.number(0), err)
}

// inBlocks returns a PCollection of Row or Block as one of Block.
func inBlocks(s beam.Scope, rows beam.PCollection) beam.PCollection {
	switch rows.Type().Type() {
	case reflect.TypeFor[Block]():
		return rows
	case reflect.TypeFor[Row]():
		return beam.ParDo(s, &batchFn{}, rows)
	}
	panic(fmt.Sprintf("topobeam: got a PCollection of %v, want one of Row or Block", rows.Type()))
}

// batchValues is how many values batchFn holds back at most.
const batchValues = 1 << 17

// batchFn gathers rows into blocks.
type batchFn struct {
	pending map[batchKey]*Block
	values  int
}

// A row of another width gets a block of its own, and so an error of its own.
type batchKey struct {
	source   string
	cols     int
	weighted bool
}

func (f *batchFn) StartBundle(func(Block)) { f.pending, f.values = map[batchKey]*Block{}, 0 }

func (f *batchFn) ProcessElement(row Row, emit func(Block)) {
	key := batchKey{row.Source, len(row.Values), row.Weight != nil}
	b := f.pending[key]
	if b == nil {
		b = &Block{Source: row.Source, First: row.Number, Cols: key.cols}
		f.pending[key] = b
	}
	b.Numbers, b.Float64 = append(b.Numbers, row.Number), append(b.Float64, row.Values...)
	if key.weighted {
		b.Weights = append(b.Weights, *row.Weight)
	}
	if f.values += key.cols; f.values >= batchValues {
		f.FinishBundle(emit)
	}
}

func (f *batchFn) FinishBundle(emit func(Block)) {
	for _, b := range f.pending {
		emit(*b)
	}
	f.StartBundle(emit)
}
