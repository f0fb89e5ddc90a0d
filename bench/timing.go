package main

import (
	"fmt"
	"math"
	"runtime"
	"time"
)

// patience is the time after which a job is not repeated.
const patience = 2 * time.Second

// fastest returns the seconds that job takes at best. The Python peers are
// timed by the same rule.
func fastest(job func() error) (float64, error) {
	best, spent := time.Duration(math.MaxInt64), time.Duration(0)
	for run := 0; run == 0 || run < *repeats && spent < patience; run++ {
		runtime.GC()
		start := time.Now()
		if err := job(); err != nil {
			return 0, err
		}
		took := time.Since(start)
		best, spent = min(best, took), spent+took
	}
	return best.Seconds(), nil
}

// An outcome is the result of one case of a race.
type outcome struct {
	name         string
	ours, theirs float64 // seconds
	peer         string  // empty if no peer ran
	note         string
}

// ratio is how many times as fast as the peer topomap was.
func (o outcome) ratio() float64 { return o.theirs / o.ours }

func (o outcome) String() string {
	if o.peer == "" {
		return fmt.Sprintf("%-24s %9s  %s", o.name, duration(o.ours), o.note)
	}
	return fmt.Sprintf("%-24s %9s %7.2f× %-12s %9s  %s", o.name, duration(o.ours), o.ratio(), o.peer, duration(o.theirs), o.note)
}

// duration formats seconds to three digits.
func duration(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 0.9995 {
			return fmt.Sprintf("%.3g %s", seconds, unit)
		}
		seconds *= 1000
	}
	return fmt.Sprintf("%.3g ns", seconds)
}
