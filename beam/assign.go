package topobeam

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

func init() {
	beam.RegisterType(reflect.TypeFor[Assignment]())
	register.Function4x1(assign)
	register.Emitter1[Assignment]()
}

// An Assignment is a row's nearest unit.
type Assignment struct {
	Source string
	Number int64
	Unit   int
	SqDist float64
}

// Assign returns a PCollection with an [Assignment] for each row, whatever its
// weight. The search is exact, as in [topomap.Codebook.Search].
func Assign(s beam.Scope, rows, codebook beam.PCollection) beam.PCollection {
	s = s.Scope("topomap.Assign")
	return beam.ParDo(s, assign, beam.Must(inBlocks(s, rows)), beam.SideInput{Input: codebook})
}

func assign(ctx context.Context, b Block, codebook []*topomap.Codebook, emit func(Assignment)) error {
	c, err := only(codebook)
	if err != nil {
		return err
	}
	return b.use(func(x mat.Matrix) error {
		nearest, err := c.Search(ctx, x, 1)
		for row, match := range nearest {
			emit(Assignment{b.Source, b.number(row), match.Unit, match.SqDist})
		}
		return err
	})
}
