package topobeam

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func init() {
	register.DoFn5x1[context.Context, Block, []*topomap.Codebook, func(*topomap.Graph), func(int64), error](&hebbFn{})
	register.Emitter1[*topomap.Graph]()
	register.Function2x2(mergeGraphs)
}

// Hebb links the units of a codebook by the competitive Hebb rule, in one pass
// over the rows, and returns a PCollection of one *topomap.Graph. opts may be nil.
//
// However the rows are divided, the links are those that
// [topomap.CompetitiveHebb.Learn] finds. So are the counts, and the strengths
// but for rounding, which also touches counts if weights are fractions.
//
// There is a graph only if it accounts for every row of the PCollection, and
// for every file if that came straight from [Read].
func Hebb(s beam.Scope, rows, codebook beam.PCollection, opts *topomap.HebbOptions) beam.PCollection {
	s = s.Scope("topomap.Hebb")
	link := &hebbFn{}
	if opts != nil {
		link.Options = *opts
	}
	return newInput(s, beam.Must(inBlocks(s, rows))).sum(s, link, mergeGraphs, codebook)
}

// hebbFn learns the graph of one bundle.
type hebbFn struct {
	Options topomap.HebbOptions

	hebb *topomap.CompetitiveHebb
}

func (f *hebbFn) StartBundle([]*topomap.Codebook, func(*topomap.Graph), func(int64)) { f.hebb = nil }

func (f *hebbFn) ProcessElement(ctx context.Context, b Block, codebook []*topomap.Codebook, _ func(*topomap.Graph), done func(int64)) error {
	if f.hebb == nil {
		c, err := only(codebook)
		if err != nil {
			return err
		}
		if f.hebb, err = topomap.NewCompetitiveHebb(c, &f.Options); err != nil {
			return err
		}
	}
	return b.sum(done, func(x mat.Matrix) error { return f.hebb.Learn(ctx, x, b.Weights) })
}

func (f *hebbFn) FinishBundle(_ []*topomap.Codebook, emit func(*topomap.Graph), _ func(int64)) {
	if f.hebb != nil {
		emit(f.hebb.Graph())
	}
}

func mergeGraphs(a, b *topomap.Graph) (*topomap.Graph, error) { return a.Merge(b) }
