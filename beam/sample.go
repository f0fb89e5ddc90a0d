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
	register.DoFn3x2[context.Context, Block, []*topomap.Codebook, totals, error](&measureFn{})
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

// drawSample returns a weighted sample of the blocks' rows, as blocks. rough
// holds a codebook, whose badly served rows are favoured, or nothing.
//
// One pass finds the totals, and in a second each row decides for itself
// whether it is in. So nothing but the sample itself is sent anywhere.
func drawSample(s beam.Scope, blocks, rough beam.PCollection, space topomap.Space, draw drawFn) beam.PCollection {
	all := beam.Combine(s, addTotals, beam.ParDo(s, &measureFn{space}, blocks, beam.SideInput{Input: rough}))
	return beam.ParDo(s, &draw, blocks, beam.SideInput{Input: rough}, beam.SideInput{Input: all})
}

// totals are sums over the rows of positive weight.
type totals struct {
	Rows, Weight float64
	Loss         float64 // weight × squared distance to the nearest unit
}

func addTotals(a, b totals) totals {
	return totals{a.Rows + b.Rows, a.Weight + b.Weight, a.Loss + b.Loss}
}

// shares returns what each row of b adds to the totals.
func shares(ctx context.Context, b Block, x mat.Matrix, rough []*topomap.Codebook) ([]totals, error) {
	each := make([]totals, b.len())
	for row := range each {
		if weight := b.weight(row); weight > 0 {
			each[row] = totals{Rows: 1, Weight: weight}
		}
	}
	if len(rough) == 0 {
		return each, nil
	}
	nearest, err := rough[0].Search(ctx, x, 1)
	for row, match := range nearest {
		each[row].Loss = each[row].Weight * match.SqDist
	}
	return each, err
}

// measureFn returns the totals of a block.
type measureFn struct {
	Space topomap.Space
}

func (f *measureFn) ProcessElement(ctx context.Context, b Block, rough []*topomap.Codebook) (sum totals, err error) {
	err = b.use(func(x mat.Matrix) error {
		if len(rough) == 0 { // This is the first pass, so fail now on any bad row.
			if err := check(ctx, b, x, f.Space); err != nil {
				return err
			}
		}
		each, err := shares(ctx, b, x, rough)
		for _, share := range each {
			sum = addTotals(sum, share)
		}
		return err
	})
	return sum, err
}

// check has the library read the rows and weights, by summing them over one
// unit. It also notices rows that were never numbered, which would all share one lot.
func check(ctx context.Context, b Block, x mat.Matrix, space topomap.Space) error {
	if len(b.Numbers) > 1 && b.Numbers[0] == b.Numbers[1] {
		return twinError(b.Source, b.Numbers[0])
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

func twinError(source string, number int64) error {
	return fmt.Errorf("%w: two rows have the source %q and the number %d", topomap.ErrSetting, source, number)
}

// drawFn emits the rows of a block that are in the sample.
type drawFn struct {
	Seed        uint64
	Round       int
	Units, Rows int // Rows is FitOptions.SampleRows
}

func (f *drawFn) ProcessElement(ctx context.Context, b Block, rough []*topomap.Codebook, sums []totals, emit func(Block)) error {
	all, err := only(sums)
	if err != nil {
		return err
	}
	return b.use(func(x mat.Matrix) error {
		each, err := shares(ctx, b, x, rough)
		if err != nil {
			return err
		}
		drawn, size, lot := Block{Source: b.Source, Cols: b.Cols}, f.size(b.Cols), f.lots(b.Source)
		for row, share := range each {
			if p := chance(share, all, size); lot(b.number(row)) < p {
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

// chance returns the probability that a row is drawn. Equal parts of the sample
// go by number, by weight and by loss, so that neither light rows, heavy rows
// nor far ones are overlooked.
func chance(row, all totals, size float64) float64 {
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

// lots returns a function that gives each row of a source a random number in
// [0, 1), which is the same on any worker and at any attempt.
func (f *drawFn) lots(source string) func(number int64) float64 {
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
// numbers. The weights are nil if they are all equal.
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
		return nil, nil, errNoRows
	}
	order := func(a, b Row) int { return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Number, b.Number)) }
	slices.SortFunc(rows, order)
	values, weights := make([][]float64, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		if i > 0 && order(rows[i-1], row) == 0 {
			return nil, nil, twinError(row.Source, row.Number)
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
