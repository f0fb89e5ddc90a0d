package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"

	"github.com/topomap/topomap/mapio"
)

func init() {
	register("csv", "reading 1 GB of CSV, against pandas.read_csv", raceCSV)
}

const csvBytes = 1e9

// A spelling is one way in which programs write a table of numbers.
type spelling struct {
	name   string
	cols   int
	labels bool // a quoted row name and a quoted class stand before the numbers
	number func(text []byte, v float64) []byte
}

func floatsAs(format byte, precision int) func([]byte, float64) []byte {
	return func(text []byte, v float64) []byte { return strconv.AppendFloat(text, v, format, precision, 64) }
}

var spellings = []spelling{
	{"short", 30, false, floatsAs('f', 4)},    // an instrument's export
	{"pandas", 30, false, floatsAs('g', -1)},  // up to 17 digits
	{"savetxt", 30, false, floatsAs('e', 18)}, // NumPy's default
	{"R", 30, true, floatsAs('g', 15)},        // write.csv
	{"points", 3, false, floatsAs('f', 6)},
	{"pixels", 784, false, func(text []byte, v float64) []byte { return strconv.AppendInt(text, int64(uint8(int(v))), 10) }},
}

func raceCSV(ctx context.Context, a *arena) (err error) {
	dir, err := os.MkdirTemp("", "topomap-csv-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for _, s := range spellings {
		if a.wants(s.name) {
			if err := raceCSVOn(ctx, a, s, filepath.Join(dir, "table.csv")); err != nil {
				return err
			}
		}
	}
	return nil
}

func raceCSVOn(ctx context.Context, a *arena, s spelling, path string) error {
	rows, err := s.write(path)
	if err != nil {
		return err
	}
	result := outcome{name: fmt.Sprintf("%s/%d×%d", s.name, rows, s.cols)}
	debug.FreeOSMemory() // so that our first run, like every run of pandas, pays for fresh pages
	var before, after runtime.MemStats
	result.ours, err = fastest(func() error {
		runtime.ReadMemStats(&before)
		data, err := mapio.Open(ctx, nil, path)
		if err != nil {
			return err
		}
		runtime.ReadMemStats(&after)
		if r, c := data.X.Dims(); r != rows || c != s.cols {
			return fmt.Errorf("read %d × %d of %s", r, c, result.name)
		}
		return data.Close()
	})
	if err != nil {
		return err
	}
	result.note = fmt.Sprintf("allocated %d MB for %d MB of numbers", (after.TotalAlloc-before.TotalAlloc)/1e6, int64(rows)*int64(s.cols)*8/1e6)
	if !*solo {
		theirs, err := a.call("tables.with_pandas", args{"path": path})
		if err != nil {
			return err
		}
		result.peer, result.theirs = "pandas", theirs.seconds
	}
	fmt.Println(result)
	return nil
}

// write fills a file with a header and copies of 8 MB of random rows, and
// returns the number of rows.
func (s spelling) write(path string) (rows int, err error) {
	var header, body []byte
	if s.labels {
		header = []byte(`"","class",`)
	}
	for c := range s.cols {
		header = fmt.Appendf(header, "m%d,", c)
	}
	header[len(header)-1] = '\n'
	for random := rand.New(rand.NewPCG(1, 0)); len(body) < 8<<20; rows++ {
		if s.labels {
			body = fmt.Appendf(body, `"%d","class %c",`, rows+1, 'a'+random.IntN(26))
		}
		for range s.cols {
			body = append(s.number(body, 100*random.NormFloat64()), ',')
		}
		body[len(body)-1] = '\n'
	}
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w, copies := bufio.NewWriter(file), csvBytes/len(body)+1
	_, _ = w.Write(header) // Flush reports a failure
	for range copies {
		_, _ = w.Write(body)
	}
	return rows * copies, errors.Join(w.Flush(), file.Sync(), file.Close())
}
