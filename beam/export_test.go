package topobeam

import "github.com/apache/beam/sdks/v2/go/pkg/beam"

// inBundles makes a pass with a bundle for each shard. Left to itself Prism makes
// one bundle of all, and so merges nothing. The last few shards are counted but
// not summed, which is what later stages see when their bundles have failed.
func inBundles(s beam.Scope, fn, merge any, shards []beam.PCollection, lost int, codebook beam.PCollection) beam.PCollection {
	var parts, done []beam.PCollection
	for _, shard := range shards[:len(shards)-lost] {
		part, n := beam.ParDo2(s, fn, shard, beam.SideInput{Input: codebook})
		parts, done = append(parts, part), append(done, n)
	}
	return newInput(s, beam.Flatten(s, shards...)).merge(s, merge, beam.Flatten(s, parts...), beam.Flatten(s, done...))
}

// Step makes one closing step over the shards.
func Step(s beam.Scope, shards []beam.PCollection, codebook beam.PCollection) beam.PCollection {
	return beam.ParDo(s, moveUnits, inBundles(s, &sumFn{}, mergeSums, shards, 0, codebook))
}

// Link makes the Hebb pass over the shards, and loses the bundles of the last few.
func Link(s beam.Scope, shards []beam.PCollection, lost int, codebook beam.PCollection) beam.PCollection {
	return inBundles(s, &hebbFn{}, mergeGraphs, shards, lost, codebook)
}

// ReadOneOf returns the blocks as Read does when they are the only file that it finished.
func ReadOneOf(s beam.Scope, blocks beam.PCollection, files int) beam.PCollection {
	return markLost(s, blocks, beam.Create(s, int64(1)), files)
}
