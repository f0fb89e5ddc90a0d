package topobeam

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/topomap/topomap"
)

// When a bundle fails, Prism starts the later stages before it records the
// failure, and they see their input without that bundle's share. So a pass over
// the rows counts the blocks that it has summed, and has a result only if that
// is all of them. A stage that lacks its input emits nothing: an error of its
// own could be reported in place of the cause.

func init() {
	beam.RegisterType(reflect.TypeFor[blockCounts]())
	register.Function1x1(countBlock)
	register.Function2x1(addBlockCounts)
	register.Function3x1(checkCounts)
	register.Function3x0(afterCount)
	register.Function4x0(ifComplete)
	register.Function2x1(add)
	register.Emitter1[int64]()
	register.Emitter1[beam.T]()
}

// An input is the rows that a transform was given.
type input struct {
	blocks beam.PCollection // of Block
	count  beam.PCollection // the number of blocks as an int64, or empty if one was lost
}

func newInput(s beam.Scope, blocks beam.PCollection) input {
	s = s.Scope("Count")
	counts := beam.Combine(s, addBlockCounts, beam.ParDo(s, countBlock, blocks))
	return input{blocks, beam.ParDo(s, checkCounts, beam.Impulse(s), beam.SideInput{Input: counts})}
}

type blockCounts struct {
	All, Lost int64
	Weighted  int64 // those with a row of some weight, or with a fault for a pass to report
}

func countBlock(b Block) blockCounts {
	switch {
	case b.lost:
		return blockCounts{Lost: 1}
	case b.checkShape() == nil && (b.len() == 0 || b.Weights != nil && !slices.ContainsFunc(b.Weights, isNonzero)):
		return blockCounts{All: 1}
	}
	return blockCounts{All: 1, Weighted: 1}
}

func isNonzero(weight float64) bool { return weight != 0 }

func addBlockCounts(a, b blockCounts) blockCounts {
	return blockCounts{a.All + b.All, a.Lost + b.Lost, a.Weighted + b.Weighted}
}

// checkCounts fails a job without rows, which would otherwise succeed and write nothing.
func checkCounts(_ []byte, counts []blockCounts, emit func(int64)) error {
	if len(counts) == 0 || counts[0].Lost+counts[0].Weighted == 0 {
		return fmt.Errorf("%w: the input has none, or none of positive weight", topomap.ErrNoRows)
	}
	if counts[0].Lost == 0 {
		emit(counts[0].All)
	}
	return nil
}

// sum makes one pass over the blocks, with a codebook as the side input. fn
// emits partial sums, which merge combines, and a 1 for each block in them.
func (in input) sum(s beam.Scope, fn, merge any, codebook beam.PCollection) beam.PCollection {
	blocks := beam.ParDo(s, afterCount, in.blocks, beam.SideInput{Input: in.count})
	parts, done := beam.ParDo2(s, fn, blocks, beam.SideInput{Input: codebook})
	return in.merge(s, merge, parts, done)
}

// afterCount keeps a runner from fusing a pass with the count. A bundle that
// failed would then be missing from both, and the two would agree.
func afterCount(b Block, count []int64, emit func(Block)) {
	if len(count) > 0 {
		emit(b)
	}
}

func (in input) merge(s beam.Scope, merge any, parts, done beam.PCollection) beam.PCollection {
	return beam.ParDo(s, ifComplete, beam.Combine(s, merge, parts), sumOf(s, done), beam.SideInput{Input: in.count})
}

func ifComplete(result beam.T, done, all []int64, emit func(beam.T)) {
	if len(all) == 1 && slices.Equal(done, all) {
		emit(result)
	}
}

// sumOf returns a side input with the sum of the counts, or empty if there are none.
func sumOf(s beam.Scope, counts beam.PCollection) beam.SideInput {
	return beam.SideInput{Input: beam.Combine(s, add, counts)}
}

func add(a, b int64) int64 { return a + b }

// only returns the one element of a side input that the caller supplied.
func only[T any](side []T) (element T, err error) {
	if len(side) != 1 {
		return element, fmt.Errorf("%w: got a PCollection of %d %T, want 1", topomap.ErrSetting, len(side), element)
	}
	return side[0], nil
}
