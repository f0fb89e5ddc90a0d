package main

import (
	"context"
	"flag"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/topomap/topomap"
)

var imageDir = flag.String("images", "testdata", "the `folder` with camera.png and chelsea.png")

func init() {
	register("coder", "EncodeRows, against orthogonal matching pursuit with 20 units; times are for one row", raceCoder)
}

func raceCoder(ctx context.Context, a *arena) error {
	camera, err := readImage("camera.png")
	if err != nil {
		return err
	}
	for _, name := range []string{"placed", "learned", "random"} {
		if !a.wants(name) {
			continue
		}
		coder, err := cameraCoder(ctx, camera, name, nil)
		if err != nil {
			return err
		}
		if err := a.raceEncoding(ctx, name, coder, imagePatches(camera, 8, 10_000, 2)); err != nil {
			return err
		}
	}
	for _, side := range []int{4, 8, 16, 32} {
		for _, units := range []int{32, 256, 2000, 10_000} {
			name := fmt.Sprintf("cols=%d/units=%d", side*side, units)
			if !a.wants(name) {
				continue
			}
			coder, err := topomap.NewWinningCoder(imagePatches(camera, side, units, 1).float32(), nil)
			if err != nil {
				return err
			}
			if err := a.raceEncoding(ctx, name, coder, imagePatches(camera, side, min(4000, 1_000_000/units), 2)); err != nil {
				return err
			}
		}
	}
	return nil
}

// cameraCoder returns 256 weight vectors for 8×8 patches: "placed" by Neural
// Gas, "learned" from that start with opts, or "random".
func cameraCoder(ctx context.Context, camera image.Image, kind string, opts *topomap.CoderOptions) (*topomap.WinningCoder, error) {
	const units = 256
	x := imagePatches(camera, 8, 50_000, 1).float32()
	switch kind {
	case "learned":
		return topomap.LearnCoder(ctx, x, units, opts)
	case "random":
		return topomap.NewWinningCoder(gaussian(units, 64, rand.New(rand.NewPCG(1, 0))).float32(), nil)
	}
	placed, err := topomap.NeuralGas{Units: units, Space: topomap.Space{Cosine: true}}.Fit(ctx, x, nil)
	if err != nil {
		return nil, err
	}
	return topomap.NewWinningCoder(placed.Units(), nil)
}

// raceEncoding prints one case. Our time includes making the coder, as the
// peer's includes correlating the units. The peer may use threads or processes.
func (a *arena) raceEncoding(ctx context.Context, name string, coder *topomap.WinningCoder, x *table) (err error) {
	units, result := tableOf(coder.Units()), outcome{name: name}
	var codes *topomap.Codes
	result.ours, err = fastest(func() error {
		if coder, err = topomap.NewWinningCoder(units.float32(), nil); err == nil {
			codes, err = coder.EncodeRows(ctx, x.float32())
		}
		return err
	})
	if err != nil {
		return err
	}
	for processes := 1; processes <= threads && !*solo; processes++ {
		found, err := a.call("coder.with_sklearn", args{"x": x, "units": units, "nonzero": min(20, x.cols-1), "processes": processes})
		if err != nil {
			return err
		}
		if processes == 1 || found.seconds < result.theirs {
			result.peer, result.theirs = "sklearn", found.seconds
			result.note = fmt.Sprintf("n_jobs=%d, ", processes)
		}
	}
	n := float64(x.rows)
	result.ours, result.theirs = result.ours/n, result.theirs/n
	result.note += fmt.Sprintf("%.0f winners", float64(codes.NNZ())/n)
	fmt.Println(result)
	return nil
}

func readImage(name string) (image.Image, error) {
	file, err := os.Open(filepath.Join(*imageDir, name))
	if err != nil {
		return nil, fmt.Errorf("%w (see -images)", err)
	}
	defer file.Close()
	return png.Decode(file)
}

// cutPatch fills patch with a square of grey levels from 0 to 1, less their
// mean. It returns that mean and their standard deviation.
func cutPatch(patch []float64, img image.Image, corner image.Point, side int) (mean, deviation float64) {
	for i := range patch {
		patch[i] = float64(color.GrayModel.Convert(img.At(corner.X+i%side, corner.Y+i/side)).(color.Gray).Y) / 255
	}
	mean, deviation = stat.PopMeanStdDev(patch, nil)
	floats.AddConst(-mean, patch)
	return mean, deviation
}

// imagePatches returns n random squares of an image, none of them nearly flat.
func imagePatches(img image.Image, side, n int, seed uint64) *table {
	rng, patch := rand.New(rand.NewPCG(seed, 0)), make([]float64, side*side)
	return newTable(n, len(patch), func(_ int, row []float32) {
		for deviation := 0.0; deviation <= 0.02; {
			corner := image.Pt(rng.IntN(img.Bounds().Dx()-side+1), rng.IntN(img.Bounds().Dy()-side+1))
			_, deviation = cutPatch(patch, img, corner, side)
		}
		for i, v := range patch {
			row[i] = float32(v)
		}
	})
}
