package topomap

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/coder"
	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/kernel"
	"github.com/topomap/topomap/internal/rows"
)

// A WinningCoder turns a pattern into a sparse code: a few winning units, each
// with a non-negative output. It follows chapter 3 of Lappalainen, "A
// Computationally Efficient Algorithm for Finding Sparse Codes" (1996).
//
// The formulas are rebuilt from the thesis's prose, and the form of equation
// 3.7 is this package's choice. docs/coder.md says how sure each step is.
//
// A WinningCoder is immutable and safe for concurrent use.
type WinningCoder struct {
	equations
	core *coder.Dictionary // nil in a zero value
}

// equations has a method for each step from a pattern to its code. In them
//
//	w_i   is a weight vector, of length 1,
//	p_i   = w_i·x is the projection of the pattern x on it,
//	c_ij  = w_i·w_j is the correlation of two units, and
//	η_i   is a winning strength, from 0 to 1.
type equations struct {
	alpha float64
	stage Stage
}

// encode finds the code of x, and leaves it in the contest.
func (e equations) encode(contest *coder.Contest, x []float64) {
	p := e.selectWinners(contest, x)
	if len(p) == 0 {
		return
	}
	e.winningRatios(contest)
	strengths := e.preliminaryStrengths(contest)
	if e.stage != Preliminary {
		e.firstCorrection(strengths)
	}
	if e.stage == SecondCorrection {
		e.secondCorrection(contest, strengths, p)
	}
	e.output(contest, strengths, p)
}

// selectWinners visits the units with p_i > τ by falling p_i. Each wins unless
// an earlier winner j leaves it nothing to explain:
//
//	p_i ≤ c_ij·p_j + τ.
//
// The margin τ keeps rounding from making winners. It returns their p_i.
func (e equations) selectWinners(contest *coder.Contest, x []float64) (p []float64) {
	tau := 1e-12 * length(x)
	contest.Start(tau)
	for contest.Open() {
		contest.AdmitLeader()
	}
	return contest.Projections
}

// winningRatios is equation 3.6: the best strength for winner i if only winner
// j competed with it,
//
//	r_ij = (1 − c_ij·p_j/p_i) / (1 − c_ij²),  or 1 if c_ij ≤ 0.
//
// Each of two winners has passed the other's test, so 0 < r_ij ≤ 1. The ratios
// are kept in the form in which equation 3.7 uses them:
//
//	α·(1/r_ij − 1) = α·c_ij·(p_j − c_ij·p_i) / (p_i − c_ij·p_j).
func (e equations) winningRatios(contest *coder.Contest) {
	contest.Pair(e.alpha)
}

// preliminaryStrengths solves equation 3.7, in which each winner is held back
// by the others as far as they are strong themselves:
//
//	η′_i = 1 / (1 + α·Σ_{j≠i} η′_j·(1/r_ij − 1)).
func (e equations) preliminaryStrengths(contest *coder.Contest) []float64 {
	return contest.Solve()
}

// firstCorrection turns η′ into η″. For n nearly parallel units, equally far
// from the pattern, every r_ij is ½ and equation 3.7 becomes equation 3.9,
//
//	η′·(1 + α·(n − 1)·η′) = 1.
//
// Their best strength is 1/n, and solving for that gives equation 3.10,
//
//	η″ = α·η′² / (α·η′² + 1 − η′).
func (e equations) firstCorrection(strengths []float64) {
	for i, eta := range strengths {
		square := e.alpha * eta * eta
		strengths[i] = square / (square + (1 - eta))
	}
}

// secondCorrection turns η″ into η. Equation 3.11 projects the reconstruction
// so far on each winner, which would give back p_i if it were the best one:
//
//	p̂_i = Σ_j c_ij·η″_j·p_j.
//
// Equation 3.12 makes up the difference, once:
//
//	η_i = η″_i·p_i / p̂_i.
//
// Negative correlations can take p̂_i to zero and below. No unit outputs more
// than it would alone, so η_i is at most 1.
func (e equations) secondCorrection(contest *coder.Contest, strengths, p []float64) {
	y := e.output(contest, strengths, p)
	for i, reprojection := range contest.Reproject(y) {
		strengths[i] = 1
		if reprojection > y[i] {
			strengths[i] = y[i] / reprojection
		}
	}
}

// output is equation 3.5,
//
//	y_i = η_i·p_i.
//
// [WinningCoder.Decode] reconstructs the pattern from these, by equation 3.8.
func (e equations) output(contest *coder.Contest, strengths, p []float64) []float64 {
	contest.Outputs = append(contest.Outputs[:0], strengths...)
	floats.Mul(contest.Outputs, p)
	return contest.Outputs
}

// length returns ‖x‖.
func length(x []float64) float64 {
	if square := kernel.SumSquares(x); square > 0x1p-900 {
		return math.Sqrt(square)
	}
	return floats.Norm(x, 2) // Slower, but safe from underflow.
}

// A Stage is the last step that a [WinningCoder] applies to the strengths.
// The winners are the same at every stage.
type Stage int

// The stages, from the last to the first.
const (
	SecondCorrection Stage = iota // equation 3.12, which reconstructs best
	FirstCorrection               // equation 3.10
	Preliminary                   // equation 3.7, uncorrected
)

