package room

import (
	"iter"
	"strings"
)

// cookieValues yields the value of every cookie of that name. Unlike net/http's
// parser it allocates nothing, and no number or shape of other cookies upsets it.
func cookieValues(headers []string, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, header := range headers {
			for pair := range strings.SplitSeq(header, ";") {
				rest, named := strings.CutPrefix(strings.TrimSpace(pair), name)
				if value, ok := strings.CutPrefix(rest, "="); named && ok && !yield(strings.Trim(value, `"`)) {
					return
				}
			}
		}
	}
}
