package store

import (
	"fmt"
	"regexp"
	"strings"
)

// layout is a record's fields, from which its Lua functions are written. For a record Seat:
//
//	packSeat(record)              returns its bytes
//	unpackSeat(raw, from, record) returns the record, and where the bytes after it begin
//	clearSeat(record)             sets every field to zero
//
// unpackSeat starts at 1 without `from`, and makes a new table without `record`.
// A record that is held in variables has the same functions without `record`,
// and the prelude declares its variables.
type layout struct {
	name        string
	fields      []field
	inVariables bool
}

// inTable describes a record that Lua holds in a table.
func inTable[T any](name string, record func(*codec, *T)) layout {
	c := codec{mode: describing}
	record(&c, new(T))
	return layout{name: name, fields: c.fields}
}

// inVariables describes a record of which a script has only one, with a variable for each field.
func inVariables[T any](name string, record func(*codec, *T)) layout {
	l := inTable(name, record)
	l.inVariables = true
	return l
}

// prelude returns the Lua for the records that a script uses. The rest is left
// out, because a script makes all its functions anew in each call.
func prelude(script string) string {
	var text strings.Builder
	text.WriteString("local packBytes, unpackBytes = struct.pack, struct.unpack\n")
	for _, l := range layouts {
		var used string
		for _, function := range []struct{ verb, text string }{
			{"pack", l.packFunction()}, {"unpack", l.unpackFunction()}, {"clear", l.clearFunction()},
		} {
			if regexp.MustCompile(`\b` + function.verb + l.name + `\b`).MatchString(script) {
				used += function.text
			}
		}
		if used != "" && l.inVariables {
			text.WriteString(l.each("", func(f field) string { return "local " + f.name + " = " + f.zero() + "\n" }))
		}
		text.WriteString(used)
	}
	return text.String()
}

func (l layout) packFunction() string {
	values := l.each(", ", func(f field) string {
		value := l.variable(f)
		switch f.kind {
		case flagField:
			return value + " and 1 or 0"
		case textField:
			return "#" + value + ", " + value
		}
		return l.elements(f)
	})
	return fmt.Sprintf("local function pack%s(record) return packBytes('%s', %s) end\n", l.name, l.format(), values)
}

func (l layout) unpackFunction() string {
	lines := []string{fmt.Sprintf("local function unpack%s(raw, from, record)", l.name)}
	results := "from"
	if !l.inVariables {
		// A table that is made with all its fields need not grow.
		zeros := l.each(", ", func(f field) string { return f.name + " = " + f.zero() })
		lines = append(lines, "record = record or {"+zeros+"}")
		results = "record, from"
	}
	lines = append(lines, fmt.Sprintf("%s, from = unpackBytes('%s', raw, from)", l.each(", ", l.elements), l.format()))
	for _, f := range l.fields {
		if f.kind == flagField {
			lines = append(lines, fmt.Sprintf("%[1]s = %[1]s == 1", l.variable(f)))
		}
	}
	return strings.Join(lines, "\n  ") + "\n  return " + results + "\nend\n"
}

func (l layout) clearFunction() string {
	return fmt.Sprintf("local function clear%s(record) %s = %s end\n",
		l.name, l.each(", ", l.variable), l.each(", ", field.zero))
}

func (l layout) format() string { return "<" + l.each("", field.format) }

// each joins one piece of text for each field.
func (l layout) each(separator string, piece func(field) string) string {
	var pieces []string
	for _, f := range l.fields {
		pieces = append(pieces, piece(f))
	}
	return strings.Join(pieces, separator)
}

// variable is where Lua holds a field.
func (l layout) variable(f field) string {
	if l.inVariables {
		return f.name
	}
	return "record." + f.name
}

// elements is like variable, but spells out a list.
func (l layout) elements(f field) string {
	if f.kind != listField {
		return l.variable(f)
	}
	var elements []string
	for i := range f.size / numberSize {
		elements = append(elements, fmt.Sprintf("%s[%d]", l.variable(f), i+1))
	}
	return strings.Join(elements, ", ")
}

// zero is the Lua for a field's zero value.
func (f field) zero() string {
	switch f.kind {
	case listField:
		return "{" + strings.Repeat("0, ", f.size/numberSize) + "}"
	case flagField:
		return "false"
	case bytesField:
		return "'" + strings.Repeat(`\0`, f.size) + "'"
	case textField:
		return "''"
	}
	return "0"
}
