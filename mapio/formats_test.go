package mapio

import (
	"cmp"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	pqformat "github.com/parquet-go/parquet-go/format"
	"gonum.org/v1/gonum/mat"
)

func describe(d *Data, err error) string {
	if err != nil {
		return err.Error()
	}
	defer d.Close()
	kind := "float64"
	if _, single := d.X.(float32Matrix); single {
		kind = "float32"
	}
	return fmt.Sprint(kind, " ", d.Columns, " ", rowsOf(d.X), " ", d.Missing)
}

func gzipped(content string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return packed.String()
}

func TestEveryFormatFromFileStreamAndGzip(t *testing.T) {
	for _, s := range allSamples() {
		for way, got := range map[string]string{
			"file":   describe(Open(t.Context(), &s.opts, tempFile(t, s.name, s.content))),
			"stream": describe(Read(t.Context(), &s.opts, s.name, iotest.OneByteReader(strings.NewReader(s.content)))),
			"gzip":   describe(Open(t.Context(), &s.opts, tempFile(t, s.name+".gz", gzipped(s.content)))),
			// Rows in several blocks are a stack, whose type does not show.
			"pieces": s.want[:7] + describe(readPieces(s.name, s.content, 1, &s.opts))[7:],
		} {
			if got != s.want {
				t.Errorf("%s as %s:\n got %s\nwant %s", s.name, way, got, s.want)
			}
		}
	}
}

func TestEveryCutOfABinaryFileIsAnError(t *testing.T) {
	for _, s := range allSamples() {
		for n := 0; s.whole && n < len(s.content); n += 1 + n/200 {
			if _, err := Read(t.Context(), &s.opts, s.name, strings.NewReader(s.content[:n])); err == nil || strings.Contains(err.Error(), "\n") {
				t.Fatalf("%s, cut to %d of %d bytes, gives %v", s.name, n, len(s.content), err)
			}
		}
	}
}

func TestDamagedAndForeignFilesAreNamed(t *testing.T) {
	const cloud = "ply\nformat ascii 1.0\nelement vertex 2\n" + xyz
	array := string(alignedNpy(1, []float32{1}))
	las := lasSamples()[0].content
	uneven := slices.Repeat([]embedding{{Vector: []float32{1, 2}}}, 3000)
	uneven[2500].Vector = []float32{1, 2, 3}
	for _, c := range [][3]string{
		{"a", cloud + "end_header\n1 2 3\n", "promises 2 vertices, but 1 follow"},
		{"a", cloud + "end_header\n1 2 3\n1 2\n", "line 9: 2 fields, but a row has 3"},
		{"a", cloud + "end_header\n1 2 3\n1 2 3x\n", `line 9, column z: "3x" is not a finite number`},
		{"a", cloud + "end_header\n1 2 3\n1 2 3\n1 2 3\n", "line 10: more lines follow than the header promises"},
		{"a", cloud + "property quad q\nend_header\n", "line 7: the PLY header is damaged"},
		{"a", "ply\nformat binary_big_endian 1.0\nelement vertex 99999999\n" + xyz + "end_header\n", "promises 99999999 vertices in 1199999988 bytes, but 0 follow"},
		{"a", plySamples()[3].content + "more", "more data follows"},
		{"a", pcdHeader + "binary_compressed\n" + pack(le, uint32(2), uint32(48), "\x20\x00"), "the compressed points are damaged"},
		{"a", pcdHeader + "binary_compressed\n" + pack(le, uint32(2), uint32(4e9), "ab"), "3 points do not take the 4000000000 bytes"},
		{"a", pcdHeader + "binary\n" + strings.Repeat("a", 4*16), "more data follows the 3 points"},
		{"a", las + las[227:], "more data follows the 1 points"},
		{"a", las[:104] + "\x82" + las[105:], "LAZ file; convert it"},
		{"a", fcsFile("3.0", floatChannels+"SPILL|2,FITC-A,PE-A,1,1,1,1|", floatEvents, ""), "SPILL has no inverse; Options.Uncompensated"},
		{"a", fcsFile("3.0", floatChannels+"SPILL|2,FITC-A,APC-A,1,0.1,0,1|", floatEvents, ""), "names channels that the file lacks: APC-A"},
		{"a", fcsFile("3.0", floatChannels, floatEvents[:16], ""), "no room for the 2 events"},
		{"a", fcsFile("3.0", "$PAR|5|"+floatChannels, floatEvents, ""), "$P5B is missing"},
		{"a", "OFF\n2 1 0\n1 2 3\n4 5 6\n", "promises 1 lines after the 2 vertices, but 0 follow"},
		{"a.obj", "v 1 2 3\n4 5 6\n", `line 2: "4 5 6" is not a statement`},
		{"a.pts", "2\n1 2 3\n1\n1 2 3\n", "line 3: the file is cut short"},
		{"a.vec", "3 2\na 1 2\nb 3 4\n", "promises 3 words, but 2 follow"},
		{"a.vec", "2 2\na 1 2\nb 3 4 5\n", "line 3: 4 fields, but a row has 3"},
		{"a.fvecs", pack(le, []int32{1, 0, 2, 0}), "row 1 claims 2 values, but the first has 1"},
		{"a.fvecs", pack(le, []int32{2, 0, 0, 2}), "row 1 has 4 of its 12 bytes"},
		{"a", "@relation r\n@attribute a real\n@data\n{0 1}\n", "line 4: this is a sparse ARFF file"},
		{"a", parquetFile(uneven, parquet.MaxRowsPerRowGroup(500)), "in row 2500, the list v does not have 2 values"},
		{"a", zipFile("x.npy", array, "y.npy", array), "2 arrays (x, y); choose one with Options.Array"},
		{"a", zipFile("format.npy", array, "shape.npy", array, "data.npy", array), "sparse matrix of SciPy"},
		{"a", zipFile("[Content_Types].xml", ""), "a workbook"},
		{"a", zipFile("a.csv", ""), "unpack it"},
		{"a.h5ad", "\x89HDF\r\n", "AnnData"},
		{"a", "\x89HDF\r\n", "HDF5"},
		{"a", "%%MatrixMarket matrix array real general\n1 1\n2\n", "Matrix Market"},
		{"a", "+1 1:1 3:1\n-1\n-1 2:0.5 # c\n", "libsvm"},
		{"a", "2\n#n a b\n1 2 oak\n", "SOM Toolbox"},
	} {
		_, fromDisk := Open(t.Context(), nil, tempFile(t, c[0], c[1]))
		_, fromStream := Read(t.Context(), nil, c[0], strings.NewReader(c[1]))
		for _, err := range []error{fromDisk, fromStream} {
			if err == nil || !strings.Contains(err.Error(), c[2]) {
				t.Errorf("got %v, want %s", err, c[2])
			}
		}
	}
}

