package coder

import (
	"math"

	"github.com/topomap/topomap/internal/kernel"
)

const (
	// tolerance bounds the length of the vector of residuals, 1 − η_i/F_i(η). It is
	// far below the accuracy of the outputs, because the second correction
	// magnifies errors where it divides by a sum that nearly cancels.
	tolerance = 1e-10
	// fastRounds is how long extrapolation may try. It takes about 14 rounds at
	// a gain of 1 and 20 at 100.
	fastRounds = 100
	// mostRounds ends a solution that rounding keeps from reaching tolerance.
	mostRounds = 2000
)

// A round is one evaluation of the equation.
type round struct {
	response []float64  // F(η)
	residual []float64  // 1 − η/F(η)
	dots     [3]float64 // of residual with itself and the two before it
}

// solver is the storage of Solve.
type solver struct {
	storage []float64
	rounds  [3]round
	// Rounds is how many the last call took.
	Rounds int
}

// Solve returns the strengths η that solve
//
//	η_i = F_i(η) = 1 / (1 + Σ_j inhibition_ij·η_j).
//
// It follows Pair, and its result lasts until the next Start.
//
// F falls as η rises, so repeating it overshoots from side to side. Solve
// instead takes the blend of the last three responses whose residuals best cancel
// (Anderson's method). That has no guarantee, so the step η ← √(η·F(η)) is the
// fallback. The logarithm of that step is a contraction, which is also why the
// solution is unique.
func (c *Contest) Solve() []float64 { return c.solve(fastRounds) }

func (c *Contest) solve(fastRounds int) []float64 {
	strengths := c.reset(len(c.targets))
	now, last, before := &c.rounds[0], &c.rounds[1], &c.rounds[2]
	for c.Rounds = 1; ; c.Rounds++ {
		c.inhibit(now.response, strengths)
		now.dots[0], now.dots[1], now.dots[2] = kernel.Respond(now.response, now.residual, strengths, last.residual, before.residual)
		if now.dots[0] <= tolerance*tolerance || c.Rounds == mostRounds || len(strengths) > tileLanes && c.ctx.Err() != nil {
			return now.response[:len(c.Winners)]
		}
		if c.Rounds == 1 || c.Rounds > fastRounds {
			for i, f := range now.response {
				strengths[i] = math.Sqrt(strengths[i] * f)
			}
		} else {
			a, b := blend(now, last, before, c.Rounds > 2)
			kernel.Extrapolate(strengths, now.response, last.response, before.response, a, b)
		}
		now, last, before = before, now, last
	}
}

// reset clears the rounds, and returns n strengths of 1.
func (s *solver) reset(n int) []float64 {
	s.storage = grow(s.storage, (1+2*len(s.rounds))*n)
	clear(s.storage)
	strengths, rest := s.storage[:n], s.storage[n:]
	for i := range s.rounds {
		s.rounds[i] = round{response: rest[2*i*n:][:n], residual: rest[(2*i+1)*n:][:n]}
	}
	for i := range strengths {
		strengths[i] = 1
	}
	return strengths
}

// blend returns the a and b for which m + a·(m1 − m) + b·(m2 − m) is shortest,
// where those are the residuals of three rounds. It leaves b at 0 if the earliest
// round is not wanted or adds no direction of its own.
func blend(now, last, before *round, useBefore bool) (a, b float64) {
	mm := now.dots[0]
	r1, r2 := mm-now.dots[1], mm-now.dots[2] // The normal equations' right side.
	g11 := r1 + last.dots[0] - now.dots[1]
	g12 := r1 + last.dots[1] - now.dots[2]
	g22 := r2 + before.dots[0] - now.dots[2]
	if det := g11*g22 - g12*g12; useBefore && g11 > 0 && g22 > 0 && det > 1e-10*g11*g22 {
		return (r1*g22 - r2*g12) / det, (r2*g11 - r1*g12) / det
	}
	if g11 > 0 {
		return r1 / g11, 0
	}
	return 0.5, 0
}
