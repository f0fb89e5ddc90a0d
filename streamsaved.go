package topomap

import (
	"cmp"

	"github.com/topomap/topomap/internal/container"
	"github.com/topomap/topomap/internal/online"
	"github.com/topomap/topomap/internal/rows"
)

// streamVersion is the newest version of both online learners' saved forms.
const streamVersion = 1

// MarshalBinary returns the learner's settings and whole state, in a form that
// every later release opens, on any platform.
func (g *OnlineGas) MarshalBinary() ([]byte, error) {
	return g.marshal(container.OnlineGas, g.opts.fields())
}

// UnmarshalBinary loads what [OnlineGas.MarshalBinary] returned into a zero
// OnlineGas, which then goes on exactly as the saved one would.
func (g *OnlineGas) UnmarshalBinary(data []byte) error {
	var o OnlineOptions
	in, m, err := g.unmarshal(data, container.OnlineGas, o.fields(), func(units int) error {
		return cmp.Or(o.check(), checkCount("the number of units", units, g.fewestUnits(), online.MaxUnits))
	})
	if err == nil {
		g.opts = o
		g.begin(g, in, m)
	}
	return err
}

// fields lists the settings in the order in which they are saved. Those that
// are missing went into the stream.
func (o *OnlineOptions) fields() []any {
	return []any{&o.Steps, &o.StartRate, &o.EndRate, &o.StartRange, &o.EndRange, &o.MaxAge, &o.NoEdges}
}

// MarshalBinary returns the learner's settings and whole state, in a form that
// every later release opens, on any platform.
func (g *GrowingGas) MarshalBinary() ([]byte, error) {
	return g.marshal(container.GrowingGas, g.opts.fields())
}

// UnmarshalBinary loads what [GrowingGas.MarshalBinary] returned into a zero
// GrowingGas, which then goes on exactly as the saved one would.
func (g *GrowingGas) UnmarshalBinary(data []byte) error {
	var o GrowingOptions
	in, m, err := g.unmarshal(data, container.GrowingGas, o.fields(), func(units int) error {
		return cmp.Or(o.check(), checkCount("the number of units", units, g.fewestUnits(), o.MaxUnits))
	})
	if err == nil {
		g.opts = o
		g.begin(g, in, m)
	}
	return err
}

// fields is like that of OnlineOptions.
func (o *GrowingOptions) fields() []any {
	return []any{
		&o.MaxUnits, &o.InsertEvery, &o.Resolution, &o.Forget, &o.ForgetRatio,
		&o.WinnerRate, &o.NeighbourRate, &o.MaxAge, &o.Decay, &o.SplitError,
	}
}

// marshal saves the stream after the given settings.
func (s *stream) marshal(kind container.Kind, settings []any) ([]byte, error) {
	if s.rule == nil {
		return nil, errZeroLearner
	}
	s.mu.Lock()
	m := s.now()
	s.mu.Unlock()
	random, err := m.random.MarshalBinary()
	if err != nil {
		return nil, err
	}
	e := container.NewEncoder(kind, streamVersion)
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
	e.Int(s.cols)
	e.Floats(s.space.Scale)
	e.Bool(s.space.Cosine)
	container.WriteList(e, s.columns, e.Text)
	e.Bool(s.skipNaN)
	e.Uint64(m.steps)
	e.Bytes(random)
	m.state.Encode(e)
	return e.Seal(), nil
}

// unmarshal reads what marshal wrote, and leaves s as it is. check judges the
// settings, once they are read, together with the number of units.
func (s *stream) unmarshal(data []byte, kind container.Kind, settings []any, check func(units int) error) (inputs, *moment, error) {
	if s.rule != nil {
		return inputs{}, nil, errInUse
	}
	d, err := container.Open(data, kind, streamVersion)
	if err != nil {
		return inputs{}, nil, err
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
	in := inputs{d.Int(), rows.Space{Scale: d.Floats(), Cosine: d.Bool()}, container.ReadList(d, container.Word, d.Text), d.Bool()}
	m := &moment{steps: d.Uint64()}
	badRandom := m.random.UnmarshalBinary(d.Bytes())
	m.state = online.Decode(d, in.cols)
	if err := cmp.Or(in.check(), badRandom, check(len(m.state.Units))); err != nil {
		d.Failf("%v", err)
	}
	return in, m, d.Close()
}
