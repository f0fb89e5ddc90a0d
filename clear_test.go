package topomap_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

// A depthCamera stands in a room of 5 by 4 by 3 m and looks at a far corner, so
// that no wall is square to its rays.
type depthCamera struct {
	width, height int
	random        *rand.Rand
}

const ballRadius = 0.25

// frame returns the points that the camera sees, with 5 mm of noise. It also
// returns points along the rays, a step apart, that stop three steps short.
func (c depthCamera) frame(ball r3.Vec, step float64) (seen, empty *mat.Dense) {
	eye, room := r3.Vec{X: 0.5, Y: 0.5, Z: 1.5}, r3.Vec{X: 5, Y: 4, Z: 3}
	ahead, right, up := r3.Vec{X: 0.8, Y: 0.6}, r3.Vec{X: 0.6, Y: -0.8}, r3.Vec{Z: 1}
	var hits, free []float64
	for pixel := range c.width * c.height {
		across, down := float64(pixel%c.width)/float64(c.width)-0.5, float64(pixel/c.width)/float64(c.height)-0.5
		ray := r3.Unit(r3.Add(ahead, r3.Add(r3.Scale(1.2*across, right), r3.Scale(-0.9*down, up))))
		exit := func(from, along, size float64) float64 { return max(-from/along, (size-from)/along) }
		depth := min(exit(eye.X, ray.X, room.X), exit(eye.Y, ray.Y, room.Y), exit(eye.Z, ray.Z, room.Z))
		middle := r3.Dot(r3.Sub(ball, eye), ray)
		if half := ballRadius*ballRadius - r3.Norm2(r3.Sub(ball, eye)) + middle*middle; half > 0 {
			depth = min(depth, middle-math.Sqrt(half))
		}
		depth += 0.005 * c.random.NormFloat64()
		p := r3.Add(eye, r3.Scale(depth, ray))
		hits = append(hits, p.X, p.Y, p.Z)
		for d := depth - 3*step; d > 0.5; d -= step {
			p := r3.Add(eye, r3.Scale(d, ray))
			free = append(free, p.X, p.Y, p.Z)
		}
	}
	return mat.NewDense(len(hits)/3, 3, hits), mat.NewDense(len(free)/3, 3, free)
}

// ballAt returns the ball's centre. It crosses the view in frames 5 to 24, and is then outside the room.
func ballAt(frame int) r3.Vec {
	if frame < 5 || frame >= 25 {
		return r3.Vec{Z: 100}
	}
	return r3.Vec{X: 1.5 + 0.1*float64(frame-5), Y: 3.2 - 0.12*float64(frame-5), Z: 1.4}
}

func TestClearForgetsABallAndKeepsTheWalls(t *testing.T) {
	const resolution, nearBall = 0.1, 0.3
	camera := depthCamera{64, 48, rand.New(rand.NewPCG(1, 0))}
	walls, _ := camera.frame(ballAt(0), resolution)
	inMidAir := func(g onlineLearner) (n int) {
		for units, u := g.Graph().Codebook().Units(), 0; u < g.Len(); u++ {
			if p := units.RawRowView(u); min(5-p[0], 4-p[1], p[2], 3-p[2], p[0], p[1]) > nearBall {
				n++
			}
		}
		return n
	}
	g, uncleared := newGrowing(t, 3, topomap.GrowingOptions{Resolution: resolution}), newGrowing(t, 3, topomap.GrowingOptions{Resolution: resolution})
	for frame := range 27 {
		seen, empty := camera.frame(ballAt(frame), resolution)
		learnFrame(t, uncleared, seen)
		learnFrame(t, g, seen)
		noError(t, g.Clear(t.Context(), empty, resolution/2))
		if frame == 15 && inMidAir(g) < 5 {
			t.Errorf("the ball has only %d units while it is in view", inMidAir(g))
		}
	}
	matches := orFail(g.Graph().Codebook().Search(t.Context(), walls, 1))(t)
	all := len(matches)
	bare := len(slices.DeleteFunc(matches, func(m topomap.Match) bool { return math.Sqrt(m.SqDist) <= 1.5*resolution }))
	t.Logf("two frames after the ball: %d units in mid-air, %d without Clear; %d of %d points of the walls are bare", inMidAir(g), inMidAir(uncleared), bare, all)
	if inMidAir(g) > 0 || inMidAir(uncleared) < 100 || bare > all/200 {
		t.Fail()
	}
}

func TestClearRemovesUnitsAndCutsEdges(t *testing.T) {
	// A chain of units at x = 0, 20, 40, 60 and 80, which are 2 apart in the space.
	g := newGrowing(t, 2, topomap.GrowingOptions{Resolution: 1, Space: topomap.Space{Scale: []float64{10, 1}}})
	observeRows(t, g, mat.NewDense(5, 2, []float64{0, 0, 20, 0, 40, 0, 60, 0, 80, 0}))
	var heard []topomap.Change
	g.Notify(func(c topomap.Change) { heard = append(heard, c) })
	noError(t, g.Clear(t.Context(), topomap.Rows([][]float64{{85, 0}, {10, 0.5}, {50, 0.5000001}}), 0.5))
	links := []topomap.Link{{I: 1, J: 2, Count: 1, Strength: 1}, {I: 2, J: 3, Count: 1, Strength: 1}}
	want := []topomap.Change{{Unit: 4, Removed: true, Parents: [2]topomap.UnitID{topomap.NoUnit, topomap.NoUnit}}}
	if got := g.Graph(); g.Len() != 4 || g.Steps() != 5 || !slices.Equal(got.Links(), links) || !slices.Equal(heard, want) {
		t.Errorf("units %v and links %v, after %v", unitIDs(got), got.Links(), heard)
	}
}

