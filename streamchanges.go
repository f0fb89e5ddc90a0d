package topomap

// A Change is the insertion or removal of a unit by an online learner.
type Change struct {
	Unit    UnitID
	Removed bool
	// Parents are the two units between which a new one was put. A unit that was
	// put on a pattern has the nearest, if any, as its first. The rest are NoUnit.
	Parents [2]UnitID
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
