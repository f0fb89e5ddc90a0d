// Package topomap learns the shape of data. It places units on the data by
// Neural Gas, and links them by the competitive Hebb rule into a graph that has
// the data's topology:
//
//	rows → NeuralGas → Codebook → CompetitiveHebb → Graph
//
// By default [NeuralGas] is mostly k-means that relocates its least useful units;
// ranks act only in the first steps of a small fit. Its Schedule runs the published
// method, which is slower: choose it to reproduce the paper, or for more even cells.
//
// [Learn] does all of that in one call. A [Codebook] finds nearest units, and
// [Codebook.Refine] has it follow new rows. A [Graph] is a gonum graph whose
// edge weights are lengths; [Graph.Clusters] forms groups on it.
//
//   - [Space] transforms or scales the columns, or compares rows by direction.
//   - [Codebook.Topology] finds components, loops and cavities at a stated scale, and
//     [Codebook.Delaunay] gives the graph that the Hebb rule learns part of.
//   - [LearnSurface] and [Codebook.Surface] turn a scan into a triangle mesh.
//   - [OnlineGas] and [GrowingGas] keep a live map of a stream.
//   - [WinningCoder] gives sparse, non-negative codes.
//   - [GasSums] and [Graph.Merge] serve rows that are spread over machines.
//
// Package mapio reads and writes files, mapplot draws, and manifold samples
// shapes whose topology is known.
//
// # Rows
//
// Each row of a matrix is a pattern. Any [gonum.org/v1/gonum/mat.Matrix] will
// do, if its At may be called concurrently. A *mat.Dense, the views [Float32],
// [Rows] and [Stack], and a matrix with the method
//
//	RawFloat32() (data []float32, stride int)
//
// are read in place, at full speed. A nil options pointer, like a zero field,
// means the default, and nil weights are all 1.
//
// # What every call promises
//
// Exact. The nearest units are those that this loop finds, with ties going to
// the lower index, however the columns are offset or scaled:
//
//	d := x[c] - w[c]; sum += float64(d * d) // for each column c, in float64
//
// Repeatable. On one build and machine, the same values and seed give the same
// bytes, whatever the matrix's layout or the number of workers.
//
// Errors, not panics, for whatever data can cause; see [ErrValue] and those
// beside it. A call that fails or is cancelled leaves its receiver as it was.
//
// No aliasing. No model writes or keeps its input, or returns its own storage.
//
// Bounded. There is no rows × units matrix, and no copy of the rows. Work runs
// on all cores, unless [WithWorkers] says otherwise, and ends with the call.
// Nothing is printed; see [WithProgress].
package topomap
