package gas

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/topomap/topomap/internal/rows"
	"github.com/topomap/topomap/internal/search"
)

// A batch is some rows of the data, with weights that may be nil.
type batch struct {
	*rows.Source
	weights []float64
	picks   []int // of all the data; nil for all
}

func (b batch) weight(row int) float64 { return rows.Weight(b.weights, row) }

// row returns a row's number in all the data.
func (b batch) row(r int) int {
	if b.picks == nil {
		return r
	}
	return b.picks[r]
}

// strayFactor times the bulk's mean squared distance from the landmarks makes a row a stray.
const strayFactor = 8

// parts is the number of equal parts of a sample.
const parts = 64

// A sample is weighted rows that represent all the data, divided into parts
// that each represent it too. A fit reads no other rows once it has a sample, so
// data larger than memory is read once, in order, and afterwards only on
// the sample's pages.
//
// A row's chance to enter rises with its weight and, for a stray, with its distance
// from the bulk of the data. Its weight in the sample makes up for that chance. So
// outliers, which may hold most of the error, are kept, and the farthest are
// spread over many parts.
type sample struct {
	all      batch
	complete bool // it has every row
	// heavyTailed is set if much of the error is in strays that not every part has.
	// A batch would miss some, and their units would seem useless, so all draws are whole.
	heavyTailed bool
	borrowed    bool // its storage is part of another sample's
	rows        []int
	weights     []float64
	drawn       float64 // the share of the rows that batches have gone through

	ends []int // of the groups into which a sample for many units is sorted; see local

	spare struct { // storage for a batch of groups, and for sorting
		rows    []int
		weights []float64
		ends    []int
	}
}

// newSample reads, and so checks, all the data, and keeps about size rows of it.
//
// One pass is enough, unless many rows are far from every landmark. They then
// overfill the sample, and a second pass has more landmarks, drawn from it. If that
// overfills too, a third has the least limit for strays that leaves room.
func newSample(ctx context.Context, all batch, size int, rng *rand.Rand) (*sample, error) {
	landmarks, bulk, err := findLandmarks(ctx, all, rng)
	if err != nil {
		return nil, firstError(ctx, all, err)
	}
	for attempt, limit := 0, strayFactor*bulk; ; attempt++ {
		s, room := &sample{all: all, complete: size >= all.Rows}, size+size/2+parts*parts
		if attempt == 2 {
			room *= 2 // Heavy rows may need it.
		}
		shares, full, err := s.fill(ctx, size, room, search.New(landmarks), limit, rng)
		if err != nil || !full || attempt == 2 {
			_, partial := shares.entries(float64(size) / limit)
			s.heavyTailed = partial > bulk/2
			return s, err
		}
		if attempt == 1 {
			for n := math.Inf(1); n > float64(size)/2; n, _ = shares.entries(float64(size) / limit) {
				limit *= 2
			}
			continue
		}
		some, _ := s.draw(len(s.rows) / parts)
		more, _, err := findLandmarks(ctx, batch{Source: some.Source}, rng)
		if err != nil {
			return nil, err
		}
		landmarks.Data, landmarks.Len = append(landmarks.Data, more.Data...), landmarks.Len+more.Len
		ctx = rows.WithProgress(ctx, nil) // The rows have been reported once.
	}
}

// A histogram counts the strays by the binary exponent of their share of the error.
type histogram map[int]float64

// entries returns a bound on how many the strays make, if a share of 1 makes so many.
// It also bounds the shares of those that will not be in every part.
func (h histogram) entries(perShare float64) (n, partial float64) {
	for _, exponent := range slices.Sorted(maps.Keys(h)) {
		copies := math.Ldexp(perShare, exponent)
		if n += h[exponent] * min(parts, copies); copies < parts {
			partial += math.Ldexp(h[exponent], exponent)
		}
	}
	return n, partial
}

