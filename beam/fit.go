package topobeam

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func init() {
	register.DoFn5x1[context.Context, []byte, func(*Block) bool, []*topomap.Codebook, func(*topomap.Codebook), error](&placeFn{})
	register.Iter1[Block]()
	register.Emitter1[*topomap.Codebook]()
	register.DoFn5x1[context.Context, Block, []*topomap.Codebook, func(*topomap.GasSums), func(int64), error](&sumFn{})
	register.Emitter1[*topomap.GasSums]()
	register.Function2x2(mergeSums)
	register.Function1x2(moveUnits)
}

// FitOptions are the settings of [Fit] beyond those of its NeuralGas.
type FitOptions struct {
	// SampleRows is about how many rows one worker fits. Zero means 256 for
	// each unit and at least 100,000, or what fits in 256 MB if that is less,
	// but never under 32 for each unit.
	SampleRows int
	// Steps is the number of closing steps over all the rows. Zero means 3,
	// and a negative number none.
	Steps int
	// Standardize sets the Space's Scale to the columns' standard deviations,
	// as the first sample has them.
	Standardize bool
	// Columns, unless nil, names the codebook's columns.
	Columns []string
}

// Fit places units on the rows, and returns a PCollection of one
// *topomap.Codebook. opts may be nil. The error is for a bad setting; a bad
// row fails the job.
//
// One worker fits gas to a random sample. It then fits a second sample, which
// favours the rows that the first fit left far from any unit, and gives each row
// a weight inverse to its probability. That finds rare groups and outliers. Each
// closing step moves the units to the means of their cells over all the rows.
//
// The samples follow from the seed and the rows' sources and numbers, so the
// way that a runner divides the rows changes only the rounding.
func Fit(s beam.Scope, rows beam.PCollection, gas topomap.NeuralGas, opts *FitOptions) (beam.PCollection, error) {
	if opts == nil {
		opts = &FitOptions{}
	}
	place, units, err := newPlaceFn(gas, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	if !s.IsValid() {
		return beam.PCollection{}, errScope
	}
	s = s.Scope("topomap.Fit")
	blocks, err := inBlocks(s, rows)
	if err != nil {
		return beam.PCollection{}, err
	}
	in := newInput(s, blocks)
	codebook := beam.CreateList(s, []*topomap.Codebook{}) // none for the first sample
	for round, name := range []string{"First", "Second"} {
		s := s.Scope(name + "Sample")
		draw := drawFn{Seed: gas.Seed, Round: round, Units: units, Rows: opts.SampleRows}
		sample := drawSample(s, in, codebook, gas.Space, draw)
		codebook = beam.ParDo(s, place, beam.Impulse(s), beam.SideInput{Input: sample}, beam.SideInput{Input: codebook})
	}
	for step := range cmp.Or(opts.Steps, 3) {
		s := s.Scope(fmt.Sprint("Step", step+1))
		codebook = beam.ParDo(s, moveUnits, in.sum(s, &sumFn{}, mergeSums, codebook))
	}
	return codebook, nil
}

// placeFn fits a sample on one worker.
type placeFn struct {
	Gas         []byte // a NeuralGas without its Start, as JSON
	Start       []byte // a saved Codebook, or nil
	Standardize bool
	Columns     []string
}

// mostDefaultUnits sizes the samples when NeuralGas is left to choose its units from them.
const mostDefaultUnits = 300

// newPlaceFn also returns the number of units.
func newPlaceFn(gas topomap.NeuralGas, opts *FitOptions) (f *placeFn, units int, err error) {
	f, units = &placeFn{Standardize: opts.Standardize, Columns: opts.Columns}, gas.Units
	if gas.Start != nil {
		start, err := topomap.NewCodebook(gas.Start)
		if err == nil {
			f.Start, err = start.MarshalBinary()
		}
		if err != nil {
			return nil, 0, fmt.Errorf("NeuralGas.Start: %w", err)
		}
		gas.Start, units = nil, cmp.Or(units, start.Len())
	}
	units = cmp.Or(units, mostDefaultUnits)
	switch {
	case units < 1 || units > topomap.MaxUnits:
		return nil, 0, &topomap.SettingError{Field: "NeuralGas.Units", Value: units, Want: fmt.Sprint("0 to ", topomap.MaxUnits)}
	case opts.SampleRows != 0 && opts.SampleRows < fewestRowsPerUnit*units:
		want := fmt.Sprintf("0, or at least %d for each unit", fewestRowsPerUnit)
		return nil, 0, &topomap.SettingError{Field: "FitOptions.SampleRows", Value: opts.SampleRows, Want: want}
	case opts.Standardize && gas.Space.Scale != nil:
		return nil, 0, &topomap.SettingError{Field: "FitOptions.Standardize", Value: true, Want: "false, since Space.Scale is set"}
	}
	if f.Gas, err = json.Marshal(gas); err != nil {
		return nil, 0, fmt.Errorf("%w: NeuralGas has a number that is not finite", topomap.ErrSetting)
	}
	return f, units, nil
}

// ProcessElement takes the codebook of the earlier sample, if there was one.
func (f *placeFn) ProcessElement(ctx context.Context, _ []byte, sample func(*Block) bool, earlier []*topomap.Codebook, emit func(*topomap.Codebook)) error {
	x, weights, err := assemble(sample)
	if err != nil || x == nil {
		return err
	}
	codebook, err := f.place(ctx, x, weights, earlier)
	if err == nil {
		emit(codebook)
	}
	return err
}

func (f *placeFn) place(ctx context.Context, x mat.Matrix, weights []float64, earlier []*topomap.Codebook) (_ *topomap.Codebook, err error) {
	var gas topomap.NeuralGas
	if err := json.Unmarshal(f.Gas, &gas); err != nil {
		return nil, err
	}
	if f.Start != nil {
		start, err := decodeCodebook(f.Start)
		if err != nil {
			return nil, err
		}
		gas.Start = start.Units()
	}
	if len(earlier) > 0 {
		gas.Space = earlier[0].Space()
	} else if f.Standardize {
		if gas.Space.Scale, err = topomap.StandardScaleIn(gas.Space, x); err != nil {
			return nil, err
		}
	}
	codebook, err := gas.Fit(ctx, x, weights)
	if err != nil {
		return nil, err
	}
	return codebook.WithColumns(f.Columns)
}

// sumFn sums one bundle's share of a step.
type sumFn struct {
	sums *topomap.GasSums
}

func (f *sumFn) StartBundle([]*topomap.Codebook, func(*topomap.GasSums), func(int64)) { f.sums = nil }

func (f *sumFn) ProcessElement(ctx context.Context, b Block, codebook []*topomap.Codebook, _ func(*topomap.GasSums), done func(int64)) (err error) {
	if len(codebook) == 0 {
		return nil // An earlier stage has failed.
	}
	if f.sums == nil {
		if f.sums, err = topomap.NewGasSums(codebook[0], 0); err != nil {
			return err
		}
	}
	return b.sum(done, func(x mat.Matrix) error { return f.sums.Add(ctx, x, b.Weights) })
}

func (f *sumFn) FinishBundle(_ []*topomap.Codebook, emit func(*topomap.GasSums), _ func(int64)) {
	if f.sums != nil {
		emit(f.sums)
	}
}

func mergeSums(a, b *topomap.GasSums) (*topomap.GasSums, error) { return a, a.Merge(b) }

func moveUnits(sums *topomap.GasSums) (*topomap.Codebook, error) { return sums.Step() }
