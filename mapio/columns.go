package mapio

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/topomap/topomap/internal/label"
)

// columns describes the columns of one file.
type columns struct {
	names []string // unique; V1, V2 and so on where the file gives none
	kinds []kind
	named bool // the file has a header
}

// newColumns takes a header, or nil.
func newColumns(header []string, kinds []kind) *columns {
	names := make([]string, len(kinds))
	copy(names, header)
	c := &columns{names: label.Unique(names), kinds: kinds, named: header != nil}
	firstNamed := slices.IndexFunc(header, func(name string) bool { return name != "" })
	for i, name := range header {
		if (i < firstNamed || rereadIndex.MatchString(name)) && len(kinds) > 1 && kinds[i] != emptyKind {
			kinds[i] = indexKind
		}
	}
	return c
}

// rereadIndex matches what pandas and readr call an unnamed first column, once
// they have read it and written it again.
var rereadIndex = regexp.MustCompile(`^(Unnamed: 0(\.\d+)*|\.\.\.1)$`)

// A model is a set of columns that a file must supply: those of a codebook, or
// of the first of several files.
type model struct {
	owner string   // what to call it in a message
	names []string // nil if it has none
	width int
}

// A selection is the columns that are read from a file.
type selection struct {
	*columns
	used     []int
	text     []int // left out for being text
	implicit bool  // they were taken for being numeric
	notes    []string
}

// choose selects the columns that the options and the model, which may be nil, ask for.
// The caller then calls check.
func (c *columns) choose(opts *Options, m *model) (*selection, error) {
	s := &selection{columns: c}
	excluded, err := c.find(opts.Exclude, true)
	if err != nil {
		return nil, err
	}
	switch {
	case len(opts.Columns) > 0:
		s.used, err = c.find(opts.Columns, true)
		s.used = without(s.used, excluded)
		s.follow(m)
	case m != nil && m.names != nil:
		if s.used, err = c.find(m.names, false); err == nil && opts.For == nil {
			s.noteExtra(m, excluded)
		}
		unnamed := !c.named || !slices.ContainsFunc(m.names, func(name string) bool { return !label.IsPlaceholder(name) })
		if err != nil && unnamed {
			if s.takeNumeric(excluded); len(s.used) == m.width || !c.named {
				err = nil
			}
			s.notes = append(s.notes, "took the columns in order for "+label.List(m.names))
		}
	default:
		s.takeNumeric(excluded)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// follow puts the chosen columns in the model's order, if they have its names.
func (s *selection) follow(m *model) {
	if m == nil || !s.named {
		return
	}
	byName, err := s.find(m.names, false)
	if err == nil && slices.Equal(slices.Sorted(slices.Values(byName)), slices.Sorted(slices.Values(s.used))) {
		s.used = byName
	}
}

// noteExtra names the numeric columns that a later file has beyond the first one's.
func (s *selection) noteExtra(m *model, excluded []int) {
	kinds := slices.Clone(s.kinds)
	for _, c := range slices.Concat(s.used, excluded) {
		kinds[c] = emptyKind
	}
	var extra []string
	for c, k := range kinds {
		if k == numberKind {
			extra = append(extra, s.names[c])
		}
	}
	if extra != nil {
		s.notes = append(s.notes, "left out, as "+m.owner+" has no numbers for them: "+label.List(extra))
	}
}

// takeNumeric selects the numeric columns, and notes the others.
func (s *selection) takeNumeric(excluded []int) {
	s.used, s.implicit = nil, true
	var others [indexKind + 1][]string
	for i, k := range s.kinds {
		switch {
		case k == numberKind:
			s.used = append(s.used, i)
		case !slices.Contains(excluded, i):
			others[k] = append(others[k], s.names[i])
			if k == textKind {
				s.text = append(s.text, i)
			}
		}
	}
	s.used = without(s.used, excluded)
	if n := len(others[indexKind]); n > 0 {
		s.notes = append(s.notes, "left out "+label.Count(n, "unnamed column")+" of row labels")
	}
	if names := others[textKind]; names != nil {
		s.notes = append(s.notes, "left out as text: "+label.List(names))
	}
	if names := others[emptyKind]; names != nil {
		s.notes = append(s.notes, "left out as empty: "+label.List(names))
	}
}

func (s *selection) check(m *model) error {
	switch {
	case len(s.used) == 0 && s.notes != nil:
		return errors.New("no numeric column; " + strings.Join(s.notes, "; "))
	case len(s.used) == 0:
		return errors.New("Options.Exclude leaves no column")
	case m != nil && len(s.used) != m.width:
		return fmt.Errorf("%s (%s), but %s has %d; choose them with Options.Columns",
			label.Count(len(s.used), "numeric column"), label.List(s.usedNames()), m.owner, m.width)
	}
	for _, name := range s.usedNames() {
		if !utf8.ValidString(name) {
			return fmt.Errorf("the column name %.80q is not UTF-8; save the file as UTF-8", name)
		}
	}
	return nil
}

func (s *selection) usedNames() []string {
	names := make([]string, len(s.used))
	for i, c := range s.used {
		names[i] = s.names[c]
	}
	return names
}

// label names the i-th selected column in a message.
func (s *selection) label(i int) string { return s.columns.label(s.used[i]) }

func (c *columns) label(i int) string { return label.Display(c.names[i]) }

// find returns the index of each name. A name that is not there as spelled may
// differ in what fold ignores, or, if byNumber is set, be a number from 1.
func (c *columns) find(names []string, byNumber bool) ([]int, error) {
	if len(names) == 0 {
		return nil, nil
	}
	exact, loose := map[string]int{}, map[string][]int{}
	for i, name := range c.names {
		exact[name] = i
		loose[fold(name)] = append(loose[fold(name)], i)
	}
	found, taken := make([]int, len(names)), map[int]bool{}
	for n, name := range names {
		i, ok := exact[name]
		if similar := loose[fold(name)]; !ok && len(similar) == 1 {
			i, ok = similar[0], true
		}
		if number, err := strconv.Atoi(name); !ok && byNumber && err == nil {
			i, ok = number-1, 1 <= number && number <= len(c.names)
		}
		switch {
		case !ok && c.named:
			return nil, fmt.Errorf("no column %q; the columns are %s", name, label.List(c.names))
		case !ok:
			return nil, fmt.Errorf("no column %q; the file has no header, so its columns go by number, 1 to %d", name, len(c.names))
		case taken[i]:
			return nil, fmt.Errorf("column %s is asked for twice", c.label(i))
		}
		found[n], taken[i] = i, true
	}
	return found, nil
}

var wordBreaks = strings.NewReplacer("_", " ", ".", " ")

// fold makes alike the names that differ in letter case, in Unicode form, or in
// having a space, an underscore or a point between their words.
func fold(name string) string {
	return wordBreaks.Replace(strings.ToLower(norm.NFC.String(strings.TrimSpace(name))))
}

func without(all, some []int) []int {
	return slices.DeleteFunc(all, func(i int) bool { return slices.Contains(some, i) })
}
