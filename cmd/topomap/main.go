// Topomap learns the shape of the data in a file: it places units with Neural
// Gas and links them by the competitive Hebb rule.
//
// Run "topomap demo" to see it work, and "topomap help" for the commands.
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topomap/topomap"
)

func main() {
	root := newRoot()
	started := false
	for _, cmd := range root.Commands() {
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			started = true
			return guarded(func() error { return run(cmd, args) })
		}
	}
	cmd, err := root.ExecuteC()
	terminal.clear()
	switch {
	case err == nil:
	case !started || errors.As(err, new(usageError)) || errors.Is(err, topomap.ErrSetting):
		message("%s (see %s --help)", err, cmd.CommandPath())
		os.Exit(2)
	default:
		message("%s", err)
		os.Exit(1)
	}
}

// guarded runs a command. If it fails or panics after a mapped input has changed,
// that is the cause to report.
func guarded(run func() error) (err error) {
	debug.SetPanicOnFault(true)
	defer func() {
		cause := recover()
		if cause == nil && err == nil {
			return
		}
		if changed := checkInputs(); changed != nil {
			err = changed
		} else if _, fault := cause.(interface{ Addr() uintptr }); fault && opened != nil {
			err = errors.New("a mapped input can no longer be read; was it changed, or its disk removed?")
		} else if cause != nil {
			panic(cause)
		}
	}()
	return run()
}

func newRoot() *cobra.Command {
	var workers int
	root := &cobra.Command{
		Use:   "topomap",
		Short: "Learn the shape of data: a graph of units that follows the rows of a file",
		Example: `  topomap demo
  topomap learn cells.csv -o cells.map
  topomap groups cells.map cells.csv --clusters 12 > groups.csv
  topomap assign cells.map cells.csv --clusters 12 > labels.csv
  topomap plot cells.map -o cells.png
  topomap export cells.map -o cells.graphml`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			cmd.SetContext(topomap.WithWorkers(terminal.watch(cmd.Context()), workers))
			return atLeast(cmd, "workers", 1)
		},
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.PersistentFlags().IntVar(&workers, "workers", 0, "use at most `N` cores (default all); results do not depend on it")
	cobra.EnableCommandSorting = false
	root.AddCommand(
		demoCommand(),
		learnCommand(),
		assignCommand(),
		groupsCommand(),
		exportCommand(),
		plotCommand(),
		shapeCommand(),
		meshCommand(),
	)
	return root
}

// A usageError is a fault in the command line, which ends in exit status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// atLeast checks an integer flag, if it was given.
func atLeast(cmd *cobra.Command, flag string, least int) error {
	if n, _ := cmd.Flags().GetInt(flag); n < least && cmd.Flags().Changed(flag) {
		return usagef("--%s is %d, but must be at least %d", flag, n, least)
	}
	return nil
}

// require marks flags that must be given.
func require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
	}
}

// arguments checks that the named arguments are given. The last may end in "...".
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		n := len(names)
		switch {
		case len(args) < n:
			return usagef("%s is missing", strings.TrimSuffix(names[len(args)], "..."))
		case len(args) > n && (n == 0 || !strings.HasSuffix(names[n-1], "...")):
			return usagef("unexpected argument %q", args[n])
		}
		return stdinOnce(args)
	}
}

func stdinOnce(paths []string) error {
	seen := false
	for _, path := range paths {
		if path == "-" && seen {
			return usagef("standard input (-) can be read only once")
		}
		seen = seen || path == "-"
	}
	return nil
}

var (
	optionName = regexp.MustCompile(`\b(?:Heatmap)?Options\.(Columns|Exclude|Missing|Skip|Header|Separator|Decimal|Array|Uncompensated|View|Width|Height|DPI)\b`)
	lineBreaks = regexp.MustCompile(`\s*\n\s*`)
)

// message writes one line to standard error, with flags in place of the
// library's options.
func message(format string, args ...any) {
	text := strings.TrimPrefix(fmt.Sprintf(format, args...), "topomap: ")
	text = strings.ReplaceAll(text, ": topomap: ", ": ")
	text = optionName.ReplaceAllStringFunc(text, func(option string) string {
		return "--" + strings.ToLower(option[strings.Index(option, ".")+1:])
	})
	terminal.clear()
	fmt.Fprintln(os.Stderr, "topomap:", lineBreaks.ReplaceAllString(text, " "))
}
