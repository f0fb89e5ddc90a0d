package formats

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/topomap/topomap/internal/label"
)

// find returns the columns with the given names. In turn it tries a name as
// spelled, without what fold ignores, as a number from 1 if byNumber is set, and
// as R rewrites it.
func (c *Columns) find(names []string, byNumber bool) (found []int, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	same := func(name string) string { return name }
	exact, loose, inR := c.index(same), c.index(fold), c.index(asInR)
	taken := map[int]bool{}
	for _, name := range names {
		matches := exact(name)
		if len(matches) != 1 {
			matches = c.Groups[name]
		}
		try := func(index func(string) []int, key string) {
			if matches == nil && len(index(key)) == 1 {
				matches = index(key)
			}
		}
		try(loose, fold(name))
		if number, _ := strconv.Atoi(name); matches == nil && byNumber && 1 <= number && number <= len(c.Names) {
			matches = []int{number - 1}
		}
		try(exact, asInR(name))
		try(inR, name)
		switch {
		case matches == nil && c.Named:
			return nil, fmt.Errorf("no column %q; the columns are %s", name, label.List(c.Names))
		case matches == nil:
			return nil, fmt.Errorf("no column %q; the file has no header, so its columns go by number, 1 to %d", name, len(c.Names))
		}
		for _, i := range matches {
			if taken[i] {
				return nil, fmt.Errorf("column %s is asked for twice", c.Label(i))
			}
			found, taken[i] = append(found, i), true
		}
	}
	return found, nil
}

// index returns a function that gives the columns whose name has a key, or
// failing that whose alias has it.
func (c *Columns) index(key func(name string) string) func(string) []int {
	var byName, byAlias map[string][]int
	build := func(names []string) map[string][]int {
		columns := make(map[string][]int, len(names))
		for i, name := range names {
			if name != "" {
				columns[key(name)] = append(columns[key(name)], i)
			}
		}
		return columns
	}
	return func(k string) []int {
		if byName == nil {
			byName, byAlias = build(c.Names), build(c.Aliases)
		}
		if found := byName[k]; found != nil {
			return found
		}
		return byAlias[k]
	}
}

var wordBreaks = strings.NewReplacer("_", " ", ".", " ")

// fold makes alike the names that differ in letter case, in Unicode form, or in
// having a space, an underscore or a point between their words.
func fold(name string) string {
	return wordBreaks.Replace(strings.ToLower(norm.NFC.String(strings.TrimSpace(name))))
}

// asInR returns what R's read.csv makes of a name: FSC.A of FSC-A, and X7AAD of 7AAD.
func asInR(name string) string {
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsLetter(first) && first != '.' {
		name = "X" + name
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			return r
		}
		return '.'
	}, name)
}
