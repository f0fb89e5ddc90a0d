package mapio

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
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

// readChunks reads text in chunks of the given size.
func readChunks(text string, chunk int, opts *Options) (*Data, error) {
	return readPieces("t", text, chunk, opts)
}

func readPieces(name, text string, chunk int, opts *Options) (*Data, error) {
	return gather(opts, func(r *reader) error {
		f := formats.NewFile(name, strings.NewReader(text))
		f.Chunk = chunk
		return r.readFile(context.Background(), f)
	})
}

func rowsOf(x mat.Matrix) [][]float64 {
	n, _ := x.Dims()
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = mat.Row(nil, i, x)
	}
	return rows
}

func TestFilesOfRealTools(t *testing.T) {
	want := [][]float64{{1.5, -2, 300}, {0.25, 4, -0.001}, {1e-7, 6, 12345.678}, {-8.125, 0, 7}}
	paths, _ := filepath.Glob("testdata/tables/*")
	if len(paths) < 20 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		d, err := Open(t.Context(), nil, path)
		if err != nil {
			t.Error(err)
			continue
		}
		named := slices.Equal(d.Columns, []string{"a", "b", "c"}) || strings.Contains(path, "unnamed")
		if !reflect.DeepEqual(rowsOf(d.X), want) || !named || d.Missing != nil {
			t.Errorf("%s: columns %q, rows %v, missing %v", path, d.Columns, rowsOf(d.X), d.Missing)
		}
	}
}

func TestSpellingsOfOneTable(t *testing.T) {
	want := [][]float64{{1.5, 2}, {-3, 4.25}, {5, 60}}
	const body = "1.5,2\n-3,4.25\n5,60\n"
	for name, text := range map[string]string{
		"clean":               "x,y\n" + body,
		"no last line end":    "x,y\n1.5,2\n-3,4.25\n5,60",
		"CRLF":                "x,y\r\n1.5,2\r\n-3,4.25\r\n5,60\r\n",
		"CR":                  "x,y\r1.5,2\r-3,4.25\r5,60\r",
		"CR CR LF":            "x,y\r\r\n1.5,2\r\r\n-3,4.25\r\r\n5,60\r\r\n",
		"byte-order mark":     "\ufeffx,y\n" + body,
		"semicolons":          "x;y\n1.5;2\n-3;4.25\n5;60\n",
		"decimal commas":      "x;y\n1,5;2\n-3;4,25\n5;60\n",
		"tabs and commas":     "x\ty\n1,5\t2\n-3\t4,25\n5\t60\n",
		"spaces and commas":   "x y\n1,5 2,0\n-3,0 4,25\n5,0 60,0\n",
		"bars":                "x|y\n1.5|2\n-3|4.25\n5|60\n",
		"aligned":             "   x     y\n 1.5     2  \n  -3  4.25 # odd\n   5    60\n",
		"aligned by tabs":     "x\t\ty\n1.5\t\t2\n-3\t\t4.25\n5\t\t60\n",
		"tabs and spaces":     "x y\n1.5\t2\n-3 4.25\n5 \t60\n",
		"padded":              "x , y\n1.5 , 2\n -3,\t4.25 \n5,\u00a060\n",
		"quoted":              `"x","y"` + "\n" + `"1.5","2"` + "\n" + `"-3", " 4.25 "` + "\n5,60\n",
		"exponents":           "x,y\n15E-1,+2.\n-.3e1,4.25\n5,6e+01\n",
		"empty lines":         "\n\nx,y\n\n1.5,2\n  \n,\n-3,4.25\n\"\",\"\"\n5,60\n,,,\n\n",
		"comments":            "# a \"quote, open\nx,y\n1.5,2\n#7,8\n  # more,\"\n-3,4.25\n5,60\n",
		"title":               "My data\nx,y\n" + body,
		"title with a comma":  "Cells, day one\n\nx,y\n" + body,
		"padded title":        "Results,\n,\nx,y\n" + body,
		"export details":      "Exported by,Ann\nRows,3\n\nx,y\n" + body,
		"separator line":      "sep=,\nx,y\n" + body,
		"group names":         "size,size\nx,y\n" + body,
		"header as comment":   "# by hand\n#x,y\n" + body,
		"CloudCompare":        "//x y\n1.5 2\n-3 4.25\n5 60\n",
		"ends in separators":  "x,y,\n1.5,2,\n-3,4.25,\n5,60\n",
		"only rows end so":    "x,y\n1.5,2,\n-3,4.25,\n5,60,\n",
		"only header ends so": "x,y,\n" + body,
		"row numbers":         ",x,y\n0,1.5,2\n1,-3,4.25\n2,5,60\n",
		"numbered by #":       "#,x,y\n1,1.5,2\n2,-3,4.25\n3,5,60\n",
		"text with digits":    "id,x,y\nat 1 2 3 m,1.5,2\nat 4 5 6 m,-3,4.25\nat 7 8 9 m,5,60\n",
		"text with quotes":    "x,note,y\n1.5,5\" disk,2\n-3,\"two\nlines, \"\"q\"\"\",4.25\n5,\"Big\" Joe,60\n",
		"text in Latin-1":     "x,y,caf\xe9\n1.5,2,\xe9\n-3,4.25,b\n5,60,c\n",
		"colours":             "c,x,y\n#ff0000,1.5,2\n#00ff00,-3,4.25\n#0000ff,5,60\n",
		"Total as a label":    "k,x,y\nTotal,1.5,2\nPart,-3,4.25\nTotal,5,60\n",
	} {
		d, err := readChunks(text, formats.ChunkSize, nil)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !reflect.DeepEqual(rowsOf(d.X), want) || !slices.Equal(d.Columns, []string{"x", "y"}) || d.Missing != nil {
			t.Errorf("%s: columns %q, rows %v, missing %v", name, d.Columns, rowsOf(d.X), d.Missing)
		}
	}
}