// fill enters rows while there is room. The strays are those beyond a squared distance from the landmarks.
func (s *sample) fill(ctx context.Context, size, room int, landmarks *search.Index, far float64, rng *rand.Rand) (shares histogram, full bool, err error) {
	total, d := totalWeight(s.all), newDealer(room, rng)
	shares = histogram{}
	var picks []int
	if !s.complete {
		picks = byWeight(s.all, size, rng)
	}
	enter := func(row int, expected float64) {
		weight, copies := s.all.weight(row), int(min(expected, parts))
		switch {
		case weight == 0:
		case copies > 1:
			d.spread(row, weight, copies)
		case copies == 1 || s.complete:
			d.deal(row, weight)
		case rng.Float64() < expected:
			d.deal(row, weight/expected)
		}
	}
	next, perWeight := 0, float64(size)/total
	enterBulk := func(end int) { // the rows from next up to end
		for ; s.complete && next < end; next++ {
			enter(next, s.all.weight(next)*perWeight)
		}
		for ; len(picks) > 0 && picks[0] < end; picks = picks[1:] {
			if picks[0] >= next {
				d.deal(picks[0], 1/perWeight)
			}
		}
		next = end
	}
	err = landmarks.Strays(ctx, "reading", s.all.Source, far, func(b *rows.Block, strays []search.Stray) {
		for _, stray := range strays {
			enterBulk(stray.Row)
			share := s.all.weight(stray.Row) / total
			enter(stray.Row, float64(size)*(share*stray.SqDist/far))
			if _, exponent := math.Frexp(share * stray.SqDist); share*stray.SqDist > 0 {
				shares[exponent]++
			}
			next++
		}
		enterBulk(b.Start + b.Len)
	})
	s.rows, s.weights = d.collect()
	return shares, d.full, err
}

// findLandmarks returns a few landmarks on the bulk of the data, and the mean squared
// distance to them there. It draws a few seeds on a few rows. A seed that wins
// only outliers keeps them out of that mean, but is not made a landmark: outliers
// must stay far from every landmark to be kept.
func findLandmarks(ctx context.Context, all batch, rng *rand.Rand) (landmarks *rows.Block, bulk float64, err error) {
	const most, seeds = 512, 8
	few := batch{Source: all.Pick(byWeight(all, min(most, all.Rows), rng))}
	units, err := seed(ctx, few, min(seeds, few.Rows), rng)
	if err != nil {
		return nil, 0, err
	}
	nearest, err := search.New(units).Search(ctx, "", few.Source, 1)
	if err != nil {
		return nil, 0, err
	}
	var counts [seeds]int
	var crowded []int
	for _, m := range nearest {
		bulk += m.SqDist / float64(few.Rows)
		if counts[m.Unit]++; counts[m.Unit] == 1+few.Rows/100 {
			crowded = append(crowded, m.Unit)
		}
	}
	landmarks, err = units.Source().Pick(crowded).All()
	return landmarks, max(bulk, math.SmallestNonzeroFloat64), err
}

// byWeight draws n rows by weight, one from each n-th of the total, in order.
func byWeight(b batch, n int, rng *rand.Rand) []int {
	picks, total := make([]int, n), totalWeight(b)
	row, below, last := 0, 0.0, 0 // below is the weight before row; last has a positive weight
	for i := range picks {
		target := (float64(i) + rng.Float64()) / float64(n) * total
		if b.weights == nil {
			picks[i] = min(int(target), b.Rows-1)
			continue
		}
		for ; row < b.Rows && below <= target; row++ {
			if below += b.weights[row]; b.weights[row] > 0 {
				last = row
			}
		}
		picks[i] = last
	}
	return picks
}

func totalWeight(b batch) (total float64) {
	if b.weights == nil {
		return float64(b.Rows)
	}
	for _, w := range b.weights {
		total += w
	}
	return total
}

// firstError returns the error of the data's first bad row, given one that a sample met.
func firstError(ctx context.Context, all batch, met error) error {
	if err := new(rows.Pass[struct{}]).Run(ctx, all.Source); err != nil {
		return err
	}
	return met
}
