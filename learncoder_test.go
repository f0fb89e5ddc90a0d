package topomap_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// startingCoder has the units from which LearnCoder starts.
func startingCoder(tb testing.TB, x mat.Matrix, units int) *topomap.WinningCoder {
	tb.Helper()
	gas := topomap.NeuralGas{Units: units, Space: topomap.Space{Cosine: true}}
	return coderOf(tb, orFail(gas.Fit(tb.Context(), x, nil))(tb).Units(), 1, topomap.SecondCorrection)
}

// codingCost returns the means of ‖x − x̂‖²/‖x‖² and of the number of winners.
func codingCost(t *testing.T, c *topomap.WinningCoder, x *mat.Dense) (sqError, winners float64) {
	t.Helper()
	n, _ := x.Dims()
	codes := orFail(c.EncodeRows(t.Context(), x))(t)
	var decoded mat.Dense
	decoded.Mul(mat.DenseCopyOf(codes), c.Units())
	for r := range n {
		relative := floats.Distance(x.RawRowView(r), decoded.RawRowView(r), 2) / floats.Norm(x.RawRowView(r), 2)
		sqError += relative * relative
	}
	return sqError / float64(n), float64(codes.NNZ()) / float64(n)
}

func TestLearnedCoderBeatsItsStartOnAnotherImage(t *testing.T) {
	x, other := imagePatches(t, "camera.png", 10_000, 1), imagePatches(t, "chelsea.png", 1000, 2)
	startError, startWinners := codingCost(t, startingCoder(t, x, 256), other)
	sqError, winners := codingCost(t, orFail(topomap.LearnCoder(t.Context(), x, 256, &topomap.CoderOptions{Steps: 100}))(t), other)
	if sqError > 0.75*startError || winners > 1.2*startWinners {
		t.Errorf("from an error of %.3f with %.1f winners to %.3f with %.1f", startError, startWinners, sqError, winners)
	}
}

func TestLearnCoderKeepsToItsWinners(t *testing.T) {
	x, lastError := imagePatches(t, "camera.png", 2000, 1), math.Inf(1)
	_, start := codingCost(t, startingCoder(t, x, 48), x)
	for _, most := range []float64{0.9 * start, 1.3 * start, math.Inf(1)} {
		c := orFail(topomap.LearnCoder(t.Context(), x, 48, &topomap.CoderOptions{Winners: most, Steps: 100}))(t)
		sqError, winners := codingCost(t, c, x)
		if winners > 1.03*most || sqError >= lastError { // It measures winners on a sample.
			t.Errorf("allowed %.1f winners, it has %.1f and an error of %.3f, after %.3f with fewer", most, winners, sqError, lastError)
		}
		lastError = sqError
	}
}

func TestLearnCoderIsRepeatable(t *testing.T) {
	x := imagePatches(t, "camera.png", 600, 1)
	learn := func(workers int, x mat.Matrix, opts topomap.CoderOptions) *topomap.WinningCoder {
		opts.Steps = 12
		return orFail(topomap.LearnCoder(topomap.WithWorkers(t.Context(), workers), x, 40, &opts))(t)
	}
	want, zeros := learn(1, x, topomap.CoderOptions{}), mat.NewDense(7, 64, nil)
	for name, same := range map[string]mat.Matrix{
		"more workers": x,
		"a transpose":  mat.DenseCopyOf(x.T()).T(),
		"a scale":      affine(0x1p-300, 0, x),
		"zero rows":    topomap.Stack(zeros, x.Slice(0, 100, 0, 64), zeros, x.Slice(100, 600, 0, 64)),
	} {
		if !bytes.Equal(savedBytes(t, learn(7, same, topomap.CoderOptions{})), savedBytes(t, want)) {
			t.Errorf("%s changed the coder", name)
		}
	}
	if mat.Equal(learn(1, x, topomap.CoderOptions{Seed: 1}).Units(), want.Units()) {
		t.Error("another seed gave the same units")
	}
	early := learn(1, x, topomap.CoderOptions{Stage: topomap.Preliminary})
	wantCode(t, codeOf(t, early, x.RawRowView(0)), plainCodes(want.Units(), 1, x.RawRowView(0))[0], 1e-8)
}

func TestLearnCoderOnFewDirections(t *testing.T) {
	for _, c := range []struct {
		x       [][]float64
		units   int
		sqError float64
	}{
		{[][]float64{{3, 4}}, 1, 0},
		{[][]float64{{1, 2}, {1, 2}, {2, 4}, {1, 2}}, 3, 0},
		{[][]float64{{5}, {-1}, {2}}, 2, 0},
		{[][]float64{{1, 0}, {-1, 0}}, 1, 0.5},
		{[][]float64{{1, 0, 0}, {0, 1e-200, 0}, {0, 0, 1e100}}, 3, 0},
	} {
		x := mat.DenseCopyOf(topomap.Rows(c.x))
		coder := orFail(topomap.LearnCoder(t.Context(), x, c.units, &topomap.CoderOptions{Steps: 10}))(t)
		if got, _ := codingCost(t, coder, x); coder.Len() != c.units || !(math.Abs(got-c.sqError) < 1e-12) {
			t.Errorf("%v: an error of %v with %d units", c.x, got, coder.Len())
		}
	}
}

func TestLearnCoderRefuses(t *testing.T) {
	learn := func(x [][]float64, units int, alpha float64) error {
		_, err := topomap.LearnCoder(t.Context(), topomap.Rows(x), units, &topomap.CoderOptions{Alpha: alpha})
		return err
	}
	x := [][]float64{{1, 0}, {0, 0}, {0, 1}}
	wantRefusal(t, learn(nil, 1, 1), topomap.ErrNoRows, "")
	wantRefusal(t, learn(x, 0, 1), topomap.ErrSetting, "units")
	wantRefusal(t, learn(x, 1, 1000), topomap.ErrSetting, "Alpha")
	wantRefusal(t, learn(x, 3, 1), topomap.ErrTooFewRows, "2 rows that are not zero, for 3 units")
	wantRefusal(t, learn(append(x, []float64{1, math.NaN()}), 1, 1), topomap.ErrValue, "row 3, column 1")
}

func TestLearnCoderKeepsToOneWorker(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	x := &watched{Matrix: gaussianCloud(8, 1024, 1)} // so wide that a batch is several blocks
	orFail(topomap.LearnCoder(topomap.WithWorkers(t.Context(), 1), x, 2, &topomap.CoderOptions{Steps: 1}))(t)
	if x.overlapped.Load() {
		t.Error("two goroutines read the rows under WithWorkers(1)")
	}
}

func TestLearnCoderReportsAndStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last topomap.Progress
	ctx = topomap.WithProgress(ctx, func(p topomap.Progress) {
		if last = p; p.Stage == "descending" && p.Done == 5 {
			cancel()
		}
	})
	_, err := topomap.LearnCoder(ctx, gaussianCloud(200, 8, 1), 20, nil)
	if want := (topomap.Progress{Stage: "descending", Done: 5, Total: 300}); !errors.Is(err, context.Canceled) || last != want {
		t.Errorf("got %v after %+v", err, last)
	}
}
