// Command topomap-beam learns a map from many files with Apache Beam. By
// default it runs on Prism, inside its own process.
//
//	topomap-beam --input 'rows/*.npy' --units 1024 --output rows.topomap
//
// It also takes Beam's flags, such as --runner and --endpoint; see docs/beam.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism" // and "universal", for any job server

	"github.com/topomap/topomap"
	topobeam "github.com/topomap/topomap/beam"
)

// A job is what the flags ask for.
type job struct {
	input, output string
	read          topobeam.ReadOptions
	gas           topomap.NeuralGas
	fit           topobeam.FitOptions
}

func (j *job) bind(flags *flag.FlagSet) {
	list := func(dst *[]string) func(string) error {
		return func(text string) error { *dst = strings.Split(text, ","); return nil }
	}
	flags.StringVar(&j.input, "input", "", "a `glob` of .npy files or tables, in quotes (required)")
	flags.StringVar(&j.output, "output", "", "the `file` to save the map in (required)")
	flags.IntVar(&j.gas.Units, "units", 0, "the number of units (required)")
	flags.Uint64Var(&j.gas.Seed, "seed", 0, "the seed of every random choice")
	flags.Func("columns", "the columns to use, as `a,b,c`", list(&j.read.Columns))
	flags.Func("exclude", "columns to leave out, as `a,b,c`", list(&j.read.Exclude))
	flags.BoolVar(&j.read.SkipMissing, "skip_missing", false, "leave out rows with a missing value, instead of failing")
	flags.BoolVar(&j.fit.Standardize, "standardize", false, "divide each column by its standard deviation")
	flags.BoolVar(&j.gas.Space.Cosine, "cosine", false, "compare directions only")
	flags.IntVar(&j.fit.SampleRows, "sample_rows", 0, "about how many rows one worker fits (default 256 for each unit)")
	flags.IntVar(&j.fit.Steps, "steps", 3, "closing steps over all the rows; -1 for none")
}

func main() {
	var j job
	j.bind(flag.CommandLine)
	verbose := flag.Bool("verbose", false, "show Beam's log, and where in the pipeline a failure was")
	flag.Parse()
	beam.Init() // On a worker, this does not return.
	if !*verbose {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}

	if flag.NArg() > 0 || j.input == "" || j.output == "" || j.gas.Units < 2 {
		fmt.Fprintln(os.Stderr, "usage: topomap-beam --input 'GLOB' --units N --output MAP, with N at least 2; -h lists every flag")
		os.Exit(2)
	}
	if err := j.run(context.Background()); err != nil {
		message := err.Error()
		if _, cause, inDoFn := strings.Cut(message, "] failed:\n"); inDoFn && !*verbose {
			message = cause
		}
		fmt.Fprintln(os.Stderr, "topomap-beam:", message)
		os.Exit(1)
	}
}

func (j *job) run(ctx context.Context) error {
	if err := j.checkOutput(ctx); err != nil {
		return err
	}
	p, s := beam.NewPipelineWithRoot()
	rows, columns, err := topobeam.Read(ctx, s, j.input, &j.read)
	if err != nil {
		return err
	}
	j.fit.Columns = columns
	codebook, err := topobeam.Fit(s, rows, j.gas, &j.fit)
	if err != nil {
		return err
	}
	topobeam.Write(s, j.output, topobeam.Hebb(s, rows, codebook, nil))
	_, err = beam.Run(ctx, cmp.Or(*runners.Runner, "prism"), p)
	return err
}

// checkOutput finds, before the work and not after it, what would keep the map
// from being saved, or would have it replace the data.
func (j *job) checkOutput(ctx context.Context) error {
	fs, err := filesystem.New(ctx, j.output)
	if err != nil {
		return err
	}
	defer fs.Close()
	input, output := j.input, j.output
	if !strings.Contains(output, "://") {
		if _, err := os.Stat(filepath.Dir(output)); err != nil && *jobopts.Endpoint == "" {
			return fmt.Errorf("--output: %w", err)
		}
		var errIn, errOut error
		input, errIn = filepath.Abs(input)
		output, errOut = filepath.Abs(output)
		if err := errors.Join(errIn, errOut); err != nil {
			return err
		}
	}
	if among, _ := filesystem.Match(input, output); among {
		return fmt.Errorf("--output %s matches --input, so it could replace the data", j.output)
	}
	return nil
}
