// Package online is the machinery of the online learners, whose rules are in
// onlinegas.go and growinggas.go. A [Store] holds units that move, come and go,
// their ageing edges and their decaying errors. A [Stream] feeds patterns to a
// rule, rolls back a frame that fails, and serves snapshots meanwhile.
//
// Units are numbered in the order of their insertion, and every tie goes to the
// lower number. Results therefore depend on the [State] alone, and not on the
// history of the structures that hold it.
package online

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
)

// NoUnit stands where there is no unit to name.
const NoUnit = -1

// ErrNoUnit reports an ID that names no unit.
var ErrNoUnit = errors.New("topomap: no such unit")

// ErrZero reports a learner that has no state.
var ErrZero = fmt.Errorf("%w: the learner is a zero value, neither made nor loaded", fault.ErrSetting)

var errInFrame = fmt.Errorf("%w: the learner is in the middle of a frame, and can only be asked for a snapshot", fault.ErrSetting)

// A Rule is what sets one learner apart from the other.
type Rule struct {
	// Step learns a pattern that is in the space, and returns two IDs.
	Step func(v []float64) (first, second int64)
	// Cost estimates the most units that there will be in the next steps, and
	// the most that one step will move.
	Cost func(steps int) (units, moved int)
	// MinUnits is the fewest units that Step works with.
	MinUnits int
}

// Input says what patterns are like, and how they are read.
type Input struct {
	Cols    int
	Space   rows.Space
	Columns []string
	Skip    rows.Skip
}

// Check reports whether the fields agree.
func (in Input) Check() error {
	if err := fault.CheckCount("dim", in.Cols, 1, rows.MaxCols); err != nil {
		return err
	}
	if in.Columns != nil && len(in.Columns) != in.Cols {
		return fault.Dimension("column names", len(in.Columns), in.Cols)
	}
	return in.Space.Check(in.Cols)
}

// A Checkpoint is an immutable copy of all that learning changes.
type Checkpoint struct {
	state  *State
	steps  uint64
	random rand.PCG
}

// NewCheckpoint returns that of a learner that has taken no step.
func NewCheckpoint(state *State, seed uint64) *Checkpoint {
	const sequence = 0x73687566666c65 // "shuffle", apart from other uses of the same seed
	return &Checkpoint{state: state, random: *rand.NewPCG(seed, sequence)}
}

// A Stream applies a rule to patterns and frames. One goroutine at a time may
// change it, and any may call Counts, Snapshot and Marshal meanwhile.
type Stream struct {
	Input
	rule Rule

	// mu guards the next fields. While rollback is set, other goroutines read
	// only that, so the rest change without the lock.
	mu       sync.Mutex
	rollback *Checkpoint // the start of a long frame that is being learned, or has failed
	units    *Store      // nil in a zero Stream
	random   rand.PCG
	Steps    uint64 // taken so far; only the rule may read it directly

	inFrame  bool // Learn or Clear is under way, so a call can only come from its progress callback
	pattern  []float64
	block    []float64 // see checkFrame
	changes  changes
	clearing clearing
}

// Start sets a zero Stream to a checkpoint. It returns the units, for the rule to change.
func (s *Stream) Start(rule Rule, in Input, at *Checkpoint) *Store {
	s.rule, s.Input, s.pattern = rule, in, make([]float64, rows.Stride(in.Cols))
	s.units, s.Steps, s.random = New(at.state, in.Cols, in.Space.Cosine), at.steps, at.random
	return s.units
}

// prepare reports whether the units may be read and changed, and rolls back any failed frame.
func (s *Stream) prepare() error {
	switch {
	case s.units == nil:
		return ErrZero
	case s.inFrame:
		return errInFrame
	case s.rollback != nil:
		s.units.restore(s.rollback.state, s.Cols, s.Space.Cosine)
		s.Steps, s.random = s.rollback.steps, s.rollback.random
		s.setRollback(nil)
	}
	return nil
}

