package topomap

import "slices"

// A Graph is a learned map: a codebook, and links between its units.
type Graph struct {
	codebook *Codebook
	links    []Link
}

// A Link is an edge between two units.
type Link struct {
	I, J     int     // I < J
	Count    float64 // the patterns that chose this edge, by weight
	Strength float64 // C_ij of equation 4
}

// newGraph keeps links, which are valid and sorted. It ends every Hebb pass,
// so whatever only some callers need is better built on first use.
func newGraph(c *Codebook, links []Link) *Graph { return &Graph{codebook: c, links: links} }

// Codebook returns the units.
func (g *Graph) Codebook() *Codebook { return g.codebook }

// Links returns a copy of the links, sorted by I and then J.
func (g *Graph) Links() []Link { return slices.Clone(g.links) }
