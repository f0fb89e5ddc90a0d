package main

import (
	"context"
	"fmt"
	"time"

	"github.com/topomap/topomap"
)

func init() {
	register("million", "placing up to a million units, on ten patches for each", raceMillion)
}

func raceMillion(ctx context.Context, a *arena) error {
	for units := 10_000; units <= 1_000_000; units *= 10 {
		name := caseName("patches", units)
		if !a.wants(name) {
			continue
		}
		x, err := patches(10 * units)
		if err != nil {
			return err
		}
		start, annealed := time.Now(), time.Duration(0)
		watched := topomap.WithProgress(ctx, func(p topomap.Progress) {
			if p.Stage == "placing" && p.Done == p.Total-1 {
				annealed = time.Since(start)
			}
		})
		if _, err := (topomap.NeuralGas{Units: units}).Fit(watched, x.float32(), nil); err != nil {
			return err
		}
		took := time.Since(start)
		fmt.Println(outcome{name: name, ours: took.Seconds(), note: duration((took - annealed).Seconds()) + " of it for the closing step and the witnesses"})
	}
	return nil
}