func TestWhatIsReadAndLeftOut(t *testing.T) {
	for _, c := range []struct {
		text string
		opts Options
		want string // columns, rows, missing rows and notes
	}{
		{"1 2 3\n4 5 6\n", Options{}, "[] [[1 2 3] [4 5 6]] [] []"},
		{"0,1\n2,3\n", Options{}, "[] [[0 1] [2 3]] [] []"},
		{"0,1\n0.5,0.5\n", Options{}, "[] [[0 1] [0.5 0.5]] [] []"},
		{"0 1 2 3 4\n5 6 7 8 9\n", Options{}, "[] [[0 1 2 3 4] [5 6 7 8 9]] [] []"},
		{"7\n", Options{}, "[] [[7]] [] []"},
		{"1,5;2,5\n3,5;4,5\n", Options{}, "[] [[1.5 2.5] [3.5 4.5]] [] []"},
		{"Scan 3\n1 2 3\n4 5 6\n", Options{}, "[] [[1 2 3] [4 5 6]] [] [passed over 1 line above the table]"},
		{"Point cloud\n1 2 3\n4 5 6\n", Options{}, "[] [[1 2 3] [4 5 6]] [] [passed over 1 line above the table]"},
		{"Title,,\n\nT,1,2\nI,3,4\n", Options{}, "[] [[1 2] [3 4]] [] [left out as text: V1 passed over 1 line above the table]"},
		{"T,,\nI,3,4\n", Options{}, "[] [[3 4]] [0] [left out as text: V1 left out 1 row with a missing value, in column V2]"},
		{"x\n1\n\"\"\n\n2\n", Options{}, "[x] [[1] [2]] [1 2] [left out 2 rows with a missing value, in column x]"},
		{"x,y\n#N/A,1\n2,\n3,nan\nNA,NULL\n5,NA\n6,7\n", Options{}, "[x y] [[6 7]] [0 1 2 3 4] [left out 5 rows with a missing value, 3 of them in column y]"},
		{"x,y\n?,1\n2,-999\n3,4\n", Options{Missing: []string{"?", "-999"}}, "[x y] [[3 4]] [0 1] [left out 2 rows with a missing value, 1 of them in column x]"},
		{"x,y\nnd,1\n2,-999.0\n3,4\n", Options{Missing: []string{"ND", "-999"}}, "[x y] [[3 4]] [0 1] [left out 2 rows with a missing value, 1 of them in column x]"},
		{string(alignedNpy(2, []float32{1, -99.9, 3, 4})), Options{Missing: []string{"-99.9"}}, "[] [[3 4]] [0] [left out 1 row with a missing value, in column V2]"},
		{"x,e,s\n1,,\n2,NA,m\n", Options{}, "[x] [[1] [2]] [] [left out as text: s left out as empty: e]"},
		{"x,w\n1,5 kg\n", Options{Exclude: []string{"w"}}, "[x] [[1]] [] []"},
		{"x,well,time\n1,1A,24h\n2,2B,48h\n", Options{}, "[x] [[1] [2]] [] [left out as text: well, time]"},
		{"x,y\n1,2\n,\n3,4\n,\n5,6\n", Options{}, "[x y] [[1 2] [3 4] [5 6]] [] [line 3 is not counted as a row, nor is any other comment or line of separators only]"},
		{"x,y\n1,2\n# so far\n\n3,4\n,\n", Options{}, "[x y] [[1 2] [3 4]] [] []"},
		{"\xb5m,\x80\n1,2\n", Options{}, "[µm €] [[1 2]] [] []"},
		{"id,x\n3,5\n4,1\n9,2\n", Options{}, "[x] [[5] [1] [2]] [] [left out as row numbers: id]"},
		{"id,x\n3,5\n4,1\n9,2\n", Options{Columns: []string{"id"}}, "[id] [[3] [4] [9]] [] []"},
		{"id\n3\n4\n9\n", Options{}, "[id] [[3] [4] [9]] [] []"},
		{"lipid,id\n3,5\n4,1\n9,2\n", Options{}, "[lipid id] [[3 5] [4 1] [9 2]] [] []"},
		{"0 1 2\n.5 .5 .5\n", Options{}, "[] [[0 1 2] [0.5 0.5 0.5]] [] []"},
		{"x\n\n1\n2\n\n\n3\n\n# end\n\n", Options{}, "[x] [[1] [2] [3]] [2 3] [left out 2 rows with a missing value, in column x]"},
		{"x\r\r\n1\r\r\n2\r\r\n", Options{}, "[x] [[1] [2]] [] []"},
		{`"a" "s"` + "\n" + `"1" 2 "5\" b"` + "\n" + `"2" 3 "\"c d\""`, Options{}, "[a] [[2] [3]] [] [left out 1 unnamed column of row labels left out as text: s]"},
		{"s,t,a\n" + `"C:\","D:\",1`, Options{}, "[a] [[1]] [] [left out as text: s, t]"},
		{"state,x\nRI,1\nSC,2\nSD,4\n", Options{}, "[x] [[1] [2] [4]] [] [left out as text: state]"},
		{"type,x\nAML,1\nALL,2\nALL,4\n", Options{}, "[x] [[1] [2] [4]] [] [left out as text: type]"},
		{"Na,K\n1,2\n", Options{}, "[Na K] [[1 2]] [] []"},
		{"Na,K,Na\n1,2,3\n", Options{}, "[Na K Na.1] [[1 2 3]] [] []"},
		{"x,,\"a \"\"b\"\"\"\n1,2,3\n", Options{}, `[x V2 a "b"] [[1 2 3]] [] []`},
		{"id,1990,1991\n7,5,3\n", Options{}, "[id 1990 1991] [[7 5 3]] [] []"},
		{"400,410\n5,3\n", Options{Header: HasHeader}, "[400 410] [[5 3]] [] []"},
		{"0,1,2\n0.5,0.5,0.5\n", Options{Header: NoHeader}, "[] [[0 1 2] [0.5 0.5 0.5]] [] []"},
		{"2\n1 2\n3 4\n", Options{Skip: 1}, "[] [[1 2] [3 4]] [] []"},
		{"x\n1,5\n7,5\n", Options{Separator: ';'}, "[x] [[1.5] [7.5]] [] []"},
		{"x\ty\n1,234\t2\n", Options{Decimal: ','}, "[x y] [[1.234 2]] [] []"},
		{"a,b c,d\n1,2,x\n3,4,5\n", Options{Columns: []string{"B_C", "1"}}, "[b c a] [[2 1] [4 3]] [] []"},
		{"a,b,c\n1,,3\n4,5,6\n", Options{Exclude: []string{"b"}}, "[a c] [[1 3] [4 6]] [] []"},
		{"1 2 3\n", Options{Columns: []string{"3", "1"}}, "[V3 V1] [[3 1]] [] []"},
	} {
		d, err := readChunks(c.text, formats.ChunkSize, &c.opts)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := fmt.Sprint(d.Columns, rowsOf(d.X), d.Missing, d.Notes); got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range []struct {
		text string
		opts Options
		want string
	}{
		{"", Options{}, "t: no data rows"},
		{"# nothing\n\n", Options{}, "t: no data rows"},
		{"x,y\n", Options{}, "t: no data rows"},
		{"a,b\nc,d\ne,f\n", Options{}, "no numeric column; left out as text: a, b"},
		{"x,y\n1,\n,2\n", Options{}, "every row has a missing value, 1 of them in column x"},
		{"x,y\n1,2\n\n3,4o\n", Options{}, `t, line 4, column y: "4o" is not a number`},
		{"x,y\nl,2\n3,4\n", Options{}, `line 2, column x: "l" is not a number`},
		{"x\nabc\n3\n", Options{}, `line 2, column x: "abc" is not a number`},
		{"1.2x,3.4\n5,6\n", Options{}, `line 1, column V1: "1.2x" is not a number; if this line is the header`},
		{"x,y\n1,?\n2,?\n3,?\n4,5\n", Options{}, `line 2, column y: "?" is not a number; if it marks a missing value`},
		{"x,y\n1,2\n#DIV/0!,3\n", Options{}, `line 3, column x: "#DIV/0!" is not a number`},
		{"x,y\n1,2\n3,0x1p2\n", Options{}, `line 3, column y: "0x1p2" is not a number`},
		{"x,y\n1,NA\n2,39.1 mm\n", Options{}, `line 3, column y: "39.1 mm" is not a plain number`},
		{"x\n39.1mm\n40.2mm\n", Options{}, `line 2, column x: "39.1mm" is not a plain number`},
		{"x,y\n1,12%\n", Options{}, `"12%" is not a plain number`},
		{"x,y\n1,−2.5\n", Options{}, `"−2.5" is not a plain number`},
		{"x,y\n1,<0.1\n", Options{}, `"<0.1" is not a plain number`},
		{"x y\n1 2.5D+00\n", Options{}, `"2.5D+00" is not a plain number`},
		{"x,y\n1,2\n1,3\n" + strings.Repeat("1,n.d.\n", 20), Options{}, `line 4, column y: "n.d." is not a number; if it marks`},
		{"x,y\n1,-Inf\n", Options{}, `line 2, column y: "-Inf" is not a finite number`},
		{"x,y\n1,2\n1e999,2\n", Options{}, `line 3, column x: "1e999" is not a finite number`},
		{"x,y\n1,2\n3,4\n5\n", Options{}, `line 4: 1 field, starting with "5", but the table has 2`},
		{"x,y\n1,2\n3,4\n5,6,7\n8,9\n", Options{}, "line 4: 3 fields"},
		{"1 2\n3 4 5\n6 7 8\n", Options{}, "line 1: 2 fields, starting with \"1\", but the table has 3; Options.Skip"},
		{"x y n\n1 2 a\n3 4\n5 6 c\n", Options{}, "line 3: 2 fields"},
		{"a,b\n4,2,3\n9,5,6\n", Options{}, "line 1: 2 column names, but the rows below have 3"},
		{"x\n7,5\n3,5\n", Options{}, "line 1: one name above rows with a comma"},
		{"x,y\ncm,kg\n1,2\n", Options{}, "line 2, column x: \"cm\" is not a number, nor is any value on this line"},
		{",x,y\n0,cm,kg\n1,1,2\n", Options{}, `line 2, column x: "cm" is not a number`},
		{"x,y\n1,2\nx,y\n3,4\n", Options{}, "line 3, column x: \"x\" is not a number, nor is any value"},
		{"k,x\na,1\nb,2\nTotal,3\n,\n", Options{}, `line 4: the last row, "Total", sums up the others`},
		{"k,x\na,1\nb,2\nMean,1.5\nSD,0.7\n", Options{}, `line 4: this row near the end, "Mean", sums up`},
		{"k,x\na,1\nb,2\nAll,3\n# end\n", Options{}, `line 4: the last row, "All", sums up`},
		{"3\n1 2\n3 4\n", Options{}, "line 1: the number 3 stands alone, but 2 rows follow"},
		{"30,2,oak,ash\n1.5,2,3,0\n", Options{}, "line 1: this line seems to give the numbers of rows and columns"},
		{"k;x\n01;1\n2A;2\n", Options{}, `"2A" is not a number; if the column is not meant as numbers, leave it out with Options.Exclude`},
		{"x\ty\n1,234\t2\n", Options{}, `line 2: the comma in "1,234" may mark decimals or thousands`},
		{"x;y\n1,5;2,5\n1.234;3\n", Options{}, `line 3, column x: "1.234" is not a number where the decimal mark is ','`},
		{"x,y\n\"1,234.5\",2.5\n", Options{}, `line 2, column x: "1,234.5" is not a number where`},
		{"0,1,2,3,4\n9,8,7,6,5\n", Options{}, "line 1: these numbers may be column names or data"},
		{"k,x\na,1\n#7,2\nb,3\n", Options{}, "line 3: this may be a comment or a row"},
		{"k,x\n#7,1\na,2\nb,3\n", Options{}, "line 2: this may be a comment or a row"},
		{"k,x\n6,1\n#7,2\n8,3\n", Options{Exclude: []string{"k"}}, "line 3: this may be a comment or a row"},
		{"x,y\n1,1\n#####,2\n8,3\n", Options{}, `line 3: this may be a comment or a row, starting with "#####,2"`},
		{"x;y\n1;1\n#NV;2\n8;3\n", Options{}, "line 3: this may be a comment or a row"},
		{"k,x\na,1\n\"b,2\nc,3\n", Options{}, "line 3: a quote is never closed"},
		{"k,x\na,1\n\"b,2\n\"c\",3\n", Options{}, "line 3: a quote is not closed where its field ends"},
		{"1\x00,\x002\x00\n\x00", Options{}, "UTF-16 with a byte-order mark"},
		{"PK\x03\x04", Options{}, "the zip archive is damaged"},
		{"ply\nformat ascii 1.0\n", Options{}, "cut short in its header"},
		{"x,y\n1,2\n", Options{Columns: []string{"z"}}, `no column "z"; the columns are x, y`},
		{"1,2\n", Options{Columns: []string{"3"}}, `no column "3"; the file has no header, so its columns go by number, 1 to 2`},
		{"x,y\n1,2\n", Options{Columns: []string{"x", "1"}}, "column x is asked for twice"},
		{"x,k\n1,a\n", Options{Columns: []string{"k"}}, `line 2, column k: "a" is not a number`},
		{"x,y\n1,2\n", Options{Exclude: []string{"x", "y"}}, "Options.Exclude leaves no column"},
		{"1\n", Options{Separator: 'x'}, "Options.Separator is 'x'"},
		{"1\n", Options{Skip: 5}, "no data rows"},
	} {
		if _, err := readChunks(c.text, formats.ChunkSize, &c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q:\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestFaultsBeyondTheSample(t *testing.T) {
	top := "x,e,y\n" + strings.Repeat("1,,2\n", 1000)
	for last, want := range map[string]string{
		"1,,2x\n": `line 1002, column y: "2x" is not a number`,
		"1,5,2\n": "line 1002, column e: the first number in a column that was left out as empty",
	} {
		// The fault after it must not be the one that is reported.
		_, err := readChunks(top+last+top, 256, nil)
		if fault := new(Error); !errors.As(err, &fault) || fault.Line != 1002 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestALineThatIsNoRowIsNotedWhereverAChunkEnds(t *testing.T) {
	rows := strings.Repeat("1,2\n", 30)
	for chunk := 8; chunk < 64; chunk++ {
		d, err := readChunks("x,y\n"+rows+strings.Repeat(",\n", 20)+rows, chunk, nil)
		if err != nil || len(d.Notes) != 1 || !strings.HasPrefix(d.Notes[0], "line 32 ") {
			t.Fatalf("chunks of %d give %v, %v", chunk, d, err)
		}
	}
}

// endless repeats a byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestLimitsOfSize(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 32 MiB")
	}
	if _, err := Read(t.Context(), nil, "t", endless('1')); !strings.Contains(fmt.Sprint(err), "longer than 32 MiB") {
		t.Errorf("an endless line gives %v", err)
	}
	wide := io.MultiReader(io.LimitReader(endless(','), MaxColumns), strings.NewReader("1\n"))
	if _, err := Read(t.Context(), &Options{Separator: ','}, "t", wide); !errors.Is(err, formats.ErrWide) {
		t.Errorf("too many columns give %v", err)
	}
}

// TestRandomTables has encoding/csv write tables, and reads them in small chunks.
func TestRandomTables(t *testing.T) {
	texts := []string{"plain", "a b", "x,y;z", `say "hi"`, "two\nlines", "\"\n\"", "", "é\t|"}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rune(",;\t|"[random.IntN(4)]), random.IntN(2) == 0
		cols := 1 + random.IntN(5)
		textAt := random.IntN(cols + 1)
		_ = w.Write(slices.Insert(strings.Split("abcde"[:cols], ""), textAt, "note"))
		var want [][]float64
		var missing, lines []int
		for row := range 50 + random.IntN(200) {
			values, cells := make([]float64, cols), make([]string, cols)
			for c := range values {
				cells[c] = strconv.FormatFloat(100*random.NormFloat64(), 'g', 1+random.IntN(17), 64)
				values[c], _ = strconv.ParseFloat(cells[c], 64)
			}
			if w.Flush(); random.IntN(10) == 0 {
				text.WriteString([]string{"\n", "# it's \"odd\n"}[random.IntN(2)])
			}
			if random.IntN(10) == 0 {
				cells[random.IntN(cols)], missing = "NA", append(missing, row)
			} else {
				want, lines = append(want, values), append(lines, 1+strings.Count(text.String(), "\n"))
			}
			_ = w.Write(slices.Insert(cells, textAt, texts[random.IntN(len(texts))]))
		}
		w.Flush()
		d, err := readChunks(text.String(), 16+random.IntN(1000), nil)
		if err != nil || !reflect.DeepEqual(rowsOf(d.X), want) || !slices.Equal(d.Missing, missing) {
			t.Fatalf("seed %d: misread (%v):\n%s", seed, err, text.String())
		}
		for row, line := range lines {
			if e := new(Error); !errors.As(d.Locate(&topomap.ValueError{Row: row}), &e) || e.Line != line || e.Column != "a" {
				t.Fatalf("seed %d: row %d is placed at %v, want line %d", seed, row, e, line)
			}
		}
	}
}

func TestGapsInOneColumnWhereverAChunkEnds(t *testing.T) {
	rows := strings.Repeat("5\n", 30)
	for chunk := 4; chunk < 64; chunk++ {
		d, err := readChunks("x\n"+rows+strings.Repeat("\n", 70)+rows+strings.Repeat("\n", 70), chunk, nil)
		if err != nil || d.Len() != 130 || len(d.Missing) != 70 || d.Missing[0] != 30 {
			t.Fatalf("chunks of %d give %v, %v", chunk, d, err)
		}
	}
}

func TestTheFirstFileDecidesOnRowNumbers(t *testing.T) {
	numbered := func(header string, first int) string {
		return tempFile(t, "a", tableOf(header, func(i int) string { return fmt.Sprint(first+i, ",", i*i%7, ".5") }))
	}
	earlierMap, _ := topomap.NewCodebook(mat.NewDense(1, 2, nil))
	namedMap, _ := earlierMap.WithColumns([]string{"n", "x"})
	for _, c := range []struct {
		paths []string
		of    *topomap.Codebook
		want  string
	}{
		{[]string{numbered("n,x\n", 1), numbered("n,x\n", 41)}, nil, "[x] 80 1 [left out as row numbers: n]"},
		{[]string{numbered("", 0), numbered("", 40)}, nil, "[V2] 80 1 [left out as row numbers: V1]"},
		{[]string{numbered("", 40), numbered("", 0)}, nil, "[] 80 2 []"},
		{[]string{numbered("year,x\n", 1980)}, nil, "[year x] 40 2 []"},
		{[]string{numbered("Event.No,x\n", 1980)}, nil, "[x] 40 1 [left out as row numbers: Event.No]"},
		{[]string{numbered("", 1)}, earlierMap, "[] 40 2 []"},
		{[]string{numbered("n,x\n", 1)}, namedMap, "[n x] 40 2 []"},
	} {
		d, err := Open(t.Context(), &Options{For: c.of}, c.paths...)
		if err != nil {
			t.Fatal(err)
		}
		if rows, cols := d.X.Dims(); fmt.Sprint(d.Columns, rows, cols, d.Notes) != c.want {
			t.Errorf("got %v, %d × %d and %q, want %s", d.Columns, rows, cols, d.Notes, c.want)
		}
	}
}
