package gas

import (
	"context"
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
}

func (b batch) weight(row int) float64 { return rows.Weight(b.weights, row) }

// parts is the number of equal parts of a sample.
const parts = 64

// A sample is weighted rows that represent all the data, divided into parts
// that each represent it too. A fit reads no other rows once it has a sample, so
// data larger than memory is read once, in order, and afterwards only on
// the sample's pages.
//
// A row's chance to enter rises with its weight and with its distance from the
// bulk of the data, and its weight in the sample makes up for that chance. So
// outliers, which may hold most of the error, are kept, and the farthest are
// spread over many parts.
type sample struct {
	all       batch
	complete  bool // it has every row
	rows      [parts][]int
	weights   [parts][]float64
	len, room int
	next      int // the part to draw

	drawnRows    []int
	drawnWeights []float64
}

// newSample reads, and so checks, all the data, and keeps about size rows of it.
//
// One pass is enough, unless many rows are far from every landmark. They then
// overfill the sample, and a second pass has more landmarks, drawn from it. If that
// overfills too, a third measures distances against their mean over all the rows.
func newSample(ctx context.Context, all batch, size int, rng *rand.Rand) (*sample, error) {
	landmarks, bulk, err := findLandmarks(ctx, all, rng)
	if err != nil {
		return nil, firstError(ctx, all, err)
	}
	for attempt := 0; ; attempt++ {
		s := &sample{all: all, complete: size >= all.Rows, room: size + size/2 + 64*parts}
		if attempt == 2 {
			s.room = math.MaxInt
		}
		mean, err := s.fill(ctx, size, search.New(landmarks), bulk, rng)
		if err != nil || s.len < s.room {
			return s, err
		}
		if attempt == 1 {
			bulk = max(bulk, mean)
			continue
		}
		more, _, err := findLandmarks(ctx, batch{Source: s.draw(1).Source}, rng)
		if err != nil {
			return nil, err
		}
		landmarks.Data, landmarks.Len = append(landmarks.Data, more.Data...), landmarks.Len+more.Len
		ctx = rows.WithProgress(ctx, nil) // The rows have been reported once.
	}
}

// fill enters rows while there is room. It returns the mean squared distance of
// all the rows from the landmarks.
func (s *sample) fill(ctx context.Context, size int, landmarks *search.Index, bulk float64, rng *rand.Rand) (mean float64, err error) {
	for f := range parts {
		s.rows[f], s.weights[f] = make([]int, 0, size/parts*9/8), make([]float64, 0, size/parts*9/8)
	}
	total, dealer := totalWeight(s.all), dealer{rng: rand.NewPCG(rng.Uint64(), 0)}
	err = landmarks.Sweep(ctx, "reading", s.all.Source, 1, func(b *rows.Block, nearest []search.Match) {
		for r, m := range nearest {
			weight := s.all.weight(b.Start + r)
			share := weight / total
			mean += share * m.SqDist
			expected := float64(size) * (0.75*share + 0.25*(share*m.SqDist)/bulk)
			if s.complete && expected < 1 {
				expected = 1
			}
			if weight > 0 && s.len < s.room {
				s.enter(b.Start+r, weight, expected, &dealer)
			}
		}
	})
	return mean, err
}

// enter adds a row the expected number of times, on average, and at most once to a part.
func (s *sample) enter(row int, weight, expected float64, d *dealer) {
	copies := int(min(expected, parts))
	if expected < 1 {
		if !(float64(d.rng.Uint64()>>11) < expected*0x1p53) {
			return
		}
		copies, weight = 1, weight/expected
	}
	first := d.deal()
	for i := range copies {
		f := (first + i*parts/copies) % parts
		s.rows[f], s.weights[f] = append(s.rows[f], row), append(s.weights[f], weight/float64(copies))
	}
	s.len += copies
}

// A dealer goes round the parts, each time from a random one by a random odd
// step. Neighbouring rows so go to different parts, which serves sorted data
// well, and no period in the data lines up with a part.
type dealer struct {
	rng            *rand.PCG
	left, at, step int
}

func (d *dealer) deal() int {
	if d.left == 0 {
		bits := int(d.rng.Uint64() >> 40)
		d.left, d.at, d.step = parts, bits%parts, bits/parts%parts|1
	}
	d.left, d.at = d.left-1, (d.at+d.step)%parts
	return d.at
}

// draw returns the next parts, enough for about n rows, or all the data if
// that is little more. The batch lasts until the next draw.
func (s *sample) draw(n int) batch {
	if s.complete && n >= s.all.Rows-s.all.Rows/4 {
		return s.all
	}
	room := min(n, s.len) + s.len/parts
	picks, weights := slices.Grow(s.drawnRows[:0], room), slices.Grow(s.drawnWeights[:0], room)
	for taken := 0; taken < parts && (len(picks) == 0 || len(picks)+s.len/parts/2 < n); taken++ {
		picks, weights = append(picks, s.rows[s.next]...), append(weights, s.weights[s.next]...)
		s.next = (s.next + 1) % parts
	}
	s.drawnRows, s.drawnWeights = picks, weights
	return batch{s.all.Pick(picks), weights}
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
