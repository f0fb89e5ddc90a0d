package mapio

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/topomap/topomap/internal/formats"
	"github.com/topomap/topomap/internal/formats/table"
)

// A start is what a file's format is told by.
type start struct {
	name    string // in lower case, without .gz
	bytes   []byte
	text    []byte // those as lines of UTF-8, from the first that is not empty
	body    []byte // the same, from the first that is not a comment
	laidOut bool   // the options describe a plain table
}

// open finds the file's format. What no format claims is a plain table.
func open(f *formats.File, req *formats.Request) (*formats.Source, error) {
	if err := f.Unpack(); err != nil {
		return nil, err
	}
	head, err := f.Head()
	if err != nil {
		return nil, err
	}
	s := &start{name: strings.TrimSuffix(strings.ToLower(f.Name), ".gz"), bytes: head, text: bytes.TrimLeft(table.Top(head), space)}
	for s.body = s.text; len(s.body) > 0 && (s.body[0] == '#' || s.body[0] == '%'); s.body = bytes.TrimLeft(s.body, space) {
		_, s.body, _ = bytes.Cut(s.body, []byte{'\n'})
	}
	s.laidOut = req.HasHeader || req.Decimal == ',' || req.Separator != 0 && req.Separator != ' ' ||
		req.Skip > 1 || req.Skip == 1 && !wordCounts.Match(s.text)
	for _, format := range inputFormats {
		if format.is(s) {
			return format.open(f, req)
		}
	}
	return table.Open(f, req)
}

const space = " \t\r\n"

func magic(prefixes ...string) func(*start) bool {
	return func(s *start) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(s.bytes, []byte(prefix)) })
	}
}

func named(endings ...string) func(*start) bool {
	return func(s *start) bool { return slices.Contains(endings, path.Ext(s.name)) }
}

func text(pattern string) func(*start) bool {
	re := regexp.MustCompile("^" + pattern)
	return func(s *start) bool { return re.Match(s.text) }
}

func body(pattern string) func(*start) bool {
	re := regexp.MustCompile("^" + pattern)
	return func(s *start) bool { return re.Match(s.body) }
}

func both(a, b func(*start) bool) func(*start) bool {
	return func(s *start) bool { return a(s) && b(s) }
}

func refuse(what string) opener {
	return func(*formats.File, *formats.Request) (*formats.Source, error) {
		return nil, errors.New("this is " + what)
	}
}

// isBinary tells a signature from the name of a column.
func isBinary(s *start) bool { return bytes.IndexByte(s.bytes, 0) >= 0 }

// isWorkbook knows Excel's old format, and the first files in the archives of Excel and OpenDocument.
func isWorkbook(s *start) bool {
	return magic("\xd0\xcf\x11\xe0")(s) || workbookMember.Match(s.bytes)
}

var workbookMember = regexp.MustCompile(`(?s)^PK\x03\x04.{1,26}(\[Content_Types\]\.xml|_rels/|docProps/|xl/|mimetype)`)

func isBinaryWords(s *start) bool {
	return wordCounts.Match(s.bytes) && !utf8.Valid(s.bytes[:min(len(s.bytes), 200)])
}

var (
	wordCounts = regexp.MustCompile(`^\d+ \d+\n`)
	svmLine    = regexp.MustCompile(`^[-+.,\deE]*(\s+(qid|\d+):[-+.\deE]+)*\s*(#.*\s*)?$`)
	svmPair    = regexp.MustCompile(`\s\d+:(\d(\s|$)|\d*[-+.eE]|\d{3})`) // not a time of day
)

// isLibsvm looks for lines of a label and then index:value pairs.
func isLibsvm(s *start) bool {
	pair, lines := false, 0
	for line := range bytes.Lines(s.body) {
		if line = line[:min(len(line), 200)]; !svmLine.Match(line[:bytes.LastIndexAny(line, space)+1]) {
			return false
		}
		if pair, lines = pair || svmPair.Match(line), lines+1; lines == 20 {
			break
		}
	}
	return pair
}
