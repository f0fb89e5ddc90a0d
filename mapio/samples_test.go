package mapio

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// A sample is a small file of some format, and what it should give.
type sample struct {
	name    string
	content string
	opts    Options
	want    string // the type, columns, rows and missing rows
	whole   bool   // its header gives its length, so that any cut can be noticed
}

var le, be = binary.LittleEndian, binary.BigEndian

// pack writes values of fixed size one after another.
func pack(order binary.ByteOrder, values ...any) string {
	var data []byte
	for _, v := range values {
		if s, ok := v.(string); ok {
			data = append(data, s...)
		} else if data, _ = binary.Append(data, order, v); data == nil {
			panic("not of a fixed size")
		}
	}
	return string(data)
}

func columns(names ...string) Options { return Options{Columns: names} }

// fcsFile takes keywords with | for the delimiter, and any supplemental ones.
func fcsFile(version, keywords, data, supplement string) string {
	const offsets = "|$BEGINDATA|%8d|$ENDDATA|%8d|$BEGINSTEXT|%8d|$ENDSTEXT|%8d|"
	start := 58 + len(fmt.Sprintf(offsets, 0, 0, 0, 0)) + len(keywords)
	end := start + len(data)
	return fmt.Sprintf("FCS%s    %8d%8d%8d%8d%8d%8d"+offsets, version, 58, start-1, start, end-1, 0, 0, start, end-1, end, end+len(supplement)-1) +
		keywords + data + supplement
}

const (
	floatChannels = "$TOT|2|$PAR|4|$DATATYPE|F|$BYTEORD|4,3,2,1|$TIMESTEP|0.5|$P1N|Time|$P1B|32|$P1G|0.01|$P1S||$P2N|FSC-A|$P2B|32|$P2G|2|" +
		"$P3N|FITC-A|$P3S|CD3||4|$P3B|32|$p4n|PE-A|$P4S| |$P4B|32|"
	// A quarter of the first dye shows in the second channel, and half of the second in the first.
	spillover = "$SPILLOVER|2,FITC-A,PE-A,1,0.25,0.5,1|"
)

// floatEvents has the true values 8, 4 and 0, 16.
var floatEvents = pack(be, []float32{2, 10, 8 + 2, 2 + 4, 4, 30, 8, 16})

func fcsSamples() []sample {
	flow := fcsFile("3.1", floatChannels+spillover, floatEvents, "")
	integers := "$PAR|3|$DATATYPE|I|$BYTEORD|1,2|$P1N|A|$P1B|8|$P1R|256|$P1G|4|$P2N|B|$P2B|16|$P2R|1024|$P2E|4,0|$P3N|C|$P3B|24|$P3R|1000000|"
	mixed := "$TOT|1|$PAR|2|$DATATYPE|D|$BYTEORD|1,2,3,4|$P1N|Nd142Di|$P1B|64|$P2N|B|$P2B|32|$P2DATATYPE|I|"
	return []sample{
		{"a.fcs", flow, Options{}, "float32 [CD3|4 PE-A] [[8 4] [0 16]] []", true},
		{"a.fcs", flow, columns("FITC.A", "Time", "FSC-A"), "float32 [CD3|4 Time FSC-A] [[8 1 5] [0 2 15]] []", true},
		{"a.fcs", flow, Options{Uncompensated: true}, "float32 [CD3|4 PE-A] [[10 6] [8 16]] []", true},
		{"later.fcs", fcsFile("3.0", floatChannels, floatEvents, "|"+spillover), Options{}, "float32 [CD3|4 PE-A] [[8 4] [0 16]] []", false},
		{"large.fcs", flow[:26] + strings.Repeat(" ", 16) + flow[42:], Options{}, "float32 [CD3|4 PE-A] [[8 4] [0 16]] []", true},
		{"0877.B08", fcsFile("2.0", integers, pack(le, uint8(6), uint16(0x8000+512), "\x01\x02\xf3"), ""), Options{}, "float32 [A B C] [[1.5 100 197121]] []", true},
		{"mixed.fcs", fcsFile("3.2", mixed, pack(le, 0.1, uint32(1<<24+1)), ""), Options{}, "float64 [Nd142Di B] [[0.1 1.6777217e+07]] []", true},
	}
}

