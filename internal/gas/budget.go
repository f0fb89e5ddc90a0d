package gas

import (
	"math"

	"github.com/topomap/topomap/internal/rows"
)

// A budget is how much work a fit does, and when. It depends on the shape of the
// data alone, never on the clock or the workers.
type budget struct {
	units    int
	sample   int // the rows that represent all the data
	seedRows int
	steps    int
	// firstBatch is the rows of the first step. Batches grow from there.
	firstBatch float64
	// small is set if even the first step can afford the whole sample. Quality
	// then comes first: relocation runs at every step, and finishing for longer.
	small bool
}

const (
	growth  = 8    // of the last batch over the first
	carried = 0.25 // the share of a small batch's mass that the next step keeps

	// The range λ falls between these values over the first part of the steps,
	// and is zero for the rest. Longer ranges cost ranks, and drag the units of
	// outliers into the bulk, from where relocation needs time to bring them back.
	firstRange, lastRange, rangePart = 0.5, 0.2, 0.25
	// Ranks that weigh less than e⁻³ are dropped.
	ranksPerRange = 3

	// A move must gain more than its loss times a factor, which rises between
	// these values. The loss is overrated, since the neighbours close the gap.
	firstLossFactor, lastLossFactor, relocationPart = 0.5, 1.0, 0.8
)

func newBudget(n, cols, units int, effort float64) budget {
	// Fitting to m rows for each unit costs an error of about 4/m. The second
	// limit keeps memory within 32 bytes a row.
	sample := min(float64(n), max(1024*float64(units), 1<<14)*max(1, effort), float64(max(1<<21, n/2, units)))

	// A step gets as many rows as about a millisecond buys, while they are of use.
	nanoseconds := 25 + 4*math.Log2(float64(units))
	if cols >= rows.Wide {
		nanoseconds = 40 + float64(cols)*(0.2+float64(units)/300)
	}
	cheap := min(1.5e6/nanoseconds, 128*float64(units))
	first := max(0.6*math.Sqrt(sample*float64(units)), float64(units), cheap)
	steps := min(30, 4+3.5*math.Log2(float64(units))) // Few units need few steps.
	return budget{
		units:      units,
		sample:     int(sample),
		seedRows:   int(min(max(8*float64(units), first/2), sample)),
		steps:      max(2, int(math.Round(steps*effort))),
		firstBatch: first,
		small:      cheap >= sample*0.75,
	}
}

// A step is one batch of annealing.
type step struct {
	rows          int
	neighbourhood []float64
	overshoot     float64 // how far a unit goes, as a multiple of the way to its mean
	lossFactor    float64 // zero for no relocation
}

func (b budget) step(i int) step {
	t := float64(i) / float64(b.steps-1)
	batch := min(b.firstBatch*between(1, growth, t), float64(b.sample))
	s := step{rows: int(batch), neighbourhood: []float64{1}}
	if t <= rangePart {
		lambda := between(firstRange, lastRange, t/rangePart)
		s.neighbourhood = Neighbourhood(lambda, min(b.units, 1+int(ranksPerRange*lambda)))
	}
	// Going past the mean speeds up the slow drift of whole regions, but it
	// also magnifies the noise of a mean over few rows.
	s.overshoot = 1 + 0.6*batch/(batch+50*float64(b.units))
	if t < relocationPart && b.units > 1 && (b.small || i%2 == 1) {
		s.lossFactor = between(firstLossFactor, lastLossFactor, t/relocationPart)
	}
	return s
}

// finishing returns the number of closing steps, and of rounds of single moves after each.
func (b budget) finishing() (steps, rounds int) {
	switch {
	case b.units == 1 || b.sample/256 > b.units: // One row hardly moves so large a cell.
		return 1, 0
	case b.small:
		return 2, 3
	}
	return 1, 1
}

// between goes geometrically from a at t = 0 to b at t = 1.
func between(a, b, t float64) float64 { return a * math.Pow(b/a, t) }
