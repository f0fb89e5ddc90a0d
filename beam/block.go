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

	// lost marks a block without rows that stands for a file that Read did not
	// finish. No pass has a result then. Only a failed job has such a block.
	lost bool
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

func (b Block) checkShape() error {
	n := b.len()
	if b.Cols < 1 || n*b.Cols != max(len(b.Float32), len(b.Float64)) || len(b.Float32) > 0 && len(b.Float64) > 0 ||
		b.Numbers != nil && len(b.Numbers) != n || b.Weights != nil && len(b.Weights) != n {
		return fmt.Errorf("%s: row %d: %w: a block has %d columns, %d float32 and %d float64 values, %d row numbers and %d weights",
			b.Source, b.First, topomap.ErrDimension, b.Cols, len(b.Float32), len(b.Float64), len(b.Numbers), len(b.Weights))
	}
	return nil
}

// use calls f with the rows, if there are any, and adds their source and number to its error.
func (b Block) use(f func(x mat.Matrix) error) error {
	if b.lost {
		return nil
	}
	if err := b.checkShape(); err != nil {
		return err
	}
	switch n := b.len(); {
	case n == 0:
		return nil
	case len(b.Float32) > 0:
		return b.locate(f(topomap.Float32(n, b.Cols, b.Float32)))
	default:
		return b.locate(f(mat.NewDense(n, b.Cols, b.Float64)))
	}
}

// sum is use for a pass that must account for every block.
func (b Block) sum(done func(int64), f func(x mat.Matrix) error) error {
	err := b.use(f)
	if err == nil {
		done(1)
	}
	return err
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
func inBlocks(s beam.Scope, rows beam.PCollection) (beam.PCollection, error) {
	if holds[Row](rows) {
		return beam.ParDo(s, &batchFn{}, rows), nil
	}
	if !holds[Block](rows) {
		return rows, fmt.Errorf("%w: rows is not a PCollection of Row or Block", topomap.ErrSetting)
	}
	return rows, nil
}

func holds[T any](c beam.PCollection) bool {
	return c.IsValid() && c.Type().Type() == reflect.TypeFor[T]()
}

// errScope is for the zero Scope.
var errScope = fmt.Errorf("%w: the Scope belongs to no pipeline", topomap.ErrSetting)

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
