package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/topomap/topomap/mapio"
)

func init() {
	register("cytometry", "the command from 50 FCS files of 10 million cells to the table of groups, against mapio.Open", raceCytometry)
}

func raceCytometry(ctx context.Context, _ *arena) (err error) {
	paths, err := cytometryFiles()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "topomap-cytometry-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	command, err := buildCommand(dir)
	if err != nil {
		return err
	}
	opening, err := fastest(func() error {
		data, err := mapio.Open(ctx, nil, paths...)
		return errors.Join(err, data.Close())
	})
	if err != nil {
		return err
	}
	debug.FreeOSMemory()
	fmt.Println(outcome{name: "mapio.Open", ours: opening})
	saved, total := filepath.Join(dir, "cells.map"), 0.0
	for _, arguments := range [][]string{{"learn", "-o", saved}, {"groups", saved, "--clusters", "12", "-o", filepath.Join(dir, "groups.csv")}} {
		result, err := watch(arguments[0], command, append(arguments, paths...)...)
		if err != nil {
			return err
		}
		fmt.Println(result)
		total += result.ours
	}
	fmt.Println(outcome{name: "both", ours: total, note: fmt.Sprintf("%.1f times mapio.Open", total/opening)})
	return nil
}

// cytometryFiles returns 50 files of 200,000 cells by 30 markers, which it keeps in the cache.
// They hold twelve populations, from 30% of the cells down to 0.6%.
func cytometryFiles() (paths []string, err error) {
	const files, cells, markers, populations = 50, 200_000, 30, 12
	text := fmt.Sprintf("/$BYTEORD/1,2,3,4/$DATATYPE/F/$MODE/L/$PAR/%d/$TOT/%d/", markers, cells)
	for m := 1; m <= markers; m++ {
		text += fmt.Sprintf("$P%[1]dN/FL%[1]d-A/$P%[1]dS/CD%[1]d/$P%[1]dB/32/$P%[1]dE/0,0/$P%[1]dR/262144/", m)
	}
	start := 58 + len(text)
	header := fmt.Sprintf("FCS3.1    %8d%8d%8d%8d%8d%8d%s", 58, start-1, start, start+4*cells*markers-1, 0, 0, text)
	levels := gaussian(populations, markers, rand.New(rand.NewPCG(1, 0)))
	for file := range files {
		path := filepath.Join(*cacheDir, fmt.Sprintf("sample%02d.fcs", file))
		paths = append(paths, path)
		if info, err := os.Stat(path); err == nil && info.Size() == int64(start+4*cells*markers) {
			continue
		}
		rng, content := rand.New(rand.NewPCG(2, uint64(file))), []byte(header)
		for range cells {
			for _, level := range levels.row(int(rng.ExpFloat64()/-math.Log(0.7)) % populations) {
				value := 150 * math.Sinh(3*max(0, float64(level)-0.3)+0.5*rng.NormFloat64())
				content = binary.LittleEndian.AppendUint32(content, math.Float32bits(float32(value)))
			}
		}
		if err := errors.Join(os.MkdirAll(*cacheDir, 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
