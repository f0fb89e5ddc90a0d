package topomap_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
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

// scoresByFormula scores every two groups that have a border, working all out afresh.
func scoresByFormula(g *topomap.Graph, groups []int) map[[2]int]float64 {
	n, units, links := len(groups), g.Codebook().Units(), g.Links()
	square := func(i, j int) float64 {
		return math.Pow(floats.Distance(units.RawRowView(i), units.RawRowView(j), 2), 2)
	}
	volumes, least, squares := make([]float64, n), 1.0, []float64{}
	for _, l := range links {
		volumes[l.I] += l.Count
		volumes[l.J] += l.Count
		least, squares = min(least, l.Count), append(squares, square(l.I, l.J))
	}
	slices.Sort(squares)
	median := (squares[(len(squares)-1)/2] + squares[len(squares)/2]) / 2
	complete, spanning := simple.NewWeightedUndirectedGraph(0, 0), simple.NewWeightedUndirectedGraph(0, 0)
	density, volume, size, peak := make([]float64, n), map[int]float64{}, map[int]float64{}, map[int]float64{}
	for i, group := range groups {
		around := make([]float64, n)
		for j := range n {
			if around[j] = square(i, j); j < i {
				complete.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(i), T: simple.Node(j), W: around[j]})
			}
		}
		slices.Sort(around)
		density[i] = volumes[i] / ((around[1] + around[2]) / 2)
		volume[group], size[group], peak[group] = volume[group]+volumes[i], size[group]+1, max(peak[group], density[i])
	}
	path.Kruskal(spanning, complete)
	for _, e := range graph.EdgesOf(spanning.Edges()) {
		links = append(links, topomap.Link{I: int(e.From().ID()), J: int(e.To().ID()), Count: 4 * least})
	}
	scores, saddles := map[[2]int]float64{}, map[[2]int]float64{}
	for _, l := range links {
		if pair := [2]int{min(groups[l.I], groups[l.J]), max(groups[l.I], groups[l.J])}; pair[0] != pair[1] {
			scores[pair] += l.Count / math.Pow(1+square(l.I, l.J)/median, 2)
			saddles[pair] = max(saddles[pair], min(density[l.I], density[l.J]))
		}
	}
	for pair, cut := range scores {
		a, b := pair[0], pair[1]
		scores[pair] = (cut/volume[a] + cut/volume[b]) * math.Sqrt(1/size[a]+1/size[b]) * math.Sqrt(saddles[pair]/min(peak[a], peak[b]))
		scores[pair] += math.Pow(least/min(volume[a], volume[b]), 3)
	}
	return scores
}

