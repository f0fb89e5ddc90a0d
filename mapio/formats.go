package mapio

import (
	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/arff"
	"github.com/topomap/topomap/internal/formats/fcs"
	"github.com/topomap/topomap/internal/formats/las"
	"github.com/topomap/topomap/internal/formats/npy"
	"github.com/topomap/topomap/internal/formats/parquet"
	"github.com/topomap/topomap/internal/formats/pcd"
	"github.com/topomap/topomap/internal/formats/ply"
	"github.com/topomap/topomap/internal/formats/vecs"
	"github.com/topomap/topomap/internal/formats/vertices"
	"github.com/topomap/topomap/internal/formats/words"
)

// A format is one kind of file that people bring: how it is told, and its reader
// or its refusal.
type format struct {
	is   func(*start) bool
	open opener
}

type opener = func(*formats.File, *formats.Request) (*formats.Source, error)

// inputFormats lists them in the order in which they are tried: by signature, by
// name where there is none, and then by the look of their text.
var inputFormats = []format{
	{magic(npy.Magic), npy.Open},
	{magic("FCS2.0  ", "FCS3.0", "FCS3.1", "FCS3.2"), fcs.Open},
	{both(magic("PAR1", "PARE"), isBinary), parquet.Open},
	{both(magic("LASF"), isBinary), las.Open},
	{isWorkbook, refuse("a workbook; save the sheet as CSV")},
	{magic("PK\x03\x04", "PK\x05\x06"), npy.OpenArchive},
	{magic(container.Magic), refuse("a saved map, where data was expected")},
	{both(magic("\x89HDF"), named(".h5ad")), refuse("an AnnData file (h5ad, in HDF5); convert it with anndata.read_h5ad(FILE).to_df().to_parquet(OUT)")},
	{magic("\x89HDF"), refuse("an HDF5 file; convert it with numpy.save(OUT, h5py.File(FILE)[NAME])")},
	{magic("ARROW1\x00"), refuse("an Arrow or Feather file; convert it with pandas.read_feather(FILE).to_parquet(OUT)")},
	{magic("MATLAB 5.0 MAT", "MATLAB 7.3 MAT"), refuse("a MATLAB file; save the matrix with writematrix")},
	{magic("ASTM-E57"), refuse("an E57 scan; convert it with: pdal translate FILE OUT.las")},
	{magic("\x28\xb5\x2f\xfd", "\xfd7zXZ\x00", "BZh91AY"), refuse("compressed with zstd, xz or bzip2; unpack it, or use gzip")},

	{named(".fvecs"), vecs.Of(vecs.Floats)},
	{named(".bvecs"), vecs.Of(vecs.Bytes)},
	{named(".ivecs"), vecs.Of(vecs.Integers)},

	{text(`ply\s*\n\s*(format|comment|obj_info)\s`), ply.Open},
	{body(`(VERSION[ \t]+[.\d]+\s+(#.*\s+)*(FIELDS|COLUMNS|$)|(FIELDS|COLUMNS)[ \t].*\s+(SIZE|TYPE|WIDTH|POINTS)[ \t])`), pcd.Open},
	{body(`(?i:@relation)\s`), arff.Open},
	{both(named(".arff"), body(`(@|$)`)), arff.Open},
	{text(`(?i:%%?MatrixMarket)`), refuse("a Matrix Market file; convert it with numpy.save(OUT, scipy.sparse.coo_array(scipy.io.mmread(FILE)).toarray())")},
	{text(`# vtk DataFile`), refuse("a VTK file; convert it with: meshio convert FILE OUT.ply")},
	{text(`solid.*\s+facet\s+normal`), refuse("an STL mesh; convert it with: meshio convert FILE OUT.ply")},
	{text(`\d+\s*\n(#.*\n)*#n\s`), refuse(`a file of the SOM Toolbox; remove its first line, and make the line "#n" a header with a name for every column`)},
	{isLibsvm, refuse("a libsvm file; convert it with numpy.save(OUT, sklearn.datasets.load_svmlight_file(FILE)[0].toarray())")},
	{func(s *start) bool { return vertices.IsOFF(s.body) }, vertices.OpenOFF},
	{both(named(".off"), body(`\d+[ \t]+\d+[ \t]+\d+\s*\n\s*\S*\.`)), vertices.OpenOFF},
	{func(s *start) bool { return vertices.IsOBJ(s.body, named(".obj")(s)) }, vertices.OpenOBJ},
	{func(s *start) bool { return named(".pts")(s) && vertices.IsPTS(s.body) }, vertices.OpenPTS},
	{both(named(".bin"), isBinaryWords), refuse("word2vec's binary form; convert it with gensim's KeyedVectors.load_word2vec_format(FILE, binary=True).save_word2vec_format(OUT)")},
	{func(s *start) bool { return !s.laidOut && words.Is(s.text, named(".vec", ".emb", ".emd")(s)) }, words.Open},
}
