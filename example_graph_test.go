package topomap_test

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/graph/community"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/topomap/topomap"
)

// twoPairs is a chain of four evenly spaced units whose middle link is weak.
func twoPairs() *topomap.Graph {
	codebook, err := topomap.NewCodebook(topomap.Rows([][]float64{{0}, {1}, {2}, {3}}))
	if err != nil {
		log.Fatal(err)
	}
	g, err := topomap.NewGraph(codebook, []topomap.Link{{I: 0, J: 1, Count: 90}, {I: 1, J: 2, Count: 1}, {I: 2, J: 3, Count: 70}})
	if err != nil {
		log.Fatal(err)
	}
	return g
}

// A graph is pruned by making another from some of its links.
func ExampleNewGraph() {
	g := twoPairs()
	strong := slices.DeleteFunc(g.Links(), func(l topomap.Link) bool { return l.Count < 5 })
	pruned, err := topomap.NewGraph(g.Codebook(), strong)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("components:", len(topo.ConnectedComponents(g)), "then", len(topo.ConnectedComponents(pruned)))
	// Output: components: 1 then 2
}

func ExampleGraph_ByCount() {
	groups := community.Modularize(twoPairs().ByCount(), 1, rand.NewPCG(1, 0)).Communities()
	fmt.Println(len(groups), "groups of", len(groups[0]), "and", len(groups[1]))
	// Output: 2 groups of 2 and 2
}

func ExampleGraph_UnmarshalBinary() {
	data, err := twoPairs().MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}

	var g topomap.Graph
	err = g.UnmarshalBinary(data[:100])
	fmt.Println(errors.Is(err, topomap.ErrFormat), err)

	if err := g.UnmarshalBinary(data); err != nil {
		log.Fatal(err)
	}
	fmt.Println(g.Codebook().Len(), "units,", len(g.Links()), "links")
	// Output:
	// true topomap: invalid saved data: cut short at 100 of 212 bytes
	// 4 units, 3 links
}