const xyz = "property float x\nproperty float y\nproperty float z\n"

func plySamples() []sample {
	const mesh = "ply\nformat %s 1.0\ncomment a\nelement camera 1\nproperty short f\nelement vertex 2\nproperty uchar red\n" + xyz +
		"element face 1\nproperty list uchar int vertex_indices\nend_header\n"
	const views = "ply\nformat %s 1.0\nelement vertex 2\nproperty list ushort uchar views\n" + xyz + "end_header\n"
	binaryMesh := func(format string, order binary.ByteOrder) string {
		return fmt.Sprintf(mesh, format) + pack(order, int16(7), "\x09", []float32{1, 2, 3}, "\xff", []float32{4, 5, 6.5}, "\x03", []int32{0, 1, 0})
	}
	text := fmt.Sprintf(mesh, "ascii") + "7\n9 1 2 3\n255 4 5 6.5\n3 0 1 0\n"
	const want = " [x y z] [[1 2 3] [4 5 6.5]] []"
	return []sample{
		{"text.ply", text, Options{}, "float64" + want, false},
		{"crlf.ply", strings.ReplaceAll(text, "\n", "\r\n"), columns("red"), "float64 [red] [[9] [255]] []", false},
		{"cr.ply", strings.ReplaceAll(text, "\n", "\r"), Options{}, "float64" + want, false},
		{"little.ply", binaryMesh("binary_little_endian", le), Options{}, "float32" + want, true},
		{"big.ply", binaryMesh("binary_big_endian", be), columns("z", "red"), "float32 [z red] [[3 9] [6.5 255]] []", true},
		{"views.ply", fmt.Sprintf(views, "ascii") + "2 8 9 1 2 3\n0 4 5 6.5\n", Options{}, "float64" + want, false},
		{"views.ply", fmt.Sprintf(views, "binary_big_endian") + pack(be, uint16(2), "ab", []float32{1, 2, 3}, uint16(0), []float32{4, 5, 6.5}), Options{}, "float32" + want, true},
	}
}

// pcdHeader is that of three points with a normal of two values.
const pcdHeader = "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z n\nSIZE 4 4 4 2\nTYPE F F F I\nCOUNT 1 1 1 2\nWIDTH 1\nHEIGHT 3\nPOINTS 3\nDATA "

func pcdSamples() []sample {
	nan := float32(math.NaN())
	plain := pcdHeader + "binary\n" + pack(le, []float32{1, 1, 1}, []int16{-1, 2}, []float32{nan, nan, nan}, []int16{0, 0}, []float32{4, 4, 4}, []int16{3, 4})
	// Twelve bytes as they are, 24 repeated from twelve back, and twelve more as they are.
	lzf := pack(le, "\x0b", []float32{1, nan, 4}, "\xe0\x0f\x0b", "\x0b", []int16{-1, 2, 0, 0, 3, 4})
	packed := pcdHeader + "binary_compressed\n" + pack(le, uint32(len(lzf)), uint32(48), lzf)
	const want = " [x y z] [[1 1 1] [4 4 4]] [1]"
	return []sample{
		{"text.pcd", pcdHeader + "ascii\n1 1 1 -1 2\nnan nan nan 0 0\n4 4 4 3 4\n", Options{}, "float64" + want, false},
		{"old.pcd", "COLUMNS x y z\rPOINTS 1\rDATA ascii\r1 2 3\r", Options{}, "float64 [x y z] [[1 2 3]] []", false},
		{"colors.pcd", "FIELDS x rgb\nTYPE F F\nPOINTS 4\nDATA ascii\n1 4.2108e+06\n2 2.3418052e-38\n3 -1.7014118e+38\n4 4278190335\n", columns("rgb"),
			fmt.Sprint("float64 [rgb] ", [][]float64{{0x4a8080e0}, {0x00ff0000}, {0xff000000}, {0xff0000ff}}, " []"), false},
		{"plain.pcd", plain, Options{}, "float32" + want, true},
		{"padded.pcd", plain + strings.Repeat("\x00", 16200), columns("n"), "float32 [n_0 n_1] [[-1 2] [0 0] [3 4]] []", false},
		{"packed.pcd", packed, Options{}, "float32" + want, true},
		{"packed.pcd", packed, columns("n_1", "y"), "float32 [n_1 y] [[2 1] [4 4]] [1]", true},
	}
}

