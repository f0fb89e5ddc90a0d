// Package known draws rows from shapes whose features have known places and radii,
// and checks what Topology says of them. It serves the tests and the trials in bench.
package known

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
)

// A Shape is a set with known features.
type Shape struct {
	Dim      int     // 1 for a curve, 2 for a surface and 3 for a solid
	Size     float64 // how far it reaches along the first axis
	Features []Feature
	Point    func(rng *rand.Rand) []float64 // draws evenly
}

// A Feature is a true component, loop or cavity.
type Feature struct {
	Dim    int
	Radius float64
	// Off returns the distance from a point to the nearest that is a centre of the feature.
	Off func(p []float64) float64
}

// A Trial says how to draw rows from a shape.
type Trial struct {
	Name string
	Shape
	Seed       uint64
	Rows, Cols int     // The shape is turned at random into any columns beyond its own.
	Contrast   float64 // the greatest density over the least; 0 for an even shape
	Profile    string  // how the density changes along a direction: "slope", "step" or "wave"
	Along      []float64
	Noise      float64 // the standard deviation in each column
	Strays     float64 // the share of the rows that fill the shape's box
}

// NewTrial draws a trial of 1,000 to a million rows, few of them near the top, in 2 to 64 columns.
// A step or a wave leaves about 50 rows or more on its sparse side: nothing can tell a part with one or two from strays.
func NewTrial(families []Family, seed uint64) Trial {
	rng := rand.New(rand.NewPCG(seed, 0))
	family := families[seed%uint64(len(families))]
	t := Trial{Name: family.Name, Shape: family.Draw(rng), Seed: seed}
	t.Rows = int(1000 * math.Pow(1000, min(rng.Float64(), rng.Float64())))
	own := len(t.Point(rng))
	if t.Cols = own; rng.IntN(2) == 0 {
		t.Cols = int(between(rng, float64(own+1), 65))
	}
	if rng.IntN(2) == 0 {
		t.Noise = between(rng, 0.002, 0.1) / math.Sqrt(max(1, float64(t.Cols)/8))
	}
	switch kind := rng.IntN(5); {
	case kind < 2:
		t.Contrast, t.Along = min(between(rng, 10, 2000), 1000), OnSphere(rng, own, 1)
		if t.Profile = []string{"slope", "step", "wave"}[rng.IntN(3)]; t.Profile != "slope" {
			t.Contrast = max(1, min(t.Contrast, float64(t.Rows)/50*min(1, 2*t.sparseShare())))
		}
	case kind < 4 && t.Cols > t.Dim:
		t.Strays = min(between(rng, 0.003, 0.6), 0.3)
	}
	return t
}

// sparseShare returns the share of the shape that is on the sparse side of its profile.
func (t Trial) sparseShare() (share float64) {
	rng := rand.New(rand.NewPCG(t.Seed, 2))
	density := t.density(rng)
	for range 1000 {
		if density(t.Point(rng)) < 1/math.Sqrt(t.Contrast) {
			share += 0.001
		}
	}
	return share
}

func (t Trial) String() string {
	return fmt.Sprintf("%s, seed %d: %d × %d, %s %.0f, noise %.2g, strays %.2g", t.Name, t.Seed, t.Rows, t.Cols, t.Profile, t.Contrast, t.Noise, t.Strays)
}

// Draw returns the rows, and the directions among their columns of the shape's own.
func (t Trial) Draw() (x *mat.Dense, axes mat.Matrix) {
	rng := rand.New(rand.NewPCG(t.Seed, 1))
	own, density := len(t.Point(rng)), t.density(rng)
	points := mat.NewDense(t.Rows, own, nil)
	for r := 0; r < t.Rows; {
		if p := t.Point(rng); rng.Float64() < density(p) {
			points.SetRow(r, p)
			r++
		}
	}
	axes, x = mat.NewDiagDense(own, slices.Repeat([]float64{1}, own)), points
	if t.Cols > own {
		var svd mat.SVD
		var turn mat.Dense
		svd.Factorize(mat.NewDense(t.Cols, own, OnSphere(rng, t.Cols*own, 1)), mat.SVDThinU)
		svd.UTo(&turn)
		axes, x = turn.T(), new(mat.Dense)
		x.Mul(points, axes)
	}
	low, high := mat.Row(nil, 0, x), mat.Row(nil, 0, x)
	for r := range t.Rows {
		for c, v := range x.RawRowView(r) {
			low[c], high[c] = min(low[c], v), max(high[c], v)
		}
	}
	for r := range t.Rows {
		row := x.RawRowView(r)
		for c := range row {
			if float64(r) < t.Strays*float64(t.Rows) {
				row[c] = low[c] + (high[c]-low[c])*rng.Float64()
			} else if t.Noise > 0 {
				row[c] += t.Noise * rng.NormFloat64()
			}
		}
	}
	return x, axes
}

