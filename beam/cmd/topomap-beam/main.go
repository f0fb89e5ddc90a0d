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
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism" // and "universal", for any job server

	"github.com/topomap/topomap"
	topobeam "github.com/topomap/topomap/beam"
	"github.com/topomap/topomap/mapio"
)

// A job is what the flags ask for.
type job struct {
	input, output string
	read          topobeam.ReadOptions
	gas           topomap.NeuralGas
	fit           topobeam.FitOptions
	cofactor      float64
}

func (j *job) bind(flags *flag.FlagSet) {
	list := func(dst *[]string) func(string) error {
		return func(text string) error { *dst = strings.Split(text, ","); return nil }
	}
	flags.StringVar(&j.input, "input", "", "a `glob` of .npy files or tables, in quotes (required)")
	flags.StringVar(&j.output, "output", "", "the `file` to save the map in (required)")
	flags.IntVar(&j.gas.Units, "units", 0, "the number of units (by default up to 300, as suits groups)")
	flags.Uint64Var(&j.gas.Seed, "seed", 0, "the seed of every random choice")
	flags.Func("columns", "the columns to use, as `a,b,c`", list(&j.read.Columns))
	flags.Func("exclude", "columns to leave out, as `a,b,c`", list(&j.read.Exclude))
	flags.Func("missing", "further `words` for a missing value, such as ?,-999", list(&j.read.Missing))
	flags.IntVar(&j.read.Skip, "skip", 0, "lines to pass over at the top of each table")
	choice(flags, "header", "whether tables have column names", &j.read.Header,
		map[string]mapio.Header{"yes": mapio.HasHeader, "no": mapio.NoHeader})
	choice(flags, "separator", "what is between a table's fields", &j.read.Separator,
		map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', "bar": '|', "space": ' '})
	choice(flags, "decimal", "a table's decimal mark", &j.read.Decimal, map[string]byte{"point": '.', "comma": ','})
	flags.BoolVar(&j.read.SkipMissing, "skip_missing", false, "leave out rows with a missing value, instead of failing")
	flags.Float64Var(&j.cofactor, "asinh", 0, "take asinh(v/`cofactor`) of each value v; 5 suits mass cytometry, and 150 fluorescence")
	flags.BoolVar(&j.fit.Standardize, "standardize", false, "divide each column by its standard deviation")
	flags.BoolVar(&j.gas.Space.Cosine, "cosine", false, "compare directions only")
	flags.IntVar(&j.fit.SampleRows, "sample_rows", 0, "about how many rows one worker fits (default 256 for each unit)")
	flags.IntVar(&j.fit.Steps, "steps", 3, "closing steps over all the rows")
}

// choice adds a flag that takes one of a few words.
func choice[T any](flags *flag.FlagSet, name, usage string, dst *T, choices map[string]T) {
	words := strings.Join(slices.Sorted(maps.Keys(choices)), ", ")
	flags.Func(name, usage+": "+words, func(word string) error {
		value, ok := choices[strings.ToLower(word)]
		if !ok {
			return fmt.Errorf("use one of %s", words)
		}
		*dst = value
		return nil
	})
}

var optionName = regexp.MustCompile(`\b(Fit)?Options\.\w+`)

// inFlags rewrites a message to name the flags that stand for the library's options.
func inFlags(message string) string {
	return optionName.ReplaceAllStringFunc(message, func(option string) string {
		_, field, _ := strings.Cut(option, ".")
		return "--" + strings.ToLower(strings.Replace(field, "Rows", "_rows", 1))
	})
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

	if flag.NArg() > 0 || j.input == "" || j.output == "" || j.gas.Units < 0 || j.gas.Units == 1 {
		fmt.Fprintln(os.Stderr, "usage: topomap-beam --input 'GLOB' [--units N] --output MAP, with N at least 2; -h lists every flag")
		os.Exit(2)
	}
	if err := j.run(context.Background()); err != nil {
		message := err.Error()
		if _, cause, inDoFn := strings.Cut(message, "] failed:\n"); inDoFn && !*verbose {
			message = cause
		}
		if strings.Contains(message, "failed to cross-compile") {
			message += "\nName a build of this command for the workers with --worker_binary."
		}
		fmt.Fprintln(os.Stderr, "topomap-beam:", inFlags(message))
		os.Exit(1)
	}
}

func (j *job) run(ctx context.Context) error {
	if *jobopts.Async {
		return errors.New("--async is not supported: the command must wait for the job, to put the map in place")
	}
	out, err := openOutput(ctx, j.output)
	if err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	defer out.close(ctx)
	p, s := beam.NewPipelineWithRoot()
	rows, columns, err := topobeam.Read(ctx, s, j.input, &j.read)
	if err != nil {
		return err
	}
	if j.fit.Columns = columns; j.cofactor != 0 {
		if columns == nil {
			return errors.New("--asinh needs files with a header, or --columns")
		}
		j.gas.Space.Asinh = slices.Repeat([]float64{j.cofactor}, len(columns))
	}
	j.fit.Steps = cmp.Or(j.fit.Steps, -1) // To Fit, zero means the default.
	codebook, err := topobeam.Fit(s, rows, j.gas, &j.fit)
	if err != nil {
		return err
	}
	topobeam.Write(s, out.temporary, topobeam.Hebb(s, rows, codebook, nil))
	if _, err := beam.Run(ctx, cmp.Or(*runners.Runner, "prism"), p); err != nil {
		return err
	}
	return out.commit(ctx)
}
