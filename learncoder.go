package topomap

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// LearnCoder learns a coder with the given number of units from the rows of x.
// Only the rows' directions count, and zero rows are passed over. opts may be nil.
//
// [NeuralGas] places the starting units on the unit sphere. Then each step takes
// a random batch of rows, descends the error of their reconstructions, and pulls
// together the units that the batch links by the competitive Hebb rule. Descent
// alone would trade sparsity for error, so the pull is kept just strong enough
// for [CoderOptions.Winners].
//
// The result is the dictionary that did best on a sample of the rows, which may
// be the starting one.
func LearnCoder(ctx context.Context, x mat.Matrix, units int, opts *CoderOptions) (*WinningCoder, error) {
	settings, err := opts.checked()
	if err != nil {
		return nil, err
	}
	if units < 1 {
		return nil, &SettingError{Field: "the number of units", Value: units, Want: "at least 1"}
	}
	directions, start, err := startOnSphere(ctx, x, units, settings.Seed)
	if err != nil {
		return nil, err
	}
	l := &coderLearner{directions: directions, rng: rand.New(rand.NewPCG(settings.Seed, 0)), alpha: settings.Alpha}
	weights, err := l.learn(ctx, start, cmp.Or(settings.Steps, 300), settings.Winners)
	if err != nil {
		return nil, err
	}
	return newWinningCoder(ctx, weights, settings)
}

// The constants of learning. They were chosen on image patches, and checked on
// whole images, SIFT descriptors, word vectors and noise.
const (
	firstCoderRate, lastCoderRate = 0.4, 0.04
	leastPull, firstPull          = 0.003, 0.1
	mostPull                      = 2.0
	defaultWinnerGrowth           = 1.17 // over the starting units
	trialRows                     = 2048
)

// A coderLearner is the state of LearnCoder.
type coderLearner struct {
	directions *rows.Source // the rows, each of length 1
	rng        *rand.Rand
	alpha      float64

	// For each unit, the way downhill and how steeply that way bends.
	downhill  *rows.Block
	curvature []float64
}

// learn takes steps from weights, and returns the best weights that it tried.
func (l *coderLearner) learn(ctx context.Context, weights *rows.Block, steps int, mostWinners float64) (*rows.Block, error) {
	l.downhill, l.curvature = rows.NewBlock(weights.Len, weights.Cols), make([]float64, weights.Len)
	trial, pull := l.draw(trialRows), firstPull
	var best coderScore
	for step := 0; ; step++ {
		coder, err := newWinningCoder(ctx, weights, CoderOptions{Alpha: l.alpha})
		if err != nil {
			return nil, err
		}
		if step&(step-1) == 0 || step%32 == 0 || step == steps { // Often at first, when much changes.
			score, err := coder.score(ctx, trial, nil)
			if err != nil {
				return nil, err
			}
			mostWinners = cmp.Or(mostWinners, defaultWinnerGrowth*max(1, score.winners))
			if step == 0 || score.beats(best, mostWinners) {
				best = score
			}
		}
		if rows.Report(ctx, "descending", step, steps); step == steps {
			return best.weights, nil
		}

		batch := l.draw(min(max(256, weights.Len/2), 4096))
		score, err := coder.score(ctx, batch, l.addErrorGradient)
		if err != nil {
			return nil, err
		}
		// The pull follows the excess of winners, slowly for good and sharply for now.
		excess := score.winners / (0.98 * mostWinners)
		pull = min(max(pull*math.Pow(excess, 0.3), leastPull), mostPull)
		if err := l.addPull(ctx, weights, batch, min(pull*math.Pow(excess, 4), mostPull)); err != nil {
			return nil, err
		}
		weights = l.moved(weights, firstCoderRate*math.Pow(lastCoderRate/firstCoderRate, float64(step)/float64(steps)))
	}
}

// addErrorGradient is the thesis's learning rule, which descends ‖x − x̂‖² with
// the outputs held fixed:
//
//	Δw_i ∝ y_i·(x − x̂).
func (l *coderLearner) addErrorGradient(unit int, output float64, residual []float64) {
	kernel.AddScaled(l.downhill.Row(unit), output, residual)
	l.curvature[unit] += output * output
}

// addPull descends λ·Σ n_ij·‖w_i − w_j‖², where n_ij rows of the batch link
// units i and j. The thesis takes neighbours from a fixed lattice instead.
//
//	Δw_i ∝ λ·Σ_j n_ij·(w_j − w_i).
func (l *coderLearner) addPull(ctx context.Context, weights *rows.Block, batch *rows.Source, lambda float64) error {
	if weights.Len < 2 || lambda == 0 {
		return nil
	}
	links, err := hebbLinks(ctx, weights, batch)
	for _, link := range links {
		for _, ends := range [][2]int{{link.I, link.J}, {link.J, link.I}} {
			i, j := ends[0], ends[1]
			kernel.Pull(l.downhill.Row(i), weights.Row(j), weights.Row(i), lambda*link.Count)
			l.curvature[i] += lambda * link.Count
		}
	}
	return err
}

