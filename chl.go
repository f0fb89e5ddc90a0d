package topomap

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/links"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// CompetitiveHebb links fixed units by the competitive Hebb rule of Martinetz,
// "Competitive Hebbian Learning Rule Forms Perfectly Topology Preserving Maps"
// (1993). Where the units are dense on the data's manifold, the links are the
// induced Delaunay triangulation, which has that manifold's topology.
//
// Make one with [NewCompetitiveHebb]. It is not safe for concurrent use.
type CompetitiveHebb struct {
	codebook *Codebook
	sigma    float64
	links    links.Table
}

// strengthen is equation 4. Each unit answers a pattern v with the activity
//
//	y_i = R(‖v − w_i‖),  R(d) = exp(−d²/2σ²),
//
// and only the link whose product of activities is greatest is strengthened:
//
//	ΔC_ij = y_i·y_j  if y_i·y_j ≥ y_k·y_l for all k ≠ l, and otherwise 0.
//
// R falls with distance, so that link joins the two nearest units. pairs holds
// those for some patterns, and strengthen appends each one's link to dst.
func (h *CompetitiveHebb) strengthen(dst []links.Link, pairs []search.Match, weights []float64) []links.Link {
	var products [kernel.DecayLanes * 8]float64
	for first := 0; first < len(pairs)/2; first += len(products) {
		some := pairs[2*first : min(2*(first+len(products)), len(pairs))]
		for r := range len(some) / 2 {
			products[r] = some[2*r].SqDist + some[2*r+1].SqDist
		}
		kernel.Decay(products[:(len(some)/2+kernel.DecayLanes-1)&^(kernel.DecayLanes-1)], h.sigma)
		for r, product := range products[:len(some)/2] {
			if i, j, weight := some[2*r].Unit, some[2*r+1].Unit, rows.Weight(weights, first+r); weight > 0 {
				dst = append(dst, links.Link{I: min(i, j), J: max(i, j), Count: weight, Strength: weight * product})
			}
		}
	}
	return dst
}

// HebbOptions are the settings of a [CompetitiveHebb].
type HebbOptions struct {
	// Sigma is the width σ of each unit's Gaussian receptive field. It changes
	// the links' strengths, never which links there are. Zero means the median
	// distance from a unit to its nearest neighbour, over those that differ by
	// more than rounding, or 1 if none do. Past 1,024 units the median is of that
	// many, evenly chosen.
	Sigma float64
}

// NewCompetitiveHebb returns a learner with no links between the units of c,
// of which there must be at least two. opts may be nil.
func NewCompetitiveHebb(c *Codebook, opts *HebbOptions) (*CompetitiveHebb, error) {
	return newCompetitiveHebb(context.Background(), c, opts)
}

func newCompetitiveHebb(ctx context.Context, c *Codebook, opts *HebbOptions) (*CompetitiveHebb, error) {
	if err := c.checkK(2); err != nil {
		return nil, err
	}
	if opts == nil || opts.Sigma == 0 {
		sigma, err := c.medianSpacing(ctx)
		if err != nil {
			return nil, err
		}
		opts = &HebbOptions{Sigma: sigma}
	}
	if !(opts.Sigma > 0) || math.IsInf(opts.Sigma, 0) {
		return nil, &SettingError{Field: "HebbOptions.Sigma", Value: opts.Sigma, Want: "a finite number, at least 0"}
	}
	return &CompetitiveHebb{codebook: c, sigma: opts.Sigma}, nil
}

// Sigma returns the width of the receptive fields.
func (h *CompetitiveHebb) Sigma() float64 { return h.sigma }

// Observe applies the rule to one pattern, and returns the two units that it
// linked, the nearer first. It allocates only to make room for new links.
func (h *CompetitiveHebb) Observe(v mat.Vector) (first, second int, err error) {
	var pair [2]Match
	if err := h.codebook.NearestK(pair[:], v); err != nil {
		return 0, 0, err
	}
	var link [1]links.Link
	h.links.Add(h.strengthen(link[:0], []search.Match{search.Match(pair[0]), search.Match(pair[1])}, nil)...)
	return pair[0].Unit, pair[1].Unit, nil
}

// Learn applies the rule to every row of x, and adds the result to the links
// that h has. weights is nil or holds one for each row; a row of weight zero
// makes no link. If Learn fails, h is as it was.
func (h *CompetitiveHebb) Learn(ctx context.Context, x mat.Matrix, weights []float64) error {
	src, err := h.codebook.openFor(2, x, weights)
	if err != nil {
		return err
	}
	type found struct {
		pairs []search.Match
		links []links.Link
	}
	var learned links.Table
	index := h.codebook.index
	pass := rows.Pass[found]{
		Stage:     "linking",
		BlockRows: index.Prepare(ctx, src.Rows, 2),
		Raw:       true,
		Work: func(f *found, b *rows.Block) error {
			f.pairs, f.links = rows.Resize(f.pairs, 2*b.Len), rows.Resize(f.links, b.Len)[:0]
			if err := index.Block(ctx, f.pairs, b, 2); err != nil {
				return err
			}
			own := weights
			if own != nil {
				own = own[b.Start:]
			}
			f.links = h.strengthen(f.links, f.pairs, own)
			return nil
		},
		Commit: func(f *found, _ *rows.Block, _ int) { learned.Add(f.links...) },
	}
	if err := pass.Run(ctx, src); err != nil {
		return err
	}
	if h.links.Len() == 0 {
		h.links = learned
	} else {
		h.links.Merge(&learned)
	}
	return nil
}

// Merge adds the links of other to those of h, as if h had seen its patterns
// too. The two must have equal units, spaces and sigmas.
func (h *CompetitiveHebb) Merge(other *CompetitiveHebb) error {
	if other == nil {
		return errMergeNil
	}
	if err := h.codebook.checkSame(other.codebook); err != nil {
		return err
	}
	if h.sigma != other.sigma {
		return &SettingError{Field: "other.Sigma", Value: other.sigma, Want: fmt.Sprint(h.sigma)}
	}
	h.links.Merge(&other.links)
	return nil
}

// Graph returns a snapshot of the links. A link's Count is the total weight of
// the patterns that chose it. Its Strength is C_ij, which underflows to zero if
// they were all far away.
func (h *CompetitiveHebb) Graph() *Graph {
	if h.codebook == nil {
		return new(Graph)
	}
	return newGraph(h.codebook, links.As[Link](h.links.Sorted(h.codebook.Len())))
}

// medianSpacing returns the default of [HebbOptions.Sigma].
func (c *Codebook) medianSpacing(ctx context.Context) (float64, error) {
	units, sample := c.index.Units, make([]int, min(c.Len(), 1024))
	for i := range sample {
		sample[i] = int(int64(i) * int64(c.Len()) / int64(len(sample)))
	}
	pairs, err := c.index.Search(ctx, "", units.Source().Pick(sample), 2)
	if err != nil {
		return 0, err
	}
	var spacings []float64
	rounding := func(a, b float64) bool { return scalar.EqualWithinULP(a, b, 8) }
	for pair := range slices.Chunk(pairs, 2) { // The nearest is the unit itself.
		if d := pair[1].SqDist; d > 0 && !slices.EqualFunc(units.Row(pair[0].Unit), units.Row(pair[1].Unit), rounding) {
			spacings = append(spacings, math.Sqrt(d))
		}
	}
	n := len(spacings)
	if n == 0 {
		return 1, nil
	}
	slices.Sort(spacings)
	return (spacings[(n-1)/2] + spacings[n/2]) / 2, nil
}
