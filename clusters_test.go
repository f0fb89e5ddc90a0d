package topomap_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/manifold"
)

// unitsOnLine returns a graph of one column.
func unitsOnLine(tb testing.TB, places []float64, links ...topomap.Link) *topomap.Graph {
	return linkedUnits(tb, topomap.Space{}, mat.NewDense(len(places), 1, places), links...)
}

func wantGroups(t *testing.T, g *topomap.Graph, k int, want ...int) {
	t.Helper()
	if got := orFail(g.Clusters(k))(t); !slices.Equal(got, want) {
		t.Errorf("%d groups: got %v, want %v", k, got, want)
	}
}

func TestRowFindsItsGroupInOneLookUp(t *testing.T) {
	g := unitsOnLine(t, []float64{0, 1, 10, 11}, topomap.Link{I: 0, J: 1}, topomap.Link{I: 2, J: 3})
	groups := orFail(g.Clusters(2))(t)
	cells := orFail(g.Codebook().Assign(t.Context(), mat.NewDense(2, 1, []float64{0.2, 10.9})))(t)
	if a, b := groups[cells.Labels[0]], groups[cells.Labels[1]]; a != 0 || b != 1 {
		t.Errorf("the rows are in groups %d and %d, want 0 and 1", a, b)
	}
}

// mergeByFormula merges the best two linked groups, working all out afresh.
func mergeByFormula(groups []int, links []topomap.Link) {
	cuts, volumes := map[[2]int]float64{}, map[int]float64{}
	for _, l := range links {
		a, b := groups[l.I], groups[l.J]
		volumes[a] += l.Count
		volumes[b] += l.Count
		if a != b {
			cuts[[2]int{min(a, b), max(a, b)}] += l.Count
		}
	}
	best, top := [2]int{}, 0.0
	for pair, cut := range cuts {
		if score := cut/volumes[pair[0]] + cut/volumes[pair[1]]; score > top {
			best, top = pair, score
		}
	}
	for u, group := range groups {
		if group == best[1] {
			groups[u] = best[0]
		} else if group > best[1] {
			groups[u]--
		}
	}
}

func TestClustersFollowTheFormula(t *testing.T) {
	for seed := range uint64(20) {
		const n = 40
		rng := rand.New(rand.NewPCG(seed, 1))
		var links []topomap.Link
		for i := range n {
			for j := range i {
				if j == i-1 || rng.IntN(n) < 4 {
					links = append(links, topomap.Link{I: i, J: j, Count: math.Exp(2 * rng.NormFloat64())})
				}
			}
		}
		corners := mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)) // so that no link is long
		g, want := linkedUnits(t, topomap.Space{}, corners, links...), make([]int, n)
		for u := range want {
			want[u] = u
		}
		for k := n; k > 1; k-- {
			wantGroups(t, g, k, want...)
			mergeByFormula(want, links)
		}
	}
}

func TestClustersNestAndRepeat(t *testing.T) {
	for seed := range uint64(6) { // These graphs have many components, ties and zero counts.
		const n = 90
		g := linkedUnits(t, topomap.Space{}, gaussianCloud(n, 3, seed), linksAtRandom(n, int(seed%3), seed)...)
		coarse := make([]int, n)
		for k := 1; k <= unitsWithRows(g); k++ {
			fine := orFail(g.Clusters(k))(t)
			wantGroups(t, g, k, fine...)
			var parents []int
			for u, group := range fine {
				if group == len(parents) {
					parents = append(parents, coarse[u])
				}
				if group >= len(parents) || parents[group] != coarse[u] {
					t.Fatalf("seed %d: %v is out of order, or does not divide %v", seed, fine, coarse)
				}
			}
			if len(parents) != k {
				t.Fatalf("seed %d: got %d groups, want %d", seed, len(parents), k)
			}
			coarse = fine
		}
	}
}

