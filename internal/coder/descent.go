package coder

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/links"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// The constants of learning. They were chosen on image patches, and checked on
// whole images, SIFT descriptors, word vectors and noise.
const (
	firstRate, lastRate  = 0.4, 0.04
	leastPull, firstPull = 0.003, 0.1
	mostPull             = 2.0
	defaultWinnerGrowth  = 1.17 // over the starting units
	validationRows       = 2048
)

// Descent holds the settings of learning, with their defaults filled in.
type Descent struct {
	Rule  Rule
	Steps int
	Seed  uint64
	// Winners is the most that a row should have on average, or zero to go by the starting units.
	Winners float64
}

// Learn descends from weights on the given rows, each of length 1. It returns
// the weights that did best on a fixed sample of the rows.
func Learn(ctx context.Context, directions *rows.Source, weights *rows.Block, d Descent) (*rows.Block, error) {
	rng := rand.New(rand.NewPCG(d.Seed, 0))
	draw := func(n int) *rows.Source {
		picks := make([]int, n)
		for i := range picks {
			picks[i] = rng.IntN(directions.Rows)
		}
		return directions.Pick(picks)
	}
	g := &gradient{rows.NewBlock(weights.Len, weights.Cols), make([]float64, weights.Len)}
	validation, pull := draw(validationRows), firstPull
	var best score
	for step := 0; ; step++ {
		c, err := New(ctx, weights, d.Rule, DefaultLimits(weights))
		if err != nil {
			return nil, err
		}
		if step&(step-1) == 0 || step%32 == 0 || step == d.Steps { // Often at first, when much changes.
			s, err := c.score(ctx, validation, nil)
			if err != nil {
				return nil, err
			}
			d.Winners = cmp.Or(d.Winners, defaultWinnerGrowth*max(1, s.winners))
			if step == 0 || s.beats(best, d.Winners) {
				best = s
			}
		}
		if rows.Report(ctx, "descending", step, d.Steps); step == d.Steps {
			return best.weights, nil
		}

		batch := draw(min(max(256, weights.Len/2), 4096))
		s, err := c.score(ctx, batch, g)
		if err != nil {
			return nil, err
		}
		// λ is set as by a proportional-integral controller, in logarithms: pull
		// accumulates the excess of winners, and excess⁴ acts on this step alone.
		excess := s.winners / (0.98 * d.Winners)
		pull = min(max(pull*math.Pow(excess, 0.3), leastPull), mostPull)
		if err := g.addPull(ctx, weights, batch, min(pull*math.Pow(excess, 4), mostPull)); err != nil {
			return nil, err
		}
		weights = g.step(weights, firstRate*math.Pow(lastRate/firstRate, float64(step)/float64(d.Steps)))
	}
}

// A gradient holds, for each unit, the direction of descent and the objective's second derivative.
type gradient struct {
	downhill  *rows.Block
	curvature []float64
}

// addError is the thesis's learning rule, which descends ‖x − x̂‖² with
// the outputs held fixed:
//
//	Δw_i ∝ y_i·(x − x̂).
func (g *gradient) addError(unit int, output float64, residual []float64) {
	kernel.AddScaled(g.downhill.Row(unit), output, residual)
	g.curvature[unit] += output * output
}

// addPull descends λ·Σ n_ij·‖w_i − w_j‖², where n_ij rows of the batch link
// units i and j. The thesis takes neighbours from a fixed lattice instead.
//
//	Δw_i ∝ λ·Σ_j n_ij·(w_j − w_i).
func (g *gradient) addPull(ctx context.Context, weights *rows.Block, batch *rows.Source, lambda float64) error {
	if weights.Len < 2 || lambda == 0 {
		return nil
	}
	var table links.Table
	err := search.New(weights).Sweep(ctx, "", batch, 2, func(_ *rows.Block, found []search.Match) {
		for r := 0; r < len(found); r += 2 {
			i, j := found[r].Unit, found[r+1].Unit
			table.Add(links.Link{I: min(i, j), J: max(i, j), Count: 1})
		}
	})
	for _, link := range table.Sorted(weights.Len) {
		for _, ends := range [][2]int{{link.I, link.J}, {link.J, link.I}} {
			i, j := ends[0], ends[1]
			kernel.Pull(g.downhill.Row(i), weights.Row(j), weights.Row(i), lambda*link.Count)
			g.curvature[i] += lambda * link.Count
		}
	}
	return err
}

// step returns weights after a step downhill along the sphere, and clears the
// sums. A unit that the batch used little moves little.
func (g *gradient) step(weights *rows.Block, rate float64) *rows.Block {
	next, damping := weights.Clone(), 0.0
	for _, c := range g.curvature {
		damping += c / float64(2*weights.Len)
	}
	for unit, c := range g.curvature {
		if w, way := next.Row(unit), g.downhill.Row(unit); c > 0 {
			kernel.AddScaled(way, -floats.Dot(way, w), w)
			kernel.AddScaled(w, rate/(c+damping), way)
			rows.Normalize(w)
		}
	}
	clear(g.downhill.Data)
	clear(g.curvature)
	return next
}

// A score is how some weights did, on average, on some rows.
type score struct {
	weights          *rows.Block
	sqError, winners float64
}

// beats prefers the smaller excess of winners, and then the smaller error.
func (s score) beats(other score, mostWinners float64) bool {
	return cmp.Or(cmp.Compare(max(s.winners, mostWinners), max(other.winners, mostWinners)), cmp.Compare(s.sqError, other.sqError)) < 0
}

// score reconstructs the rows of src, and adds their errors to g unless it is
// nil. Each unit's sums are made by one shard, in the order of the rows.
func (d *Dictionary) score(ctx context.Context, src *rows.Source, g *gradient) (score, error) {
	type coded struct {
		codes     Codes
		residuals []float64 // x − x̂ for each row
	}
	total, shards := score{weights: d.Units}, min(rows.Workers(ctx), 8)
	pass := rows.Pass[coded]{
		BlockRows: d.blockRows(ctx, src.Rows),
		Shards:    shards,
		Work: func(s *coded, b *rows.Block) error {
			s.residuals = rows.Resize(s.residuals, len(b.Data))
			return d.encodeBlock(ctx, &s.codes, b, func(r int, c *Contest) {
				residual := s.residuals[r*b.Stride:][:b.Stride]
				kernel.Combine(residual, d.Units.Data, c.Winners, c.Outputs)
				floats.SubTo(residual, b.Row(r), residual)
			})
		},
		Commit: func(s *coded, b *rows.Block, shard int) {
			for r := range b.Len {
				units, outputs := s.codes.Row(r)
				residual := s.residuals[r*b.Stride:][:b.Stride]
				if shard == 0 {
					total.sqError += kernel.SumSquares(residual) / float64(src.Rows)
					total.winners += float64(len(units)) / float64(src.Rows)
				}
				for i, unit := range units {
					if g != nil && int(unit)/8%shards == shard { // Runs of 8 share no cache line.
						g.addError(int(unit), outputs[i], residual)
					}
				}
			}
		},
	}
	err := pass.Run(ctx, src)
	return total, err
}