// CoderOptions are the settings of a [WinningCoder]. Winners, Steps and Seed are
// for [LearnCoder], which learns with both corrections whatever the Stage.
type CoderOptions struct {
	// Alpha, from 0.001 to 100, is how strongly the winners inhibit each other.
	// More gives the leading winners a greater share, and changes the error of
	// the reconstruction little. Zero means 1.
	Alpha float64
	// Stage stops the coder early. The zero value applies both corrections.
	Stage Stage

	// Winners is the most winners that a row should have on average. More allow
	// less error, and +Inf turns off the pull that holds them down. Zero means
	// 17% more than the starting units have. A number far below theirs may be
	// out of reach; fewer units then give fewer winners.
	Winners float64
	// Steps is the number of steps of descent. Zero means 300.
	Steps int
	// Seed fixes every random choice. Zero is a seed like any other.
	Seed uint64
}

// checked returns the options with their defaults filled in.
func (o *CoderOptions) checked() (CoderOptions, error) {
	opts := *cmp.Or(o, &CoderOptions{})
	opts.Alpha = cmp.Or(opts.Alpha, 1)
	switch {
	case !(opts.Alpha >= 0.001 && opts.Alpha <= 100):
		return opts, &SettingError{Field: "CoderOptions.Alpha", Value: opts.Alpha, Want: "0.001 to 100"}
	case opts.Stage < SecondCorrection || opts.Stage > Preliminary:
		return opts, &SettingError{Field: "CoderOptions.Stage", Value: int(opts.Stage), Want: "SecondCorrection, FirstCorrection or Preliminary"}
	case opts.Winners != 0 && !(opts.Winners >= 1):
		return opts, &SettingError{Field: "CoderOptions.Winners", Value: opts.Winners, Want: "at least 1, or 0 for the default"}
	case opts.Steps < 0:
		return opts, &SettingError{Field: "CoderOptions.Steps", Value: opts.Steps, Want: "at least 0"}
	}
	return opts, nil
}

// NewWinningCoder returns a coder whose weight vectors are the rows of units,
// scaled to length 1. A zero row is an error. Of rows with the same direction
// only the first ever wins. opts may be nil.
func NewWinningCoder(units mat.Matrix, opts *CoderOptions) (*WinningCoder, error) {
	settings, err := opts.checked()
	if err != nil {
		return nil, err
	}
	weights, err := readUnits(context.Background(), units, 0, rows.Space{Cosine: true})
	if err != nil {
		return nil, err
	}
	return newWinningCoder(context.Background(), weights, settings)
}

// newWinningCoder keeps weights, whose rows have length 1.
func newWinningCoder(ctx context.Context, weights *rows.Block, opts CoderOptions) (*WinningCoder, error) {
	e := equations{opts.Alpha, opts.Stage}
	core, err := coder.New(ctx, weights, e.encode, coder.DefaultLimits(weights))
	if err != nil {
		return nil, err
	}
	return &WinningCoder{e, core}, nil
}

// Len returns the number of units.
func (c *WinningCoder) Len() int { return c.weights().Len }

// Dim returns the number of columns.
func (c *WinningCoder) Dim() int { return c.weights().Cols }

// Units returns a copy of the weight vectors, one to a row, each of length 1.
func (c *WinningCoder) Units() *mat.Dense {
	if c.Len() == 0 {
		return new(mat.Dense)
	}
	return mat.DenseCopyOf(c.weights().Dense())
}

// weights returns the weight vectors, of which a zero WinningCoder has none.
func (c *WinningCoder) weights() *rows.Block {
	if c == nil || c.core == nil {
		return &rows.Block{}
	}
	return c.core.Units
}

// checkMade reports whether c came from a constructor or has been loaded.
func (c *WinningCoder) checkMade() error {
	if c.Len() == 0 {
		return fmt.Errorf("%w: the coder is empty", ErrTooFewUnits)
	}
	return nil
}

// coderVersion is the newest saved form of a coder. docs/format.md describes it.
const coderVersion = 1

// MarshalBinary returns the weight vectors, α and the stage, in a form that
// every later release opens, on any platform.
func (c *WinningCoder) MarshalBinary() ([]byte, error) {
	if err := c.checkMade(); err != nil {
		return nil, err
	}
	e := container.NewEncoder(container.Coder, coderVersion)
	e.Int(c.Dim())
	e.Floats(c.Units().RawMatrix().Data)
	e.Float(c.alpha)
	e.Int(int(c.stage))
	return e.Seal(), nil
}

// UnmarshalBinary loads what [WinningCoder.MarshalBinary] returned into a zero
// WinningCoder, which then gives the same codes as the saved one.
func (c *WinningCoder) UnmarshalBinary(data []byte) error {
	if c == nil || c.core != nil {
		return errInUse
	}
	return container.Load(c, data, container.Coder, coderVersion, decodeCoder)
}

// decodeCoder is like NewWinningCoder, but checks the weight vectors' lengths.
// Scaling them again could change their last bits.
func decodeCoder(d *container.Decoder) (*WinningCoder, error) {
	cols, values := d.Int(), d.Floats()
	if cols < 1 || len(values) == 0 || len(values)%cols != 0 {
		return nil, fmt.Errorf("%d values are not units of %d columns", len(values), cols)
	}
	opts, err := (&CoderOptions{Alpha: d.Float(), Stage: Stage(d.Int())}).checked()
	if err != nil {
		return nil, err
	}
	weights, err := readUnits(context.Background(), mat.NewDense(len(values)/cols, cols, values), 0, rows.Space{})
	if err != nil {
		return nil, err
	}
	for unit := range weights.Len {
		if l := length(weights.Row(unit)); math.Abs(l-1) > 1e-9 {
			return nil, fmt.Errorf("unit %d has length %g, want 1", unit, l)
		}
	}
	return newWinningCoder(context.Background(), weights, opts)
}
