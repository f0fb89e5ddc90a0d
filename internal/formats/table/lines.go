package table

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/topomap/topomap/internal/formats"
)

// MaxLine is the most bytes in one row.
const MaxLine = 32 << 20

// A lineReader gives text as whole lines of UTF-8 that end in a line feed.
type lineReader struct {
	r     io.Reader
	chunk int
	held  []byte // read, but not yet taken
	line  int    // the number of the first line held
	eof   bool
}

func newLineReader(r io.Reader, chunk int) *lineReader {
	return &lineReader{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop)), chunk: chunk, line: 1}
}

// peek returns the lines that are held, after reading until there is a chunk of
// them and enough returns true, or the text ends.
func (l *lineReader) peek(enough func(lines []byte) bool) ([]byte, error) {
	for size := l.chunk; ; size = min(2*size, MaxLine) {
		if err := l.fill(size); err != nil {
			return nil, err
		}
		lines := l.held[:bytes.LastIndexByte(l.held, '\n')+1]
		if l.eof || len(lines) > 0 && enough(lines) {
			return lines, nil
		}
		if size == MaxLine {
			return lines, formats.AtLine(l.line, "%w", errLong)
		}
	}
}

var errLong = errors.New("the row is longer than 32 MiB, or a quote is never closed")

// fill reads until size bytes are held.
func (l *lineReader) fill(size int) error {
	old := len(l.held)
	if l.eof || old >= size {
		return nil
	}
	l.held = slices.Grow(l.held, size+1-old)
	n, err := formats.ReadUpTo(l.r, l.held[old:size])
	if err != nil {
		return err
	}
	l.held, l.eof = l.held[:old+n], old+n < size
	if l.eof && len(l.held) > 0 && l.held[len(l.held)-1] != '\n' {
		l.held = append(l.held, '\n')
	}
	mendCarriageReturns(l.held[max(old-1, 0):])
	return nil
}

// mendCarriageReturns turns each carriage return that ends a line by itself
// into a line feed. It leaves the last byte, whose successor is not known.
func mendCarriageReturns(text []byte) {
	for {
		i := bytes.IndexByte(text, '\r')
		if i < 0 || i+1 == len(text) {
			return
		}
		if text[i+1] != '\n' {
			text[i] = '\n'
		}
		text = text[i+1:]
	}
}

// take returns the first n bytes held, and goes on with spare as its buffer.
func (l *lineReader) take(n int, spare []byte) []byte {
	taken := l.held[:n]
	l.held = append(spare[:0], l.held[n:]...)
	l.line += countLines(taken)
	return taken
}

// skipEmpty passes over chunks that hold nothing but white space.
func (l *lineReader) skipEmpty() error {
	for {
		lines, err := l.peek(func([]byte) bool { return true })
		if err != nil || len(lines) == 0 || len(bytes.TrimSpace(lines)) > 0 {
			return err
		}
		l.take(len(lines), l.held)
	}
}

// skip passes over the first n lines.
func (l *lineReader) skip(n int) error {
	for l.line <= n {
		lines, err := l.peek(func([]byte) bool { return true })
		if err != nil || len(lines) == 0 {
			return err
		}
		end := 0
		for line := l.line; line <= n && end < len(lines); line++ {
			end += lineLength(lines[end:])
		}
		l.take(end, nil)
	}
	return nil
}