// density returns the chance that a point is kept.
func (t Trial) density(rng *rand.Rand) func(p []float64) float64 {
	if t.Contrast == 0 {
		return func([]float64) float64 { return 1 }
	}
	low, high := math.Inf(1), math.Inf(-1)
	for range 1000 {
		along := floats.Dot(t.Point(rng), t.Along)
		low, high = min(low, along), max(high, along)
	}
	return func(p []float64) float64 {
		share := (floats.Dot(p, t.Along) - low) / (high - low)
		switch t.Profile {
		case "step":
			share = math.Round(share)
		case "wave":
			share = (1 + math.Sin(3*math.Pi*share)) / 2
		}
		return math.Pow(t.Contrast, share-1)
	}
}

// An Outcome is what Topology says in a trial, and how that differs from the truth.
type Outcome struct {
	*topomap.Topology
	Wrong    []string // features that are invented, or missed above the resolution
	Astray   []string // features whose centre is off by half the radius, or their radius by a factor of 1.5
	Complete bool     // whether the Betti numbers are the shape's
}

// Run checks the topology of the rows. A small codebook will do, as the refit is the same.
func (t Trial) Run(ctx context.Context) (Outcome, error) {
	x, axes := t.Draw()
	codebook, err := topomap.NeuralGas{Units: 16, Seed: t.Seed}.Fit(ctx, x, nil)
	if err != nil {
		return Outcome{}, err
	}
	found, err := codebook.Topology(ctx, x, &topomap.TopologyOptions{Seed: t.Seed})
	o := Outcome{Topology: found, Complete: err == nil && found.Conclusive}
	if o.Complete {
		for dim := range 3 {
			o.check(dim, slices.DeleteFunc(slices.Clone(t.Features), func(f Feature) bool { return f.Dim != dim }), axes)
		}
	}
	return o, err
}

// check compares the features of one dimension.
func (o *Outcome) check(dim int, truth []Feature, axes mat.Matrix) {
	large := 0
	for _, f := range truth {
		if f.Radius > o.Resolution {
			large++
		}
	}
	if dim == 0 && large < len(truth) {
		large++ // The others may have merged, but are there.
	}
	o.Complete = o.Complete && o.Betti[dim] == len(truth)
	if o.Betti[dim] < large || o.Betti[dim] > len(truth) {
		o.Wrong = append(o.Wrong, fmt.Sprintf("%d of dimension %d, not %d to %d", o.Betti[dim], dim, large, len(truth)))
		return
	}
	if dim == 0 && (len(truth) == 1 || o.Betti[0] < len(truth)) {
		return
	}
	for _, f := range o.Features {
		if f.Dim != dim {
			continue
		}
		var centre mat.VecDense
		centre.MulVec(axes, mat.NewVecDense(len(f.Centre), f.Centre))
		outside := math.Sqrt(max(0, floats.Dot(f.Centre, f.Centre)-mat.Dot(&centre, &centre)))
		// misfit is at most 1 if both the centre and the radius are near enough.
		misfit := func(g Feature) float64 {
			return max(2*math.Hypot(g.Off(centre.RawVector().Data), outside)/g.Radius, math.Abs(math.Log(f.Radius/g.Radius))/math.Log(1.5))
		}
		var misfits []float64
		for _, g := range truth {
			misfits = append(misfits, misfit(g))
		}
		best := floats.MinIdx(misfits)
		if g := truth[best]; misfits[best] > 1 {
			o.Astray = append(o.Astray, fmt.Sprintf("dimension %d: radius %.2g for %.2g, centre off by %.2g", dim, f.Radius, g.Radius, math.Hypot(g.Off(centre.RawVector().Data), outside)))
		}
		truth = slices.Delete(truth, best, best+1)
	}
}
