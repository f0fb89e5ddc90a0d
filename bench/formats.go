package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/mapio"
)

func init() {
	register("formats", "reading 500 MB of each binary format, against Open3D, laspy, FlowIO and pyarrow", raceFormats)
}

// A binaryFile is made by peers/formats.py, and kept in the cache.
type binaryFile struct {
	name, file, kind string
	rows, size       int // size is that of a number, in bytes
	peer             string
	opts             *mapio.Options
}

var binaryFiles = []binaryFile{
	{"ply", "points.ply", "cloud", 18_500_000, 8, "open3d", nil},
	{"pcd", "points.pcd", "cloud", 31_000_000, 4, "open3d", nil},
	{"pcd-lzf", "compressed.pcd", "cloud", 40_000_000, 4, "open3d", nil},
	{"las", "points.las", "las", 15_000_000, 8, "laspy", nil},
	{"fcs-raw", "cells.fcs", "fcs", 4_200_000, 4, "flowio", &mapio.Options{Uncompensated: true}},
	{"fcs", "cells.fcs", "fcs", 4_200_000, 4, "flowio_and_numpy", nil},
	{"parquet-arrow", "table.parquet", "table", 2_000_000, 8, "pyarrow", nil},
	{"parquet", "table.parquet", "table", 2_000_000, 8, "pyarrow_and_numpy", nil},
	{"parquet-lists", "lists.parquet", "lists", 160_000, 4, "pyarrow", nil},
}

func raceFormats(ctx context.Context, a *arena) error {
	if err := os.MkdirAll(*cacheDir, 0o755); err != nil {
		return err
	}
	for _, f := range binaryFiles {
		if a.wants(f.name) {
			if err := f.race(ctx, a); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
	}
	return nil
}

func (f binaryFile) race(ctx context.Context, a *arena) error {
	tenth, err := f.read(ctx, a, f.rows/10)
	if err != nil {
		return err
	}
	whole, err := f.read(ctx, a, f.rows)
	if err != nil {
		return err
	}
	result := outcome{name: fmt.Sprintf("%s/%d×%d", f.name, f.rows, len(whole.last)), ours: whole.seconds}
	result.note = fmt.Sprintf("%.1f× the time of a tenth; allocated %d MB for %d MB of numbers", whole.seconds/tenth.seconds, whole.allocated/1e6, whole.numbers/1e6)
	for run := 0; run < *repeats && !*solo; run++ {
		theirs, err := a.callWith("formats.with_"+f.peer, args{"path": whole.path}, 1)
		if err != nil {
			return err
		}
		for c, v := range theirs.result.data {
			if math.Abs(float64(v)-whole.last[c]) > 1e-5*floats.Norm(whole.last, 2) {
				return fmt.Errorf("the last row is %v, but %s has %v", whole.last, f.peer, theirs.result.data)
			}
		}
		result.peer, result.theirs = f.peer, min(theirs.seconds, cmp.Or(result.theirs, math.Inf(1)))
	}
	fmt.Println(result)
	return nil
}

// A reading is what mapio.Open took, and gave.
type reading struct {
	path               string
	seconds            float64
	allocated, numbers uint64 // bytes
	last               []float64
}

func (f binaryFile) read(ctx context.Context, a *arena, rows int) (r reading, err error) {
	r.path, r.seconds = filepath.Join(*cacheDir, fmt.Sprint(rows, "-", f.file)), math.Inf(1)
	if _, err := os.Stat(r.path); err != nil {
		if _, err := a.callWith("formats.write", args{"kind": f.kind, "path": r.path, "rows": rows}, 1); err != nil {
			return r, err
		}
	}
	for range *repeats {
		debug.FreeOSMemory() // so that every run, like the peers', pays for fresh pages
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start := time.Now()
		data, err := mapio.Open(ctx, f.opts, r.path)
		if err != nil {
			return r, err
		}
		r.seconds = min(r.seconds, time.Since(start).Seconds())
		runtime.ReadMemStats(&after)
		r.last, r.allocated = mat.Row(nil, rows-1, data.X), after.TotalAlloc-before.TotalAlloc
		r.numbers = uint64(f.size * rows * len(r.last))
	}
	return r, nil
}
