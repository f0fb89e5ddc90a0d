package layout

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/spatial/r2"
)

// grid returns the springs of a mesh whose nodes are numbered from first.
func grid(first, width, height int) (springs []Spring) {
	for i := range width * height {
		if i%width > 0 {
			springs = append(springs, Spring{first + i - 1, first + i, 1})
		}
		if i >= width {
			springs = append(springs, Spring{first + i - width, first + i, 1})
		}
	}
	return springs
}

func TestMeshLiesFlat(t *testing.T) {
	const width, height = 20, 8
	for seed := range uint64(3) {
		at, err := Place(t.Context(), width*height, grid(0, width, height), seed)
		if err != nil {
			t.Fatal(err)
		}
		turn := func(i int) float64 { return r2.Cross(r2.Sub(at[i+1], at[i]), r2.Sub(at[i+width], at[i])) }
		for i := range width * (height - 1) {
			if i%width < width-1 && !(turn(i)*turn(0) > 0) {
				t.Fatalf("seed %d: the mesh is folded at node %d", seed, i)
			}
		}
	}
}

func TestComponentsAndNodesLieApart(t *testing.T) {
	var springs []Spring
	starts := []int{0}
	for _, size := range [][2]int{{1, 1}, {6, 6}, {2, 1}, {3, 1}, {1, 1}, {2, 2}, {30, 1}} {
		first := starts[len(starts)-1]
		springs, starts = append(springs, grid(first, size[0], size[1])...), append(starts, first+size[0]*size[1])
	}
	first := starts[len(starts)-1]
	for i := range 6 { // In a clique every node has the same distances.
		for j := range i {
			springs = append(springs, Spring{first + j, first + i, 1})
		}
	}
	starts = append(starts, first+6)
	at, err := Place(t.Context(), first+6, springs, 0)
	if err != nil {
		t.Fatal(err)
	}
	for c := range len(starts) - 1 {
		box := bounds(at[starts[c]:starts[c+1]])
		for i, p := range at {
			if (i < starts[c] || i >= starts[c+1]) && p.X >= box.Min.X && p.X <= box.Max.X && p.Y >= box.Min.Y && p.Y <= box.Max.Y {
				t.Errorf("node %d lies in component %d", i, c)
			}
		}
	}
	for i := range at {
		for j := range i {
			if d := r2.Norm(r2.Sub(at[i], at[j])); !(d > 0.3) {
				t.Errorf("nodes %d and %d are %v apart", i, j, d)
			}
		}
	}
}

func TestQuadtreeIsNearThePlainSum(t *testing.T) {
	rng, places := rand.New(rand.NewPCG(1, 1)), make([]r2.Vec, 500)
	for i := range places {
		places[i] = r2.Vec{X: 10 * rng.NormFloat64(), Y: 5 * rng.NormFloat64()}
	}
	places[1] = places[0]
	var tree quadtree
	tree.build(places)
	for _, at := range places {
		var want r2.Vec
		size, wantCrowding := 0.0, -1.0
		for _, other := range places {
			d := r2.Sub(at, other)
			push := r2.Scale(1/(1+r2.Norm2(d))/(core+r2.Norm2(d)), d)
			want, size, wantCrowding = r2.Add(want, push), size+r2.Norm(push), wantCrowding+1/(1+r2.Norm2(d))
		}
		got, crowding := tree.push(at)
		if r2.Norm(r2.Sub(got, want)) > 0.25*size || math.Abs(crowding/wantCrowding-1) > 0.15 {
			t.Errorf("at %v: got %v and %v, want %v and %v", at, got, crowding, want, wantCrowding)
		}
	}
}