// unitsWithRows counts the units in links with a count, or all if there are none.
func unitsWithRows(g *topomap.Graph) int {
	linked := map[int]bool{}
	for _, l := range g.Links() {
		if l.Count > 0 {
			linked[l.I], linked[l.J] = true, true
		}
	}
	return cmp.Or(len(linked), g.Codebook().Len())
}

func TestSpareUnitsTakeNoGroup(t *testing.T) {
	for piles := 2; piles <= 5; piles++ {
		x := mat.NewDense(20*piles, 1, nil)
		for r := range 20 * piles {
			x.Set(r, 0, math.Pow(30, float64(r%piles)))
		}
		g := orFail(topomap.Learn(t.Context(), x, nil, topomap.NeuralGas{Units: 2 * piles}))(t)
		groups, sizes := orFail(g.Clusters(piles))(t), make([]int, piles)
		for _, unit := range orFail(g.Codebook().Assign(t.Context(), x))(t).Labels {
			sizes[groups[unit]]++
		}
		if slices.Max(sizes) != 20 {
			t.Errorf("%d piles of 20 rows: the groups have %v", piles, sizes)
		}
		_, err := g.Clusters(piles + 1)
		wantRefusal(t, err, topomap.ErrTooFewUnits, fmt.Sprintf("only %d of the %d units have rows", piles, 2*piles))
	}
}

func TestUnitThatNoRowChoseTakesNoGroup(t *testing.T) {
	links := []topomap.Link{{I: 1, J: 2, Count: 50}, {I: 2, J: 3, Count: 20}, {I: 3, J: 4, Count: 50}}
	wantGroups(t, unitsOnLine(t, []float64{1000, 0, 1, 2, 3}, links...), 2, 0, 1, 1, 0, 0)
}

func TestComponentsJoinNearestFirst(t *testing.T) {
	for _, count := range []float64{0, 1e-200, 1, 500, 1e308} {
		for _, scale := range []float64{1e-100, 1, 1e100} {
			var places []float64
			var links []topomap.Link
			for i, at := range []float64{100, 0, 1000, 10} {
				places = append(places, at*scale, (at+1)*scale)
				links = append(links, topomap.Link{I: 2 * i, J: 2*i + 1, Count: count})
			}
			g := unitsOnLine(t, places, links...)
			wantGroups(t, g, 4, 0, 0, 1, 1, 2, 2, 3, 3)
			wantGroups(t, g, 3, 0, 0, 1, 1, 2, 2, 1, 1)
			wantGroups(t, g, 2, 0, 0, 0, 0, 1, 1, 0, 0)
		}
	}
	wantGroups(t, unitsOnLine(t, []float64{0, 10, 100, 1, 11}), 3, 0, 1, 2, 0, 1)
	wantGroups(t, unitsOnLine(t, []float64{0, 10, 100, 1, 11}), 2, 0, 0, 1, 0, 0)
	wantGroups(t, unitsOnLine(t, []float64{7, 7, 9, 7}), 2, 0, 0, 1, 0)
	wantGroups(t, unitsOnLine(t, []float64{7}), 1, 0)
}

func TestComponentsAreMeasuredInTheSpace(t *testing.T) {
	units := topomap.Rows([][]float64{{0, 0}, {1, 0}, {0, 10}})
	wantGroups(t, linkedUnits(t, topomap.Space{}, units), 2, 0, 0, 1)
	wantGroups(t, linkedUnits(t, topomap.Space{Scale: []float64{1, 100}}, units), 2, 0, 1, 0)
}

func TestStrayClumpTakesNoGroup(t *testing.T) {
	places := []float64{0, 1, 2, 3, 6, 7}
	large := []topomap.Link{{I: 0, J: 1, Count: 5000}, {I: 2, J: 3, Count: 5000}, {I: 4, J: 5, Count: 3}}
	wantGroups(t, unitsOnLine(t, places, append(large, topomap.Link{I: 1, J: 2, Count: 1})...), 2, 0, 0, 1, 1, 1, 1)
	// Where many rows join the large groups, the clump is the second group.
	wantGroups(t, unitsOnLine(t, places, append(large, topomap.Link{I: 1, J: 2, Count: 100})...), 2, 0, 0, 0, 0, 1, 1)
}

