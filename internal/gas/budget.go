package gas

import (
	"math"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A budget is how much work a fit does, and when. It depends on the shape of the
// data alone, never on the clock or the workers.
type budget struct {
	units    int
	sample   int // the rows that represent all the data
	seedRows int
	steps    int
	// Batches grow geometrically between these numbers of rows.
	firstBatch, lastBatch float64
	// ranked is set if the first steps move more than the winner.
	ranked bool
	// relocateEvery is the steps from one relocation to the next.
	relocateEvery int
	// small is set if every step can afford the whole sample. Quality then comes first.
	small bool
	// neighbours is how many units a row searches, or 0 for all.
	neighbours int
	effort     float64
}

const (
	// Fitting to m rows for each unit costs an error of up to 4/m. From manyCols
	// on, more of the error is noise that no placing removes, and fewer rows will do.
	sampleRowsPerUnit, leastSample, manyCols = 1024, 1 << 13, 128
	// Batches start at this many rows for each unit. Larger ones end no lower.
	firstRowsPerUnit = 32

	// A problem is small within these limits on the sample, for each unit and in a step's time.
	smallRowsPerUnit, smallNanoseconds = 256, 1e6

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
	k, fewer := float64(units), min(1, math.Sqrt(manyCols/float64(cols)))
	sample := max(sampleRowsPerUnit*k, leastSample) * fewer * max(effort, math.Sqrt(effort))
	// The last limit bounds the memory, which is some 70 bytes for each row of the sample.
	sample = min(max(sample, 8*k), float64(n), float64(max(1<<21, n/2, units)))
	first := max(8, firstRowsPerUnit*fewer) * k
	b := budget{units: units, sample: int(sample), firstBatch: first, lastBatch: 8 * first, ranked: true, relocateEvery: 2, effort: effort}
	steps, least := 4+3.5*math.Log2(k), 2.0 // Few units need few steps.

	// A cell has few neighbours in few columns, and among few units. The kernel takes eight at a time.
	neighbours := min(float64(8*(1+cols/2)), 3.6*math.Log2(k), 40) * math.Pow(effort, 0.125)
	neighbours = min(8*max(1, math.Round(neighbours/8)), search.MaxNearby)
	switch {
	case sample <= smallRowsPerUnit*k && sample*rowNanoseconds(cols, k) <= smallNanoseconds:
		b.small, b.relocateEvery, b.firstBatch, b.lastBatch = true, 1, sample, sample
		steps = min(steps, 30)
	case k > 2*max(neighbours, 16):
		// The start is good already, and the fewer rows a cell has the sooner they stop moving.
		b.neighbours, b.ranked, b.lastBatch = int(neighbours), false, 6*first
		steps, least = max(8, 2*math.Log2(sample/k)-2), 0
	default:
		steps = min(steps, 20)
	}
	b.steps = int(max(least, math.Round(steps*effort)))
	b.seedRows = int(min(max(8*k, b.firstBatch/2), sample))
	return b
}

// rowNanoseconds is roughly what a row adds to a step.
func rowNanoseconds(cols int, units float64) float64 {
	if cols < rows.Wide {
		return 15 + 2*math.Log2(units)
	}
	return 20 + float64(cols)*(0.1+units/600)
}

// sketch returns the budget of a quick fit of some of the units, to n of the rows.
func (b budget) sketch(n, units int) budget {
	first, steps := b.firstBatch/float64(b.units)*float64(units)/2, int(max(2, math.Round(5*math.Pow(b.effort, 0.25))))
	return budget{units: units, sample: n, seedRows: min(8*units, n), steps: steps, firstBatch: first, lastBatch: 4 * first, relocateEvery: 3}
}

// A step is one batch of annealing.
type step struct {
	rows          int
	neighbourhood []float64
	overshoot     float64 // how far a unit goes, as a multiple of the way to its mean
	lossFactor    float64 // zero for no relocation
}

func (b budget) step(i int) step {
	t := float64(i) / float64(max(1, b.steps-1))
	batch := min(between(b.firstBatch, b.lastBatch, t), float64(b.sample))
	s := step{rows: int(batch), neighbourhood: []float64{1}}
	if b.ranked && t <= rangePart {
		lambda := between(firstRange, lastRange, t/rangePart)
		s.neighbourhood = Neighbourhood(lambda, min(b.units, 1+int(ranksPerRange*lambda)))
	}
	// Going past the mean speeds up the slow drift of whole regions, but it
	// also magnifies the noise of a mean over few rows.
	s.overshoot = 1 + 0.6*batch/(batch+30*float64(b.units))
	if t < relocationPart && b.units > 1 && (i+1)%b.relocateEvery == 0 {
		s.lossFactor = between(firstLossFactor, lastLossFactor, t/relocationPart)
	}
	return s
}

// finishing returns the number of closing steps, and of rounds of single moves after each.
func (b budget) finishing() (steps, rounds int) {
	switch {
	case b.units == 1 || b.sample/256 > b.units || b.steps == 0: // One row hardly moves so large a cell.
		return 1, 0
	case b.small:
		return 2, 3
	}
	return 1, 1
}

// between goes geometrically from a at t = 0 to b at t = 1.
func between(a, b, t float64) float64 { return a * math.Pow(b/a, t) }
