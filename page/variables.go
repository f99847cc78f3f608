package page

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// variable is one %WR_ name. It is worked out only for a page that uses it.
type variable struct {
	value func(s *State, l *Language) string
	// plain values are digits or a status word, which are safe in any context.
	plain bool
	// byStatus values change only with the status.
	byStatus bool
}

var variablePattern = regexp.MustCompile(`%WR_(?:[A-Z0-9]+(?:_[A-Z0-9]+)*|\w*)`)

// passText is also shown by the shell, so it is sent whether or not the page uses it.
const passText = "PASS_TEXT"

var variables = map[string]variable{
	"AHEAD":     count(func(s *State) *int { return s.Ahead }),
	"POSITION":  count((*State).position),
	"WAITING":   count(func(s *State) *int { return s.Waiting }),
	"ETA":       count(func(s *State) *int { return s.ETASeconds }),
	"DEMAND":    count((*State).demand),
	"PROGRESS":  count((*State).progress),
	"REFRESH":   count(func(s *State) *int { return &s.RetryAfter }),
	"COUNTDOWN": count(func(s *State) *int { return &s.RetryAfter }), // the script takes it from there
	"OPENS_IN":  count((*State).opensIn),                             // and likewise
	"OPENS_AT":  opening(time.RFC3339),
	"STATUS":    {plain: true, value: func(s *State, _ *Language) string { return s.Status }},
	"HOST":      {byStatus: true, value: func(s *State, _ *Language) string { return s.Host }},
	"MESSAGE":   {value: func(s *State, _ *Language) string { return s.Message }},

	"AHEAD_TEXT":  inWords(func(s *State) *int { return s.Ahead }, (*Language).number),
	"ETA_TEXT":    inWords(func(s *State) *int { return s.ETASeconds }, (*Language).wait),
	"DEMAND_TEXT": inWords((*State).demand, (*Language).percent),
	// The script writes these two anew, in the visitor's time zone and each second.
	"OPENS_AT_TEXT": opening("2006-01-02 15:04 MST"),
	"OPENS_IN_TEXT": inWords((*State).opensIn, func(_ *Language, n int) string { return fmt.Sprintf("%02d:%02d:%02d", n/3600, n/60%60, n%60) }),
	passText:        {value: func(s *State, l *Language) string { return l.words.Passes[s.Pass] }},
	"HEADING":       {byStatus: true, value: heading},
	"EXPLANATION":   {byStatus: true, value: func(s *State, l *Language) string { return l.words.Statuses[s.Status].Explanation }},
	"TITLE":         {value: title},
	"SUMMARY":       {value: summary},
}

// count makes a variable of a number. One that has no meaning for the status is empty.
func count(get func(*State) *int) variable {
	v := inWords(get, func(_ *Language, n int) string { return strconv.Itoa(n) })
	v.plain = true
	return v
}

func inWords(get func(*State) *int, write func(*Language, int) string) variable {
	return variable{value: func(s *State, l *Language) string {
		if n := get(s); n != nil {
			return write(l, *n)
		}
		return ""
	}}
}

func opening(layout string) variable {
	return variable{value: func(s *State, _ *Language) string {
		if s.OpensAt.IsZero() {
			return ""
		}
		return s.OpensAt.Format(layout)
	}}
}

func (s *State) opensIn() *int {
	if s.OpensAt.IsZero() {
		return nil
	}
	return new(int(math.Ceil(s.OpensIn)))
}

func (s *State) position() *int {
	if s.Position == 0 {
		return nil
	}
	return &s.Position
}

func (s *State) demand() *int {
	if s.Waiting == nil || s.Capacity == 0 {
		return nil
	}
	return new((s.Active + *s.Waiting) * 100 / s.Capacity)
}

// progress goes by time and not by position, so that it needs no memory of where the visitor began.
func (s *State) progress() *int {
	if s.ETASeconds == nil {
		return nil
	}
	waited := max(0, int(s.Waited.Seconds()))
	return new(100 * waited / (waited + *s.ETASeconds + 1))
}

func heading(s *State, l *Language) string { return l.words.Statuses[s.Status].Heading }

func title(s *State, l *Language) string {
	if s.Position == 0 {
		return heading(s, l)
	}
	return l.with(l.words.Title, s.Position)
}

func summary(s *State, l *Language) string {
	if s.Ahead == nil || s.ETASeconds == nil {
		return heading(s, l)
	}
	return fmt.Sprintf("%s: %s. %s: %s.", l.words.Ahead, l.number(*s.Ahead), l.words.Wait, l.wait(*s.ETASeconds))
}

// FillVariables answers the header Waiting-Room-Page of a poll, in which the script
// names its language, the status it shows, and the variables its page uses. So words,
// plurals and numbers are written in one place, and the script stays small.
func (s *State) FillVariables(header string) {
	fields := strings.SplitN(header, " ", 3+len(variables))
	if len(fields) < 2 || languages[fields[0]] == nil {
		return
	}
	if s.Waiting == nil && s.Status == fields[1] {
		return // the store did not answer this time, and the last figures are better than none
	}
	s.Variables = make(map[string]string, len(fields))
	if s.Pass != "" {
		fields = append(fields, passText)
	}
	for _, name := range fields[2:] {
		if v, known := variables[name]; known && (!v.byStatus || s.Status != fields[1]) {
			s.Variables[name] = v.value(s, languages[fields[0]])
		}
	}
}
