package main

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/topomap/topomap/internal/shape/known"
)

var (
	firstTrial = flag.Uint64("first-trial", 1_000_000, "the `seed` of the first trial of features")
	trialCount = flag.Uint64("trials", 1000, "run `N` trials of features")
	tuned      = flag.Bool("tuned", false, "draw the trials of features from the families that Topology was tuned on")
)

func init() {
	register("features", "whether Topology invents or misses features, on random shapes with known radii", raceFeatures)
	register("hard", "the same on uneven, noisy and thin shapes, with the seeds of betti", raceHard)
}

func raceFeatures(ctx context.Context, a *arena) error {
	families := known.HeldOut
	if *tuned {
		families = known.Tuned
	}
	var trials []known.Trial
	for i := range *trialCount {
		trials = append(trials, known.NewTrial(families, *firstTrial+i))
	}
	return runTrials(ctx, a, trials)
}

func raceHard(ctx context.Context, a *arena) error {
	var trials []known.Trial
	for seed := range uint64(*bettiSeeds) {
		trials = append(trials, known.Hard(seed)...)
	}
	return runTrials(ctx, a, trials)
}

// runTrials prints a line for each trial, and then the totals.
func runTrials(ctx context.Context, a *arena, trials []known.Trial) error {
	totals := map[string]int{}
	for _, t := range slices.DeleteFunc(trials, func(t known.Trial) bool { return !a.wants(t.String()) }) {
		start := time.Now()
		o, err := t.Run(ctx)
		if err != nil {
			return fmt.Errorf("%v: %w", t, err)
		}
		verdict := "coarse"
		switch {
		case !o.Conclusive:
			verdict = "inconclusive"
		case o.Wrong != nil:
			verdict = "WRONG"
		case o.Complete:
			verdict = "complete"
		}
		if totals[verdict]++; o.Astray != nil {
			totals["with a centre or radius astray"]++
		}
		fmt.Printf("%-12s %v: %v at %.2g, %.2f s %q\n", verdict, t, o.Betti, o.Resolution, time.Since(start).Seconds(), append(o.Wrong, o.Astray...))
	}
	fmt.Println(totals)
	return nil
}
