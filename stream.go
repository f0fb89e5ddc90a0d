package topomap

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/moving"
	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// NoUnit stands where there is no unit to name.
const NoUnit UnitID = -1

// ErrNoUnit reports an ID that names no living unit.
var ErrNoUnit = errors.New("topomap: no such unit")

var errZeroLearner = fmt.Errorf("%w: the learner is a zero value, neither made nor loaded", ErrSetting)

// A Change is the insertion or removal of a unit by an online learner.
type Change struct {
	Unit    UnitID
	Removed bool
	// Parents are the two units between which a new one was put. A unit that was
	// put on a pattern has the nearest, if any, as its first. The rest are NoUnit.
	Parents [2]UnitID
}

// A rule is what sets one online learner apart from the other.
type rule interface {
	// step learns a pattern that is in the space.
	step(v []float64) (first, second UnitID)
	// load returns about the most units that any of the next steps will search, and move.
	load(steps int) (units, moved int)
	// fewestUnits returns the number of units that the rule cannot do without.
	fewestUnits() int
}

// stream is what the online learners share: the units, the way in for patterns
// and frames, and the ways out for snapshots and changes.
type stream struct {
	rule rule
	inputs

	// The teacher holds mu to write the next fields, except while before is set.
	// Other goroutines then read that instead.
	mu     sync.Mutex
	before *moment // the start of the long frame that is being learned
	units  *moving.Store
	steps  uint64
	random rand.PCG

	pattern []float64
	notices notices
}

// inputs says what patterns are like, and how they are read.
type inputs struct {
	cols    int
	space   rows.Space
	columns []string
	skipNaN bool
}

func (in inputs) check() error {
	if err := checkCount("dim, the number of columns,", in.cols, 1, rows.MaxCols); err != nil {
		return err
	}
	if in.columns != nil && len(in.columns) != in.cols {
		return &DimensionError{What: "column names", Got: len(in.columns), Want: in.cols}
	}
	return in.space.Check(in.cols)
}

// A moment is an immutable copy of all that learning changes.
type moment struct {
	state  *moving.State
	steps  uint64
	random rand.PCG
}

func newMoment(state *moving.State, seed uint64) *moment {
	const sequence = 0x73687566666c65 // "shuffle", apart from other uses of the same seed
	return &moment{state: state, random: *rand.NewPCG(seed, sequence)}
}

// initialState returns the units of c, in its space.
func (c *Codebook) initialState() (*moving.State, error) {
	if c.Len() > moving.MaxUnits {
		return nil, fmt.Errorf("%w: %d units, and the limit for an online learner is %d", ErrTooLarge, c.Len(), moving.MaxUnits)
	}
	src, err := c.open(c.units.Dense())
	if err != nil {
		return nil, err
	}
	units, err := src.All()
	if err != nil {
		return nil, err
	}
	state := moving.Initial(mat.DenseCopyOf(units.Dense()).RawMatrix().Data, c.Dim())
	for unit, id := range c.ids {
		state.Units[unit].ID, state.NextID = int64(id), int64(id)+1
	}
	return state, nil
}

func (s *stream) begin(r rule, in inputs, m *moment) {
	s.rule, s.inputs, s.pattern = r, in, make([]float64, rows.Stride(in.cols))
	s.restore(m)
}

func (s *stream) restore(m *moment) {
	s.units, s.steps, s.random = moving.New(m.state, s.cols, s.space.Cosine), m.steps, m.random
}

// now returns the learner as its last finished call left it. The caller holds mu.
func (s *stream) now() *moment {
	if s.before != nil {
		return s.before
	}
	return &moment{s.units.State(), s.steps, s.random}
}

func (s *stream) id(unit int) UnitID { return UnitID(s.units.ID(unit)) }

// Observe learns one pattern, and returns the two units that were nearest to
// it, the nearer first. A pattern that becomes a unit is its own nearest, and
// second is [NoUnit] while there is no other. A bad pattern changes nothing.
// Observe allocates only to make room for new units and edges.
func (s *stream) Observe(v mat.Vector) (first, second UnitID, err error) {
	if s.rule == nil {
		return NoUnit, NoUnit, errZeroLearner
	}
	if err := rows.Vector(s.pattern, v, s.cols, s.space); err != nil {
		return NoUnit, NoUnit, err
	}
	s.mu.Lock()
	first, second = s.rule.step(s.pattern[:s.cols])
	s.steps++
	s.mu.Unlock()
	s.notices.deliver()
	return first, second, nil
}

