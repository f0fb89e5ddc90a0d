package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/topomap/topomap/internal/atomicfile"
)

// checkOutput finds out, before any work, whether path can be written without
// destroying one of the inputs.
func checkOutput(path string, inputs ...string) error {
	if path == "" || path == "-" {
		return usagef("-o needs the name of a file")
	}
	if out, err := os.Stat(path); err == nil {
		for _, input := range inputs {
			in, err := os.Stat(input)
			if input == "-" {
				in, err = os.Stdin.Stat()
			}
			if err == nil && os.SameFile(in, out) {
				return usagef("-o %s would overwrite the input", path)
			}
		}
	}
	return uninterrupted(func() error { return atomicfile.Check(path) })
}

// uninterrupted holds back Ctrl-C while write has a temporary file. At any
// other moment there is nothing to clean up, so it ends the program at once.
func uninterrupted(write func() error) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	err := write()
	signal.Stop(signals)
	if len(signals) > 0 {
		os.Exit(130)
	}
	return err
}
