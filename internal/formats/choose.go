package formats

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/topomap/topomap/internal/label"
)

// A Model is a set of columns that a file must supply: those of a codebook, or
// of the first of several files.
type Model struct {
	Owner string   // what to call it in a message
	Names []string // nil if it has none
	Width int
	Spare []string // the columns that the first file has, but does not supply
	First bool     // it is the first file's
}

// A Selection is the columns that are read from a file.
type Selection struct {
	*Columns
	Used     []int
	Words    []int // left out for being text
	Counters []int // left out for numbering the rows
	Others   int   // how many of Used follow those of the model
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
			if s.takeNumeric(excluded, m); len(s.Used) == m.Width || !c.Named {
				err = nil
			}
			s.Notes = append(s.Notes, "took the columns in order for "+label.List(m.Names))
		}
	default:
		s.takeNumeric(excluded, m)
	}
	if err != nil {
		return nil, err
	}
	if req.Others && len(s.Used) == m.Width {
		s.takeOthers(excluded)
	}
	return s, nil
}

// takeOthers adds the numeric columns that are neither chosen nor excluded.
func (s *Selection) takeOthers(excluded []int) {
	kinds := slices.Clone(s.Kinds)
	for _, c := range slices.Concat(s.Used, excluded) {
		kinds[c] = Empty
	}
	for c, k := range kinds {
		if k == Number || k == Extra {
			s.Used, s.Others = append(s.Used, c), s.Others+1
		}
	}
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
		if k == Number && !slices.Contains(m.Spare, s.Names[c]) {
			extra = append(extra, s.Names[c])
		}
	}
	if extra != nil {
		s.Notes = append(s.Notes, "left out, as "+m.Owner+" has no numbers for them: "+label.List(extra))
	}
}

// takeNumeric selects the columns that are read by default, and notes the others.
// Counters and extras are taken too if that gives the width of the model, which may be nil.
func (s *Selection) takeNumeric(excluded []int, m *Model) {
	var byKind [Extra + 1][]int
	for i, k := range s.Kinds {
		if !slices.Contains(excluded, i) {
			byKind[k] = append(byKind[k], i)
		}
	}
	if all := slices.Concat(byKind[Number], byKind[Counter], byKind[Extra]); m != nil && len(all) == m.Width {
		byKind[Number], byKind[Counter], byKind[Extra] = slices.Sorted(slices.Values(all)), nil, nil
	}
	s.Used, s.Words, s.Counters, s.Implicit = byKind[Number], byKind[Text], byKind[Counter], true
	if n := len(byKind[Index]); n > 0 {
		s.Notes = append(s.Notes, "left out "+label.Count(n, "unnamed column")+" of row labels")
	}
	why := [...]string{Text: "as text", Empty: "as empty", Nested: "as lists that are not numbers of one length", Counter: "as row numbers", Extra: "unless chosen"}
	for _, k := range []Kind{Text, Empty, Nested, Counter, Extra} {
		if byKind[k] != nil {
			s.Notes = append(s.Notes, "left out "+why[k]+": "+label.List(s.NamesOf(byKind[k])))
		}
	}
}

// Check refuses a selection that is empty, or does not fit the model, which may be nil.
func (s *Selection) Check(m *Model) error {
	switch {
	case len(s.Used) == 0 && s.Notes != nil:
		return errors.New("no numeric column; " + strings.Join(s.Notes, "; "))
	case len(s.Used) == 0:
		return errors.New("Options.Exclude leaves no column")
	case m != nil && len(s.Used)-s.Others != m.Width:
		return fmt.Errorf("%s (%s), but %s has %d; choose them with Options.Columns",
			label.Count(len(s.Used), "numeric column"), label.List(s.NamesOf(s.Used)), m.Owner, m.Width)
	}
	return nil
}

// Select is Choose and then Check.
func (c *Columns) Select(req *Request) (*Selection, error) {
	s, err := c.Choose(req)
	if err != nil {
		return nil, err
	}
	return s, s.Check(req.Model)
}

func without(all, some []int) []int {
	return slices.DeleteFunc(all, func(i int) bool { return slices.Contains(some, i) })
}