// Learn takes one step for each row of frame. Sensors deliver neighbouring
// points together, which would drag the units along, so the rows are taken in
// an order drawn from the seed.
//
// A frame is learned whole or not at all: after an error, a cancelled context
// included, the learner is as it was and has announced no change. With SkipNaN,
// a frame in which every row is skipped is no error.
func (s *stream) Learn(ctx context.Context, frame mat.Matrix) error {
	if s.rule == nil {
		return errZeroLearner
	}
	src, order, err := s.usableRows(ctx, frame)
	if err != nil || len(order) == 0 {
		return err
	}
	if quick := s.quickSteps(len(order)); len(order) > min(quick, 4*s.units.Len()+256) {
		err = s.learnLong(ctx, src, order, quick)
	} else {
		// A way back would cost much beside so few steps, which end before a
		// cancellation needs to be noticed.
		s.mu.Lock()
		err = s.learnRows(context.WithoutCancel(ctx), "", src, order, quick)
		s.mu.Unlock()
		rows.Report(ctx, "learning", len(order), len(order))
	}
	s.notices.deliver()
	return err
}

// usableRows checks a frame, and lists the rows that are to be learned.
func (s *stream) usableRows(ctx context.Context, frame mat.Matrix) (src *rows.Source, order []int, err error) {
	if src, err = rows.Open(frame, s.cols, s.space); err != nil {
		return nil, nil, err
	}
	var check rows.Pass[struct{}]
	if s.skipNaN {
		if order, err = src.Complete(ctx); err != nil || len(order) == 0 {
			return nil, nil, err
		}
		return src, order, check.Run(ctx, src.Pick(order))
	}
	order = make([]int, src.Rows)
	for row := range order {
		order[row] = row
	}
	return src, order, check.Run(ctx, src)
}

// quickSteps returns about how many of the next steps take 10 ms at the most.
func (s *stream) quickSteps(steps int) int {
	units, moved := s.rule.load(steps)
	cols := float64(s.cols)
	searched := min(float64(units), 16*math.Exp2(cols)) // An index helps less with every column.
	nanoseconds := 100 + searched*cols/8 + float64(moved)*(20+2*cols)
	return int(1e7/nanoseconds) + 1
}

// learnLong is learnRows with a way back, which also serves other goroutines meanwhile.
func (s *stream) learnLong(ctx context.Context, src *rows.Source, order []int, quick int) error {
	s.mu.Lock()
	s.before = s.now()
	s.mu.Unlock()
	queued := len(s.notices.queue)
	err := s.learnRows(ctx, "learning", src, order, quick)
	if err != nil {
		s.restore(s.before)
		s.notices.queue = s.notices.queue[:queued]
	}
	s.mu.Lock()
	s.before = nil
	s.mu.Unlock()
	return err
}

// learnRows shuffles the given rows and learns them, looking at the context at
// least every quick steps. Spare workers fetch the rows ahead of the steps.
func (s *stream) learnRows(ctx context.Context, stage string, src *rows.Source, order []int, quick int) error {
	if err := shuffle(ctx, &s.random, order); err != nil {
		return err
	}
	pass := rows.Pass[struct{}]{
		Stage:     stage,
		BlockRows: min(quick, rows.BlockRows(4*s.cols)),
		Commit: func(_ *struct{}, b *rows.Block, _ int) {
			for row := range b.Len {
				if row%64 == 0 && ctx.Err() != nil { // Many equal units make steps slower than foreseen.
					return
				}
				s.rule.step(b.Row(row)[:s.cols])
				s.steps++
			}
		},
	}
	return pass.Run(ctx, src.Pick(order))
}

