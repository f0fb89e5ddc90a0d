package topomap

import (
	"cmp"
	"math"

	"github.com/topomap/topomap/internal/online"
	"github.com/topomap/topomap/internal/rows"
)

// GrowingGas builds a map from nothing, one pattern at a time, adding units
// where they are needed. It is the Growing Neural Gas of Fritzke (1995), with
// his utility criterion (1997) if Forget is set. With a Resolution it grows
// wherever a pattern is far from all units, which suits a moving sensor.
//
// One goroutine at a time may teach it. Any may call Graph, Len, Steps and
// MarshalBinary meanwhile.
type GrowingGas struct {
	stream
	opts GrowingOptions
}

// step learns one pattern. The first two become linked units.
func (g *GrowingGas) step(v []float64) (first, second UnitID) {
	g.units.Tidy()
	if g.units.Len() < 2 {
		return g.found(v)
	}
	winner, runnerUp := g.units.NearestTwo(v)
	miss := g.units.SqDist(winner, v)
	if g.opts.Resolution > 0 && !g.resolves(miss) && g.makeRoom() {
		winner, _ = g.units.NearestTwo(v) // the old one may have made the room
		first, second = g.settle(v, winner)
	} else {
		first, second = g.id(winner), g.id(runnerUp)
		g.adapt(v, winner, runnerUp, miss)
	}
	if g.opts.Resolution == 0 && (g.steps+1)%uint64(g.opts.InsertEvery) == 0 && g.makeRoom() {
		g.split()
	}
	g.units.Decay(g.decay())
	return first, second
}

// decay returns the fraction of each error and utility that a step takes away.
func (g *GrowingGas) decay() float64 {
	if g.opts.Decay == 0 {
		return 0.1 / float64(g.units.Len())
	}
	return g.opts.Decay
}

// adapt charges the winner for its squared distance from the pattern, moves it
// and its neighbours, and renews its edge to the runner-up. A unit whose last
// edge expires is removed.
func (g *GrowingGas) adapt(v []float64, winner, runnerUp int, miss float64) {
	g.units.AddError(winner, miss)
	if g.opts.Forget { // Utility is the error that there would be without the winner, less its own.
		g.units.AddUtility(winner, g.units.SqDist(runnerUp, v)-miss)
	}
	g.units.Pull(winner, v, g.opts.WinnerRate)
	g.units.PullNeighbours(winner, v, g.opts.NeighbourRate)
	for _, lonely := range g.units.Hebb(winner, runnerUp, int32(g.opts.MaxAge)) {
		g.remove(int(lonely))
	}
}

// split puts a unit halfway along the edge from the unit with the greatest
// error to its neighbour with the greatest error, and lowers both errors.
func (g *GrowingGas) split() {
	units := g.units
	worst := units.Worst()
	neighbour := units.WorstNeighbour(worst)
	middle := units.InsertBetween(worst, neighbour)
	units.Unlink(worst, neighbour)
	units.Link(worst, middle)
	units.Link(neighbour, middle)
	units.ScaleError(worst, g.opts.SplitError)
	units.ScaleError(neighbour, g.opts.SplitError)
	units.Inherit(middle, worst, neighbour)
	g.inserted(middle, g.id(worst), g.id(neighbour))
}

// makeRoom reports whether there is room for a unit. A full map that forgets
// gives up its least useful unit, if the greatest error outweighs that utility.
func (g *GrowingGas) makeRoom() bool {
	if g.units.Len() < g.opts.MaxUnits {
		return true
	}
	if !g.opts.Forget {
		return false
	}
	idle := g.units.LeastUseful()
	if g.units.Error(g.units.Worst()) <= g.opts.ForgetRatio*g.units.Utility(idle) {
		return false
	}
	g.remove(idle)
	return true
}

// resolves reports whether a squared distance is within the resolution.
func (g *GrowingGas) resolves(sqDist float64) bool {
	return sqDist <= g.opts.Resolution*g.opts.Resolution
}

// settle puts a unit on the pattern, and links it to the nearest other.
func (g *GrowingGas) settle(v []float64, nearest int) (first, second UnitID) {
	unit := g.units.Insert(v)
	g.units.AddUtility(unit, g.units.SqDist(nearest, v))
	g.units.Hebb(unit, nearest, int32(g.opts.MaxAge))
	g.inserted(unit, g.id(nearest), NoUnit)
	return g.id(unit), g.id(nearest)
}

// found learns a pattern while there are too few units for a pair.
func (g *GrowingGas) found(v []float64) (first, second UnitID) {
	if g.units.Len() == 0 {
		unit := g.units.Insert(v)
		g.inserted(unit, NoUnit, NoUnit)
		return g.id(unit), NoUnit
	}
	only := int(g.units.Nearest(v, 1)[0])
	if g.opts.Resolution > 0 && g.resolves(g.units.SqDist(only, v)) {
		g.units.Pull(only, v, g.opts.WinnerRate)
		return g.id(only), NoUnit
	}
	return g.settle(v, only)
}

