package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/topomap/topomap/internal/kernel"
)

// A timing is the measured cycles a row of each method, or 0, for blocks of n rows.
type timing struct {
	ix     *Index
	n, k   int
	cycles [methods]float64
	effort *effort // of the anchors
}

// BenchmarkCalibrate times every method on a grid of shapes, fits the
// coefficients in costs to the times, and prints them. Run it on an idle machine.
func BenchmarkCalibrate(b *testing.B) {
	hertz := clockRate()
	timings, before := timeMethods(b, hertz), costs
	defer func() { costs = before }()
	fields, old := reflect.ValueOf(&costs).Elem(), reflect.ValueOf(before)
	oldError, oldRegret := judge(b, timings)

	// It is coordinate descent. A small penalty on change holds still the
	// coefficients that the timings cannot tell apart.
	loss := func() float64 {
		sum, _ := judge(b, timings)
		for i := range fields.NumField() {
			change := math.Log(fields.Field(i).Float() / old.Field(i).Float())
			sum += 1e-3 * change * change
		}
		return sum
	}
	for least, step := loss(), 1.0; step > 0.01; step *= 0.9 {
		for i := range 2 * fields.NumField() {
			field := fields.Field(i / 2)
			was := field.Float()
			field.SetFloat(was * math.Exp(step*float64(1-i%2*2)))
			if l := loss(); l < least {
				least = l
			} else {
				field.SetFloat(was)
			}
		}
	}
	newError, newRegret := judge(b, timings)

	// No timing goes through screen.adapt, so its cost is measured directly.
	costs.RepackValue = timeRepacking(b, hertz)

	const line = "%-24s %8.3g %8.3g\n"
	fmt.Printf("%s at %.1f GHz, %d shapes\n%-24s %8s %8s\n", kernel.Active().Name, hertz/1e9, len(timings), "", "in use", "measured")
	for i := range old.NumField() {
		fmt.Printf(line, old.Type().Field(i).Name, old.Field(i).Float(), fields.Field(i).Float())
	}
	fmt.Printf(line, "typical error, a factor", math.Exp(math.Sqrt(oldError)), math.Exp(math.Sqrt(newError)))
	fmt.Printf(line, "chosen over fastest", oldRegret, newRegret)
}

// judge returns the mean squared logarithm of estimate over time, and the mean
// time of the chosen method over that of the fastest.
func judge(b *testing.B, timings []timing) (meanSquare, regret float64) {
	count := 0.0
	for _, t := range timings {
		var estimates [methods]float64
		t.ix.anchors.peek().recent.Store(t.effort)
		t.ix.estimate(b.Context(), &estimates, t.n, t.k)
		fastest := math.Inf(1)
		for m, cycles := range t.cycles {
			if cycles > 0 && estimates[m] > 0 {
				off := math.Log(estimates[m] / cycles)
				meanSquare, count, fastest = meanSquare+off*off, count+1, min(fastest, cycles)
			}
		}
		chosen, _ := t.ix.choose(b.Context(), t.n, t.k, methods)
		regret += t.cycles[chosen] / fastest
	}
	return meanSquare / count, regret / float64(len(timings))
}

func timeMethods(b *testing.B, hertz float64) (timings []timing) {
	rng, ctx := rand.New(rand.NewPCG(1, 0)), b.Context()
	for _, cols := range []int{2, 4, 7, 16, 48, 200, 768} {
		for _, units := range []int{24, 200, 1000, 4000} {
			ix, all := newDistinct(draw(rng, scaled(1, 0), units, cols, true)), draw(rng, scaled(1, 0), 4096, cols, false)
			shapes, anchors := [][2]int{{1, 1}, {1, 10}, {240, 1}, {240, 2}, {240, 20}}, ix.getAnchors(ctx)
			if cols <= 16 {
				shapes = append(shapes, [2]int{all.Len, 1}, [2]int{all.Len, 2})
			}
			for _, s := range shapes {
				x := all.Slice(0, max(240, s[0]))
				t := timing{ix: ix, n: s[0], k: s[1]}
				ix.estimate(ctx, &t.cycles, t.n, t.k)
				dst := make([]Match, t.n*t.k)
				for m := range methods {
					if forced = &m; t.cycles[m] > 0 {
						t.cycles[m] = hertz / float64(x.Len) * leastSeconds(func() {
							for first := 0; first < x.Len; first += t.n {
								block := x.Slice(first, first+t.n)
								_ = ix.Block(ctx, dst, &block, t.k) // Only the context can fail it.
							}
						})
					}
				}
				t.effort = anchors.recent.Load()
				forced, timings = nil, append(timings, t)
			}
		}
	}
	return timings
}

// timeRepacking returns the cycles to pack one value of a unit.
func timeRepacking(b *testing.B, hertz float64) float64 {
	const n, cols = 1024, 128
	units := draw(rand.New(rand.NewPCG(2, 0)), scaled(1, 0), n, cols, true)
	sc, packed := New(units).getScreen(b.Context()), kernel.PackedUnits{}
	return hertz / (n * cols) * leastSeconds(func() { packed.Pack(kernel.Float32, &sc.frame, units.Data, sc.order) })
}

// leastSeconds returns the least time of a few calls, after one that builds what f needs.
func leastSeconds(f func()) float64 {
	f()
	least := math.Inf(1)
	for calls, begin := 0, time.Now(); calls == 0 || time.Since(begin) < 3*time.Millisecond; calls++ {
		start := time.Now()
		f()
		least = min(least, time.Since(start).Seconds())
	}
	return least
}

var chainEnd int

// clockRate times a chain of dependent instructions that take a cycle each.
func clockRate() (hertz float64) {
	const steps = 1 << 18
	return 2 * steps / leastSeconds(func() {
		x := chainEnd
		for i := range steps {
			x = x ^ i + i
		}
		chainEnd = x
	})
}
