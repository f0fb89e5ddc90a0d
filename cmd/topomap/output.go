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
	stopped, err := holdSignals(func() error { return atomicfile.Check(path) })
	if number, ok := stopped.(syscall.Signal); ok {
		os.Exit(128 + int(number)) // as a shell reports a program that the signal ended
	}
	return err
}

// checkKind keeps an output from replacing a file of another kind, as in
// "learn -o *.csv". start is what files of the output's kind begin with.
func checkKind(path, kind, start string) error {
	if atomicfile.HoldsOther(path, start) {
		return usagef("-o %s would overwrite a file that is not %s; give another name, or remove the file", path, kind)
	}
	return nil
}

// save is a command's last step. Up to here Ctrl-C ends the program at once, and
// no file has changed. From here on it comes too late, and the command succeeds.
func save(path string, data []byte) error {
	if err := checkInputs(); err != nil {
		return err
	}
	signal.Ignore(interrupts...)
	return atomicfile.Write(path, data)
}

var interrupts = []os.Signal{os.Interrupt, syscall.SIGTERM}

// holdSignals returns the interrupt, if any, that came while work had a temporary file.
func holdSignals(work func() error) (os.Signal, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, interrupts...)
	err := work()
	signal.Stop(signals)
	close(signals)
	return <-signals, err
}