func TestOneFarUnitWithManyRowsIsAGroup(t *testing.T) {
	links := []topomap.Link{{I: 0, J: 1, Count: 900}, {I: 1, J: 2, Count: 300}, {I: 2, J: 3, Count: 900}, {I: 3, J: 4, Count: 50}}
	wantGroups(t, unitsOnLine(t, []float64{0, 1, 2, 3, 9}, links...), 2, 0, 0, 0, 0, 1)
	wantGroups(t, unitsOnLine(t, []float64{0, 1, 2, 3, 4}, links...), 2, 0, 0, 1, 1, 1)
	links[3].Count = 1
	wantGroups(t, unitsOnLine(t, []float64{0, 1, 2, 3, 9}, links...), 2, 0, 0, 1, 1, 1)
}

func TestClustersRefuse(t *testing.T) {
	g := unitsOnLine(t, []float64{0, 1, 2})
	_, err := g.Clusters(0)
	wantRefusal(t, err, topomap.ErrSetting, "is 0, want at least 1")
	_, err = g.Clusters(4)
	wantRefusal(t, err, topomap.ErrTooFewUnits, "3 units for 4 groups")
	_, err = new(topomap.Graph).Clusters(1)
	wantRefusal(t, err, topomap.ErrTooFewUnits, "0 units")
}

// adjustedRand is Hubert and Arabie's index, over the rows whose truth is not negative.
func adjustedRand(truth, found []int) float64 {
	sizes, all := [3]map[[2]int]float64{{}, {}, {}}, 0.0
	for r, want := range truth {
		if want >= 0 {
			sizes[0][[2]int{want, found[r]}]++
			sizes[1][[2]int{want}]++
			sizes[2][[2]int{found[r]}]++
			all++
		}
	}
	var pairs [3]float64
	for i, table := range sizes {
		for _, n := range table {
			pairs[i] += n * (n - 1) / 2
		}
	}
	chance := pairs[1] * pairs[2] / (all * (all - 1) / 2)
	return (pairs[0] - chance) / ((pairs[1]+pairs[2])/2 - chance)
}

func TestAdjustedRand(t *testing.T) {
	// scikit-learn's adjusted_rand_score gives the same.
	if got := adjustedRand([]int{0, 0, 1, 2}, []int{0, 0, 1, 1}); math.Abs(got-4.0/7) > 1e-12 {
		t.Errorf("got %v, want 0.571", got)
	}
}

// populationsWithDoublets returns twelve Gaussian populations, from 30% of the
// rows down to 0.6%, in 30 columns on different scales. One row in a hundred is
// the sum of two cells, and its truth is -1.
func populationsWithDoublets(rows int, seed uint64) (x *mat.Dense, truth []int) {
	const populations, markers = 12, 30
	rng, centres := rand.New(rand.NewPCG(seed, 2)), gaussianCloud(populations, markers, seed)
	addCell := func(row []float64) int {
		p := int(rng.ExpFloat64()/-math.Log(0.7)) % populations
		for c := range row {
			row[c] += (2*centres.At(p, c) + rng.NormFloat64()) * math.Pow(10, float64(c%4))
		}
		return p
	}
	x, truth = mat.NewDense(rows, markers, nil), make([]int, rows)
	for r := range truth {
		if truth[r] = addCell(x.RawRowView(r)); r%100 == 0 {
			addCell(x.RawRowView(r))
			truth[r] = -1
		}
	}
	return x, truth
}

