package formats

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/topomap/topomap/internal/memory"
)

// ChunkSize is the amount of a file that one worker takes at a time.
const ChunkSize = 1 << 20

// HeadSize is the amount of a file by which its format is told.
const HeadSize = 64 << 10

// A File is one input. Reading it gives its bytes in order.
type File struct {
	*bufio.Reader
	Name    string
	Chunk   int      // bytes in a block
	Size    int64    // 0 unless it is a regular file
	Done    int64    // bytes that have been taken from the file or the stream
	Mapping *Mapping // nil unless it has been mapped

	disk  *os.File // nil unless it was opened here
	plain bool     // the Reader gives the bytes of a regular file as they are
}

// NewFile takes a stream.
func NewFile(name string, r io.Reader) *File {
	f := &File{Name: name, Chunk: ChunkSize}
	f.Reader = bufio.NewReaderSize(counter{r, &f.Done}, HeadSize)
	return f
}

// OpenFile opens a file, or standard input for "-".
func OpenFile(path string) (*File, error) {
	if path == "-" {
		return NewFile("standard input", os.Stdin), nil
	}
	disk, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := NewFile(path, disk)
	f.disk, f.Size = disk, SizeOf(path)
	f.plain = f.Size > 0
	return f, nil
}

// SizeOf returns the size of a regular file, and 0 for anything else.
func SizeOf(path string) int64 {
	info, err := os.Stat(path)
	if path == "-" || err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// Close closes the file, but not its mapping.
func (f *File) Close() {
	if f.disk != nil {
		_ = f.disk.Close() // nothing was written
	}
}

// Head returns the next bytes, up to HeadSize, and leaves them to be read.
func (f *File) Head() ([]byte, error) {
	head, err := f.Peek(HeadSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// StartsWith reports whether the next bytes are the prefix.
func (f *File) StartsWith(prefix string) bool {
	start, _ := f.Peek(len(prefix)) // a failure comes again with the next read
	return string(start) == prefix
}

// Unpack makes a gzipped file give its content, and does nothing to others.
func (f *File) Unpack() error {
	if !f.StartsWith("\x1f\x8b") {
		return nil
	}
	content, err := gzip.NewReader(f.Reader)
	if err == nil {
		f.Reader, f.plain = bufio.NewReaderSize(content, HeadSize), false
	}
	return err
}

// Left returns the number of bytes that are yet to be read, or -1 for a stream.
func (f *File) Left() int64 {
	if !f.plain {
		return -1
	}
	return f.Size - f.Done + int64(f.Buffered())
}

// Rest returns the bytes that are yet to be read, for reading in any order, and
// leaves them to be read. Those of a stream are loaded.
func (f *File) Rest() (*io.SectionReader, error) {
	if f.plain {
		return io.NewSectionReader(f.disk, f.Size-f.Left(), f.Left()), nil
	}
	data, err := ReadAll(f)
	f.Reader = bufio.NewReaderSize(bytes.NewReader(data), HeadSize)
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}

// Take returns the next n bytes, which are part of a header. Its memory grows
// with what the file holds, whatever n claims.
func (f *File) Take(n int64) ([]byte, error) {
	data, err := ReadAll(io.LimitReader(f, n))
	if err == nil && int64(len(data)) != n {
		err = ErrCutHeader
	}
	return data, err
}

// Skip passes over n bytes. It returns io.ErrUnexpectedEOF if there are fewer.
func (f *File) Skip(n int64) (err error) {
	for n > 0 && err == nil {
		var done int
		done, err = f.Discard(int(min(n, ChunkSize)))
		n -= int64(done)
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// CheckPadding reads the rest of the file, which may be only the zeros and line ends
// that some programs write after binary data. What names that data.
func (f *File) CheckPadding(what string) error {
	for buf := make([]byte, 4096); ; {
		n, err := ReadUpTo(f, buf)
		if len(bytes.Trim(buf[:n], " \r\n\x00")) > 0 {
			return errors.New("more data follows " + what + " that the header promises")
		} else if err != nil || n < len(buf) {
			return err
		}
	}
}

// LineEnd returns the byte that ends the next line: a line feed, or a carriage
// return that stands alone.
func (f *File) LineEnd() byte {
	head, _ := f.Head() // a failure comes again with the next read
	if i := bytes.IndexAny(head, "\r\n"); i >= 0 && !bytes.HasPrefix(bytes.TrimLeft(head[i:], "\r"), []byte{'\n'}) {
		return '\r'
	}
	return '\n'
}

// HeaderLine returns the next line of a header that binary data may follow.
func (f *File) HeaderLine(end byte) (string, error) {
	line, err := f.ReadSlice(end)
	if errors.Is(err, bufio.ErrBufferFull) {
		err = errors.New("the header is damaged: a line has no end")
	} else if errors.Is(err, io.EOF) {
		err = ErrCutHeader
	}
	return strings.TrimSpace(strings.TrimPrefix(string(line), "\ufeff")), err
}

// A counter counts the bytes that are read through it.
type counter struct {
	r io.Reader
	n *int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	*c.n += int64(n)
	return n, err
}

// ReadUpTo fills buf, or as much of it as r has. Unlike io.ReadFull, it keeps
// the end of r apart from the io.ErrUnexpectedEOF of a cut gzip stream.
func ReadUpTo(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	if errors.Is(err, io.EOF) {
		return n, nil
	}
	return n, err
}

// ReadAll is io.ReadAll within the memory that the process may use.
func ReadAll(r io.Reader) ([]byte, error) {
	var budget memory.Budget
	for data := make([]byte, 0, 4096); ; data = slices.Grow(data, len(data)) {
		n, err := ReadUpTo(r, data[len(data):cap(data)])
		if data = data[:len(data)+n]; err != nil || len(data) < cap(data) {
			return data, err
		}
		if err := budget.Check(4 * int64(len(data))); err != nil { // the next buffer, and all before it
			return nil, err
		}
	}
}
