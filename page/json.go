package page

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"
)

// The answer to a check-in is written by hand: through encoding/json, it cost more than all the rest of the room.

// AppendJSON appends the body of an answer that is no page. It leaves out what has no meaning.
//
// The header is the Waiting-Room-Page of a poll, or empty. In it the page's script names its language, the status it
// shows, and the variables its page uses. So words, plurals and numbers are written in one place, and the script stays small.
func (s *State) AppendJSON(out []byte, header string) []byte {
	out = s.appendBasics(out)
	out = appendFigure(out, "position", s.position())
	out = appendFigure(out, "ahead", s.ahead())
	out = appendFigure(out, "waiting", s.Waiting)
	out = appendFigure(out, "eta_seconds", s.ETASeconds)
	out = appendFigure(out, "retry_after", s.retryAfter())
	if s.Message != "" {
		out = appendText(out, "message", s.Message)
	}
	if s.Pass != "" {
		out = appendText(out, "pass", s.Pass)
	}
	if s.NoTicket {
		out = append(out, `,"no_ticket":true`...)
	}
	return append(s.appendVariables(out, header), "}\n"...)
}

// appendBasics opens an object with what a page's first state has too.
func (s *State) appendBasics(out []byte) []byte {
	out = appendText(appendText(append(out, '{'), "status", s.Status), "room", s.Room)
	if !s.OpensAt.IsZero() {
		out = appendText(out, "opens_at", s.OpensAt.Format(time.RFC3339Nano))
		out = strconv.AppendFloat(appendName(out, "opens_in"), s.OpensIn.Seconds(), 'f', 3, 64)
	}
	return out
}

func (s *State) appendVariables(out []byte, header string) []byte {
	tag, header, _ := strings.Cut(header, " ")
	shown, names, _ := strings.Cut(header, " ")
	l := languages[tag]
	// With no length of the line, the store did not answer this time, and the last figures are better than none.
	if l == nil || !s.Waiting.known && s.Status == shown {
		return out
	}
	out = append(out, `,"variables":{`...)
	left := len(variables)
	for name := range strings.SplitSeq(names, " ") {
		if v, known := variables[name]; known && (!v.byStatus || s.Status != shown) && (name != passText || s.Pass == "") {
			out = appendText(out, name, v.value(s, l))
		}
		if left--; left == 0 {
			break
		}
	}
	if s.Pass != "" {
		out = appendText(out, passText, passWords(s, l))
	}
	return append(out, '}')
}

func appendName(out []byte, name string) []byte {
	if len(out) == 0 || out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(append(append(out, '"'), name...), '"', ':')
}

func appendFigure(out []byte, name string, figure Figure) []byte {
	if !figure.known {
		return out
	}
	return strconv.AppendInt(appendName(out, name), int64(figure.n), 10)
}

// appendText is safe inside a script element, as toJSON is.
func appendText(out []byte, name, text string) []byte {
	out = appendName(out, name)
	for _, c := range text {
		if c < ' ' || c == '"' || c == '\\' || c == '<' || c == '\ufffd' {
			return append(out, toJSON(text)...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

// toJSON escapes <, so its result is safe inside a script element.
func toJSON(value any) string {
	raw, _ := json.Marshal(value) // strings, numbers and their collections cannot fail
	return string(raw)
}
