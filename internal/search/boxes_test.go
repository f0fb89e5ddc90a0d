package search

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// flat returns points that lie in so many directions.
func flat(rng *rand.Rand, n, cols, directions int) *rows.Block {
	b := rows.NewBlock(n, cols)
	for i := range n {
		for d := range directions {
			along := rng.NormFloat64()
			for c := range cols {
				b.Row(i)[c] += along * math.Sin(float64((d+1)*(c*c+1)))
			}
		}
	}
	return b
}

// The two things that the boxes' proof rests on, also where the units have fewer directions than there are axes.
func TestAxesAreOrthonormalAndCoordinatesKeepToTheirError(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, directions := range []int{1, 2, 3, 7, 12} {
		sc, x := New(flat(rng, 500, 70, directions)).getScreen(t.Context()), flat(rng, 30, 70, directions)
		axes := sc.boxes.axes
		for i := range axes.Len * axes.Len {
			if a, b := i/axes.Len, i%axes.Len; !(math.Abs(floats.Dot(axes.Row(a), axes.Row(b))-float64(oneIf(a == b))) < 1e-9) {
				t.Fatalf("%d directions: axes %d and %d are not orthonormal", directions, a, b)
			}
		}
		for format, last := kernel.Active().Best(), false; !last; format = kernel.Active().Finer(format) {
			last = format == kernel.Float32
			var s scratch
			s.packed.Pack(format, &sc.frame, x.Stored(), firstRows[:x.Len])
			line := sc.boxes.project(&s, format)
			for i := range x.Len * axes.Len {
				r, axis := i/axes.Len, axes.Row(i%axes.Len)
				want := (floats.Dot(sc.frame.Centre, axis)-floats.Dot(x.Row(r), axis))*sc.frame.Scale + axisLength/2
				if got := float64(s.coords[i%axes.Len*line+r]); !(math.Abs(got-want) <= sc.boxes.coordError(format, s.packed.Losses[r])) {
					t.Fatalf("%d directions, format %d: a coordinate is %g, want %g", directions, format, got, want)
				}
			}
		}
	}
}

// In few directions the boxes' bound is tight.
func TestBoxesPruneFlatRowsExactly(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	for _, directions := range []int{1, 2, 5} {
		units, x := flat(rng, 530, 67, directions), flat(rng, 60, 67, directions)
		checkRaw(t, units, x, 1+directions%3)
		b := New(units).getScreen(t.Context()).nextBatch(new(scratch), x, firstRows[:x.Len], 1)
		b.dst = make([]Match, x.Len)
		if err := b.run(t.Context()); err != nil || b.scored > x.Len*units.Len/2 {
			t.Errorf("%d directions: %d scores for each row; error %v", directions, b.scored/x.Len, err)
		}
	}
}
