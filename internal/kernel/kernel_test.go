package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// onEachTier runs a test with every tier forced in turn.
func onEachTier(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	for _, tier := range Tiers() {
		t.Run(tier.Name, func(t *testing.T) {
			defer Use(tier)()
			test(t, rand.New(rand.NewPCG(1, 2)))
		})
	}
}

// guarded returns a copy of values between guards, which must be intact when
// the test ends. A guard of NaN also spoils any result that has read it.
func guarded[T float32 | float64 | uint32 | uint64 | int32](t *testing.T, values []T, guard T) []T {
	fence := slices.Repeat([]T{guard}, 17)
	all := slices.Concat(fence, values, fence)
	t.Cleanup(func() {
		for _, v := range slices.Concat(all[:len(fence)], all[len(fence)+len(values):]) {
			if v != guard && !math.IsNaN(float64(v)) {
				t.Errorf("a kernel wrote outside its %d elements", len(values))
				return
			}
		}
	})
	return all[len(fence):][:len(values):len(values)]
}

func normals[T float32 | float64](t *testing.T, rng *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(rng.NormFloat64())
	}
	return guarded(t, values, T(math.NaN()))
}

func TestElementwiseKernels(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 75 {
			got, x, w, single := normals[float64](t, rng, n), normals[float64](t, rng, n), normals[float64](t, rng, n), normals[float32](t, rng, n)
			if Copy(got, x); !slices.Equal(got, x) {
				t.Fatalf("copied %v to %v", x, got)
			}
			Widen(got, single)
			Divide(got, w)
			Scale(got, 3)
			Pull(got, x, w, 0.25)
			want := make([]float64, n)
			for i := range want {
				want[i] = float64(single[i])/w[i]*3 + 0.25*(x[i]-w[i])
			}
			if !floats.EqualApprox(got, want, 1e-14) || math.Abs(SumSquares(x)-floats.Dot(x, x)) > 1e-12 {
				t.Fatalf("length %d:\ngot  %v\nwant %v", n, got, want)
			}
		}
	})
}

func TestRanks(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for n := 8; n <= 48; n += 8 {
			x, got := normals[float64](t, rng, n), normals[float64](t, rng, n)
			x[0] = x[n-1]
			Ranks(got, x)
			for i, v := range x {
				if want := slices.Index(slices.Sorted(slices.Values(x)), v); got[i] != float64(want) {
					t.Fatalf("%v has rank %v, want %d", v, got[i], want)
				}
			}
		}
	})
}

func TestSqDists(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for _, cols := range []int{1, 7, 8, 16, 24, 32, 40, 48, 56, 64, 72} {
			for n := range 10 {
				x, units, got := normals[float64](t, rng, cols), normals[float64](t, rng, 9*cols), normals[float64](t, rng, n)
				picks := guarded(t, []int32{8, 0, 3, 3, 1, 7, 2, 6, 5}[:n], -1<<30)
				SqDists(got, x, units, picks)
				for i, u := range picks {
					w := units[int(u)*cols:][:cols]
					if want := math.Pow(floats.Distance(x, w, 2), 2); !(math.Abs(got[i]-want) < 1e-13*want) || got[i] != SqDist(x, w) {
						t.Fatalf("%d columns, unit %d: got %v, want %v", cols, u, got[i], want)
					}
				}
			}
		}
	})
}

// padded returns n random points within length 1, padded to a multiple of 8.
func padded(t *testing.T, rng *rand.Rand, n, cols int) (points []float64, stride int) {
	stride = (cols + 7) &^ 7
	points = normals[float64](t, rng, n*stride)
	for point := range slices.Chunk(points, stride) {
		clear(point[cols:])
		floats.Scale(rng.Float64()/floats.Norm(point, 2), point)
	}
	return points, stride
}

func TestScoresKeepToTheirLosses(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for format, last := Active().Best(), false; !last; format = Active().Finer(format) {
			last = format == Float32
			for i := range 90 {
				checkScores(t, rng, format, 1+i%13, 1+i, 1+i*7%41)
			}
		}
		if !Active().Vectors() {
			checkScores(t, rng, Int8, 7, 20, 19)
			checkScores(t, rng, Int7, 7, 20, 19)
		}
	})
}

