package topomap

import (
	"cmp"
	"math"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/online"
)

// OnlineGas moves a fixed number of units, one pattern at a time, by the
// sequential Neural Gas rule of Martinetz, Berkovich and Schulten (1993). It
// links them by the competitive Hebb rule as they move, with edges that age:
// the topology representing network of Martinetz and Schulten (1994).
//
// One goroutine at a time may teach or search it. Any may call Graph, Len, Steps
// and MarshalBinary meanwhile. For data that is all at hand, see [Learn].
type OnlineGas struct {
	stream
	opts OnlineOptions
}

// step moves the unit of rank k, where the nearest has rank 0, by
//
//	Δw = ε·exp(−k/λ)·(v − w),
//
// and then renews the edge between the two units that were nearest.
func (g *OnlineGas) step(v []float64) (first, second int64) {
	rate, lambda := g.schedule()
	moved := g.ranks(lambda)
	ranked := g.units.Nearest(v, max(moved, 2))
	falloff := math.Exp(-1 / lambda)
	for _, unit := range ranked[:moved] {
		g.units.Pull(int(unit), v, rate)
		rate *= falloff
	}
	winner, runnerUp := int(ranked[0]), int(ranked[1])
	if !g.opts.NoEdges {
		g.units.Hebb(winner, runnerUp, int32(g.opts.MaxAge))
	}
	return g.units.ID(winner), g.units.ID(runnerUp)
}

// schedule returns the rate ε and the range λ for the next step. Each falls
// geometrically, and then keeps its final value.
func (g *OnlineGas) schedule() (rate, lambda float64) {
	o := &g.opts
	if g.core.Steps >= uint64(o.Steps) {
		return o.EndRate, o.EndRange
	}
	done := float64(g.core.Steps) / float64(o.Steps)
	between := func(start, end float64) float64 {
		return math.Exp((1-done)*math.Log(start) + done*math.Log(end))
	}
	return between(o.StartRate, o.EndRate), between(o.StartRange, o.EndRange)
}

// ranks returns the number of ranks whose weight exp(−k/λ) is at least 1e-6.
func (g *OnlineGas) ranks(lambda float64) int {
	return int(min(6*math.Ln10*lambda+1, float64(g.units.Len())))
}

// OnlineOptions are the settings of an [OnlineGas]. Each zero field means its default.
type OnlineOptions struct {
	// Steps is the length of the schedule, over which the rate and the range
	// go geometrically from their start to their end. Learning then goes on at
	// the end values. The default is 200 steps for each unit.
	Steps int
	// StartRate and EndRate are ε, the fraction of the way to a pattern that
	// the nearest unit moves; at most 1. The defaults are 0.5 and 0.005. A
	// higher EndRate follows changing data sooner, and jitters more.
	StartRate, EndRate float64
	// StartRange and EndRange are λ: the unit of rank k moves exp(−k/λ) times
	// as far as the nearest. Ranks for which that is below 1e-6 stay still, so
	// a step moves about 14λ units. The defaults are 10, or half the number of
	// units if that is less, and 0.01. To carry on from units that are already
	// well placed, set the start of the rate and of the range to their end.
	StartRange, EndRange float64
	// MaxAge is the number of patterns that an edge's two units may win without
	// choosing it, before it is removed. The default is 88. math.MaxInt keeps edges.
	MaxAge int
	// NoEdges leaves the units unlinked.
	NoEdges bool
	// Seed fixes the order in which Learn takes a frame's rows.
	Seed uint64
	// SkipNaN and SkipInf have Learn and Clear pass over rows that hold a NaN or
	// an infinity, rather than refuse the frame. A range sensor may give both.
	SkipNaN, SkipInf bool
}

// NewOnlineGas returns a learner with the units of start, of which there must
// be at least two, and no edges. It keeps the [Space], the column names and the
// unit IDs of start. opts may be nil.
func NewOnlineGas(start *Codebook, opts *OnlineOptions) (*OnlineGas, error) {
	if err := start.checkK(2); err != nil {
		return nil, err
	}
	o := cmp.Or(opts, &OnlineOptions{}).withDefaults(start.Len())
	if err := o.check(); err != nil {
		return nil, err
	}
	state, err := online.StateOf(start.index.Units, start.ids)
	if err != nil {
		return nil, err
	}
	in := online.Input{Cols: start.Dim(), Space: start.space, Columns: start.columns, Skip: skipOf(o.SkipNaN, o.SkipInf)}
	g := new(OnlineGas)
	g.start(o, in, online.NewCheckpoint(state, o.Seed))
	return g, nil
}

func (g *OnlineGas) start(o OnlineOptions, in online.Input, at *online.Checkpoint) {
	g.opts = o
	g.units = g.core.Start(online.Rule{Step: g.step, Cost: g.cost, MinUnits: 2}, in, at)
}

func (o OnlineOptions) withDefaults(units int) OnlineOptions {
	o.Steps = cmp.Or(o.Steps, 200*min(units, online.MaxUnits))
	o.StartRate, o.EndRate = cmp.Or(o.StartRate, 0.5), cmp.Or(o.EndRate, 0.005)
	o.StartRange, o.EndRange = cmp.Or(o.StartRange, min(10, float64(units)/2)), cmp.Or(o.EndRange, 0.01)
	o.MaxAge = min(cmp.Or(o.MaxAge, defaultMaxAge), online.MaxAge)
	return o
}

func (o OnlineOptions) check() error {
	return cmp.Or(
		fault.CheckCount("OnlineOptions.Steps", o.Steps, 1, math.MaxInt),
		fault.CheckFraction("OnlineOptions.StartRate", o.StartRate),
		fault.CheckFraction("OnlineOptions.EndRate", o.EndRate),
		fault.CheckPositive("OnlineOptions.StartRange", o.StartRange),
		fault.CheckPositive("OnlineOptions.EndRange", o.EndRange),
		fault.CheckCount("OnlineOptions.MaxAge", o.MaxAge, 1, online.MaxAge),
	)
}

// cost returns the number of units, and the most that a step will move.
func (g *OnlineGas) cost(int) (units, moved int) {
	_, lambda := g.schedule()
	return g.units.Len(), g.ranks(max(lambda, g.opts.EndRange))
}

// MarshalBinary returns the learner's settings and whole state, in a form that
// every later release opens, on any platform.
func (g *OnlineGas) MarshalBinary() ([]byte, error) {
	if g == nil {
		return nil, online.ErrZero
	}
	return g.core.Marshal(container.OnlineGas, g.opts.saved())
}

// UnmarshalBinary loads what [OnlineGas.MarshalBinary] returned into a zero
// OnlineGas, which then goes on exactly as the saved one would.
func (g *OnlineGas) UnmarshalBinary(data []byte) error {
	if g == nil || g.units != nil {
		return errInUse
	}
	var o OnlineOptions
	in, at, err := online.Unmarshal(data, container.OnlineGas, o.saved(), func(units int) error {
		return cmp.Or(o.check(), fault.CheckCount("units", units, 2, online.MaxUnits))
	})
	if err == nil {
		g.start(o, in, at)
	}
	return err
}

// saved lists the settings in their saved order. The stream saves the others.
func (o *OnlineOptions) saved() []any {
	return []any{&o.Steps, &o.StartRate, &o.EndRate, &o.StartRange, &o.EndRange, &o.MaxAge, &o.NoEdges}
}
