package page

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// variable is one %WR_ name. It is worked out only for a page that uses it.
type variable struct {
	value func(s *State, l *Language) string
	// plain values are digits or a status word, which are safe in any context.
	plain bool
	// byStatus values change only with the status, so a check-in sends them only then.
	byStatus bool
}

var variablePattern = regexp.MustCompile(`%WR_(?:[A-Z0-9]+(?:_[A-Z0-9]+)*|\w*)`)

// passText is also shown by the shell, so it is sent whether or not the page uses it.
const passText = "PASS_TEXT"

var variables = map[string]variable{
	"AHEAD":     count((*State).ahead),
	"POSITION":  count((*State).position),
	"WAITING":   count((*State).waiting),
	"ETA":       count((*State).eta),
	"DEMAND":    count((*State).demand),
	"PROGRESS":  count((*State).progress),
	"REFRESH":   count((*State).retryAfter),
	"COUNTDOWN": count((*State).retryAfter), // the script counts it down
	"OPENS_IN":  count((*State).opensIn),    // this one too
	"OPENS_AT":  opening(time.RFC3339),
	"STATUS":    {plain: true, value: func(s *State, _ *Language) string { return s.Status }},
	"ID":        {value: func(s *State, _ *Language) string { return s.ID }},
	"HOST":      {byStatus: true, value: func(s *State, _ *Language) string { return s.Host }},
	"MESSAGE":   {value: func(s *State, _ *Language) string { return s.Message }},

	"AHEAD_TEXT":  inWords((*State).ahead, (*Language).number),
	"ETA_TEXT":    inWords((*State).eta, (*Language).wait),
	"DEMAND_TEXT": inWords((*State).demand, (*Language).percent),
	"HEADING":     {byStatus: true, value: heading},
	"EXPLANATION": {byStatus: true, value: explanation},
	"TITLE":       {value: title},
	"SUMMARY":     {value: summary},
	passText:      {value: passWords},

	// The script writes these two anew, in the visitor's time zone and each second.
	"OPENS_AT_TEXT": opening("2006-01-02 15:04 MST"),
	"OPENS_IN_TEXT": inWords((*State).opensIn, clockTime),
}

// count makes a variable of a number. It is empty while the number is unknown.
func count(get func(*State) Figure) variable {
	v := inWords(get, func(_ *Language, n int) string { return strconv.Itoa(n) })
	v.plain = true
	return v
}

func inWords(get func(*State) Figure, write func(*Language, int) string) variable {
	return variable{value: func(s *State, l *Language) string {
		figure := get(s)
		if figure.known {
			return write(l, figure.n)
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

func clockTime(_ *Language, seconds int) string {
	return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}

func heading(s *State, l *Language) string     { return l.words.Statuses[s.Status].Heading }
func explanation(s *State, l *Language) string { return l.words.Statuses[s.Status].Explanation }
func passWords(s *State, l *Language) string   { return l.words.Passes[s.Pass] }

func title(s *State, l *Language) string {
	if !s.position().known {
		return heading(s, l)
	}
	return l.withNumber(l.words.Title, s.Position)
}

func summary(s *State, l *Language) string {
	if !s.position().known || !s.eta().known {
		return heading(s, l)
	}
	ahead, wait := l.number(s.ahead().n), l.wait(s.ETASeconds.n)
	return l.words.Ahead + ": " + ahead + ". " + l.words.Wait + ": " + wait + "."
}
