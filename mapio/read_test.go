package mapio

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/formats"
)

func TestSeveralFilesAreOneDataSet(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	paths := []string{
		tempFile(t, "first.csv", "x,y\n1,2\nNA,0\n3,4\n"),
		tempFile(t, "second.txt", "# c\nY\textra\tX\n6\t0\t5\n\n8\t0\t1e200\n"),
		tempFile(t, "third.npy", alignedNpy(2, []float32{nan, 0, 9, 10, 11, inf})),
	}
	d, err := Open(t.Context(), nil, paths...)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	want := [][]float64{{1, 2}, {3, 4}, {5, 6}, {1e200, 8}, {9, 10}, {11, math.Inf(1)}}
	if !reflect.DeepEqual(rowsOf(d.X), want) || !slices.Equal(d.Missing, []int{1, 5}) || d.Len() != 8 {
		t.Errorf("rows %v, missing %v", rowsOf(d.X), d.Missing)
	}
	if note := "has no numbers for them: extra"; !strings.HasSuffix(d.Notes[0], note) {
		t.Errorf("the notes are %q", d.Notes)
	}
	_, err = topomap.StandardScale(d.X)
	if err = d.Locate(err); !errors.Is(err, topomap.ErrValue) || !strings.Contains(err.Error(), "second.txt, line 5, column X: 1e+200 is too large") {
		t.Error(err)
	}
	if err = d.Locate(&topomap.ValueError{Row: 5, Col: 1, Value: math.Inf(1)}); !strings.Contains(err.Error(), "third.npy, row 2, column V2: +Inf") {
		t.Error(err)
	}
	if _, err := Open(t.Context(), nil, paths[0], "absent.csv"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file gives %v", err)
	}
	if _, err := Open(t.Context(), nil, paths[2], paths[1]); err == nil || !strings.Contains(err.Error(), "3 numeric columns (Y, extra, X), but "+paths[2]+" has 2") {
		t.Errorf("files of different widths give %v", err)
	}
}

func TestColumnsOfAMap(t *testing.T) {
	for _, c := range []struct {
		names, text, want string
	}{
		{"x y", "k,y,z,x\na,2,0,1\n", "[[1 2]]"},
		{"x y", "y,z\n2,0\n", `no column "x"; the columns are y, z`},
		{"x y", "y,x\n2,NA\n4,3\n", "[[3 4]]"},
		{"x y", "a 1 2\n", "[[1 2]]"},
		{"x y", "1 2 3\n", "3 numeric columns (V1, V2, V3), but the map has 2"},
		{"CD4+ CD4-", "cd4-,cd4+\n2,1\n", "[[1 2]]"},
		{"é b", "b,e\u0301\n2,1\n", "[[1 2]]"},
		{"FSC-A 7AAD(v)", "X7AAD.v.,FSC.A\n2,1\n", "[[1 2]]"},
		{"FSC.A CD4.", "CD4+,FSC-A\n2,1\n", "[[1 2]]"},
		{"x CD4+", "x,CD4-\n1,2\n", `no column "CD4+"`},
		{"1 2", "x,y\n1,2\n", `no column "1"`},
		{"0 1", "1,0\n2,1\n", "[[1 2]]"},
		{"", "x,k,y\n1,a,2\n", "[[1 2]]"},
		{"", "1 2 3\n", "but the map has 2"},
		{"V3 V1", "2 0 1\n", "[[1 2]]"},
		{"V3 V1", "x,y\n1,2\n", "[[1 2]]"},
	} {
		codebook, err := topomap.NewCodebook(mat.NewDense(1, 2, nil))
		if c.names != "" {
			codebook, err = codebook.WithColumns(strings.Fields(c.names))
		}
		if err != nil {
			t.Fatal(err)
		}
		d, err := readChunks(c.text, formats.ChunkSize, &Options{For: codebook})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(rowsOf(d.X))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q from %q: got %s, want %s", c.names, c.text, got, c.want)
		}
	}
}

func TestChosenColumnsFollowTheNamesOfAMap(t *testing.T) {
	codebook, _ := topomap.NewCodebook(mat.NewDense(1, 2, nil))
	codebook, _ = codebook.WithColumns([]string{"x", "y"})
	for columns, want := range map[string]string{"y x": "[[1 2]]", "z y": "[[3 2]]"} {
		d, err := readChunks("x,y,z\n1,2,3\n", formats.ChunkSize, &Options{For: codebook, Columns: strings.Fields(columns)})
		if err != nil || fmt.Sprint(rowsOf(d.X)) != want {
			t.Errorf("columns %s give %v, %v", columns, d, err)
		}
	}
}

// largeTable returns a table of several chunks, with a value missing in every thousandth row.
func largeTable(rows, cols int) []byte {
	random := rand.New(rand.NewPCG(1, 0))
	var text []byte
	for row := range rows {
		for c := range cols {
			if row%1000 != 999 || c > 0 {
				text = strconv.AppendFloat(text, random.NormFloat64(), 'f', 6, 64)
			}
			text = append(text, ',')
		}
		text[len(text)-1] = '\n'
	}
	return text
}

