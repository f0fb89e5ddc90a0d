package topobeam

import (
	"fmt"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/topomap/topomap"
)

func init() { register.Function1x1(hold) }

// When a bundle fails, Prism releases the later stages a moment before it
// records the failure. They see a part of their input, or none, and the job
// reports whichever error is recorded first. So a stage waits this long before it
// blames its input, and before it does what cannot be undone.
const grace = 500 * time.Millisecond

// errNoRows fails a job, which would otherwise end well and write nothing.
var errNoRows = fmt.Errorf("%w: the input has none, or none of positive weight", topomap.ErrNoRows)

// afterOthers returns an error that may only be the echo of an earlier one.
func afterOthers(err error) error {
	if err != nil {
		time.Sleep(grace)
	}
	return err
}

// only returns the one element of a side input.
func only[T any](side []T) (element T, err error) {
	if len(side) != 1 {
		return element, afterOthers(fmt.Errorf("%w: got a PCollection of %d %T, want 1", topomap.ErrSetting, len(side), element))
	}
	return side[0], nil
}

// unlessFailed passes a graph on to a later stage, which a failed job does not reach.
func unlessFailed(s beam.Scope, graph beam.PCollection) beam.PCollection {
	return beam.Reshuffle(s, beam.ParDo(s, hold, graph))
}

func hold(g *topomap.Graph) *topomap.Graph {
	time.Sleep(grace)
	return g
}