// GrowingOptions are the settings of a [GrowingGas]. Each zero field means its default.
type GrowingOptions struct {
	// MaxUnits is the size at which the map stops growing, from 2 to 4,194,304.
	// The default is 1,000, or with a Resolution that upper limit.
	MaxUnits int
	// InsertEvery is the number of steps between new units. The default is 100.
	// It has no effect with a Resolution.
	InsertEvery int
	// Resolution, if set, is a distance in the Space. A pattern that is farther
	// than this from every unit becomes a unit, and no others are inserted. The
	// map then grows with the ground covered, and keeps what it has left behind.
	//
	// The first units on new ground are far apart, and their edges may cross a
	// wall. Snapshots leave out an edge that is over three times the resolution
	// and three times the shortest edge at each end, unless that splits the map.
	Resolution float64
	// Forget lets a full map follow data that moves away. Whenever a unit is
	// due, the least useful one is removed to make room for it, provided that
	// the greatest error is over ForgetRatio times its utility. MaxUnits must
	// be at least 3.
	Forget bool
	// ForgetRatio is Fritzke's k. The default is 3; a higher one forgets less readily.
	ForgetRatio float64

	// WinnerRate and NeighbourRate are the fractions of the way to a pattern
	// that the nearest unit and those linked to it move; at most 1. The defaults
	// are 0.05 and 0.0006.
	WinnerRate, NeighbourRate float64
	// MaxAge is the number of patterns that an edge's two units may win without
	// choosing it, before it is removed. The default is 88. math.MaxInt keeps edges.
	MaxAge int
	// Decay is the fraction of every error and utility that is lost at each
	// step; below 1. The default is 0.1 over the number of units at the time, so
	// that a unit remembers about its last ten patterns in a map of any size.
	Decay float64
	// SplitError is the fraction of their errors that two units keep when a unit
	// is put between them; at most 1. The default is 0.5.
	SplitError float64

	// Space says how distance is measured.
	Space Space
	// Seed fixes the order in which Learn takes a frame's rows.
	Seed uint64
	// SkipNaN has Learn pass over rows that hold a NaN, rather than refuse the frame.
	SkipNaN bool
}

// NewGrowingGas returns a learner with no units, for patterns of dim columns.
// opts may be nil.
func NewGrowingGas(dim int, opts *GrowingOptions) (*GrowingGas, error) {
	g := &GrowingGas{opts: cmp.Or(opts, &GrowingOptions{}).withDefaults()}
	in := inputs{cols: dim, space: rows.Space(g.opts.Space).Clone(), skipNaN: g.opts.SkipNaN}
	g.opts.Space = Space{} // The caller's slice is not kept.
	if err := cmp.Or(in.check(), g.opts.check()); err != nil {
		return nil, err
	}
	g.begin(g, in, newMoment(online.Initial(nil, dim), g.opts.Seed))
	return g, nil
}

func (o GrowingOptions) withDefaults() GrowingOptions {
	if o.Resolution > 0 {
		o.MaxUnits = cmp.Or(o.MaxUnits, online.MaxUnits)
	}
	o.MaxUnits, o.InsertEvery = cmp.Or(o.MaxUnits, 1000), cmp.Or(o.InsertEvery, 100)
	o.ForgetRatio = cmp.Or(o.ForgetRatio, 3)
	o.WinnerRate, o.NeighbourRate = cmp.Or(o.WinnerRate, 0.05), cmp.Or(o.NeighbourRate, 0.0006)
	o.MaxAge = min(cmp.Or(o.MaxAge, defaultMaxAge), online.MaxAge)
	o.SplitError = cmp.Or(o.SplitError, 0.5)
	return o
}

func (o GrowingOptions) check() error {
	switch {
	case o.Forget && o.MaxUnits == 2:
		return &SettingError{Field: "GrowingOptions.MaxUnits", Value: o.MaxUnits, Want: "at least 3 with Forget"}
	case !(o.Decay >= 0 && o.Decay < 1):
		return &SettingError{Field: "GrowingOptions.Decay", Value: o.Decay, Want: "above 0 and below 1"}
	}
	return cmp.Or(
		checkCount("GrowingOptions.MaxUnits", o.MaxUnits, 2, online.MaxUnits),
		checkCount("GrowingOptions.InsertEvery", o.InsertEvery, 1, math.MaxInt),
		checkPositive("GrowingOptions.Resolution", cmp.Or(o.Resolution, 1)),
		checkPositive("GrowingOptions.ForgetRatio", o.ForgetRatio),
		checkFraction("GrowingOptions.WinnerRate", o.WinnerRate),
		checkFraction("GrowingOptions.NeighbourRate", o.NeighbourRate),
		checkCount("GrowingOptions.MaxAge", o.MaxAge, 1, online.MaxAge),
		checkFraction("GrowingOptions.SplitError", o.SplitError),
	)
}

func (g *GrowingGas) fewestUnits() int { return 0 }

func (g *GrowingGas) shown(state *online.State) []online.Edge {
	if g.opts.Resolution == 0 {
		return state.Edges
	}
	return state.WithoutShortcuts(g.cols, g.opts.Resolution)
}

func (g *GrowingGas) load(steps int) (units, moved int) {
	if g.opts.Resolution == 0 {
		steps = steps/g.opts.InsertEvery + 1
	}
	units = g.units.Len() + min(steps, g.opts.MaxUnits-g.units.Len())
	// Units have more neighbours in more dimensions.
	return units, min(units, 4*g.cols, 64)
}