// lasFile has the scale 0.5 and the offsets 1000, 2000 and 3000.
func lasFile(minor, format byte, records string, points ...string) string {
	h := make([]byte, map[byte]int{2: 227, 4: 375}[minor])
	copy(h, "LASF")
	h[24], h[25] = 1, minor
	copy(h[94:], pack(le, uint16(len(h)), uint32(len(h)+len(records)), uint32(min(len(records), 1)), format, uint16(len(points[0]))))
	copy(h[131:], pack(le, []float64{0.5, 0.5, 0.5, 1000, 2000, 3000}))
	h[map[byte]int{2: 107, 4: 247}[minor]] = byte(len(points))
	return string(h) + records + strings.Join(points, "")
}

func lasSamples() []sample {
	old := lasFile(2, 2, "", pack(le, []int32{1, -2, 3}, uint16(70), uint8(0b00_011_010), uint8(0b100_00101), int8(-9), uint8(0), []uint16{0, 10, 20, 30}))
	extra := make([]byte, 54+192)
	copy(extra[2:], "LASF_Spec")
	copy(extra[18:], pack(le, uint16(4), uint16(192)))
	copy(extra[54+2:], "\x04\x08height")
	copy(extra[54+112:], pack(le, 0.25))
	modern := lasFile(4, 6, string(extra), pack(le, []int32{2, 4, 6}, uint16(0), uint8(0x9a), uint8(0x20), uint8(200), uint8(0), int16(-300), uint16(0), 0.125, int16(-6)))
	return []sample{
		{"a.las", old, Options{}, "float64 [x y z] [[1000.5 1999 3001.5]] []", true},
		{"a.las", old, columns("number_of_returns", "classification", "withheld", "blue"), "float32 [number_of_returns classification withheld blue] [[3 5 1 30]] []", true},
		{"b.las", modern, columns("z", "return_number", "scanner_channel", "gps_time", "height"), "float64 [z return_number scanner_channel gps_time height] [[3003 10 2 0.125 -1.5]] []", true},
	}
}

func zipFile(namesAndContents ...string) string {
	var file strings.Builder
	w := zip.NewWriter(&file)
	for member := range slices.Chunk(namesAndContents, 2) {
		content, _ := w.Create(member[0])
		_, _ = io.WriteString(content, member[1])
	}
	_ = w.Close()
	return file.String()
}

func parquetFile[Row any](rows []Row, options ...parquet.WriterOption) string {
	var file strings.Builder
	if err := parquet.Write(&file, rows, options...); err != nil {
		panic(err)
	}
	return file.String()
}

type embedding struct {
	Text   string    `parquet:"text"`
	Vector []float32 `parquet:"v,list"`
	Tokens []int32   `parquet:"tokens,list"`
}

