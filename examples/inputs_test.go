package examples

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

var keep = flag.String("keep", "", "write the examples' files in this folder, and keep them")

// query is one of the embeddings, the one at queryRow.
var query mat.Matrix

const queryRow = 7

// page and source are the jobs as the manual shows them, and as they are run.
var page, source string

// TestMain runs the examples in a folder of made-up inputs.
func TestMain(m *testing.M) {
	flag.Parse()
	page, source = string(must(os.ReadFile("../docs/jobs.md"))), string(must(os.ReadFile("jobs_test.go")))
	home, dir := must(os.Getwd()), *keep
	if dir == "" {
		dir = must(os.MkdirTemp("", "topomap"))
		defer func() { check(os.RemoveAll(dir)) }()
	}
	check(os.MkdirAll(dir, 0o777))
	check(os.Chdir(dir))
	defer func() { check(os.Chdir(home)) }()

	rng := rand.New(rand.NewPCG(1, 1))
	check(os.MkdirAll("samples", 0o777))
	writeCells("samples/a.fcs", rng, 3000, 1000, 1000, 100, 70)
	writeCells("samples/b.fcs", rng, 2000, 2000, 500, 300, 30)
	query = topomap.Float32(1, embeddingColumns, writeEmbeddings("embeddings.parquet", 2000, rng)[queryRow*embeddingColumns:][:embeddingColumns])
	writeEmbeddings("today.npy", 200, rng)
	writeScan("scan.pcd")
	m.Run()
}

func TestThePageShowsCodeThatRuns(t *testing.T) {
	blocks := strings.Split(page, "```go")[1:]
	if len(blocks) < 3 {
		t.Errorf("the page has %d blocks of Go", len(blocks))
	}
	for _, block := range blocks {
		code, _, _ := strings.Cut(block, "```")
		for line := range strings.Lines(code) {
			if !strings.Contains(source, strings.TrimSpace(line)) {
				t.Errorf("no example has the line %s", line)
			}
		}
	}
}

// writeCells writes an FCS file of 12 markers, with populations of the given sizes.
func writeCells(path string, rng *rand.Rand, sizes ...int) {
	const markers = 12
	var values []float32
	for population, size := range sizes {
		for i := range size * markers {
			level := 2 * float64((5*(i%markers)+3)>>population&1) * (1 + float64(i%markers%3)/2)
			values = append(values, float32(150*math.Sinh(level+0.5*rng.NormFloat64())))
		}
	}
	text := fmt.Sprintf("/$BYTEORD/1,2,3,4/$DATATYPE/F/$MODE/L/$PAR/%d/$TOT/%d/", markers, len(values)/markers)
	for m := 1; m <= markers; m++ {
		text += fmt.Sprintf("$P%[1]dN/CD%[1]d/$P%[1]dB/32/$P%[1]dE/0,0/$P%[1]dR/262144/", m)
	}
	start := 58 + len(text)
	file := fmt.Appendf(nil, "FCS3.1    %8d%8d%8d%8d%8d%8d%s", 58, start-1, start, start+4*len(values)-1, 0, 0, text)
	check(os.WriteFile(path, must(binary.Append(file, binary.LittleEndian, values)), 0o666))
}

const embeddingColumns = 768

// writeEmbeddings writes and returns vectors of many lengths, whose topics lie on a circle.
func writeEmbeddings(path string, rows int, rng *rand.Rand) []float32 {
	values := make([]float32, 0, rows*embeddingColumns)
	for range rows {
		topic, length := 2*math.Pi*rng.Float64(), 1+rng.ExpFloat64()
		for c := range embeddingColumns {
			values = append(values, float32(length*(math.Sin(float64(1+c%4)*topic+float64(c))+0.3*rng.NormFloat64())))
		}
	}
	if strings.HasSuffix(path, ".parquet") {
		type document struct {
			Title     string    `parquet:"title"`
			Embedding []float32 `parquet:"embedding,list"`
		}
		var documents []document
		for vector := range slices.Chunk(values, embeddingColumns) {
			documents = append(documents, document{fmt.Sprint("Document ", len(documents)), vector})
		}
		check(parquet.WriteFile(path, documents))
		return values
	}
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", rows, embeddingColumns)
	file := fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n", header)
	check(os.WriteFile(path, must(binary.Append(file, binary.LittleEndian, values)), 0o666))
	return values
}

// writeScan writes the points of a torus, each with an intensity.
func writeScan(path string) {
	var file bytes.Buffer
	file.WriteString("VERSION 0.7\nFIELDS x y z intensity\nSIZE 4 4 4 1\nTYPE F F F U\nWIDTH 20000\nHEIGHT 1\nPOINTS 20000\nDATA ascii\n")
	points := manifold.Torus(20_000, 1)
	for r := range points.RawMatrix().Rows {
		fmt.Fprintf(&file, "%.4f %.4f %.4f %d\n", points.At(r, 0), points.At(r, 1), points.At(r, 2), r%256)
	}
	check(os.WriteFile(path, file.Bytes(), 0o666))
}
