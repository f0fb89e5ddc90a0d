package topomap_test

import (
	"image/color"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// readPatches returns n random 8×8 patches of an image's grey levels, from 0
// to 1, each less its mean. It passes over those that are nearly flat.
func readPatches(path string, n int, seed uint64) (*mat.Dense, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	img, err := png.Decode(file)
	if err != nil {
		return nil, err
	}
	patches, rng := mat.NewDense(n, 64, nil), rand.New(rand.NewPCG(seed, 0))
	for r := 0; r < n; {
		patch := patches.RawRowView(r)
		left, top := rng.IntN(img.Bounds().Dx()-7), rng.IntN(img.Bounds().Dy()-7)
		for i := range patch {
			patch[i] = float64(color.GrayModel.Convert(img.At(left+i%8, top+i/8)).(color.Gray).Y) / 255
		}
		if mean, deviation := stat.PopMeanStdDev(patch, nil); deviation > 0.02 {
			floats.AddConst(-mean, patch)
			r++
		}
	}
	return patches, nil
}

func imagePatches(tb testing.TB, name string, n int, seed uint64) *mat.Dense {
	tb.Helper()
	return orFail(readPatches(filepath.Join("testdata", name), n, seed))(tb)
}
