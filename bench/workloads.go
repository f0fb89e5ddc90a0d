package main

import (
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/topomap/topomap/manifold"
)

var (
	fashionDir = flag.String("fashion", "/usr/share/datasets/fashion-mnist", "the `folder` with Fashion-MNIST's train-images-idx3-ubyte.gz")
	unitCounts = listFlag("units", nil, "race these `numbers` of units, such as 16,100, in place of each race's own", strconv.Atoi)
	rowFiles   = listFlag("rows", nil, "race on these `files` or workloads, such as sift.npy,noise, in place of each race's own",
		func(name string) (string, error) { return name, nil })
)

// mainWorkloads are those that every race of many rows uses.
var mainWorkloads = []string{"torus", "cells", "patches", "fashion"}

var workloads = map[string]func() (*table, error){
	"torus":   func() (*table, error) { return tableOf(manifold.Torus(1_000_000, 1)), nil },
	"cells":   cells,
	"patches": func() (*table, error) { return patches(500_000) },
	"noise":   noise,
	"fashion": fashion,
	"words":   words,
}

// workload returns the rows of one of the workloads, or of a file that -rows names.
func workload(name string) (*table, error) {
	if build, ok := workloads[name]; ok {
		return cached(name, build)
	}
	return openTable(name)
}

// eachCase races each selected pair of a workload and a number of units, such as
// "torus/16". -rows and -units override the two lists.
func (a *arena) eachCase(names []string, counts []int, race func(name string, x *table, units int) error) error {
	if *rowFiles != nil {
		names = *rowFiles
	}
	if *unitCounts != nil {
		counts = *unitCounts
	}
	for _, name := range names {
		load := sync.OnceValues(func() (*table, error) { return workload(name) })
		for _, units := range counts {
			if !a.wants(caseName(name, units)) {
				continue
			}
			x, err := load()
			if err == nil {
				err = race(name, x, units)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", caseName(name, units), err)
			}
		}
	}
	return nil
}

func caseName(workload string, units int) string {
	return fmt.Sprint(filepath.Base(workload), "/", units)
}

// placedBy returns the units that a function of peers/kmeans.py places on a
// workload, from the cache if it has been asked before.
func (a *arena) placedBy(function, name string, x *table, units int) (*table, error) {
	place := func() (*table, error) {
		placed, err := a.callWith("kmeans."+function, args{"x": x, "units": units}, 1)
		return placed.result, err
	}
	if workloads[name] == nil {
		return place() // A file may have changed.
	}
	return cached(placedName(function, name, units), place)
}

func placedName(function, workload string, units int) string {
	return fmt.Sprint(workload, "-", units, "-", function)
}

// cells stands for a cytometry sample: 24 Gaussian populations in 30 columns,
// with log-normal sizes and a spread of 0.3 to 1.2 each.
func cells() (*table, error) {
	const rows, cols, populations = 1_000_000, 30, 24
	rng := rand.New(rand.NewPCG(1, 0))
	centres := gaussian(populations, cols, rng)
	sizes, spreads := make([]float64, populations), make([]float64, populations)
	for i := range populations {
		sizes[i], spreads[i] = math.Exp(rng.NormFloat64()), 0.3+0.9*rng.Float64()
	}
	population := distuv.NewCategorical(sizes, rng)
	return newTable(rows, cols, func(_ int, row []float32) {
		i := int(population.Rand())
		for j, centre := range centres.row(i) {
			row[j] = float32(2*float64(centre) + spreads[i]*rng.NormFloat64())
		}
	}), nil
}

// noise is standard normal rows, which leave a search nothing to prune.
func noise() (*table, error) { return gaussian(200_000, 128, rand.New(rand.NewPCG(1, 0))), nil }

func gaussian(rows, cols int, rng *rand.Rand) *table {
	return newTable(rows, cols, func(_ int, row []float32) {
		for j := range row {
			row[j] = float32(rng.NormFloat64())
		}
	})
}

const imageSide = 28

// fashion is Fashion-MNIST's training images, with pixels from 0 to 1.
func fashion() (*table, error) {
	const header, images, pixels = 16, 60_000, imageSide * imageSide
	file, err := os.Open(filepath.Join(*fashionDir, "train-images-idx3-ubyte.gz"))
	if err != nil {
		return nil, fmt.Errorf("%w (see -fashion)", err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	data := make([]byte, header+images*pixels)
	if _, err := io.ReadFull(unzipped, data); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return newTable(images, pixels, func(i int, row []float32) {
		for j := range row {
			row[j] = float32(data[header+i*pixels+j]) / 255
		}
	}), nil
}

// patches is random 8×8 squares of the fashion images.
func patches(n int) (*table, error) {
	const side = 8
	images, err := cached("fashion", fashion)
	if err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(1, 0))
	return newTable(n, side*side, func(_ int, row []float32) {
		image := images.row(rng.IntN(images.rows))
		top, left := rng.IntN(imageSide-side+1), rng.IntN(imageSide-side+1)
		for y := range side {
			copy(row[y*side:][:side], image[(top+y)*imageSide+left:])
		}
	}), nil
}
