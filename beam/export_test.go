package topobeam

import "github.com/apache/beam/sdks/v2/go/pkg/beam"

// inBundles has a bundle for each shard. Left to itself Prism makes one bundle
// of all, and so merges nothing.
func inBundles(s beam.Scope, fn, merge any, shards []beam.PCollection, codebook beam.PCollection) beam.PCollection {
	var parts []beam.PCollection
	for _, shard := range shards {
		parts = append(parts, beam.ParDo(s, fn, shard, beam.SideInput{Input: codebook}))
	}
	return beam.Combine(s, merge, beam.Flatten(s, parts...))
}

// Step makes one closing step over the shards.
func Step(s beam.Scope, shards []beam.PCollection, codebook beam.PCollection) beam.PCollection {
	return beam.ParDo(s, moveUnits, inBundles(s, &sumFn{}, mergeSums, shards, codebook))
}

// Link makes the Hebb pass over the shards.
func Link(s beam.Scope, shards []beam.PCollection, codebook beam.PCollection) beam.PCollection {
	return inBundles(s, &hebbFn{}, mergeGraphs, shards, codebook)
}
