package topomap

import (
	"cmp"
	"math"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/online"
	"github.com/topomap/topomap/internal/rows"
)

// GrowingGas builds a map from nothing, one pattern at a time, adding units
// where they are needed. It is the Growing Neural Gas of Fritzke (1995), with
// his utility criterion (1997) if Forget is set. With a Resolution it grows
// wherever a pattern is far from all units, which suits a moving sensor.
//
// One goroutine at a time may teach or search it. Any may call Graph, Len, Steps
// and MarshalBinary meanwhile.
type GrowingGas struct {
	stream
	opts GrowingOptions
}

// step learns one pattern. The first two become linked units.
func (g *GrowingGas) step(v []float64) (first, second int64) {
	g.units.Compact()
	if g.units.Len() < 2 {
		return g.firstSteps(v)
	}
	winner, runnerUp := g.units.NearestTwo(v)
	sqDist := g.units.SqDist(winner, v)
	if g.opts.Resolution > 0 && !g.withinResolution(sqDist) && g.makeRoom() {
		winner, _ = g.units.NearestTwo(v) // makeRoom may have removed the winner
		first, second = g.insertAt(v, winner)
	} else {
		first, second = g.units.ID(winner), g.units.ID(runnerUp)
		g.adapt(v, winner, runnerUp, sqDist)
	}
	if g.opts.Resolution == 0 && (g.core.Steps+1)%uint64(g.opts.InsertEvery) == 0 && g.makeRoom() {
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

// adapt adds its squared distance from the pattern to the winner's error, moves it
// and its neighbours, and renews its edge to the runner-up. A unit whose last
// edge expires is removed.
func (g *GrowingGas) adapt(v []float64, winner, runnerUp int, sqDist float64) {
	g.units.AddError(winner, sqDist)
	if g.opts.Forget { // Utility is the error that there would be without the winner, less its own.
		g.units.AddUtility(winner, g.units.SqDist(runnerUp, v)-sqDist)
	}
	g.units.Pull(winner, v, g.opts.WinnerRate)
	g.units.PullNeighbours(winner, v, g.opts.NeighbourRate)
	for _, isolated := range g.units.Hebb(winner, runnerUp, int32(g.opts.MaxAge)) {
		g.core.Remove(int(isolated))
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
	g.core.Inserted(middle, g.units.ID(worst), g.units.ID(neighbour))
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
	leastUseful := g.units.LeastUseful()
	if g.units.Error(g.units.Worst()) <= g.opts.ForgetRatio*g.units.Utility(leastUseful) {
		return false
	}
	g.core.Remove(leastUseful)
	return true
}

// withinResolution reports whether a squared distance is within the resolution.
func (g *GrowingGas) withinResolution(sqDist float64) bool {
	return sqDist <= g.opts.Resolution*g.opts.Resolution
}

// insertAt puts a unit on the pattern, and links it to the nearest other.
func (g *GrowingGas) insertAt(v []float64, nearest int) (first, second int64) {
	unit := g.units.Insert(v)
	g.units.AddUtility(unit, g.units.SqDist(nearest, v))
	g.units.Hebb(unit, nearest, int32(g.opts.MaxAge))
	g.core.Inserted(unit, g.units.ID(nearest), online.NoUnit)
	return g.units.ID(unit), g.units.ID(nearest)
}

// firstSteps learns a pattern while there are too few units for a pair.
func (g *GrowingGas) firstSteps(v []float64) (first, second int64) {
	if g.units.Len() == 0 {
		unit := g.units.Insert(v)
		g.core.Inserted(unit, online.NoUnit, online.NoUnit)
		return g.units.ID(unit), online.NoUnit
	}
	only := int(g.units.Nearest(v, 1)[0])
	if g.opts.Resolution > 0 && g.withinResolution(g.units.SqDist(only, v)) {
		g.units.Pull(only, v, g.opts.WinnerRate)
		return g.units.ID(only), online.NoUnit
	}
	return g.insertAt(v, only)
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
	// map then grows with the area covered, and keeps what it has left behind.
	//
	// The first units in a new area are far apart, and their edges may cross a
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
	// SkipNaN and SkipInf have Learn and Clear pass over rows that hold a NaN or
	// an infinity, rather than refuse the frame. A range sensor may give both.
	SkipNaN, SkipInf bool
}

// NewGrowingGas returns a learner with no units, for patterns of dim columns.
// opts may be nil.
func NewGrowingGas(dim int, opts *GrowingOptions) (*GrowingGas, error) {
	o := cmp.Or(opts, &GrowingOptions{}).withDefaults()
	in := online.Input{Cols: dim, Space: rows.Space(o.Space).Clone(), Skip: skipOf(o.SkipNaN, o.SkipInf)}
	o.Space = Space{} // The caller's slice is not kept.
	if err := cmp.Or(in.Check(), o.check()); err != nil {
		return nil, err
	}
	g := new(GrowingGas)
	g.start(o, in, online.NewCheckpoint(online.EmptyState(), o.Seed))
	return g, nil
}

func (g *GrowingGas) start(o GrowingOptions, in online.Input, at *online.Checkpoint) {
	g.opts, g.resolution = o, o.Resolution
	g.units = g.core.Start(online.Rule{Step: g.step, Cost: g.cost}, in, at)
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
		fault.CheckCount("GrowingOptions.MaxUnits", o.MaxUnits, 2, online.MaxUnits),
		fault.CheckCount("GrowingOptions.InsertEvery", o.InsertEvery, 1, math.MaxInt),
		fault.CheckPositive("GrowingOptions.Resolution", cmp.Or(o.Resolution, 1)),
		fault.CheckPositive("GrowingOptions.ForgetRatio", o.ForgetRatio),
		fault.CheckFraction("GrowingOptions.WinnerRate", o.WinnerRate),
		fault.CheckFraction("GrowingOptions.NeighbourRate", o.NeighbourRate),
		fault.CheckCount("GrowingOptions.MaxAge", o.MaxAge, 1, online.MaxAge),
		fault.CheckFraction("GrowingOptions.SplitError", o.SplitError),
	)
}

// cost estimates the most units after some steps, and the most that a step will move.
func (g *GrowingGas) cost(steps int) (units, moved int) {
	if g.opts.Resolution == 0 {
		steps = steps/g.opts.InsertEvery + 1
	}
	units = g.units.Len() + min(steps, g.opts.MaxUnits-g.units.Len())
	// Units have more neighbours in more dimensions.
	return units, min(units, 4*g.core.Cols, 64)
}

// MarshalBinary returns the learner's settings and whole state, in a form that
// every later release opens, on any platform.
func (g *GrowingGas) MarshalBinary() ([]byte, error) {
	if g == nil {
		return nil, online.ErrZero
	}
	return g.core.Marshal(container.GrowingGas, g.opts.saved())
}

// UnmarshalBinary loads what [GrowingGas.MarshalBinary] returned into a zero
// GrowingGas, which then goes on exactly as the saved one would.
func (g *GrowingGas) UnmarshalBinary(data []byte) error {
	if g == nil || g.units != nil {
		return errInUse
	}
	var o GrowingOptions
	in, at, err := online.Unmarshal(data, container.GrowingGas, o.saved(), func(units int) error {
		return cmp.Or(o.check(), fault.CheckCount("units", units, 0, o.MaxUnits))
	})
	if err == nil {
		g.start(o, in, at)
	}
	return err
}

// saved lists the settings in their saved order. The stream saves the others.
func (o *GrowingOptions) saved() []any {
	return []any{
		&o.MaxUnits, &o.InsertEvery, &o.Resolution, &o.Forget, &o.ForgetRatio,
		&o.WinnerRate, &o.NeighbourRate, &o.MaxAge, &o.Decay, &o.SplitError,
	}
}