func TestMergesFollowTheFormula(t *testing.T) {
	for seed := range uint64(4) {
		const n = 24
		rng := rand.New(rand.NewPCG(seed, 1))
		var links []topomap.Link
		for i := range n {
			for j := range i {
				if j == i-1 || rng.IntN(n) < 4 {
					links = append(links, topomap.Link{I: i, J: j, Count: math.Exp(rng.NormFloat64())})
				}
			}
		}
		g, groups := linkedUnits(t, topomap.Space{}, gaussianCloud(n, 3, seed), links...), make([]int, n)
		for u := range groups {
			groups[u] = u
		}
		tree := orFail(g.MergeTree(t.Context()))(t)
		for step, m := range tree.Merges() {
			scores := scoresByFormula(g, groups)
			best := slices.Max(slices.Collect(maps.Values(scores)))
			if want := scores[[2]int{m.A, m.B}]; math.Abs(m.Score/want-1) > 1e-9 || want < best*(1-2e-4) {
				t.Fatalf("merge %d is %+v, whose score should be %v; the best is %v", step, m, want, best)
			}
			units := 0
			for u, group := range groups {
				if group == m.A || group == m.B {
					groups[u] = n + step
					units++
				}
			}
			if got := orFail(tree.Clusters(n - 1 - step))(t); units != m.Units || step < n-2 && step > 0 && adjustedRand(groups, got) != 1 {
				t.Fatalf("merge %d is %+v and gives %v, want %v", step, m, got, groups)
			}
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
	for _, count := range []float64{0, 500, 1e100} {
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

func TestTinyAndHugeCountsGiveTheSameGroups(t *testing.T) {
	for _, row := range []float64{1e-300, 1e-6, 1, 1e305} {
		links := []topomap.Link{{I: 0, J: 1, Count: 900 * row}, {I: 1, J: 2, Count: row}, {I: 2, J: 3, Count: 900 * row}, {I: 3, J: 4, Count: 900 * row}}
		wantGroups(t, unitsOnLine(t, []float64{0, 1, 2, 3, 4}, links...), 2, 0, 0, 1, 1, 1)
	}
}

func TestStrayClumpTakesNoGroup(t *testing.T) {
	places := []float64{0, 1, 2, 3, 6, 7}
	large := []topomap.Link{{I: 0, J: 1, Count: 5000}, {I: 2, J: 3, Count: 5000}, {I: 4, J: 5, Count: 3}}
	wantGroups(t, unitsOnLine(t, places, append(large, topomap.Link{I: 1, J: 2, Count: 1})...), 2, 0, 0, 1, 1, 1, 1)
	// Where many rows join the large groups, the clump is the second group.
	wantGroups(t, unitsOnLine(t, places, append(large, topomap.Link{I: 1, J: 2, Count: 2000})...), 2, 0, 0, 0, 0, 1, 1)
}

func TestOneFarUnitWithManyRowsIsAGroup(t *testing.T) {
	links := []topomap.Link{{I: 0, J: 1, Count: 900}, {I: 1, J: 2, Count: 300}, {I: 2, J: 3, Count: 900}, {I: 3, J: 4, Count: 50}}
	wantGroups(t, unitsOnLine(t, []float64{0, 1, 2, 3, 9}, links...), 2, 0, 0, 0, 0, 1)
	wantGroups(t, unitsOnLine(t, []float64{0, 1, 2, 3, 4}, links...), 2, 0, 0, 1, 1, 1)
	links[3].Count = 1
	wantGroups(t, unitsOnLine(t, []float64{0, 1, 2, 3, 9}, links...), 2, 0, 0, 1, 1, 1)
}

// Groups so far apart score only for having few rows. Where products are fused
// with sums, as on arm64, rounding must not keep the merging from ending.
func TestFarGroupsMergeInTheEnd(t *testing.T) {
	for count := 3.0; count < 30; count++ {
		g := unitsOnLine(t, []float64{0, 1, 1e7, 1e7 + 1}, topomap.Link{I: 0, J: 1, Count: count}, topomap.Link{I: 2, J: 3, Count: 31})
		wantGroups(t, g, 2, 0, 0, 1, 1)
	}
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

// coreAndShell returns a dense ball inside a sparse sphere.
func coreAndShell(rows int, seed uint64) (x *mat.Dense, truth []int) {
	x, truth = gaussianCloud(rows, 3, seed), make([]int, rows)
	for r := 0; r < rows; r += 2 {
		truth[r] = 1
		floats.Scale(25/floats.Norm(x.RawRowView(r), 2), x.RawRowView(r))
	}
	return x, truth
}

// spirals returns three arms that wind about each other.
func spirals(rows int, seed uint64) (x *mat.Dense, truth []int) {
	x, truth = affine(0.03, 0, gaussianCloud(rows, 2, seed)), make([]int, rows)
	for r := range truth {
		truth[r] = r % 3
		turn := 1.5 + 7*float64(r)/float64(rows)
		sin, cos := math.Sincos(turn + 2*math.Pi*float64(truth[r])/3)
		floats.Add(x.RawRowView(r), []float64{turn * cos, turn * sin})
	}
	return x, truth
}

// blobsWithStrays returns two Gaussians that overlap, and three rows far from both.
func blobsWithStrays(rows int, seed uint64) (x *mat.Dense, truth []int) {
	x, truth = gaussianCloud(rows, 2, seed), make([]int, rows)
	for r := range truth {
		truth[r] = r % 2
		x.RawRowView(r)[0] += 5.5 * float64(truth[r])
	}
	x.SetRow(0, []float64{0, 46})
	x.SetRow(2, []float64{0.1, 47})
	x.SetRow(4, []float64{-1e4, 0})
	return x, truth
}

func TestClustersFindKnownGroups(t *testing.T) {
	for _, c := range []struct {
		name           string
		data           func(int, uint64) (*mat.Dense, []int)
		rows, units, k int
	}{
		{"rings", interlockedRings, 1000, 0, 2},
		{"rings of few units", interlockedRings, 1000, 40, 2},
		{"rings in fragments", interlockedRings, 1000, 500, 2},
		{"core and shell", coreAndShell, 800, 0, 2},
		{"spirals", spirals, 312, 0, 3},
		{"blobs with strays", blobsWithStrays, 4000, 0, 2},
		{"populations", populationsWithDoublets, 3000, 0, 12},
		{"populations", populationsWithDoublets, 300_000, 0, 12},
	} {
		t.Run(fmt.Sprint(c.name, c.rows), func(t *testing.T) {
			if testing.Short() && c.rows > 10_000 {
				t.Skip("many rows")
			}
			x, truth := c.data(c.rows, 1)
			gas := topomap.NeuralGas{Units: c.units}
			if _, cols := x.Dims(); cols > 3 {
				gas.Space.Scale = orFail(topomap.StandardScale(x))(t)
			}
			g := orFail(topomap.Learn(t.Context(), x, nil, gas))(t)
			cells := orFail(g.Codebook().Assign(t.Context(), x))(t)
			for k, groups := range map[string][]int{"given": orFail(g.Clusters(c.k))(t), "chosen": orFail(g.AutoClusters())(t)} {
				if index := adjustedRand(truth, orFail(cells.Group(groups))(t).Labels); index < 0.95 {
					t.Errorf("with k %s, %d groups have an adjusted Rand index of %.3f", k, slices.Max(groups)+1, index)
				}
			}
		})
	}
}

func TestDefaultUnits(t *testing.T) {
	for rows, want := range map[int]int{1: 1, 7: 7, 20: 10, 150: 50, 900: 180, 2600: 300} {
		if got := orFail(topomap.NeuralGas{}.Fit(t.Context(), gaussianCloud(rows, 2, 1), nil))(t).Len(); got != want {
			t.Errorf("%d rows: got %d units, want %d", rows, got, want)
		}
	}
	weights := append(make([]float64, 840), slices.Repeat([]float64{2}, 60)...)
	if got := orFail(topomap.NeuralGas{}.Fit(t.Context(), gaussianCloud(900, 2, 1), weights))(t).Len(); got != 20 {
		t.Errorf("60 rows with a weight: got %d units, want 20", got)
	}
}

func TestAutoClustersOfFewUnits(t *testing.T) {
	for units := 1; units < 12; units++ {
		groups := orFail(linkedUnits(t, topomap.Space{}, gaussianCloud(units, 2, 1)).AutoClusters())(t)
		if k := slices.Max(groups) + 1; k < min(2, units) || k > max(2, units/2) {
			t.Errorf("%d groups of %d units", k, units)
		}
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

func ExampleGraph_AutoClusters() {
	g, err := topomap.Learn(context.Background(), manifold.TwoRegions(5000, 1), nil, topomap.NeuralGas{})
	if err != nil {
		panic(err)
	}
	groups, err := g.AutoClusters()
	if err != nil {
		panic(err)
	}
	fmt.Println(len(groups), "units in", slices.Max(groups)+1, "groups")
	// Output: 300 units in 2 groups
}

func ExampleGraph_MergeTree() {
	c, err := topomap.NewCodebook(topomap.Rows([][]float64{{0}, {1}, {5}, {6}}))
	if err != nil {
		panic(err)
	}
	g, err := topomap.NewGraph(c, []topomap.Link{{I: 0, J: 1, Count: 50}, {I: 1, J: 2, Count: 1}, {I: 2, J: 3, Count: 30}})
	if err != nil {
		panic(err)
	}
	tree, err := g.MergeTree(context.Background())
	if err != nil {
		panic(err)
	}
	for _, m := range tree.Merges() {
		fmt.Printf("%d and %d make %d units, at %.2g\n", m.A, m.B, m.Units, m.Score)
	}
	// Output:
	// 2 and 3 make 2 units, at 0.79
	// 0 and 1 make 2 units, at 0.76
	// 4 and 5 make 4 units, at 0.00046
}
