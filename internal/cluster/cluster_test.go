package cluster

import (
	"math"
	"testing"
)

func TestAutoFindsTheKneeOrTheGap(t *testing.T) {
	// The scores grow as k⁴ up to 10 groups and then as k^1.8, with a gap after 3.
	tree := Tree{WithRows: 60}
	for k := 59.0; k >= 1; k-- {
		score := 0.01 * math.Pow(k/10, 1.8) * math.Pow(min(1, k/10), 2.2)
		if k < 3 {
			score /= 3
		}
		tree.Merges = append(tree.Merges, Merge{Score: score})
	}
	for dimension, want := range map[float64]int{2: 3, 8: 10} {
		if tree.dimension = dimension; tree.Auto() != want {
			t.Errorf("%v dimensions: got %d groups, want %d", dimension, tree.Auto(), want)
		}
	}
}