func arraySamples() []sample {
	type frame struct {
		Key   int64    `parquet:"key"`
		X     *float64 `parquet:"x,optional"`
		N     uint32   `parquet:"n,dict"`
		Price int32    `parquet:"price,decimal(2:9)"`
		Flag  bool     `parquet:"flag"`
		When  int64    `parquet:"when,timestamp"`
		Label int64    `parquet:"label"`
	}
	half := 0.5
	frames := parquetFile([]frame{{3, &half, 1 << 31, -125, true, 5, 9}, {4, nil, 7, 0, false, 6, 8}, {8, &half, 7, 50, false, 7, 1}},
		parquet.KeyValueMetadata("pandas", `{"index_columns": ["label", {"kind": "range"}]}`), parquet.Compression(&parquet.Snappy))
	vectors := parquetFile([]embedding{{"a", nil, []int32{1}}, {"b", []float32{1, 2}, []int32{1, 2}}, {"c", []float32{3, 4}, nil}},
		parquet.Compression(&parquet.Lz4Raw))
	array := string(alignedNpy(2, []float32{1, 2, 3, 4}))
	inf := float32(math.Inf(1))
	return []sample{
		{"a.parquet", frames, Options{}, "float64 [x n price] [[0.5 2.147483648e+09 -1.25] [0.5 7 0.5]] [1]", true},
		{"a.parquet", frames, columns("key", "flag", "label"), "float64 [key flag label] [[3 1 9] [4 0 8] [8 0 1]] []", true},
		{"v.parquet", vectors, Options{}, "float32 [v_0 v_1] [[1 2] [3 4]] [0]", true},
		{"v.parquet", vectors, columns("v"), "float32 [v_0 v_1] [[1 2] [3 4]] [0]", true},
		{"a.npz", zipFile("arr_0.npy", array), Options{}, "float32 [] [[1 2] [3 4]] []", true},
		{"b.npz", zipFile("y.npy", "", "x.npy", array), Options{Array: "x"}, "float32 [] [[1 2] [3 4]] []", true},
		{"records.npy", string(npyFile("[('a', '<i2'), ('b', '<f8')]", false, "1,", []byte(pack(le, int16(-3), 0.5)))), Options{}, "float64 [a b] [[-3 0.5]] []", true},
		{"inf.npy", string(alignedNpy(1, []float32{1, inf, -inf})), Options{Missing: []string{"inf", "-Inf"}}, "float32 [] [[1]] [1 2]", true},
		{"a.fvecs", pack(le, int32(2), []float32{1, 2}, int32(2), []float32{3, 4}), Options{}, "float32 [] [[1 2] [3 4]] []", false},
		{"a.BVECS", pack(le, int32(2), "\x01\xff"), Options{}, "float32 [] [[1 255]] []", true},
		{"a.ivecs", pack(le, []int32{2, -1, 7}), Options{}, "float64 [] [[-1 7]] []", true},
	}
}

func textSamples() []sample {
	const points = "float64 [x y z] [[1 2 3] [4 5 6]] []"
	const arff = "% a\n@RELATION r\n@attribute 'a b' real\n@attribute k{0,1}\n@attribute s string\n@attribute\tn INTEGER [0,9]\n@data\n" +
		"1.5,0,'x, \\'%',2\n%\n?,1,y,3\n4 1 \"z\" 5 % b\n6,0,two words,7\n"
	const glove = "the 1.5 2\n# 3 4\n\"We 5 6\n\xff\xc3 7 8\nsaid.\" 9 0\n. . . 1 1\nNA 2 2\n7 3 3\nmean 4 4\n"
	const vectors = "float64 [] [[1.5 2] [3 4] [5 6] [7 8] [9 0] [1 1] [2 2] [3 3] [4 4]] []"
	return []sample{
		{"mesh", "# a\nmtllib m\nvn 0 0 1\nv 1 2 3 0 0 1\nvt 0 0\nv\t4 5 6 # b\nf 1/1 2/1 1/1\n", Options{}, points, false},
		{"a.obj", "o a\nv 1 2 3 0 0 1\ncurv 0 1 \\\n 1 2\n", columns("blue"), "float64 [blue] [[1]] []", false},
		{"mesh", "# a\nCOFF\n\n2 1 0\n1 2 3 9 9 9 9\n# b\n4 5 6 9 9 9 9\n3 0 1 0\n", Options{}, points, false},
		{"modelnet.off", "OFF2 0 0\n1 2 3\n4 5 6\n", Options{}, points, false},
		{"n.off", "nOFF\n4\n1 0 0\n1 2 3 4\n", Options{}, "float64 [x y z x3] [[1 2 3 4]] []", false},
		{"a.pts", "1\n1 2 3 -9 1 1 1\n1\n4 5 6 -9 1 1 1\n", Options{}, points, false},
		{"a.asc", "//x y z\n2\n1 2 3\n4 5 6\n", Options{}, points, false},
		{"a", arff, Options{}, "float64 [a b n] [[1.5 2] [4 5] [6 7]] [1]", false},
		{"a", arff, columns("k"), "float64 [k] [[0] [1] [1] [0]] []", false},
		{"glove.txt", glove, Options{}, vectors, false},
		{"word2vec.txt", "9 2\n" + glove, Options{}, vectors, false},
		{"nodes.emb", "2 2\n7 1 2 \n3 3 4 \n", Options{}, "float64 [] [[1 2] [3 4]] []", false},
	}
}

func allSamples() []sample {
	return slices.Concat(fcsSamples(), plySamples(), pcdSamples(), lasSamples(), arraySamples(), textSamples())
}
