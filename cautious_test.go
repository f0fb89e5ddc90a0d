package topomap_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"testing"

	"gonum.org/v1/gonum/graph/path"

	"github.com/topomap/topomap"
)

// The direct edge from unit 0 to unit 2 was chosen once, and the way round often.
func ExampleGraph_Cautious() {
	units, err := topomap.NewCodebook(topomap.Rows([][]float64{{0, 0}, {3, 0}, {3, 4}}))
	if err != nil {
		log.Fatal(err)
	}
	g, err := topomap.NewGraph(units, []topomap.Link{{I: 0, J: 1, Count: 99}, {I: 1, J: 2, Count: 199}, {I: 0, J: 2, Count: 1}})
	if err != nil {
		log.Fatal(err)
	}
	cautious, err := g.Cautious(100)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path.DijkstraFrom(g.Node(0), g).To(2))
	fmt.Println(path.DijkstraFrom(g.Node(0), cautious).To(2))
	// Output:
	// [0 2] 5
	// [0 1 2] 12
}

func TestCautiousKeepsAnEdgeWithoutPatterns(t *testing.T) {
	g := orFail(topomap.NewGraph(orFail(topomap.NewCodebook(column(0, 2, 5)))(t), []topomap.Link{{I: 0, J: 1}}))(t)
	cautious := orFail(g.Cautious(10))(t)
	for to, want := range []float64{22, 0, math.Inf(1)} {
		if got, _ := cautious.Weight(1, int64(to)); got != want {
			t.Errorf("the weight from unit 1 to unit %d is %v, want %v", to, got, want)
		}
	}
	for _, bad := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		if _, err := g.Cautious(bad); !errors.Is(err, topomap.ErrSetting) {
			t.Errorf("Cautious(%v) gives %v", bad, err)
		}
	}
}
