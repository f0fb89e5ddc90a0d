package topomap

import (
	"math"
	"runtime"
	"testing"

	"github.com/topomap/topomap/manifold"
)

// checkBounded teaches a torus that drifts away, so that units keep coming and going.
// The heap must stop growing, and the lazily decayed errors must stay true to
// their sum: decay takes as much as the steps add.
func checkBounded(tb testing.TB, units, frames, frameRows int) {
	g, err := NewGrowingGas(3, &GrowingOptions{MaxUnits: units, InsertEvery: 10, Forget: true})
	if err != nil {
		tb.Fatal(err)
	}
	frame := manifold.Torus(frameRows, 1)
	var heaps []uint64
	for n := 1; n <= frames; n++ {
		for r := range frameRows {
			frame.RawRowView(r)[2] += 0.5
		}
		if err := g.Learn(tb.Context(), frame); err != nil {
			tb.Fatal(err)
		}
		if n%(frames/5) == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // The second empties the pools.
			runtime.ReadMemStats(&stats)
			heaps = append(heaps, stats.HeapAlloc)
		}
	}
	cells, err := g.Graph().Codebook().Assign(tb.Context(), frame)
	if err != nil {
		tb.Fatal(err)
	}
	state, sum, least := g.units.State(), 0.0, math.Inf(1)
	for _, unit := range state.Units {
		sum, least = sum+unit.Error/state.Weight, min(least, unit.Error/state.Weight)
	}
	balance := sum * g.decay() / cells.Distortion
	tb.Logf("%d steps, %d insertions; heaps %v; least error %.3g, balance %.2f", g.Steps(), state.NextID, heaps, least, balance)
	if heaps[4] > heaps[0]+heaps[0]/10 || !(least > 0x1p-1022) || !(balance > 0.5 && balance < 2) || state.NextID < int64(3*units) {
		tb.Fail()
	}
}

func TestStreamStaysBounded(t *testing.T) { checkBounded(t, 50, 50, 5000) }

// BenchmarkHundredMillionSteps takes some 20 seconds.
func BenchmarkHundredMillionSteps(b *testing.B) {
	for b.Loop() {
		checkBounded(b, 1000, 1000, 100000)
	}
}
