package topomap

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/topomap/topomap/internal/online"
	"github.com/topomap/topomap/internal/rows"
)

// NoUnit stands where there is no unit to name.
const NoUnit UnitID = -1

// ErrNoUnit reports an ID that names no living unit.
var ErrNoUnit = errors.New("topomap: no such unit")

var (
	errZeroLearner = fmt.Errorf("%w: the learner is a zero value, neither made nor loaded", ErrSetting)
	errInFrame     = fmt.Errorf("%w: the learner cannot be changed while it learns a frame", ErrSetting)
)

// A rule is what sets one online learner apart from the other.
type rule interface {
	// step learns a pattern that is in the space.
	step(v []float64) (first, second UnitID)
	// load returns about the most units that there will be in the next steps, and that one will move.
	load(steps int) (units, moved int)
	// fewestUnits returns the number of units that the rule cannot do without.
	fewestUnits() int
	// shown returns the edges of a state that belong in a snapshot.
	shown(state *online.State) []online.Edge
}

// stream is what the online learners share: the units, the way in for patterns
// and frames, and the ways out for snapshots and changes.
type stream struct {
	rule rule
	inputs

	// The teacher holds mu to write the next fields, except while before is set.
	// Other goroutines then read that instead.
	mu     sync.Mutex
	before *moment // the start of a long frame that is being learned, or was cancelled
	units  *online.Store
	steps  uint64
	random rand.PCG

	inFrame bool // Learn is under way, so a call can only come from its progress callback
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
	state  *online.State
	steps  uint64
	random rand.PCG
}

func newMoment(state *online.State, seed uint64) *moment {
	const sequence = 0x73687566666c65 // "shuffle", apart from other uses of the same seed
	return &moment{state: state, random: *rand.NewPCG(seed, sequence)}
}

// initialState returns the units of c in its space, in the order of their IDs.
func (c *Codebook) initialState() (*online.State, error) {
	if c.Len() > online.MaxUnits {
		return nil, fmt.Errorf("%w: %d units, and the limit for an online learner is %d", ErrTooLarge, c.Len(), online.MaxUnits)
	}
	src, err := c.open(c.units.Dense())
	if err != nil {
		return nil, err
	}
	if c.ids != nil { // A saved codebook may have them in any order.
		order := make([]int, c.Len())
		for unit := range order {
			order[unit] = unit
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(c.ids[a], c.ids[b]) })
		src = src.Pick(order)
	}
	units, err := src.All()
	if err != nil {
		return nil, err
	}
	state := online.Initial(mat.DenseCopyOf(units.Dense()).RawMatrix().Data, c.Dim())
	for unit, id := range slices.Sorted(slices.Values(c.ids)) {
		if id < 0 || id >= online.MaxID {
			return nil, &SettingError{Field: "a unit's ID", Value: id, Want: "at least 0 and below 2^62"}
		}
		state.Units[unit].ID, state.NextID = int64(id), int64(id)+1
	}
	return state, nil
}

func (s *stream) begin(r rule, in inputs, m *moment) {
	s.rule, s.inputs, s.pattern = r, in, make([]float64, rows.Stride(in.cols))
	s.restore(m)
}

func (s *stream) restore(m *moment) {
	s.units, s.steps, s.random = online.New(m.state, s.cols, s.space.Cosine), m.steps, m.random
}

// prepare readies the learner for a change, by undoing any cancelled frame.
func (s *stream) prepare() error {
	if s.rule == nil {
		return errZeroLearner
	}
	if s.inFrame {
		return errInFrame
	}
	if s.before != nil {
		s.restore(s.before)
		s.mu.Lock()
		s.before = nil
		s.mu.Unlock()
	}
	return nil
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
	if err := s.prepare(); err != nil {
		return NoUnit, NoUnit, err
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

// Remove takes out a unit and its edges. Its neighbours stay, even those that
// are left without an edge. An [OnlineGas] keeps its last two units.
func (s *stream) Remove(id UnitID) error {
	if err := s.prepare(); err != nil {
		return err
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
