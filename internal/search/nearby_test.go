package search

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/topomap/topomap/internal/rows"
)

func TestNearbyIsExactWithinItsLists(t *testing.T) {
	const size, perGroup, k = 8, 5, 2
	for seed, data := range kinds {
		rng := rand.New(rand.NewPCG(9, uint64(seed)))
		cols := 1 + rng.IntN(20)
		units, x := draw(rng, data.kind, 20, cols, true), draw(rng, data.kind, 20*perGroup, cols, false)
		n := NewNearby(units, size)
		for g := range units.Len {
			n.Ends = append(n.Ends, (g+1)*perGroup)
		}
		block, _ := new(rows.Reader).Read(x.Source(), 0, x.Len)
		got := make([]Match, k*x.Len)
		if n.Update(t.Context()) != nil || n.Block(t.Context(), got, &block, k) != nil {
			t.Fatal("it failed")
		}
		for r := range x.Len {
			want := slices.DeleteFunc(plainSearch(units, x.Row(r), units.Len), func(m Match) bool {
				return !slices.Contains(n.of(r/perGroup), int32(m.Unit))
			})
			if got[k*r].Unit != want[0].Unit || got[k*r+1].Unit != want[1].Unit {
				t.Fatalf("%s: row %d finds %v, want %v", data.name, r, got[k*r:][:k], want[:k])
			}
		}
	}
}

func TestNearbyListsImproveAndFollowARelocation(t *testing.T) {
	const size = 16
	units := draw(rand.New(rand.NewPCG(1, 0)), scaled(1, 0), 2000, 8, true)
	n, exact := NewNearby(units, size), New(units)
	recall := func() (share float64) {
		if err := n.Update(t.Context()); err != nil {
			t.Fatal(err)
		}
		want := make([]Match, size)
		for a := range 200 {
			exact.Nearest(want, units.Row(a))
			for _, m := range want {
				share += float64(oneIf(slices.Contains(n.of(a), int32(m.Unit)))) / (200 * size)
			}
		}
		return share
	}
	if first, second := recall(), recall(); first < 0.9 || second <= first {
		t.Errorf("the lists have %.3f of the nearest units, and then %.3f", first, second)
	}
	copy(units.Row(7), units.Row(1500))
	units.Row(7)[0] += 1e-3
	if n.Relocated(7, 1500); n.Update(t.Context()) != nil || !slices.Contains(n.of(1500), 7) {
		t.Errorf("unit 7 has jumped to 1500, whose list is %v", n.of(1500))
	}
}