func TestGreatestSumsKeepToTheirRounding(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for format, last := Active().Best(), false; !last; format = Active().Finer(format) {
			last = format == Float32
			for i := range 90 {
				checkGreatestSums(t, rng, format, 1+i%13, 1+i, 1+i*7%41)
				checkGreatestSums(t, rng, format, 1+i%13, 1+i%40, 120+3*i)
			}
		}
		if !Active().Vectors() {
			checkGreatestSums(t, rng, Int8, 7, 20, 19)
			checkGreatestSums(t, rng, Int7, 7, 20, 300)
		}
	})
}

func checkScores(t *testing.T, rng *rand.Rand, format Format, nRows, nUnits, cols int) {
	x, stride := padded(t, rng, nRows, cols)
	w, _ := padded(t, rng, nUnits, cols)
	checkScoresOf(t, rng, format, x, w, cols, stride, func(_, _ Loss) float64 { return 1e-6 })
}

func checkGreatestSums(t *testing.T, rng *rand.Rand, format Format, nRows, nUnits, cols int) {
	x, stride := padded(t, rng, nRows, cols)
	w, _ := padded(t, rng, nUnits, cols)
	for c := range cols { // Equal and opposite points of even size have the greatest sums.
		x[c] = math.Copysign(1/math.Sqrt(float64(cols)), x[c]+float64(nRows%3-1))
		w[c] = x[c] * float64(1-nUnits%2*2)
	}
	gamma, delta := format.Rounding(cols)
	checkScoresOf(t, rng, format, x, w, cols, stride, func(row, unit Loss) float64 {
		return 2*gamma*row.Length*unit.Length + delta*unit.Square
	})
}

// checkScoresOf allows each score its losses, and so much for rounding.
func checkScoresOf(t *testing.T, rng *rand.Rand, format Format, x, w []float64, cols, stride int, rounding func(row, unit Loss) float64) {
	nRows, nUnits := len(x)/stride, len(w)/stride
	frame := &Frame{Centre: make([]float64, stride), Scale: 1, Cols: cols}
	var rows PackedRows
	var units PackedUnits
	all := make([]int32, max(nRows, nUnits))
	for i := range all {
		all[i] = int32(i)
	}
	rows.Pack(format, frame, Stored{F64: x, Stride: stride}, all[:nRows])
	units.Pack(format, frame, w, all[:nUnits])
	for i := range rows.parts {
		rows.parts[i].words, units.parts[i].data = guarded(t, rows.parts[i].words, math.MaxUint32), guarded(t, units.parts[i].data, math.MaxUint32)
	}
	scores := normals[float32](t, rng, nRows*units.Len())
	picks := slices.Clone(all[:nRows])
	slices.Reverse(picks)
	Score(scores, &rows, picks, &units, 0, units.Len(), Stored{})

	worst := map[Format]float64{Int8: 1.0 / 254, Int7: 1.0 / 180, Int16: 1.0 / 65534, Float32: 3e-7}[format] * 1.02 * math.Sqrt(float64(cols))
	for i, score := range scores {
		r, u := int(picks[i/units.Len()]), i%units.Len()
		if u >= nUnits {
			if !math.IsInf(float64(score), 1) {
				t.Fatalf("format %d: a filler scores %v", format, score)
			}
			continue
		}
		row, unit, a, b := x[r*stride:][:stride], w[u*stride:][:stride], rows.Losses[r], units.Losses[u]
		bound := 2*(a.Error*math.Sqrt(b.Square)+(math.Sqrt(a.Square)+a.Error)*b.Error) + rounding(a, b)
		if want := floats.Dot(unit, unit) - 2*floats.Dot(row, unit); !(math.Abs(float64(score)-want) <= bound) || a.Error > worst {
			t.Fatalf("format %d, %d × %d × %d: got %v, want %v within %v; row %+v", format, nRows, nUnits, cols, score, want, bound, a)
		}
	}
}

func TestRowsOfBothTypesPackAlike(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for _, cols := range []int{8, 9, 23, 64, 131, 260} {
			stored, wide, stride := bothTypes(t, rng, 11, cols, cols%3)
			centre, _ := padded(t, rng, 1, cols)
			frame, picks := &Frame{Centre: centre, Scale: 0x1p-4, Cols: cols}, []int32{8, 0, 4, 9}
			var single, double PackedRows
			frame.Round(1)
			single.Pack(Float32, frame, stored[0], picks)
			double.Pack(Float32, frame, Stored{F64: wide, Stride: stride}, picks)
			near := func(a, b Loss) bool { return math.Abs(a.Square-b.Square) <= frame.SquareRounding()*b.Square }
			if !slices.EqualFunc(single.Losses, double.Losses, near) || !slices.Equal(single.parts[0].words, double.parts[0].words) {
				t.Errorf("%d columns: %v, want %v", cols, single.Losses, double.Losses)
			}
		}
	})
}