// hebbLinks returns the links that a batch makes between units.
func hebbLinks(ctx context.Context, units *rows.Block, batch *rows.Source) ([]Link, error) {
	x, err := batch.Copy(ctx)
	if err != nil {
		return nil, err
	}
	codebook, err := newCodebook(ctx, units, rows.Space{})
	if err != nil {
		return nil, err
	}
	hebb := CompetitiveHebb{codebook: codebook, sigma: 1}
	err = hebb.Learn(WithProgress(ctx, nil), x.Dense(), nil)
	return hebb.Graph().Links(), err
}

// moved returns weights after a step downhill along the sphere, and clears the
// sums. A unit that the batch used little moves little.
func (l *coderLearner) moved(weights *rows.Block, rate float64) *rows.Block {
	next, damping := weights.Clone(), 0.0
	for _, c := range l.curvature {
		damping += c / float64(2*weights.Len)
	}
	for unit, c := range l.curvature {
		if w, way := next.Row(unit), l.downhill.Row(unit); c > 0 {
			kernel.AddScaled(way, -floats.Dot(way, w), w)
			kernel.AddScaled(w, rate/(c+damping), way)
			rows.Normalize(w)
		}
	}
	clear(l.downhill.Data)
	clear(l.curvature)
	return next
}

// draw returns n rows at random.
func (l *coderLearner) draw(n int) *rows.Source {
	picks := make([]int, n)
	for i := range picks {
		picks[i] = l.rng.IntN(l.directions.Rows)
	}
	return l.directions.Pick(picks)
}

// A coderScore is how some weights did, on average, on some rows.
type coderScore struct {
	weights          *rows.Block
	sqError, winners float64
}

// beats prefers the smaller excess of winners, and then the smaller error.
func (s coderScore) beats(other coderScore, mostWinners float64) bool {
	return cmp.Or(cmp.Compare(max(s.winners, mostWinners), max(other.winners, mostWinners)), cmp.Compare(s.sqError, other.sqError)) < 0
}

// score reconstructs the rows of src. Unless visit is nil, it is told of each
// winner with its row's x − x̂. Each unit's visits come one at a time, in the
// order of the rows.
func (c *WinningCoder) score(ctx context.Context, src *rows.Source, visit func(unit int, output float64, residual []float64)) (coderScore, error) {
	type coded struct {
		codes     codeBlock
		residuals []float64
	}
	total, shards := coderScore{weights: c.dictionary.Units}, min(rows.Workers(ctx), 8)
	pass := rows.Pass[coded]{
		BlockRows: c.blockRows(ctx, src.Rows),
		Shards:    shards,
		Work: func(s *coded, b *rows.Block) error {
			s.codes.reset()
			s.residuals = rows.Resize(s.residuals, len(b.Data))
			return c.encodeBlock(ctx, b, func(r int, code Code) {
				s.codes.add(code)
				residual := s.residuals[r*b.Stride:][:b.Stride]
				c.reconstruct(residual, code)
				floats.SubTo(residual, b.Row(r), residual)
			})
		},
		Commit: func(s *coded, b *rows.Block, shard int) {
			for r := range b.Len {
				units, outputs := s.codes.row(r)
				residual := s.residuals[r*b.Stride:][:b.Stride]
				if shard == 0 {
					total.sqError += kernel.SumSquares(residual) / float64(src.Rows)
					total.winners += float64(len(units)) / float64(src.Rows)
				}
				for i, unit := range units {
					if visit != nil && int(unit)/8%shards == shard { // Runs of 8 share no cache line.
						visit(int(unit), outputs[i], residual)
					}
				}
			}
		},
	}
	err := pass.Run(ctx, src)
	return total, err
}

// startOnSphere returns the directions of the rows of x that have one, and the
// units that Neural Gas places among them.
func startOnSphere(ctx context.Context, x mat.Matrix, units int, seed uint64) (*rows.Source, *rows.Block, error) {
	src, err := rows.Open(x, 0, rows.Space{})
	if err != nil {
		return nil, nil, err
	}
	kept := make([]int, 0, src.Rows)
	pass := rows.Pass[struct{}]{Commit: func(_ *struct{}, b *rows.Block, _ int) {
		for r := range b.Len {
			if slices.ContainsFunc(b.Row(r), func(v float64) bool { return v != 0 }) {
				kept = append(kept, b.Start+r)
			}
		}
	}}
	if err := pass.Run(ctx, src); err != nil {
		return nil, nil, err
	}
	if len(kept) < units {
		return nil, nil, fmt.Errorf("%w: %d rows that are not zero, for %d units", ErrTooFewRows, len(kept), units)
	}
	src.Space.Cosine = true
	if len(kept) < src.Rows {
		src = src.Pick(kept)
	}
	placed, err := NeuralGas{Units: units, Seed: seed, Space: Space(src.Space)}.fit(ctx, src, nil)
	if err != nil {
		return nil, nil, err
	}
	start, err := readUnits(ctx, placed.Units(), 0, src.Space)
	return src, start, err
}
