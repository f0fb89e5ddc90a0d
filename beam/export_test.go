package topobeam

import "github.com/apache/beam/sdks/v2/go/pkg/beam"

// StepAndLink makes one step and then the Hebb pass, with a bundle for each
// shard. Left to itself Prism makes one bundle of all, and so merges nothing.
func StepAndLink(s beam.Scope, shards []beam.PCollection, codebook beam.PCollection) beam.PCollection {
	combine := func(merge, fn any) beam.PCollection {
		var parts []beam.PCollection
		for _, shard := range shards {
			parts = append(parts, beam.ParDo(s, fn, shard, beam.SideInput{Input: codebook}))
		}
		return beam.Combine(s, merge, beam.Flatten(s, parts...))
	}
	codebook = beam.ParDo(s, moveUnits, combine(mergeSums, &sumFn{}))
	return combine(mergeGraphs, &hebbFn{})
}
