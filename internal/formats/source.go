// Package formats holds what the readers of all formats share. Each of its
// subpackages opens a [File] as a [Source] of rows, and mapio lists them.
package formats

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/topomap/topomap/internal/rows"
)

// A Request says what is wanted of a file. mapio.Options describes most fields.
type Request struct {
	Columns, Exclude, Missing []string
	Separator, Decimal        byte
	HasHeader, NoHeader       bool
	Skip                      int
	Array                     string
	Uncompensated             bool

	Model  *Model // the columns that the file must supply, or nil
	Others bool   // the other numeric columns are to follow those of Model
	Keep   bool   // the rows are to outlast their blocks
}

// Absent returns the numbers that mark a missing value.
func (r *Request) Absent() (numbers []float64) {
	for _, word := range r.Missing {
		value, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
		if err == nil && !math.IsNaN(value) && !strings.ContainsAny(word, "xX_") {
			numbers = append(numbers, value)
		}
	}
	return numbers
}

// A Source is an open file, whose chosen columns are ready to be read.
type Source struct {
	*Selection
	Text      bool       // places in it are lines, not rows
	Rows      int        // 0 unless they are known, and are not read as a stream
	Cytometry *Cytometry // nil unless it is an FCS file

	// Next puts the next piece of the file into b, or reports that there is none.
	Next func(ctx context.Context, b *Block) (bool, error)
	// Decode turns that piece into rows. It runs for several blocks at once.
	Decode func(b *Block) error
	// End, if set, checks the number of rows once all have been used.
	End func(rows int) error
}

// Cytometry is mapio.Cytometry.
type Cytometry struct {
	Keywords map[string]string
	Channels []string
	Markers  []bool
	Mass     bool
}

// Each decodes the source on all cores, and gives its blocks to use in order.
// Their storage is used again once use returns.
//
// It is not a rows.Pass, which needs the number of blocks beforehand and commits
// on any worker. A stream has no known length, is read by one goroutine, and use
// is a caller's own function, which must run on the caller's goroutine.
func (s *Source) Each(ctx context.Context, use func(*Block) error) error {
	type job struct {
		Block
		done chan error
	}
	var queue []*job
	defer func() {
		for _, j := range queue {
			<-j.done
		}
	}()
	used := 0
	finish := func() (*job, error) {
		j := queue[0]
		queue = queue[1:]
		if err := <-j.done; err != nil {
			return nil, err
		}
		used += j.Len()
		return j, catchFault(func() error { return use(&j.Block) })
	}
	workers := make(chan struct{}, min(rows.Workers(ctx), 8)) // reading cannot feed more
	decode := func(j *job) {
		workers <- struct{}{}
		j.done <- catchFault(func() error { return s.Decode(&j.Block) })
		<-workers
	}
	var readErr error
	for more := true; more; {
		j, err := &job{done: make(chan error, 1)}, ctx.Err()
		if err == nil && len(queue) == 2*cap(workers) {
			j, err = finish()
		}
		if err != nil {
			return err
		}
		if more, readErr = s.Next(ctx, &j.Block); more {
			queue = append(queue, j)
			go decode(j)
		}
	}
	for len(queue) > 0 {
		if _, err := finish(); err != nil {
			return err
		}
	}
	if readErr == nil && s.End != nil {
		return s.End(used)
	}
	return readErr
}
