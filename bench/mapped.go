package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/topomap/topomap/mapio"
)

func init() {
	register("mapped", "the command on a mapped file of 64 float32 columns, against a tenth of it", raceMapped)
}

const mappedRows, mappedCols, mappedClusters, mappedUnits = 5_000_000, 64, 300, 1024

func raceMapped(ctx context.Context, a *arena) (err error) {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%w: private memory is read from Linux's /proc", errSkipped)
	}
	dir, err := os.MkdirTemp("", "topomap-mapped-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	array, saved := filepath.Join(dir, "rows.npy"), filepath.Join(dir, "rows.map")
	command, err := buildCommand(dir)
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name   string
		rows   int
		sorted bool
	}{{"tenth", mappedRows / 10, false}, {"shuffled", mappedRows, false}, {"sorted", mappedRows, true}} {
		if !a.wants(c.name) {
			continue
		}
		if err := writeMixture(array, c.rows, c.sorted); err != nil {
			return err
		}
		learned, err := watch(c.name+"/learn", command, "learn", array, "--units", strconv.Itoa(mappedUnits), "-o", saved)
		if err != nil {
			return err
		}
		distortion, err := distortionOf(ctx, saved, array)
		if err != nil {
			return err
		}
		fmt.Printf("%s, error %.5g\n", learned, distortion)
		if !c.sorted {
			assigned, err := watch(c.name+"/assign", command, "assign", saved, array)
			if err != nil {
				return err
			}
			fmt.Println(assigned)
		}
	}
	return nil
}

// buildCommand builds topomap in a folder.
func buildCommand(dir string) (string, error) {
	command := filepath.Join(dir, "topomap")
	if out, err := exec.Command("go", "build", "-o", command, "github.com/topomap/topomap/cmd/topomap").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the command: %w\n%s", err, out)
	}
	return command, nil
}

// watch times a command, and samples its private memory.
func watch(name, command string, arguments ...string) (outcome, error) {
	peak := 0
	seconds, err := fastest(func() error {
		cmd := exec.Command(command, append(arguments, "--workers", strconv.Itoa(threads))...)
		cmd.Stderr = os.Stderr
		if err := cmd.Start(); err != nil {
			return err
		}
		done := make(chan error)
		go func() { done <- cmd.Wait() }()
		for {
			select {
			case err := <-done:
				return err
			case <-time.After(10 * time.Millisecond):
				peak = max(peak, privateKiB(cmd.Process.Pid))
			}
		}
	})
	return outcome{name: name, ours: seconds, note: fmt.Sprintf("%d MB private", peak*1024/1e6)}, err
}

// privateKiB returns a process's resident memory that no file backs, or 0 once it has ended.
func privateKiB(pid int) (size int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, after, _ := strings.Cut(string(status), "RssAnon:")
	_, _ = fmt.Sscan(after, &size)
	return size
}

func distortionOf(ctx context.Context, saved, array string) (float64, error) {
	g, err := mapio.Load(saved)
	if err != nil {
		return 0, err
	}
	data, err := mapio.Open(ctx, nil, array)
	if err != nil {
		return 0, err
	}
	defer data.Close()
	return g.Codebook().Distortion(ctx, data.X, nil)
}

// writeMixture writes a .npy file of clusters of unequal size. Sorted by cluster
// or not, the rows are the same.
func writeMixture(path string, rows int, sorted bool) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	fmt.Fprintf(w, "\x93NUMPY\x01\x00\x76\x00%-117s\n", fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", rows, mappedCols))
	source := rand.NewPCG(1, 0)
	random := rand.New(source)
	centres, order := gaussian(mappedClusters, mappedCols, random), random.Perm(rows)
	var row []byte
	for i, index := range order {
		if sorted {
			index = i
		}
		source.Seed(2, uint64(index))
		place := float64(index) / float64(rows)
		row = row[:0]
		for c, centre := range centres.row(int(place * place * mappedClusters)) {
			row = binary.LittleEndian.AppendUint32(row, math.Float32bits(centre+float32(random.NormFloat64()/math.Sqrt(float64(1+c)))))
		}
		_, _ = w.Write(row) // Flush reports a failure
	}
	return errors.Join(w.Flush(), file.Sync(), file.Close())
}
