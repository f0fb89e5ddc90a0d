// Package label makes the names of columns unique, and fit for messages.
package label

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Unique turns repeats of x into x.1, x.2 and so on, and then fills in the
// empty names.
func Unique(names []string) []string {
	unique := make([]string, len(names))
	uses := make(map[string]int, len(names))
	claim := func(base string) string {
		name := base
		for ; uses[name] > 0; uses[base]++ {
			name = base + "." + strconv.Itoa(uses[base])
		}
		uses[name]++
		return name
	}
	for i, name := range names {
		if name != "" {
			unique[i] = claim(name)
		}
	}
	for i, name := range names {
		if name == "" {
			unique[i] = claim(Placeholder(i))
		}
	}
	return unique
}

// Placeholder is the name of a column that has none.
func Placeholder(i int) string { return "V" + strconv.Itoa(i+1) }

// IsPlaceholder reports whether name is V1, V2 or the like.
func IsPlaceholder(name string) bool {
	n, err := strconv.Atoi(strings.TrimPrefix(name, "V"))
	return err == nil && name == Placeholder(n-1)
}

// Count returns "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List returns the first few names, for a message.
func List(names []string) string {
	const most = 12
	shown := make([]string, min(len(names), most))
	for i := range shown {
		shown[i] = Display(names[i])
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}

// Display returns a name as it is, or in quotes if it would break a line of
// text, steer a terminal or blur a list.
func Display(name string) string {
	quoted := fmt.Sprintf("%.80q", name)
	if quoted[1:len(quoted)-1] != name || strings.Contains(name, ",") {
		return quoted
	}
	return name
}

// Decode returns a name from a file as UTF-8. One that is not is taken for
// Windows-1252, which Excel and many instruments write.
func Decode(name string) string {
	if !utf8.ValidString(name) {
		name, _ = charmap.Windows1252.NewDecoder().String(name) // every byte has a character
	}
	return name
}
