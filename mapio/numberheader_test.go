package mapio

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/topomap/topomap/internal/formats"
)

// tableOf returns a top, and 40 rows from row.
func tableOf(top string, row func(i int) string) string {
	for i := range 40 {
		top += row(i) + "\n"
	}
	return top
}

func TestHeadersOfNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	// spell gives each verb of format a value: %d the row's number, and all else a random one.
	spell := func(format string, value func() float64) func(int) string {
		return func(i int) string {
			cells := strings.Split(format, ",")
			for c, cell := range cells {
				if cells[c] = fmt.Sprintf(cell, value()); strings.HasSuffix(cell, "%d") {
					cells[c] = fmt.Sprintf(cell, i)
				}
			}
			return strings.Join(cells, ",")
		}
	}
	measured := func() float64 { return 5 + random.NormFloat64() }
	counted := func() float64 { return float64(100 + random.IntN(150)) }
	coded := func() float64 { return float64(random.IntN(4)) }
	const doubt = "t, line 1: these numbers may be column names or data; say which with Options.Header"
	for _, c := range []struct {
		top  string
		row  func(int) string
		want string
	}{
		{"0,1\n", spell("%f,%f", measured), "[0 1] 40"},
		{"0,1,2\n", spell("%.2g,%.2g,%.2g", measured), "[0 1 2] 40"},
		{"0,1,2\n", spell("%g,%g,%g", counted), "[0 1 2] 40"},
		{"id,0,1\n", spell("s%d,%f,%f", measured), "[0 1] 40"},
		{"0,1,2,label\n", spell("%f,%f,%f,s%d", measured), "[0 1 2] 40"},
		{",400.5,410.5\n", spell("%d,%f,%f", measured), "[400.5 410.5] 40"},
		{",,a,b\n", spell("%d,%d,%f,%f", measured), "[a b] 40"},
		{"a b\n", func(i int) string { return fmt.Sprint(2*i+1, measured(), measured()) }, "[a b] 40"},
		{"0,1\n", spell("%g,%g", counted), doubt},
		{"0,1,2\n", spell("%g,%g,%g", coded), doubt},
		{"1,2\n", spell("%f,%f", measured), doubt},
		{"country,2019,2020,2021\n", spell("s%d,%g,%g,%g", counted), doubt},
		{"gene,4.5,5.0,5.5\n", spell("s%d,%f,%f,%f", measured), doubt},
		{"4000.5,3998.5,3996.5\n", spell("%.1f,%.1f,%.1f", measured), doubt},
		{"", func(i int) string { return fmt.Sprint(float64(i)/8, math.Cos(float64(i)/8)) }, "[] 40"},
		{"", func(i int) string { return fmt.Sprint(math.Cos(float64(i)/8), math.Sin(float64(i)/8)) }, "[] 40"},
		{"", func(i int) string { return fmt.Sprint(i+2, i+3, i+4) }, "[] 40"},
		{"", func(i int) string { return fmt.Sprint(i) }, "[] 40"},
		{"0,0,0\n", spell("%f,%f,%f", measured), "[] 41"},
		{"0,1\n", spell("%g,%g", coded), "[] 41"},
	} {
		text := tableOf(c.top, c.row)
		d, err := readChunks(text, formats.ChunkSize, nil)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(d.Columns, d.Len())
		}
		if got != c.want {
			t.Errorf("%.60q: got %s, want %s", text, got, c.want)
		}
	}
}

func TestPlainRowsAreSeldomDoubted(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	doubted := 0
	for trial := range 600 {
		format := []string{"%g ", "%.3f ", "%.4g "}[trial%3]
		text := tableOf("", func(int) (row string) {
			for range 2 + trial%4 {
				row += fmt.Sprintf(format, 10*random.NormFloat64())
			}
			return row
		})
		if d, err := readChunks(text, 4096, nil); err != nil {
			doubted++
		} else if d.Len() != 40 {
			t.Fatalf("a row was taken for a header:\n%s", text)
		}
	}
	if doubted > 3 {
		t.Errorf("%d of 600 tables were refused", doubted)
	}
}