func TestScanGivesWhatOpenGives(t *testing.T) {
	paths := []string{tempFile(t, "a.csv", largeTable(60_000, 4)), tempFile(t, "b.npy", alignedNpy(4, make([]float32, 400_000))), tempFile(t, "c.csv", "NA,1,2,3\n")}
	opts := &Options{Columns: []string{"1", "2", "3", "4"}}
	var last topomap.Progress
	whole, err := Open(topomap.WithProgress(t.Context(), func(p topomap.Progress) { last = p }), opts, paths...)
	if err != nil {
		t.Fatal(err)
	}
	defer whole.Close()
	if last.Stage != "loading" || last.Done != last.Total || last.Total < 3000 {
		t.Errorf("the last progress is %+v", last)
	}
	var missing []int
	var rows [][]float64
	seen, batches := 0, 0
	err = Scan(topomap.WithWorkers(t.Context(), 1), opts, func(batch *Data) error {
		for _, row := range batch.Missing {
			missing = append(missing, seen+row)
		}
		if seen, batches = seen+batch.Len(), batches+1; batch.X != nil {
			rows = append(rows, rowsOf(batch.X)...)
		}
		return nil
	}, paths...)
	if err != nil || batches < 6 || len(missing) != 61 || !slices.Equal(missing, whole.Missing) || !mat.Equal(topomap.Rows(rows), whole.X) {
		t.Errorf("%d batches with %d missing rows differ from the whole (%v)", batches, len(missing), err)
	}
	stop := errors.New("stop")
	if err := Scan(t.Context(), nil, func(*Data) error { return stop }, paths...); err != stop { //nolint:errorlint // it must not be wrapped
		t.Errorf("got %v, want the callback's error", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, nil, paths...); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gives %v", err)
	}
}

func TestCutGzipIsAnError(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(largeTable(500, 3))
	_ = w.Close()
	if _, err := Read(t.Context(), nil, "t", io.LimitReader(&packed, int64(packed.Len()-9))); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRead(b *testing.B) {
	const rows, cols = 100_000, 30
	inputs := []struct {
		name    string
		content []byte
	}{
		{"table", largeTable(rows, cols)},
		{"float32", alignedNpy(cols, make([]float32, rows*cols))},
		{"fortran", npyFile("'<f8'", true, fmt.Sprint(rows, ",", cols), make([]float64, rows*cols))},
		{"bytes", npyFile("'|u1'", false, fmt.Sprint(rows, ",", cols), make([]byte, rows*cols))},
	}
	for _, input := range inputs {
		path := tempFile(b, input.name, input.content)
		run := func(call string, read func() error) {
			b.Run(call+"/"+input.name, func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(int64(len(input.content)))
				for b.Loop() {
					if err := read(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.N)*rows/b.Elapsed().Seconds(), "rows/s")
			})
		}
		closed := func(d *Data, err error) error {
			if err != nil {
				return err
			}
			return d.Close()
		}
		run("Open", func() error { return closed(Open(b.Context(), nil, path)) })
		run("Read", func() error { return closed(Read(b.Context(), nil, "", bytes.NewReader(input.content))) })
		run("Scan", func() error { return Scan(b.Context(), nil, func(*Data) error { return nil }, path) })
	}
}

func TestNilAndZeroValuesDoNotPanic(t *testing.T) {
	ctx, path, table := t.Context(), filepath.Join(t.TempDir(), "a.json"), tempFile(t, "a.csv", "1,2\n")
	failure := func(_ *Data, err error) error { return err }
	for i, err := range []error{
		Save(path, nil), Save(path, new(topomap.Graph)), Export(path, nil), Export(path, new(topomap.Graph)),
		Write(nil, JSON, awkwardMap(t)), Write(io.Discard, "", awkwardMap(t)), Write(io.Discard, CSV, awkwardMap(t), Values{}),
		failure(Read(ctx, nil, "", nil)), failure(Open(ctx, &Options{For: new(topomap.Codebook)}, table)),
		Scan(ctx, nil, nil, table), ScanStream(ctx, nil, func(*Data) error { return nil }, "", nil), new(Error),
	} {
		if err == nil || err.Error() == "" {
			t.Errorf("call %d gives no error", i)
		}
	}
	bad := &topomap.ValueError{}
	for _, d := range []*Data{nil, {}} {
		if d.Len() != 0 || d.Check() != nil || d.Close() != nil || !errors.Is(d.Locate(bad), bad) {
			t.Errorf("%#v is not empty", d)
		}
	}
	if n := len(ColumnValues("", nil, nil)) + len(ColumnValues("", nil, (*mat.Dense)(nil))); n != 0 {
		t.Errorf("no matrix gives %d columns", n)
	}
}
