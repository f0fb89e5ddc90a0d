package main

import (
	"context"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/topomap/topomap"
)

// terminal is the progress bar on standard error. Clear it before printing.
var terminal progress

type progress struct {
	bar   *progressbar.ProgressBar
	stage string
	total int
}

// watch returns a context whose calls move the bar, if there is a terminal.
func (p *progress) watch(ctx context.Context) context.Context {
	if !isTerminal(os.Stderr) {
		return ctx
	}
	return topomap.WithProgress(ctx, p.show)
}

func (p *progress) show(now topomap.Progress) {
	if p.bar == nil || now.Stage != p.stage || now.Total != p.total {
		p.clear()
		total := now.Total
		if total <= 0 {
			total = -1 // a spinner
		}
		p.stage, p.total = now.Stage, now.Total
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionSetDescription(now.Stage),
			progressbar.OptionSetWidth(30),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(now.Done) // a bar that cannot be drawn is no reason to stop
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
