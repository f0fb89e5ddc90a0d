// Command bench races topomap against its peers on the same data, with both
// sides on two threads, and prints how many times as fast topomap is.
//
// Usage:
//
//	go run ./bench [flags] [RACE[/PATTERN] ...]
//
// With no arguments it runs every race. PATTERN is a regular expression that
// selects the cases of a race by name. README.md in this folder has the rest.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/topomap/topomap/internal/kernel"
)

// threads is how many threads each side gets.
const threads = 2

var (
	solo       = flag.Bool("solo", false, "time topomap alone")
	repeats    = flag.Int("repeats", 5, "report the fastest of up to `n` runs")
	cpuProfile = flag.String("cpuprofile", "", "write a profile of the Go side to `file`")
)

// listFlag defines a flag whose values are separated by commas.
func listFlag[T any](name string, values []T, usage string, parse func(string) (T, error)) *[]T {
	flag.Func(name, usage, func(list string) error {
		values = nil
		for text := range strings.SplitSeq(list, ",") {
			value, err := parse(text)
			if err != nil {
				return err
			}
			values = append(values, value)
		}
		return nil
	})
	return &values
}

// A race compares one job with its peers over several cases. Each race has a
// file of its own, whose init function calls register.
type race struct {
	about string
	run   func(ctx context.Context, a *arena) error
}

var races = map[string]race{}

func register(name, about string, run func(context.Context, *arena) error) {
	races[name] = race{about, run}
}

// An arena is what a race runs in.
type arena struct {
	*peers
	cases *regexp.Regexp
}

// wants reports whether the command line selects the named case.
func (a *arena) wants(name string) bool { return a.cases.MatchString(name) }

// errSkipped is wrapped by a race that lacks an optional input.
var errSkipped = errors.New("skipped")

func main() {
	flag.Usage = usage
	flag.Parse()
	runtime.GOMAXPROCS(threads)
	if err := run(context.Background(), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func usage() {
	fmt.Fprint(os.Stderr, "usage: bench [flags] [RACE[/PATTERN] ...]\n\nRaces:\n")
	for _, name := range raceNames() {
		fmt.Fprintf(os.Stderr, "  %-10s %s\n", name, races[name].about)
	}
	fmt.Fprint(os.Stderr, "\nFlags:\n")
	flag.PrintDefaults()
}

func raceNames() []string { return slices.Sorted(maps.Keys(races)) }

func run(ctx context.Context, args []string) (err error) {
	if len(args) == 0 {
		args = raceNames()
	}
	python := new(peers)
	defer func() { err = errors.Join(err, python.close()) }()
	names, arenas := make([]string, len(args)), make([]arena, len(args))
	for i, arg := range args {
		arenas[i].peers = python
		if names[i], arenas[i].cases, err = parseRace(arg); err != nil {
			return err
		}
	}
	if *cpuProfile != "" {
		stop, err := startProfile(*cpuProfile)
		if err != nil {
			return err
		}
		defer stop()
	}
	fmt.Printf("topomap: %s, %s/%s, %s, %d threads\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, kernel.Active().Name, threads)
	for i, name := range names {
		fmt.Printf("\n%s: %s\n", name, races[name].about)
		if err := races[name].run(ctx, &arenas[i]); errors.Is(err, errSkipped) {
			fmt.Println(err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// parseRace splits an argument into a race's name and a pattern for its cases.
func parseRace(arg string) (name string, cases *regexp.Regexp, err error) {
	name, pattern, _ := strings.Cut(arg, "/")
	if _, ok := races[name]; !ok {
		return "", nil, fmt.Errorf("no race is called %q; there are %s (flags go first)", name, strings.Join(raceNames(), ", "))
	}
	cases, err = regexp.Compile(pattern)
	return name, cases, err
}

func startProfile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}, pprof.StartCPUProfile(file)
}
