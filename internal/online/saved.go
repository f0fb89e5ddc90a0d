package online

import (
	"cmp"
	"math"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/fault"
	"github.com/topomap/topomap/internal/rows"
)

// newestVersion is that of the saved form of both learners. docs/format.md describes it.
const newestVersion = 2

// version returns the earliest saved form that can hold the input.
func (in Input) version() int {
	if in.Skip&rows.SkipInf != 0 {
		return 2
	}
	return in.Space.Version()
}

// Marshal saves a learner's settings, which are pointers to ints, floats and
// bools, and then the stream.
func (s *Stream) Marshal(kind container.Kind, settings []any) ([]byte, error) {
	if s.units == nil {
		return nil, ErrZero
	}
	at := s.checkpoint()
	random, err := at.random.MarshalBinary()
	if err != nil {
		return nil, err
	}
	e := container.NewEncoder(kind, s.version())
	for _, setting := range settings {
		switch setting := setting.(type) {
		case *int:
			e.Int(*setting)
		case *float64:
			e.Float(*setting)
		case *bool:
			e.Bool(*setting)
		}
	}
	e.Int(s.Cols)
	s.Space.Encode(e)
	container.WriteList(e, s.Columns, e.Text)
	e.Int(int(s.Skip))
	e.Uint64(at.steps)
	e.Bytes(random)
	at.state.encode(e)
	return e.Seal(), nil
}

// Unmarshal reads what Marshal wrote. It fills in the settings, and then has
// check judge them together with the number of units.
func Unmarshal(data []byte, kind container.Kind, settings []any, check func(units int) error) (Input, *Checkpoint, error) {
	d, err := container.Open(data, kind, newestVersion)
	if err != nil {
		return Input{}, nil, err
	}
	for _, setting := range settings {
		switch setting := setting.(type) {
		case *int:
			*setting = d.Int()
		case *float64:
			*setting = d.Float()
		case *bool:
			*setting = d.Bool()
		}
	}
	in := Input{d.Int(), rows.DecodeSpace(d), container.ReadList(d, container.Word, d.Text), rows.Skip(d.Index(int(rows.SkipNaN|rows.SkipInf) + 1))}
	d.CheckVersion(in.version())
	at := &Checkpoint{steps: d.Uint64()}
	badRandom := at.random.UnmarshalBinary(d.Bytes())
	at.state = decodeState(d, in.Cols)
	if err := cmp.Or(in.Check(), badRandom, check(len(at.state.Units))); err != nil {
		d.Fail(err)
	}
	return in, at, d.Close()
}

// encode writes the state.
func (s *State) encode(e *container.Encoder) {
	e.Uint64(uint64(s.NextID))
	e.Float(s.Weight)
	container.WriteList(e, s.Units, func(unit Unit) {
		e.Uint64(uint64(unit.ID))
		e.Float(unit.Error)
		e.Float(unit.Utility)
	})
	e.Floats(s.Points)
	container.WriteList(e, s.Edges, func(edge Edge) {
		e.Int(int(edge.I))
		e.Int(int(edge.J))
		e.Int(int(edge.Age))
		e.Uint64(edge.Count)
	})
}

// decodeState reads a state of units with cols columns. It makes d fail unless a
// store can work with the state.
func decodeState(d *container.Decoder, cols int) *State {
	s := &State{NextID: int64(d.Uint64()), Weight: d.Float()}
	s.Units = container.ReadList(d, 3*container.Word, func() Unit {
		return Unit{int64(d.Uint64()), d.Float(), d.Float()}
	})
	s.Points = d.Floats()
	s.Edges = container.ReadList(d, 4*container.Word, func() Edge {
		return Edge{int32(d.Index(len(s.Units))), int32(d.Index(len(s.Units))), int32(d.Index(MaxAge + 1)), d.Uint64()}
	})
	s.checkUnits(d, cols)
	for n, edge := range s.Edges {
		if edge.I >= edge.J || n > 0 && compareEdges(s.Edges[n-1], edge) >= 0 {
			d.Failf("edge %d is a loop, a repeat or out of order", n)
		}
	}
	return s
}

func (s *State) checkUnits(d *container.Decoder, cols int) {
	const maxSum = 0x1p1000 // above any real sum, and far from overflow
	switch {
	case len(s.Units) > MaxUnits:
		d.Failf("%d units, and the limit is %d", len(s.Units), MaxUnits)
	case int64(len(s.Points)) != int64(len(s.Units))*int64(cols):
		d.Failf("%d coordinates for %d units of %d columns", len(s.Points), len(s.Units), cols)
	case !(s.Weight >= 1 && s.Weight <= maxWeight):
		d.Failf("the weight of the errors is %g", s.Weight)
	case s.NextID < 0 || s.NextID > MaxID:
		d.Failf("the next ID is %d", s.NextID)
	}
	last := int64(-1)
	for i, unit := range s.Units {
		if unit.ID <= last || unit.ID >= s.NextID {
			d.Failf("the ID of unit %d is out of order", i)
		}
		if !(min(unit.Error, unit.Utility) >= 0 && max(unit.Error, unit.Utility) <= maxSum) {
			d.Failf("unit %d has the error %g and the utility %g", i, unit.Error, unit.Utility)
		}
		last = unit.ID
	}
	for _, x := range s.Points {
		// Rounding can carry a unit just past the pattern that pulls it.
		if !(math.Abs(x) <= 2*fault.MaxValue) {
			d.Failf("a unit has the coordinate %g", x)
		}
	}
}
