package formats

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

// A Kind is what a cell or a column holds.
type Kind uint8

// The kinds.
const (
	Empty Kind = iota // missing values only
	Number
	Text
	Index // the unnamed row labels of R and pandas
)

// Columns describes the columns of one file.
type Columns struct {
	Names []string // unique; V1, V2 and so on where the file gives none
	Kinds []Kind
	Named bool // the file has a header
}

// NewColumns takes a header, or nil.
func NewColumns(header []string, kinds []Kind) *Columns {
	names := make([]string, len(kinds))
	copy(names, header)
	c := &Columns{Names: label.Unique(names), Kinds: kinds, Named: header != nil}
	firstNamed := slices.IndexFunc(header, func(name string) bool { return name != "" })
	for i, name := range header {
		if (i < firstNamed || rereadIndex.MatchString(name)) && len(kinds) > 1 && kinds[i] != Empty {
			kinds[i] = Index
		}
	}
	return c
}

// rereadIndex matches what pandas and readr call an unnamed first column, once
// they have read it and written it again.
var rereadIndex = regexp.MustCompile(`^(Unnamed: 0(\.\d+)*|\.\.\.1)$`)

// A Model is a set of columns that a file must supply: those of a codebook, or
// of the first of several files.
type Model struct {
	Owner string   // what to call it in a message
	Names []string // nil if it has none
	Width int
	First bool // it is the first file's
}

// A Selection is the columns that are read from a file.
type Selection struct {
	*Columns
	Used     []int
	Words    []int // left out for being text
	Implicit bool  // they were taken for being numeric
	Notes    []string
}

// Choose selects the columns that are asked for. The caller then calls Check.
func (c *Columns) Choose(req *Request) (*Selection, error) {
	s, m := &Selection{Columns: c}, req.Model
	excluded, err := c.find(req.Exclude, true)
	if err != nil {
		return nil, err
	}
	switch {
	case len(req.Columns) > 0:
		s.Used, err = c.find(req.Columns, true)
		s.Used = without(s.Used, excluded)
		s.follow(m)
	case m != nil && m.Names != nil:
		if s.Used, err = c.find(m.Names, false); err == nil && m.First {
			s.noteExtra(m, excluded)
		}
		unnamed := !c.Named || !slices.ContainsFunc(m.Names, func(name string) bool { return !label.IsPlaceholder(name) })
		if err != nil && unnamed {
			if s.takeNumeric(excluded); len(s.Used) == m.Width || !c.Named {
				err = nil
			}
			s.Notes = append(s.Notes, "took the columns in order for "+label.List(m.Names))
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
func (s *Selection) follow(m *Model) {
	if m == nil || !s.Named {
		return
	}
	byName, err := s.find(m.Names, false)
	if err == nil && slices.Equal(slices.Sorted(slices.Values(byName)), slices.Sorted(slices.Values(s.Used))) {
		s.Used = byName
	}
}

// noteExtra names the numeric columns that a later file has beyond the first one's.
func (s *Selection) noteExtra(m *Model, excluded []int) {
	kinds := slices.Clone(s.Kinds)
	for _, c := range slices.Concat(s.Used, excluded) {
		kinds[c] = Empty
	}
	var extra []string
	for c, k := range kinds {
		if k == Number {
			extra = append(extra, s.Names[c])
		}
	}
	if extra != nil {
		s.Notes = append(s.Notes, "left out, as "+m.Owner+" has no numbers for them: "+label.List(extra))
	}
}

// takeNumeric selects the numeric columns, and notes the others.
func (s *Selection) takeNumeric(excluded []int) {
	s.Used, s.Implicit = nil, true
	var others [Index + 1][]string
	for i, k := range s.Kinds {
		switch {
		case k == Number:
			s.Used = append(s.Used, i)
		case !slices.Contains(excluded, i):
			others[k] = append(others[k], s.Names[i])
			if k == Text {
				s.Words = append(s.Words, i)
			}
		}
	}
	s.Used = without(s.Used, excluded)
	if n := len(others[Index]); n > 0 {
		s.Notes = append(s.Notes, "left out "+label.Count(n, "unnamed column")+" of row labels")
	}
	if names := others[Text]; names != nil {
		s.Notes = append(s.Notes, "left out as text: "+label.List(names))
	}
	if names := others[Empty]; names != nil {
		s.Notes = append(s.Notes, "left out as empty: "+label.List(names))
	}
}

// Check refuses a selection that is empty, or does not fit the model, which may be nil.
func (s *Selection) Check(m *Model) error {
	switch {
	case len(s.Used) == 0 && s.Notes != nil:
		return errors.New("no numeric column; " + strings.Join(s.Notes, "; "))
	case len(s.Used) == 0:
		return errors.New("Options.Exclude leaves no column")
	case m != nil && len(s.Used) != m.Width:
		return fmt.Errorf("%s (%s), but %s has %d; choose them with Options.Columns",
			label.Count(len(s.Used), "numeric column"), label.List(s.UsedNames()), m.Owner, m.Width)
	}
	for _, name := range s.UsedNames() {
		if !utf8.ValidString(name) {
			return fmt.Errorf("the column name %.80q is not UTF-8; save the file as UTF-8", name)
		}
	}
	return nil
}

// UsedNames returns the names of the selected columns.
func (s *Selection) UsedNames() []string {
	names := make([]string, len(s.Used))
	for i, c := range s.Used {
		names[i] = s.Names[c]
	}
	return names
}

// Label names column i in a message.
func (c *Columns) Label(i int) string { return label.Display(c.Names[i]) }

// find returns the index of each name. A name that is not there as spelled may
// differ in what fold ignores, or, if byNumber is set, be a number from 1.
func (c *Columns) find(names []string, byNumber bool) ([]int, error) {
	if len(names) == 0 {
		return nil, nil
	}
	exact, loose := map[string]int{}, map[string][]int{}
	for i, name := range c.Names {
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
			i, ok = number-1, 1 <= number && number <= len(c.Names)
		}
		switch {
		case !ok && c.Named:
			return nil, fmt.Errorf("no column %q; the columns are %s", name, label.List(c.Names))
		case !ok:
			return nil, fmt.Errorf("no column %q; the file has no header, so its columns go by number, 1 to %d", name, len(c.Names))
		case taken[i]:
			return nil, fmt.Errorf("column %s is asked for twice", c.Label(i))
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
