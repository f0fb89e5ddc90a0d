package topomap_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// A watched matrix counts its reads, and notes whether two ever overlapped.
type watched struct {
	mat.Matrix
	reads, readers atomic.Int64
	overlapped     atomic.Bool
}

func (w *watched) At(i, j int) float64 {
	if w.readers.Add(1) > 1 {
		w.overlapped.Store(true)
	}
	defer w.readers.Add(-1)
	if w.reads.Add(1)%1000 == 0 {
		runtime.Gosched()
	}
	return w.Matrix.At(i, j)
}

func TestStartIsReadUnderTheContext(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	x := mat.NewDense(3, 1<<17, nil) // Each row is a block.
	start := &watched{Matrix: x}
	gas := topomap.NeuralGas{Start: start, Schedule: []float64{0}}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := gas.Fit(ctx, x, nil)
	if wantRefusal(t, err, context.Canceled, ""); start.reads.Load() > 0 {
		t.Errorf("a cancelled call read %d values", start.reads.Load())
	}
	if orFail(gas.Fit(topomap.WithWorkers(t.Context(), 1), x, nil))(t); start.overlapped.Load() {
		t.Error("two goroutines read Start under WithWorkers(1)")
	}
}
