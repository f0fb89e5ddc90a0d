package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/topomap/topomap"
	"github.com/topomap/topomap/internal/memory"
	"github.com/topomap/topomap/mapio"
)

// input holds the flags that say how data files are read.
type input struct{ mapio.Options }

func (in *input) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&in.Columns, "columns", nil, "read only the columns `a,b,c`, by name or by number from 1")
	flags.StringSliceVar(&in.Exclude, "exclude", nil, "leave out the columns `a,b,c`")
	flags.StringSliceVar(&in.Missing, "missing", nil, "further `WORDS` for a missing value, such as ?,-999")
	flags.IntVar(&in.Skip, "skip", 0, "pass over the first `N` lines of a table")
	addChoice(cmd, "header", "whether a table has column names", &in.Header,
		map[string]mapio.Header{"yes": mapio.HasHeader, "no": mapio.NoHeader})
	addChoice(cmd, "separator", "what is between a table's fields", &in.Separator,
		map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', "bar": '|', "space": ' '})
	addChoice(cmd, "decimal", "a table's decimal mark", &in.Decimal, map[string]byte{"point": '.', "comma": ','})
	flags.StringVar(&in.Array, "array", "", "read the array `NAME` of a .npz file")
	flags.BoolVar(&in.Uncompensated, "uncompensated", false, "do not apply an FCS file's spillover matrix")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if flags.Changed("columns") && len(in.Columns) == 0 {
			return usagef("--columns is empty")
		}
		return atLeast(cmd, "skip", 0)
	}
}

// open reads the files as one data set. The caller closes it, and passes errors
// from calls on its rows through its Locate.
func (in *input) open(ctx context.Context, paths []string) (*mapio.Data, error) {
	data, err := mapio.Open(ctx, &in.Options, paths...)
	opened = append(opened, data)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), memory.Limit()/8*7)) // collect garbage before memory runs out
	return data, err
}

// opened is the data that the command has read.
var opened []*mapio.Data

// checkInputs is called before any result goes out. It fails if another program
// has written to a mapped input.
func checkInputs() error {
	for _, data := range opened {
		if err := data.Check(); err != nil {
			return err
		}
	}
	return nil
}

// release unmaps data that was only read, which cannot lose anything.
func release(data *mapio.Data) { _ = data.Close() }

// addChoice adds a flag that takes one of a few words, and completes them.
// Where a word stands for a character, the character is taken too.
func addChoice[T any](cmd *cobra.Command, name, usage string, value *T, choices map[string]T) {
	words := slices.Sorted(maps.Keys(choices))
	cmd.Flags().Func(name, usage+": "+strings.Join(words, ", "), func(text string) error {
		for word, choice := range choices {
			if c, ok := any(choice).(byte); strings.EqualFold(text, word) || ok && text == string(c) {
				*value = choice
				return nil
			}
		}
		return fmt.Errorf("use one of %s", strings.Join(words, ", "))
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// placing holds the flags that say how units are placed.
type placing struct {
	topomap.NeuralGas
	standardize bool
	asinh       []string
	schedule    []float64 // the first range, the last, and the steps
}

func (p *placing) addFlags(cmd *cobra.Command, unitsNote string) {
	flags := cmd.Flags()
	flags.IntVar(&p.Units, "units", 0, "place `N` units ("+unitsNote+")")
	flags.Uint64Var(&p.Seed, "seed", 0, "the random seed `N`; the same seed gives the same map")
	flags.Float64Var(&p.Effort, "effort", 1, "spend about `X` times the usual work on placing units: 0.1 for a quick look, 4 for the last percent")
	flags.Float64SliceVar(&p.schedule, "schedule", nil, "run Neural Gas as published, with a range that falls over `FIRST,LAST,STEPS`, such as 5,0.01,30")
	flags.StringSliceVar(&p.asinh, "asinh", nil, "take asinh(v/`COFACTOR`) of each value v; NAME=COFACTOR for one column, 0 for none (default 150 for FCS files, 5 for mass cytometry)")
	flags.BoolVar(&p.standardize, "standardize", false, "divide each column by its standard deviation")
	flags.BoolVar(&p.Space.Cosine, "cosine", false, "compare rows by direction alone, as for embeddings")
}

// check is to be called before the data is read.
func (p *placing) check(cmd *cobra.Command) error {
	if !(p.Effort > 0 && p.Effort <= 1000) {
		return usagef("--effort is %g, but must be above 0 and at most 1000", p.Effort)
	}
	if s := p.schedule; s != nil {
		if len(s) != 3 || !(s[1] > 0 && s[0] >= s[1] && s[0] <= 1e9 && s[2] >= 2 && s[2] <= 1e6 && s[2] == math.Trunc(s[2])) {
			return usagef("--schedule needs a first range, a last that is above 0 and no greater, and 2 to a million steps, such as 5,0.01,30")
		}
		p.Schedule = floats.LogSpan(make([]float64, int(s[2])), s[0], s[1])
	}
	return atLeast(cmd, "units", 2)
}

// gas returns the settings for the data.
func (p *placing) gas(data *mapio.Data) (gas topomap.NeuralGas, err error) {
	gas = p.NeuralGas
	if gas.Space.Asinh, err = cofactors(p.asinh, data); err == nil && p.standardize {
		gas.Space.Scale, err = topomap.StandardScaleIn(gas.Space, data.X)
	}
	return gas, data.Locate(err)
}
