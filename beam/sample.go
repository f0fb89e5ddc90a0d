package topobeam

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func init() {
	beam.RegisterType(reflect.TypeFor[totals]())
	register.DoFn5x1[context.Context, Block, []*topomap.Codebook, func(totals), func(int64), error](&measureFn{})
	register.Emitter1[totals]()
	register.DoFn5x1[context.Context, Block, []*topomap.Codebook, []totals, func(Block), error](&drawFn{})
	register.Function2x1(addTotals)
}

// The default size of a sample.
const (
	rowsPerUnit       = 256
	fewestRowsPerUnit = 32
	fewestRows        = 100_000
	mostValues        = 1 << 25
)

// drawSample returns a weighted sample of the blocks' rows, as blocks. earlier
// is empty, or holds a codebook; rows that are far from its units are favoured.
//
// One pass finds the totals, and in a second each row decides for itself
// whether it is in. So nothing but the sample itself is sent anywhere.
//
// NeuralGas.Fit also samples by distance, but its code cannot serve here. It
// draws row indexes of one matrix from one random stream, so its sample depends
// on the order of the rows, which a runner does not keep.
func drawSample(s beam.Scope, in input, earlier beam.PCollection, space topomap.Space, draw drawFn) beam.PCollection {
	all := in.sum(s, &measureFn{space}, addTotals, earlier)
	return beam.ParDo(s, &draw, in.blocks, beam.SideInput{Input: earlier}, beam.SideInput{Input: all})
}

// totals are sums over the rows of positive weight.
type totals struct {
	Rows, Weight float64
	Loss         float64 // weight × squared distance to the nearest unit
}

func addTotals(a, b totals) totals {
	return totals{a.Rows + b.Rows, a.Weight + b.Weight, a.Loss + b.Loss}
}

// rowTotals returns what each row of b adds to the totals.
func rowTotals(ctx context.Context, b Block, x mat.Matrix, earlier []*topomap.Codebook) ([]totals, error) {
	each := make([]totals, b.len())
	for row := range each {
		if weight := b.weight(row); weight > 0 {
			each[row] = totals{Rows: 1, Weight: weight}
		}
	}
	if len(earlier) == 0 {
		return each, nil
	}
	nearest, err := earlier[0].Search(ctx, x, 1)
	for row, match := range nearest {
		each[row].Loss = each[row].Weight * match.SqDist
	}
	return each, err
}

// measureFn emits the totals of a block.
type measureFn struct {
	Space topomap.Space
}

func (f *measureFn) ProcessElement(ctx context.Context, b Block, earlier []*topomap.Codebook, emit func(totals), done func(int64)) error {
	return b.sum(done, func(x mat.Matrix) error {
		if len(earlier) == 0 { // This is the first pass, so fail now on any bad row.
			if err := check(ctx, b, x, f.Space); err != nil {
				return err
			}
		}
		each, err := rowTotals(ctx, b, x, earlier)
		var sum totals
		for _, share := range each {
			sum = addTotals(sum, share)
		}
		emit(sum)
		return err
	})
}

// check has the library check the rows and weights, by summing them over one
// unit. It also notices rows that were never numbered, which would be drawn all or none.
func check(ctx context.Context, b Block, x mat.Matrix, space topomap.Space) error {
	if len(b.Numbers) > 1 && b.Numbers[0] == b.Numbers[1] {
		return duplicateError(b.Source, b.Numbers[0])
	}
	one, err := topomap.NewCodebookIn(space, mat.NewDense(1, b.Cols, slices.Repeat([]float64{1}, b.Cols)))
	if err != nil {
		return err
	}
	sums, err := topomap.NewGasSums(one, 0)
	if err != nil {
		return err
	}
	return sums.Add(ctx, x, b.Weights)
}

func duplicateError(source string, number int64) error {
	return fmt.Errorf("%w: two rows have the source %q and the number %d", topomap.ErrSetting, source, number)
}

// drawFn emits the rows of a block that are in the sample.
type drawFn struct {
	Seed        uint64
	Round       int
	Units, Rows int // Rows is FitOptions.SampleRows
}