func TestClearOfEverything(t *testing.T) {
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		g := build(false)
		for range 2 {
			learnFrame(t, g, manifold.Torus(500, 1))
			ids := unitIDs(g.Graph())
			kept := ids[len(ids):]
			if _, fixed := g.(*topomap.OnlineGas); fixed {
				kept = ids[len(ids)-2:]
			}
			for range 2 {
				noError(t, g.Clear(t.Context(), manifold.Torus(3000, 2), math.MaxFloat64))
				if got := g.Graph(); !slices.Equal(unitIDs(got), kept) || len(got.Links()) > 0 {
					t.Errorf("units %v and links %v are left of %v", unitIDs(got), got.Links(), ids)
				}
			}
		}
	})
}

func TestFailedClearChangesNothing(t *testing.T) {
	x, spoiled := manifold.Torus(40000, 2), manifold.Torus(40000, 2)
	spoiled.Set(39000, 1, math.Inf(1))
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		g, twin := build(true), build(true)
		learnFrame(t, g, manifold.Torus(500, 1))
		learnFrame(t, twin, manifold.Torus(500, 1))
		g.Notify(func(c topomap.Change) { t.Errorf("heard of %+v", c) })
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ctx = topomap.WithProgress(ctx, func(topomap.Progress) {
			_, searching := g.Nearest(x.RowView(0))
			if !errors.Is(searching, topomap.ErrSetting) || !errors.Is(g.Clear(t.Context(), x, 1), topomap.ErrSetting) || g.Len() != twin.Len() {
				t.Error("the callback got at the units")
			}
			cancel()
		})
		for i, c := range []struct{ got, want error }{
			{g.Clear(ctx, x, 0.3), context.Canceled},
			{g.Clear(t.Context(), spoiled, 0.3), topomap.ErrValue},
			{g.Clear(t.Context(), column(1), 0.3), topomap.ErrDimension},
			{g.Clear(t.Context(), nil, 0.3), topomap.ErrNoRows},
			{g.Clear(t.Context(), x, -1), topomap.ErrSetting},
			{g.Clear(t.Context(), x, math.NaN()), topomap.ErrSetting},
			{g.Clear(t.Context(), x, math.Inf(1)), topomap.ErrSetting},
			{g.Clear(t.Context(), topomap.Rows([][]float64{{1, math.NaN(), 1}}), 100), nil},
		} {
			if !errors.Is(c.got, c.want) || !bytes.Equal(stateBytes(t, g), stateBytes(t, twin)) {
				t.Errorf("case %d: got %v, want %v and no change", i, c.got, c.want)
			}
		}
		g.Notify(nil)
		before, few := g.Len(), x.Slice(0, 10, 0, 3)
		noError(t, g.Clear(t.Context(), few, 0.5), twin.Clear(t.Context(), few, 0.5))
		if g.Len() == before || !bytes.Equal(stateBytes(t, g), stateBytes(t, twin)) {
			t.Error("the learner goes on differently")
		}
	})
}

func TestClearIgnoresWorkersAndReloading(t *testing.T) {
	eachLearner(t, func(t *testing.T, build func(bool) onlineLearner) {
		steady, restarted := build(false), build(false)
		for seed := range uint64(6) {
			restarted = reloaded(t, restarted)
			for i, g := range []onlineLearner{steady, restarted} {
				learnFrame(t, g, manifold.Torus(400, seed))
				noError(t, g.Clear(topomap.WithWorkers(t.Context(), i), manifold.Torus(3000, 9+seed), 0.01))
			}
			if !bytes.Equal(stateBytes(t, restarted), stateBytes(t, steady)) {
				t.Fatalf("the states differ after %d steps", steady.Steps())
			}
		}
	})
}

// BenchmarkClear times a depth camera's frames, alone and with a far larger map out of view.
func BenchmarkClear(b *testing.B) {
	const resolution = 0.1
	for _, size := range []struct{ width, farUnits int }{{64, 0}, {160, 0}, {160, 300_000}, {320, 0}} {
		b.Run(fmt.Sprintf("width=%d/far=%d", size.width, size.farUnits), func(b *testing.B) {
			g := newGrowing(b, 3, topomap.GrowingOptions{Resolution: resolution})
			for u := range size.farUnits {
				observeRows(b, g, mat.NewDense(1, 3, []float64{20 + 0.11*float64(u%500), 0.11 * float64(u/500), 0}))
			}
			seen, empty := depthCamera{size.width, size.width * 3 / 4, rand.New(rand.NewPCG(1, 0))}.frame(ballAt(15), resolution)
			learnFrame(b, g, seen)
			noError(b, g.Clear(b.Context(), empty, 0.7*resolution))
			var learning time.Duration
			for b.Loop() {
				start := time.Now()
				learnFrame(b, g, seen)
				learning += time.Since(start)
				noError(b, g.Clear(b.Context(), empty, 0.7*resolution))
			}
			b.ReportMetric(float64(learning.Microseconds())/float64(b.N), "µs/Learn")
			b.ReportMetric(float64((b.Elapsed()-learning).Microseconds())/float64(b.N), "µs/Clear")
			b.ReportMetric(float64(empty.RawMatrix().Rows), "rows/Clear")
		})
	}
}