func TestFilter(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for n := Group; n <= 20*Group; n += Group {
			picks, limits := []int32{2, 0, 3}, []Limit{{Eps: 0.5}, {}, {Eps: 2}, {Eps: 0.25}}
			scores, norms, bounds := normals[float32](t, rng, len(picks)*n), normals[float32](t, rng, n), normals[float32](t, rng, len(picks))
			for i := range scores {
				scores[i], norms[i%n] = float32(rng.IntN(200)), float32(rng.IntN(4)) // No rounding, and many ties.
			}
			for _, k := range []int{1, 2, 5, 16, n/3 + 1, n} {
				filter := Filter{minima: normals[float32](t, rng, (k+k/2+Group)&^(Group-1))}
				filter.Bounds(bounds, scores, norms, picks, limits, k)
				var want []int32
				for r, bound := range bounds {
					var upper []float32
					for u, norm := range norms {
						score, off := scores[r*n+u], limits[picks[r]].Eps*norm
						if upper = append(upper, score+off); score-off <= bound {
							want = append(want, int32(r*n+u))
						}
					}
					if slices.Sort(upper); bound < upper[k-1] || bound > upper[min(4*k+4, n-1)] || k == 1 && bound != upper[0] {
						t.Fatalf("%d scores, k %d: bound %v of %v", n, k, bound, upper)
					}
					limits[picks[r]].Bound = bound
				}
				if got := Pick(guarded(t, make([]int32, len(scores)), -1), scores, norms, picks, limits); !slices.Equal(got, want) {
					t.Fatalf("%d scores, k %d: picked %v, want %v", n, k, got, want)
				}
			}
		}
	})
}

func TestBoxes(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		const n, margin = 3 * Group, 0.25
		var boxes Boxes
		var corners [][2][]float64
		for range 7 {
			a, b := normals[float64](t, rng, BoxAxes), normals[float64](t, rng, BoxAxes)
			boxes.Add()
			boxes.Cover(a, margin)
			boxes.Cover(b, margin)
			corners = append(corners, [2][]float64{a, b})
			gaps, nearest, coords := normals[float32](t, rng, n*boxes.Len()), guarded(t, make([]int32, n), -1), normals[float32](t, rng, n*BoxAxes)
			boxes.Gaps(gaps, nearest, coords)
			for i, got := range gaps {
				want, r := 0.0, i%n
				for axis := range BoxAxes {
					v, a, b := float64(coords[axis*n+r]), corners[i/n][0][axis], corners[i/n][1][axis]
					want += math.Pow(max(0, min(a, b)-margin-v, v-max(a, b)-margin), 2)
				}
				if !(math.Abs(float64(got)-want) < 1e-4) || gaps[int(nearest[r])*n+r] > got*1.001 {
					t.Fatalf("point %d is %v from box %d, want %v; its nearest is %d", r, got, i/n, want, nearest[r])
				}
			}
		}
	})
}

// Package search tests Walk on real trees. Here every box holds everything.
func TestWalkStaysInItsBuffers(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for i := range 40 {
			cols, leaves, k := 1+i%9, 1<<(i%4), 1+i%7
			tree := Tree{cols, leaves, guarded(t, slices.Repeat([]float64{-9, 9}, 2*leaves*cols), math.NaN()), normals[float64](t, rng, leaves*(cols+1)*LeafUnits)}
			column := func(u, c int) *float64 { return &tree.Units[(u/LeafUnits*(cols+1)+c)*LeafUnits+u%LeafUnits] }
			order := make([]int, leaves*LeafUnits)
			for u := range order {
				order[u], *column(u, cols) = u, math.Float64frombits(uint64(u))
			}
			keys, x := normals[float64](t, rng, (k+1)*PacketRows), normals[float64](t, rng, cols*PacketRows)
			tree.Walk(keys, x, rng.IntN(leaves), k)
			for r := range PacketRows {
				distances := make([]float64, len(order))
				for u := range distances {
					for c := range cols {
						distances[u] += math.Pow(x[c*PacketRows+r]-*column(u, c), 2)
					}
				}
				floats.Argsort(distances, order)
				for j, want := range order[:k] {
					if got := KeyUnit(keys[j*PacketRows+r]); got != want {
						t.Fatalf("%d columns, %d leaves: row %d, rank %d is unit %d, want %d", cols, leaves, r, j, got, want)
					}
				}
			}
		}
	})
}
