package topobeam

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func init() {
	register.DoFn4x1[context.Context, Block, []*topomap.Codebook, func(*topomap.Graph), error](&hebbFn{})
	register.Function2x2(mergeGraphs)
	register.Function2x2(wholeGraph)
}

// Hebb links the units of a codebook by the competitive Hebb rule, in one pass
// over the rows, and returns a PCollection of one *topomap.Graph. opts may be nil.
//
// However the rows are divided, the links are those that
// [topomap.CompetitiveHebb.Learn] finds. So are the counts, and the strengths
// but for rounding, which also touches counts if weights are fractions.
func Hebb(s beam.Scope, rows, codebook beam.PCollection, opts *topomap.HebbOptions) beam.PCollection {
	s = s.Scope("topomap.Hebb")
	link := &hebbFn{}
	if opts != nil {
		link.Options = *opts
	}
	parts := beam.ParDo(s, link, inBlocks(s, rows), beam.SideInput{Input: codebook})
	return beam.ParDo(s, wholeGraph, beam.Impulse(s), beam.SideInput{Input: beam.Combine(s, mergeGraphs, parts)})
}

// hebbFn learns the graph of one bundle.
type hebbFn struct {
	Options topomap.HebbOptions

	hebb *topomap.CompetitiveHebb
}

func (f *hebbFn) StartBundle([]*topomap.Codebook, func(*topomap.Graph)) { f.hebb = nil }

func (f *hebbFn) ProcessElement(ctx context.Context, b Block, codebook []*topomap.Codebook, _ func(*topomap.Graph)) error {
	if f.hebb == nil {
		c, err := only(codebook)
		if err != nil {
			return err
		}
		if f.hebb, err = topomap.NewCompetitiveHebb(c, &f.Options); err != nil {
			return err
		}
	}
	return b.use(func(x mat.Matrix) error { return f.hebb.Learn(ctx, x, b.Weights) })
}

func (f *hebbFn) FinishBundle(_ []*topomap.Codebook, emit func(*topomap.Graph)) {
	if f.hebb != nil {
		emit(f.hebb.Graph())
	}
}

func mergeGraphs(a, b *topomap.Graph) (*topomap.Graph, error) { return a.Merge(b) }

// wholeGraph passes the merged graph on, unless no row made a link.
func wholeGraph(_ []byte, merged []*topomap.Graph) (*topomap.Graph, error) {
	if len(merged) == 0 || merged[0].Edges().Len() == 0 {
		return nil, afterOthers(errNoRows)
	}
	return merged[0], nil
}