func (f *drawFn) ProcessElement(ctx context.Context, b Block, earlier []*topomap.Codebook, sums []totals, emit func(Block)) error {
	if len(sums) == 0 {
		return nil // An earlier stage has failed.
	}
	all := sums[0]
	return b.use(func(x mat.Matrix) error {
		each, err := rowTotals(ctx, b, x, earlier)
		if err != nil {
			return err
		}
		drawn, size, random := Block{Source: b.Source, Cols: b.Cols}, f.size(b.Cols), f.random(b.Source)
		for row, share := range each {
			if p := probability(share, all, size); random(b.number(row)) < p {
				drawn.Numbers = append(drawn.Numbers, b.number(row))
				// A row stands for 1/p like it. Dividing by the whole keeps the weight in range.
				drawn.Weights = append(drawn.Weights, share.Weight/all.Weight/p)
				if at := row * b.Cols; len(b.Float32) > 0 {
					drawn.Float32 = append(drawn.Float32, b.Float32[at:][:b.Cols]...)
				} else {
					drawn.Float64 = append(drawn.Float64, b.Float64[at:][:b.Cols]...)
				}
			}
		}
		if drawn.Numbers != nil {
			emit(drawn)
		}
		return nil
	})
}

func (f *drawFn) size(cols int) float64 {
	return float64(cmp.Or(f.Rows, max(min(max(rowsPerUnit*f.Units, fewestRows), mostValues/cols), fewestRowsPerUnit*f.Units)))
}

// probability returns how likely a row is to be drawn. Equal parts of the sample
// are uniform, in proportion to weight and in proportion to loss, so that light,
// heavy and far rows are all represented.
func probability(row, all totals, size float64) float64 {
	switch {
	case row.Rows == 0:
		return 0
	case all.Rows <= size:
		return 1
	case all.Loss == 0:
		return min(1, size*(1/all.Rows+row.Weight/all.Weight)/2)
	}
	return min(1, size*(1/all.Rows+row.Weight/all.Weight+row.Loss/all.Loss)/3)
}

// random returns a function that gives each row of a source a random number in
// [0, 1), which is the same on any worker and at any attempt.
func (f *drawFn) random(source string) func(number int64) float64 {
	hash := fnv.New64a()
	fmt.Fprintln(hash, f.Seed, f.Round, source)
	key := hash.Sum64()
	var pcg rand.PCG
	return func(number int64) float64 {
		pcg.Seed(key, uint64(number))
		return float64(pcg.Uint64()>>11) / (1 << 53)
	}
}

// assemble makes one matrix of a sample, in the order of the rows' sources and
// numbers. The weights are nil if they are all equal, and the matrix is nil if
// the sample is empty, as it is after an earlier stage has failed.
func assemble(next func(*Block) bool) (mat.Matrix, []float64, error) {
	var rows []Row
	for b := (Block{}); next(&b); {
		err := b.use(func(x mat.Matrix) error {
			for row := range b.len() {
				rows = append(rows, Row{b.Source, b.number(row), mat.Row(nil, row, x), &b.Weights[row]})
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	if len(rows) == 0 {
		return nil, nil, nil
	}
	order := func(a, b Row) int { return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Number, b.Number)) }
	slices.SortFunc(rows, order)
	values, weights := make([][]float64, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		if i > 0 && order(rows[i-1], row) == 0 {
			return nil, nil, duplicateError(row.Source, row.Number)
		}
		if first := rows[0]; len(row.Values) != len(first.Values) {
			return nil, nil, fmt.Errorf("%w: row %d of %s has %d columns, and row %d of %s has %d", topomap.ErrDimension,
				row.Number, row.Source, len(row.Values), first.Number, first.Source, len(first.Values))
		}
		values[i], weights[i] = row.Values, *row.Weight
	}
	if floats.Min(weights) == floats.Max(weights) {
		weights = nil
	}
	return topomap.Rows(values), weights, nil
}
