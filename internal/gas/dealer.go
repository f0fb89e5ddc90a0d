package gas

import "math/rand/v2"

// A dealer goes round the parts, each time from a random one by a random odd
// step. Neighbouring rows so go to different parts, which serves sorted data
// well, and no period in the data lines up with a part.
type dealer struct {
	rng           *rand.PCG
	rows          []int // part after part, each with the same room
	weights       []float64
	lens          [parts]int
	dealt, rounds int
	at, step      int
	full          bool // a row has been left out
}

func newDealer(room int, rng *rand.Rand) *dealer {
	rounds := (room+parts-1)/parts | 1 // An odd length spreads the parts over the cache.
	return &dealer{rng: rand.NewPCG(rng.Uint64(), 0), rows: make([]int, rounds*parts), weights: make([]float64, rounds*parts), rounds: rounds}
}

// deal adds a row to the next part, if there is room.
func (d *dealer) deal(row int, weight float64) {
	if d.dealt%parts == 0 {
		bits := int(d.rng.Uint64() >> 40)
		d.at, d.step = bits%parts, bits/parts%parts|1
	}
	d.dealt, d.at = d.dealt+1, (d.at+d.step)&(parts-1)
	d.put(d.at, row, weight)
}

// spread divides a row evenly among so many parts, so that small batches have it too.
func (d *dealer) spread(row int, weight float64, copies int) {
	d.deal(row, weight/float64(copies))
	for i := 1; i < copies; i++ {
		d.put((d.at+i*parts/copies)%parts, row, weight/float64(copies))
	}
}

func (d *dealer) put(part, row int, weight float64) {
	if d.lens[part] == d.rounds {
		d.full = true
		return
	}
	i := part*d.rounds + d.lens[part]
	d.rows[i], d.weights[i] = row, weight
	d.lens[part]++
}

// collect closes the gaps between the parts.
func (d *dealer) collect() ([]int, []float64) {
	end := 0
	for p, n := range d.lens {
		copy(d.rows[end:], d.rows[p*d.rounds:][:n])
		end += copy(d.weights[end:], d.weights[p*d.rounds:][:n])
	}
	return d.rows[:end], d.weights[:end]
}