// shuffle is that of Fisher and Yates.
func shuffle(ctx context.Context, source *rand.PCG, order []int) error {
	random := rand.New(source)
	for i := len(order) - 1; i > 0; i-- {
		j := random.IntN(i + 1)
		order[i], order[j] = order[j], order[i]
		if i%(1<<16) == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// Remove takes out a unit and its edges. Its neighbours stay, even those that
// are left without an edge. An [OnlineGas] keeps its last two units.
func (s *stream) Remove(id UnitID) error {
	if s.rule == nil {
		return errZeroLearner
	}
	unit, ok := s.units.Find(int64(id))
	if !ok {
		return fmt.Errorf("%w: ID %d", ErrNoUnit, id)
	}
	if fewest := s.rule.fewestUnits(); s.units.Len() <= fewest {
		return fmt.Errorf("%w: the learner needs its last %d", ErrTooFewUnits, fewest)
	}
	s.mu.Lock()
	s.remove(unit)
	s.units.Tidy()
	s.mu.Unlock()
	s.notices.deliver()
	return nil
}

func (s *stream) remove(unit int) {
	s.notices.add(Change{Unit: s.id(unit), Removed: true, Parents: [2]UnitID{NoUnit, NoUnit}})
	s.units.Remove(unit)
}

func (s *stream) inserted(unit int, parent, otherParent UnitID) {
	s.notices.add(Change{Unit: s.id(unit), Parents: [2]UnitID{parent, otherParent}})
}

// Notify has f hear of every later insertion and removal, in order, in place of
// any earlier listener; f may be nil. It is called just before Observe, Learn
// or Remove returns, on the same goroutine, and may itself use the learner.
// A listener is not saved.
func (s *stream) Notify(f func(Change)) { s.notices.listener = f }

// notices holds changes back until the call that made them can no longer fail.
type notices struct {
	listener   func(Change)
	queue      []Change
	delivering bool
}

func (n *notices) add(c Change) {
	if n.listener != nil {
		n.queue = append(n.queue, c)
	}
}

// deliver empties the queue. Changes that the listener causes wait their turn.
func (n *notices) deliver() {
	if len(n.queue) == 0 || n.delivering {
		return
	}
	n.delivering = true
	defer func() { n.queue, n.delivering = n.queue[:0], false }()
	for i := 0; i < len(n.queue) && n.listener != nil; i++ {
		n.listener(n.queue[i])
	}
}

// Len returns the number of units.
func (s *stream) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.before != nil:
		return len(s.before.state.Units)
	case s.rule == nil:
		return 0
	}
	return s.units.Len()
}

// Steps returns the number of patterns that have been learned.
func (s *stream) Steps() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.before != nil {
		return s.before.steps
	}
	return s.steps
}

// Graph returns an immutable snapshot of the map, with the units in the order
// of their IDs; see [Graph.UnitID]. While another goroutine learns a frame, it
// is the map from just before or just after that frame.
//
// A link's Count is the number of patterns that have chosen it since it was
// made, and its Strength is 1. The snapshot of a learner without units has no nodes.
func (s *stream) Graph() *Graph {
	if s.rule == nil {
		return newGraph(&Codebook{units: new(rows.Block)}, nil)
	}
	s.mu.Lock()
	state := s.now().state
	s.mu.Unlock()
	links := make([]Link, len(state.Edges))
	for n, edge := range state.Edges {
		links[n] = Link{I: int(edge.I), J: int(edge.J), Count: float64(edge.Count), Strength: 1}
	}
	return newGraph(s.codebook(state), links)
}

// codebook returns the units of a state.
func (in inputs) codebook(state *moving.State) *Codebook {
	inSpace, ids := rows.NewBlock(len(state.Units), in.cols), make([]UnitID, len(state.Units))
	if len(ids) == 0 {
		return &Codebook{units: inSpace, space: in.space}
	}
	for n, unit := range state.Units {
		ids[n] = UnitID(unit.ID)
		for c, x := range state.Points[n*in.cols:][:in.cols] {
			inSpace.Row(n)[c] = max(-fault.MaxValue, min(x, fault.MaxValue))
		}
	}
	units := inSpace.Clone()
	in.space.Leave(units)
	c, err := newCodebook(units, in.space)
	if err != nil { // At the very limits of size, rounding can bar a unit's way back into the space.
		c = &Codebook{units: units, index: search.New(inSpace), space: in.space}
	}
	c.columns, c.ids = in.columns, ids
	return c
}
