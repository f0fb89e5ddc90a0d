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

// folds is the number of equal parts of a pool.
const folds = 64

// A pool is a weighted sample that stands for all the data, dealt into folds
// that each stand for it too. A fit reads no other rows once it has a pool, so
// data larger than memory is swept once, in order, and then left alone but for
// the pool's pages.
//
// A row's chance to enter rises with its weight and with its distance from the
// bulk of the data, and its weight in the pool makes up for that chance. So
// outliers, which may hold most of the error, are kept, and the farthest are
// spread over many folds.
type pool struct {
	all       batch
	complete  bool // it has every row
	rows      [folds][]int
	weights   [folds][]float64
	len, room int
	next      int // the fold to draw

	drawnRows    []int
	drawnWeights []float64
}

// newPool reads, and so checks, all the data, and keeps about size rows of it.
//
// One pass is enough, unless many rows are far from all that the survey saw.
// They overfill the pool, which then supplies landmarks for them. If that does
// not help either, the mean distance of all the rows takes the bulk's place.
func newPool(ctx context.Context, all batch, size int, rng *rand.Rand) (*pool, error) {
	landmarks, bulk, err := survey(ctx, all, rng)
	if err != nil {
		return nil, firstFault(ctx, all, err)
	}
	for attempt := 0; ; attempt++ {
		p := &pool{all: all, complete: size >= all.Rows, room: size + size/2 + 64*folds}
		if attempt == 2 {
			p.room = math.MaxInt
		}
		mean, err := p.fill(ctx, size, search.New(landmarks), bulk, rng)
		if err != nil || p.len < p.room {
			return p, err
		}
		if attempt == 1 {
			bulk = max(bulk, mean)
			continue
		}
		more, _, err := survey(ctx, batch{Source: p.draw(1).Source}, rng)
		if err != nil {
			return nil, err
		}
		landmarks.Data, landmarks.Len = append(landmarks.Data, more.Data...), landmarks.Len+more.Len
		ctx = rows.WithProgress(ctx, nil) // The rows have been reported once.
	}
}

// fill enters rows while there is room. It returns the mean squared distance of
// all the rows from the landmarks.
func (p *pool) fill(ctx context.Context, size int, landmarks *search.Index, bulk float64, rng *rand.Rand) (mean float64, err error) {
	for f := range folds {
		p.rows[f], p.weights[f] = make([]int, 0, size/folds*9/8), make([]float64, 0, size/folds*9/8)
	}
	total, dealer := totalWeight(p.all), dealer{rng: rand.NewPCG(rng.Uint64(), 0)}
	err = landmarks.Sweep(ctx, "reading", p.all.Source, 1, func(b *rows.Block, nearest []search.Match) {
		for r, m := range nearest {
			weight := p.all.weight(b.Start + r)
			share := weight / total
			mean += share * m.SqDist
			tickets := float64(size) * (0.75*share + 0.25*(share*m.SqDist)/bulk)
			if p.complete && tickets < 1 {
				tickets = 1
			}
			if weight > 0 && p.len < p.room {
				p.enter(b.Start+r, weight, tickets, &dealer)
			}
		}
	})
	return mean, err
}

// enter adds a row so many times, on average.
func (p *pool) enter(row int, weight, tickets float64, d *dealer) {
	copies := int(min(tickets, folds))
	if tickets < 1 {
		if !(float64(d.rng.Uint64()>>11) < tickets*0x1p53) {
			return
		}
		copies, weight = 1, weight/tickets
	}
	first := d.deal()
	for i := range copies {
		f := (first + i*folds/copies) % folds
		p.rows[f], p.weights[f] = append(p.rows[f], row), append(p.weights[f], weight/float64(copies))
	}
	p.len += copies
}

// A dealer goes round the folds, each time from a random one by a random odd
// step. Neighbouring rows so go to different folds, which serves sorted data
// well, and no period in the data lines up with a fold.
type dealer struct {
	rng            *rand.PCG
	left, at, step int
}

func (d *dealer) deal() int {
	if d.left == 0 {
		bits := int(d.rng.Uint64() >> 40)
		d.left, d.at, d.step = folds, bits%folds, bits/folds%folds|1
	}
	d.left, d.at = d.left-1, (d.at+d.step)%folds
	return d.at
}

// draw returns the next folds, enough for about n rows, or all the data if
// that is little more. The batch lasts until the next draw.
func (p *pool) draw(n int) batch {
	if p.complete && n >= p.all.Rows-p.all.Rows/4 {
		return p.all
	}
	room := min(n, p.len) + p.len/folds
	picks, weights := slices.Grow(p.drawnRows[:0], room), slices.Grow(p.drawnWeights[:0], room)
	for taken := 0; taken < folds && (len(picks) == 0 || len(picks)+p.len/folds/2 < n); taken++ {
		picks, weights = append(picks, p.rows[p.next]...), append(weights, p.weights[p.next]...)
		p.next = (p.next + 1) % folds
	}
	p.drawnRows, p.drawnWeights = picks, weights
	return batch{p.all.Pick(picks), weights}
}

// survey returns a few landmarks on the bulk of the data, and the mean squared
// distance to them there. Seeds that only outliers are near take those out of
// the mean, but are no landmarks, or the outliers would pass for bulk.
func survey(ctx context.Context, all batch, rng *rand.Rand) (landmarks *rows.Block, bulk float64, err error) {
	const sampleRows, seeds = 512, 8
	sample := batch{Source: all.Pick(byWeight(all, min(sampleRows, all.Rows), rng))}
	units, err := seed(ctx, sample, min(seeds, sample.Rows), rng)
	if err != nil {
		return nil, 0, err
	}
	nearest, err := search.New(units).Search(ctx, "", sample.Source, 1)
	if err != nil {
		return nil, 0, err
	}
	var counts [seeds]int
	var crowded []int
	for _, m := range nearest {
		bulk += m.SqDist / float64(sample.Rows)
		if counts[m.Unit]++; counts[m.Unit] == 1+sample.Rows/100 {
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

// firstFault returns the data's first fault, given one that a sample met.
func firstFault(ctx context.Context, all batch, met error) error {
	if err := new(rows.Pass[struct{}]).Run(ctx, all.Source); err != nil {
		return err
	}
	return met
}