func (s *Stream) setRollback(to *Checkpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rollback = to
}

// checkpoint returns the stream as its last finished call left it.
func (s *Stream) checkpoint() *Checkpoint {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rollback != nil {
		return s.rollback
	}
	return &Checkpoint{s.units.State(), s.Steps, s.random}
}

// Snapshot returns the state after the last finished call. It must not be changed.
func (s *Stream) Snapshot() *State {
	if s.units == nil {
		return new(State)
	}
	return s.checkpoint().state
}

// Counts returns the numbers of units and steps after the last finished call.
func (s *Stream) Counts() (units int, steps uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.rollback != nil:
		return len(s.rollback.state.Units), s.rollback.steps
	case s.units == nil:
		return 0, 0
	}
	return s.units.Len(), s.Steps
}

// Pattern readies the units, and returns v in the space. The slice may be v's
// own, or one that the next call reuses.
func (s *Stream) Pattern(v mat.Vector) ([]float64, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	if x := rows.AsIs(v, s.Cols, &s.Space); x != nil {
		return x, nil
	}
	return s.pattern[:s.Cols], rows.Vector(s.pattern, v, s.Cols, s.Space)
}

// Unit readies the units, and returns the one with an ID.
func (s *Stream) Unit(id int64) (int, error) {
	if err := s.prepare(); err != nil {
		return absent, err
	}
	unit, ok := s.units.Find(id)
	if !ok {
		return absent, fmt.Errorf("%w: ID %d", ErrNoUnit, id)
	}
	return unit, nil
}

// Observe takes one step.
func (s *Stream) Observe(v mat.Vector) (first, second int64, err error) {
	pattern, err := s.Pattern(v)
	if err != nil {
		return NoUnit, NoUnit, err
	}
	s.mu.Lock()
	first, second = s.step(pattern)
	s.mu.Unlock()
	s.changes.deliver()
	return first, second, nil
}

func (s *Stream) step(v []float64) (first, second int64) {
	s.units.renew()
	first, second = s.rule.Step(v)
	s.Steps++
	return first, second
}

// RemoveID removes a unit between steps.
func (s *Stream) RemoveID(id int64) error {
	unit, err := s.Unit(id)
	if err != nil {
		return err
	}
	if s.units.Len() <= s.rule.MinUnits {
		return fmt.Errorf("%w: the learner needs its last %d", fault.ErrTooFewUnits, s.rule.MinUnits)
	}
	s.mu.Lock()
	s.Remove(unit)
	s.units.Compact()
	s.mu.Unlock()
	s.changes.deliver()
	return nil
}

// Remove removes a unit during a step, and records the change.
func (s *Stream) Remove(unit int) {
	s.changes.add(Change{s.units.ID(unit), true, [2]int64{NoUnit, NoUnit}})
	s.units.Remove(unit)
}

// Inserted records that the rule has inserted a unit. Its parents are IDs or NoUnit.
func (s *Stream) Inserted(unit int, parent, otherParent int64) {
	s.changes.add(Change{s.units.ID(unit), false, [2]int64{parent, otherParent}})
}

// A Change is the insertion or removal of a unit.
type Change struct {
	ID      int64
	Removed bool
	Parents [2]int64
}

// Notify sets the listener, which may be nil.
func (s *Stream) Notify(f func(Change)) { s.changes.listener = f }

// changes queues changes until the call that made them can no longer fail.
type changes struct {
	listener   func(Change)
	queue      []Change
	delivering bool
}

func (q *changes) add(c Change) {
	if q.listener != nil {
		q.queue = append(q.queue, c)
	}
}

// deliver empties the queue. Changes that the listener causes join its end.
func (q *changes) deliver() {
	if len(q.queue) == 0 || q.delivering {
		return
	}
	q.delivering = true
	defer func() { q.queue, q.delivering = q.queue[:0], false }()
	for i := 0; i < len(q.queue) && q.listener != nil; i++ {
		q.listener(q.queue[i])
	}
}