// interlockedRings returns two thin rings, each through the other's middle.
func interlockedRings(rows int, seed uint64) (x *mat.Dense, truth []int) {
	x, truth = affine(0.05, 0, gaussianCloud(rows, 3, seed)), make([]int, rows)
	for r := range truth {
		truth[r] = r % 2
		sin, cos := math.Sincos(float64(r))
		x.RawRowView(r)[0] += cos + float64(truth[r])
		x.RawRowView(r)[1+truth[r]] += sin
	}
	return x, truth
}

func TestClustersFindKnownGroups(t *testing.T) {
	for _, c := range []struct {
		name           string
		data           func(int, uint64) (*mat.Dense, []int)
		rows, units, k int
	}{
		{"rings", interlockedRings, 1000, 40, 2},
		{"rings in fragments", interlockedRings, 1000, 300, 2},
		{"populations", populationsWithDoublets, 3000, 100, 12},
		{"populations", populationsWithDoublets, 300_000, 100, 12},
	} {
		t.Run(fmt.Sprint(c.name, c.rows), func(t *testing.T) {
			if testing.Short() && c.rows > 10_000 {
				t.Skip("many rows")
			}
			x, truth := c.data(c.rows, 1)
			space := topomap.Space{Scale: orFail(topomap.StandardScale(x))(t)}
			g := orFail(topomap.Learn(t.Context(), x, nil, topomap.NeuralGas{Units: c.units, Space: space}))(t)
			groups, found := orFail(g.Clusters(c.k))(t), orFail(g.Codebook().Assign(t.Context(), x))(t).Labels
			for r, unit := range found {
				found[r] = groups[unit]
			}
			index := adjustedRand(truth, found)
			t.Logf("adjusted Rand index %.3f", index)
			if index < 0.95 {
				t.Error("want at least 0.95")
			}
		})
	}
}

func BenchmarkClusters(b *testing.B) {
	const n = 100_000
	torus := orFail(topomap.NewCodebook(manifold.Torus(n, 1)))(b)
	hebb := orFail(topomap.NewCompetitiveHebb(torus, nil))(b)
	if err := hebb.Learn(b.Context(), manifold.Torus(20*n, 2), nil); err != nil {
		b.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	var star, tangle []topomap.Link
	for u := 1; u < n; u++ {
		star = append(star, topomap.Link{J: u, Count: float64(1 + rng.IntN(50))})
		for part := 0; part < 10 && u >= 10; part++ {
			tangle = append(tangle, topomap.Link{I: part*(u/10) + rng.IntN(u/10), J: u, Count: float64(1 + rng.IntN(50))})
		}
	}
	for _, c := range []struct {
		name  string
		links []topomap.Link
	}{{"torus", hebb.Graph().Links()}, {"star", star}, {"tangle", tangle}, {"unlinked", nil}} {
		g := orFail(topomap.NewGraph(torus, c.links))(b)
		b.Run(c.name, func(b *testing.B) {
			benchmarkPerRow(b, n, func() (any, error) { return g.Clusters(20) })
		})
	}
}

func ExampleGraph_Clusters() {
	x := manifold.TwoRegions(5000, 1) // half a ring, and a disc
	g, err := topomap.Learn(context.Background(), x, nil, topomap.NeuralGas{Units: 50})
	if err != nil {
		panic(err)
	}
	groups, err := g.Clusters(2)
	if err != nil {
		panic(err)
	}
	top, bottom, disc := []float64{0.45, 0.9}, []float64{0.45, 0.1}, []float64{0.8, 0.5}
	cells, err := g.Codebook().Assign(context.Background(), topomap.Rows([][]float64{top, bottom, disc}))
	if err != nil {
		panic(err)
	}
	group := func(row int) int { return groups[cells.Labels[row]] }
	fmt.Println("the ring's ends are together:", group(0) == group(1))
	fmt.Println("the disc is with them:", group(0) == group(2))
	// Output:
	// the ring's ends are together: true
	// the disc is with them: false
}
