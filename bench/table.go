package main

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/mapio"
)

var cacheDir = flag.String("cache", defaultCacheDir(), "keep generated workloads in `folder`")

func defaultCacheDir() string {
	dir, _ := os.UserCacheDir() // without one, the cache is in the working directory
	return filepath.Join(dir, "topomap-bench")
}

// A table is float32 rows that both sides can read. Its file holds the rows
// and columns as uint32 and then the values, all little-endian.
type table struct {
	rows, cols int
	data       []float32
	path       string // its file in the cache, if it has one
}

// newTable returns a table whose rows are filled in order by fill.
func newTable(rows, cols int, fill func(index int, row []float32)) *table {
	t := &table{rows: rows, cols: cols, data: make([]float32, rows*cols)}
	for i := range rows {
		fill(i, t.row(i))
	}
	return t
}

// tableOf rounds a matrix to float32.
func tableOf(m mat.Matrix) *table {
	rows, cols := m.Dims()
	return newTable(rows, cols, func(i int, row []float32) {
		for j := range row {
			row[j] = float32(m.At(i, j))
		}
	})
}

// openTable reads any file that mapio does.
func openTable(path string) (*table, error) {
	data, err := mapio.Open(context.Background(), nil, path)
	if err != nil {
		return nil, err
	}
	return tableOf(data.X), data.Close()
}

func (t *table) row(i int) []float32 { return t.data[i*t.cols : (i+1)*t.cols] }

// The ways in which a table is handed to topomap.

func (t *table) float32() mat.Matrix { return topomap.Float32(t.rows, t.cols, t.data) }

func (t *table) slices() mat.Matrix {
	return topomap.Rows(slices.Collect(slices.Chunk(t.data, t.cols)))
}

func (t *table) dense() *mat.Dense {
	wide := make([]float64, len(t.data))
	for i, v := range t.data {
		wide[i] = float64(v)
	}
	return mat.NewDense(t.rows, t.cols, wide)
}

// as returns the table as the named kind of input.
func (t *table) as(input string) mat.Matrix {
	switch input {
	case "Dense":
		return t.dense()
	case "Rows":
		return t.slices()
	}
	return t.float32()
}

func (t *table) save(path string) error {
	data, err := binary.Append(nil, binary.LittleEndian, []uint32{uint32(t.rows), uint32(t.cols)})
	if err == nil {
		data, err = binary.Append(data, binary.LittleEndian, t.data)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

var errCutShort = errors.New("the table is cut short")

func loadTable(path string) (*table, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var shape [2]uint32
	n, err := binary.Decode(data, binary.LittleEndian, &shape)
	if err != nil || uint64(len(data)-n)/4 != uint64(shape[0])*uint64(shape[1]) {
		return nil, fmt.Errorf("%s: %w", path, errCutShort)
	}
	t := &table{rows: int(shape[0]), cols: int(shape[1]), data: make([]float32, (len(data)-n)/4)}
	_, err = binary.Decode(data[n:], binary.LittleEndian, t.data)
	return t, err
}

func cachePath(name string) string { return filepath.Join(*cacheDir, name+".table") }

func isCached(name string) bool {
	_, err := os.Stat(cachePath(name))
	return err == nil
}

// cached returns the named table from the cache, building it if need be.
func cached(name string, build func() (*table, error)) (*table, error) {
	path := cachePath(name)
	t, err := loadTable(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errCutShort) {
		if t, err = build(); err == nil {
			err = errors.Join(os.MkdirAll(*cacheDir, 0o755), t.save(path))
		}
	}
	if err != nil {
		return nil, err
	}
	t.path = path
	return t, nil
}
