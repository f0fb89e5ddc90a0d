package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A coderTrial is one width on one tier, with a source of test values.
type coderTrial struct {
	*testing.T
	rng   *rand.Rand
	width int
}

// eachCoderWidth tries every way in which the kernels split a width.
func eachCoderWidth(t *testing.T, test func(coderTrial)) {
	for _, tier := range Tiers() {
		t.Run(tier.Name, func(t *testing.T) {
			defer Use(tier)()
			for width := Strip; width <= 17*Strip; width += Strip {
				test(coderTrial{t, rand.New(rand.NewPCG(1, uint64(width))), width})
			}
		})
	}
}

// between returns n random values, and checks in the end that nothing was
// written on either side of them.
func (c coderTrial) between(low, high float64, n int) []float64 {
	const guard = 9
	all := slices.Repeat([]float64{math.NaN()}, guard+n+guard)
	for i := range n {
		all[guard+i] = low + (high-low)*c.rng.Float64()
	}
	c.Cleanup(func() {
		if floats.Count(math.IsNaN, slices.Concat(all[:guard], all[guard+n:])) != 2*guard {
			c.Errorf("width %d: a kernel wrote outside its slice", c.width)
		}
	})
	return all[guard:][:n:n]
}

func (c coderTrial) want(got, want []float64) {
	c.Helper()
	if !floats.EqualApprox(got, want, 1e-13) {
		c.Fatalf("width %d:\ngot  %v\nwant %v", c.width, got, want)
	}
}

func TestMultiply(t *testing.T) {
	eachCoderWidth(t, func(c coderTrial) {
		for rows := 1; rows <= 9; rows++ {
			depth, stride := 1+c.rng.IntN(20), c.width+c.rng.IntN(3)
			x, tile, dst := c.between(-1, 1, rows*depth), c.between(-1, 1, depth*c.width), c.between(-1, 1, rows*stride)
			want := mat.NewDense(rows, stride, slices.Clone(dst))
			want.Slice(0, rows, 0, c.width).(*mat.Dense).Mul(mat.NewDense(rows, depth, x), mat.NewDense(depth, c.width, tile))
			Multiply(dst, stride, x, tile, c.width, rows, depth)
			c.want(dst, want.RawMatrix().Data)
		}
	})
}

func TestCombineAndAddScaled(t *testing.T) {
	eachCoderWidth(t, func(c coderTrial) {
		for _, width := range []int{c.width, 1 + c.width/Strip%7} {
			for _, picks := range [][]int{{}, {4}, {3, 0, 4, 3}} {
				vectors, by := c.between(-1, 1, 5*width), c.between(-1, 1, len(picks))
				combined, added, want := c.between(-1, 1, width), c.between(0, 0, width), make([]float64, width)
				for i, row := range picks {
					floats.AddScaled(want, by[i], vectors[row*width:][:width])
					AddScaled(added, by[i], vectors[row*width:][:width])
				}
				Combine(combined, vectors, picks, by)
				c.want(combined, want)
				c.want(added, want)
			}
		}
	})
}

func TestEliminate(t *testing.T) {
	eachCoderWidth(t, func(c coderTrial) {
		p, correlations := c.between(-1, 1, c.width), c.between(0, 1, c.width)
		for i := range p { // Quarters give ties, both with each other and with the margin.
			p[i], correlations[i] = math.Round(4*p[i])/4, math.Round(4*correlations[i])/4
		}
		for _, winner := range []float64{0, 1, 2, 9} {
			want := make([]float64, c.width)
			for i, v := range p {
				if v > correlations[i]*winner+0.25 {
					want[i] = v
				}
			}
			if best := Eliminate(p, correlations, winner, 0.25); best != floats.MaxIdx(want) {
				c.Fatalf("the best of %v is at %d", p, best)
			}
			c.want(p, want)
		}
	})
}

func TestInhibit(t *testing.T) {
	eachCoderWidth(t, func(c coderTrial) {
		from, to, tile := c.between(1, 2, 3), c.between(1, 2, c.width), c.between(-0.4, 0.4, 3*c.width)
		want := make([]float64, len(tile))
		for at, cij := range tile {
			if cij > 0 {
				ratio := (1 - cij*from[at/c.width]/to[at%c.width]) / (1 - cij*cij)
				want[at] = 2.5 * (1/ratio - 1)
			}
		}
		Inhibit(tile, tile, from, to, 2.5)
		c.want(tile, want)
	})
}

func TestRespondAndExtrapolate(t *testing.T) {
	eachCoderWidth(t, func(c coderTrial) {
		vector := func() []float64 { return c.between(0, 1, c.width) }
		load, miss, x, old1, old2 := vector(), vector(), vector(), vector(), vector()
		wantResponse, wantMiss, wantX := vector(), vector(), vector()
		for i := range load {
			f := 1 / (1 + load[i])
			wantResponse[i], wantMiss[i] = f, 1-x[i]/f
			wantX[i] = math.Min(1, math.Max(f/4, 2*old1[i]-0.7*old2[i]-0.3*f))
		}
		dot0, dot1, dot2 := Respond(load, miss, x, old1, old2)
		c.want(load, wantResponse)
		c.want(miss, wantMiss)
		c.want([]float64{dot0, dot1, dot2}, []float64{floats.Dot(miss, miss), floats.Dot(miss, old1), floats.Dot(miss, old2)})
		Extrapolate(x, load, old1, old2, 2, -0.7)
		c.want(x, wantX)
	})
}
