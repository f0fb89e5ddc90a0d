// Package mapio reads rows from files, and writes maps for other tools.
//
// [Open] gives one or several files as a matrix, and [Scan] hands them over in
// batches. Both take text tables, NumPy arrays, Parquet, FCS, point clouds and
// meshes (PLY, PCD, LAS, OBJ, OFF, PTS), .fvecs and its kin, word vectors and
// ARFF, plain or gzipped, and tell them apart by content. A .npy array of native
// floats is mapped into memory, so it may be larger than memory. The layout of a
// table is worked out from its first megabyte; where that leaves a doubt, the
// error names the field of [Options] that settles it.
//
// [Save] and [Load] keep a map in a file. [Export] and [Write] give it as JSON,
// DOT, GraphML, PLY, .npy or CSV. [ExportSurface] writes a mesh as OBJ, PLY or
// STL, and [PaintSurface] gives it a scan's colours.
package mapio
