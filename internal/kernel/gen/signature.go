package main

import (
	"fmt"
	"strings"
)

// A signature is a kernel's Go declaration, with its frame laid out.
type signature struct {
	name, rest string // rest is all after the name
	args       []string
	hasResults bool
	fields     map[string]field
	size       int
}

// A field is an argument or a result.
type field struct {
	typ    string
	offset int
}

func parseSignature(text string) signature {
	name, lists, _ := strings.Cut(text, "(")
	args, results, hasResults := strings.Cut(strings.TrimSuffix(lists, ")"), ") (")
	s := signature{name: name, rest: "(" + lists, hasResults: hasResults, fields: map[string]field{}}
	s.args = s.layOut(args)
	if hasResults {
		s.size = roundUp(s.size, 8)
		s.layOut(results)
	}
	return s
}

// layOut adds a list of fields to the frame, and returns their names.
func (s *signature) layOut(list string) (names []string) {
	for item := range strings.SplitSeq(list, ",") {
		name, typ, _ := strings.Cut(strings.TrimSpace(item), " ")
		var size int
		switch {
		case strings.HasPrefix(typ, "[]"):
			size = 24
		case strings.HasPrefix(typ, "*"), typ == "int", typ == "uint64", typ == "float64":
			size = 8
		case typ == "float32", typ == "int32":
			size = 4
		default:
			panic(fmt.Sprintf("%s: cannot pass %q", s.name, item))
		}
		s.size = roundUp(s.size, min(size, 8))
		s.fields[name] = field{typ, s.size}
		s.size += size
		names = append(names, name)
	}
	return names
}

// call returns the statement that hands over to the function with a suffix.
func (s *signature) call(suffix string) string {
	call := fmt.Sprintf("%s%s(%s)", s.name, suffix, strings.Join(s.args, ", "))
	if s.hasResults {
		return "return " + call
	}
	return call
}

// at returns the address of a field, or of a part of it such as "_len".
func (s *signature) at(name, part string, offset int) frame {
	f, ok := s.fields[name]
	if !ok {
		panic(fmt.Sprintf("%s has no %s", s.name, name))
	}
	return frame(fmt.Sprintf("%s%s+%d(FP)", name, part, f.offset+offset))
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