func TestTablesThatLookLikeOtherFormats(t *testing.T) {
	for text, want := range map[string]string{
		"ply\n1\n":                "[ply] [[1]]",
		"OFF\n1\n2\n":             "[OFF] [[1] [2]]",
		"LASF,PAR1\n1,2\n":        "[LASF PAR1] [[1 2]]",
		"v f g\n1 2 3\n":          "[v f g] [[1 2 3]]",
		"VERSION FIELDS\n1 2\n":   "[VERSION FIELDS] [[1 2]]",
		"5 12:30 17:00\n6 9:15 x": "[] [[5] [6]]",
	} {
		if got := describe(readChunks(text, 4096, nil)); got != "float64 "+want+" []" {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestOurOwnPLYOpens(t *testing.T) {
	opts := columns("x", "y", "z", "x3")
	d, err := Read(t.Context(), &opts, "", strings.NewReader(written(t, PLY, awkwardMap(t), groups)))
	if err != nil || !mat.Equal(d.X, awkwardUnits) {
		t.Error(describe(d, err))
	}
}

func TestCytometry(t *testing.T) {
	samples := fcsSamples()
	for i, want := range map[int]string{1: "0.5 [FITC-A Time FSC-A] [true false false] false", 6: " [Nd142Di B] [true true] true"} {
		d, err := Read(t.Context(), &samples[i].opts, "", strings.NewReader(samples[i].content))
		if err != nil {
			t.Fatal(err)
		}
		if c := d.Cytometry; fmt.Sprint(c.Keywords["$TIMESTEP"]+" ", c.Channels, c.Markers, c.Mass) != want {
			t.Errorf("got %+v, want %s", c, want)
		}
	}
}

// TestRandomParquetLists cuts lists, with nulls among them, into pages and row groups.
func TestRandomParquetLists(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		rows, length := make([]embedding, 1+random.IntN(300)), 1+random.IntN(20)
		var want [][]float64
		var missing []int
		for i := range rows {
			if i > 0 && random.IntN(1+int(seed)*5) == 0 {
				missing = append(missing, i)
				continue
			}
			want = append(want, make([]float64, length))
			for c := range length {
				rows[i].Vector = append(rows[i].Vector, random.Float32())
				want[len(want)-1][c] = float64(rows[i].Vector[c])
			}
		}
		file := parquetFile(rows, parquet.PageBufferSize(200), parquet.MaxRowsPerRowGroup(1+random.Int64N(200)), parquet.DataPageVersion(1+random.IntN(2)))
		d, err := readPieces("", file, 1+random.IntN(5000), nil)
		if err != nil || !reflect.DeepEqual(rowsOf(d.X), want) || !slices.Equal(d.Missing, missing) {
			t.Fatalf("seed %d: misread (%v)", seed, err)
		}
	}
}

// Arrow's Go library marks the root of a schema as repeated, which means nothing.
// The releases of parquet-go that build with Go 1.24.0 read no such file.
func TestParquetWithARepeatedRoot(t *testing.T) {
	content := parquetFile([]embedding{{Vector: []float32{1, 2}}, {Vector: []float32{3, 4}}})
	file, err := parquet.OpenFile(strings.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	root := &file.Metadata().Schema[0].RepetitionType
	root.V, root.Valid = pqformat.Repeated, true
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), file.Metadata())
	if err != nil {
		t.Fatal(err)
	}
	content += string(footer) + pack(le, uint32(len(footer)), "PAR1") // only the last footer counts
	if got := describe(Read(t.Context(), nil, "", strings.NewReader(content))); got != "float32 [v_0 v_1] [[1 2] [3 4]] []" {
		t.Error(got)
	}
}

// checkAnyFile holds any content to one line of error, or to rows that add up.
func checkAnyFile(t *testing.T, name, content string) {
	d, err := readPieces(name, content, 4096, nil)
	if err != nil && strings.Contains(err.Error(), "\n") {
		t.Fatalf("%q gives several lines: %v", content, err)
	} else if err == nil {
		if rows := rowsOf(d.X); len(rows)+len(d.Missing) != d.Len() || slices.ContainsFunc(slices.Concat(rows...), math.IsNaN) {
			t.Fatalf("%q gives rows %v and missing %v, of %d", content, rows, d.Missing, d.Len())
		}
	}
}

func fuzz(f *testing.F, samples []sample) {
	for i, s := range samples {
		f.Add(uint8(i), s.content)
	}
	f.Fuzz(func(t *testing.T, i uint8, content string) {
		checkAnyFile(t, samples[int(i)%len(samples)].name, content)
	})
}

func FuzzFCS(f *testing.F)    { fuzz(f, fcsSamples()) }
func FuzzPLY(f *testing.F)    { fuzz(f, plySamples()) }
func FuzzPCD(f *testing.F)    { fuzz(f, pcdSamples()) }
func FuzzLAS(f *testing.F)    { fuzz(f, lasSamples()) }
func FuzzArrays(f *testing.F) { fuzz(f, arraySamples()) }
func FuzzText(f *testing.F)   { fuzz(f, textSamples()) }

// TestCompensationOfManyEvents crosses tiles and blocks, and undoes a spillover that a plain loop applied.
func TestCompensationOfManyEvents(t *testing.T) {
	const events, n = 1500, 7
	random := rand.New(rand.NewPCG(1, 0))
	keywords, names, entries := fmt.Sprintf("$TOT|%d|$PAR|%d|$DATATYPE|D|$BYTEORD|1,2,3,4|", events, n), "", ""
	want, seen := mat.NewDense(events, n, nil), make([]float64, events*n)
	want.Apply(func(int, int, float64) float64 { return 1000 * random.Float64() }, want)
	for dye := range n {
		keywords += fmt.Sprintf("$P%dN|c%d|$P%[1]dB|64|", dye+1, dye)
		names += fmt.Sprint(",c", dye)
		for channel := range n {
			share := 0.1 * random.Float64()
			if channel == dye {
				share = 1
			}
			entries += fmt.Sprint(",", share)
			for e := range events {
				seen[e*n+channel] += share * want.At(e, dye)
			}
		}
	}
	file := fcsFile("3.1", fmt.Sprint(keywords, "SPILL|", n, names, entries, "|"), pack(le, seen), "")
	var first mat.Matrix
	for _, chunk := range []int{1, 700, 40_000} {
		d, err := readPieces("", file, chunk, nil)
		if err != nil {
			t.Fatal(err)
		}
		if first = cmp.Or(first, d.X); !mat.EqualApprox(d.X, want, 1e-9) || !mat.Equal(d.X, first) {
			t.Errorf("blocks of %d bytes give other values", chunk)
		}
	}
}

var mutations = flag.Int("mutations", 20, "how many damaged copies of each sample to read")

func TestDamagedSamplesDoNotCrash(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	patches := []string{"\x00", "\xff", "\x7f", "\xff\xff\xff\x7f", "0", "-1", "99999999", "9223372036854775807", " ", "\n", "|", ",", "#"}
	for _, s := range allSamples() {
		for range *mutations {
			content := s.content
			for range 1 + random.IntN(3) {
				patch := patches[random.IntN(len(patches))]
				if random.IntN(2) == 0 {
					patch = string([]byte{byte(random.Uint32())})
				}
				at := random.IntN(len(content))
				content = content[:at] + patch + content[min(at+[]int{len(patch), len(patch), 1, 0}[random.IntN(4)], len(content)):]
			}
			checkAnyFile(t, s.name, content)
		}
	}
}
