// Package topobeam learns maps with Apache Beam, from more rows than one
// machine can hold.
//
// [Fit] places the units, [Hebb] links them, and [Assign] finds each row's
// nearest unit. They take a bounded PCollection, in the global window, of [Row]
// or of [Block], which is much cheaper to move. [Read] gives one from files, and
// [Write] saves a map that the topomap command opens.
//
// A model travels as a PCollection with one element, a *topomap.Codebook or a
// *topomap.Graph. Importing this package registers their coders, so beam.Create
// can bring one into a pipeline.
//
// The transforms only divide the work. Each bundle of blocks is summed by the
// library itself, and a combiner merges the sums. A bundle starts from nothing
// and emits its sum when it ends, so one that is retried counts nothing twice.
// A bad row fails the job with its source and its number.
//
// Like Beam's own transforms, those that return no error panic while the
// pipeline is built if a PCollection or a Scope is not valid.
package topobeam
