package kernel

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// bothTypes returns the same n rows in float32 and in float64, with a gap of
// NaN after each but the last, and padded as units are.
func bothTypes(t *testing.T, rng *rand.Rand, n, cols, gap int) (stored [2]Stored, wide []float64, stride int) {
	stride = cols
	if cols >= 8 {
		stride = (cols + 7) &^ 7
	}
	single := normals[float32](t, rng, n*(cols+gap)-gap)
	double := normals[float64](t, rng, len(single))
	wide = make([]float64, n*stride)
	for i, v := range single {
		if r, c := i/(cols+gap), i%(cols+gap); c < cols {
			double[i], wide[r*stride+c] = float64(v), float64(v)
		} else {
			single[i], double[i] = float32(math.NaN()), math.NaN()
		}
	}
	return [2]Stored{{single, nil, n, cols, cols + gap}, {nil, double, n, cols, cols + gap}}, wide, stride
}

func TestShortlist(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		var s Shortlist
		var scratch ShortlistScratch
		doubted, searched := 0, 0
		for _, cols := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 30, 41, 64, 150} {
			for _, n := range []int{1, 16, 49, 300} {
				stored, rows, stride := bothTypes(t, rng, n, cols, n%3)
				_, units, _ := bothTypes(t, rng, 40, cols, 0)
				var members []int32
				for _, u := range rng.Perm(40)[:1+rng.IntN(40)] {
					members = append(members, int32(u))
				}
				k := 1 + rng.IntN(min(4, len(members)))
				s.Pack(&Frame{Centre: units[:stride], Scale: 0x1p-4, Cols: cols}, units, members)
				for _, x := range stored {
					got := make([]Match, n*k)
					doubts := s.Nearest(got, x, k, &scratch, nil)
					doubted, searched = doubted+len(doubts), searched+n
					for r := range n {
						row := rows[r*stride:][:stride]
						order := slices.SortedFunc(slices.Values(members), func(a, b int32) int {
							return cmp.Compare(Reference(row, units[int(a)*stride:]), Reference(row, units[int(b)*stride:]))
						})
						for j, u := range order[:k] {
							want := Match{int(u), SqDist(row, units[int(u)*stride:])}
							if got[r*k+j] != want && !slices.Contains(doubts, int32(r)) {
								t.Fatalf("%d columns, row %d of %d, rank %d: got %v, want %v", cols, r, n, j, got[r*k+j], want)
							}
						}
					}
				}
			}
		}
		if doubted > searched/50 {
			t.Errorf("%d of %d rows are in doubt", doubted, searched)
		}
	})
}

func TestShortlistDoubtsWhatIsNotFiniteOrIsFar(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for _, cols := range []int{1, 3, 8, 13} {
			for _, bad := range []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 3e38, -1e20} {
				for _, members := range [][]int32{{0}, {2, 0, 1}} {
					stored, _, stride := bothTypes(t, rng, 40, cols, 0)
					_, units, _ := bothTypes(t, rng, 3, cols, 0)
					at := rng.IntN(40 * cols)
					stored[0].F32[at], stored[1].F64[at] = float32(bad), bad
					var s Shortlist
					s.Pack(&Frame{Centre: units[:stride], Scale: 0x1p-3, Cols: cols}, units, members)
					for _, x := range stored {
						if doubts := s.Nearest(make([]Match, 40), x, 1, new(ShortlistScratch), nil); !slices.Contains(doubts, int32(at/cols)) {
							t.Fatalf("%v is in row %d, and the doubts are %v", bad, at/cols, doubts)
						}
					}
				}
			}
		}
	})
}

func TestPullRowsAndGather(t *testing.T) {
	onEachTier(t, func(t *testing.T, rng *rand.Rand) {
		for cols := 1; cols < 70; cols += 1 + cols/9 {
			const n = 50
			stored, rows, stride := bothTypes(t, rng, n, cols, cols%3)
			_, units, _ := bothTypes(t, rng, 5, cols, 0)
			picks, want := rng.Perm(n), make([]float64, len(units))
			var pulls []Pulling
			for i := range 2 * n {
				p := Pulling{int32(i / 2), rng.Int32N(5), rng.Float64()}
				for c := range stride {
					want[int(p.Unit)*stride+c] += p.Weight * (rows[i/2*stride+c] - units[int(p.Unit)*stride+c])
				}
				pulls = append(pulls, p)
			}
			for _, x := range stored {
				got := guarded(t, make([]float64, len(units)), 7)
				if PullRows(got, make([]float64, 5), x, units, slices.Clone(pulls), new(Spare)); !floats.EqualApprox(got, want, 1e-13) {
					t.Fatalf("%d columns: got %v, want %v", cols, got, want)
				}
			}
			single, double := normals[float32](t, rng, n*cols), normals[float64](t, rng, n*cols)
			Gather(single, stored[0].F32, stored[0].Stride, cols, picks)
			Gather(double, stored[1].F64, stored[1].Stride, cols, picks)
			for i := range single {
				if want := rows[picks[i/cols]*stride+i%cols]; float64(single[i]) != want || double[i] != want {
					t.Fatalf("%d columns, value %d: gathered %v and %v, want %v", cols, i, single[i], double[i], want)
				}
			}
		}
	})
}

func BenchmarkShortlist(b *testing.B) {
	for _, cols := range []int{3, 30, 64, 768} {
		for _, n := range []int{8, 16, 100} {
			for k := 1; k <= 2; k++ {
				b.Run(fmt.Sprintf("cols=%d/units=%d/k=%d", cols, n, k), func(b *testing.B) {
					rng, rows, stride := rand.New(rand.NewPCG(1, 1)), 1<<17/cols, map[bool]int{true: cols, false: (cols + 7) &^ 7}[cols < 8]
					x, units, members := make([]float32, rows*cols), make([]float64, n*stride), make([]int32, n)
					for i := range x {
						x[i] = rng.Float32()
					}
					for i := range n * cols {
						units[i/cols*stride+i%cols], members[i/cols] = rng.Float64(), int32(i/cols)
					}
					var s Shortlist
					var scratch ShortlistScratch
					s.Pack(&Frame{Centre: units[:stride], Scale: 0x1p-4, Cols: cols}, units, members)
					found, doubts := make([]Match, rows*k), make([]int32, rows)
					for b.Loop() {
						s.Nearest(found, Stored{x, nil, rows, cols, cols}, k, &scratch, doubts[:0])
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
				})
			}
		}
	}
}
