package admin

import (
	"net/http"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"time"
)

const (
	maxSearchLength = 1000
	// maxPatternSize is in the units of patternSize. Any plain text of maxSearchLength fits.
	maxPatternSize = 2000
	// rangesPerStep is how many ranges of a character class count as one step. \pL has about 680.
	rangesPerStep = 8

	maxSearchTime = 20 * time.Second
	// searchHeadStart is the part of maxSearchTime that a search has before it must show progress.
	searchHeadStart = 3 * time.Second
)

// search returns the test for a cell that the parameter q or regexp asks for, or nil.
func (c *call) search() (func(string) bool, error) {
	text, pattern := strings.ToLower(strings.TrimSpace(c.query.Get("q"))), c.query.Get("regexp")
	// With q, regexp=true or regexp=false says whether q is a pattern.
	isPattern, err := strconv.ParseBool(pattern)
	if err == nil && c.query.Has("q") {
		pattern = ""
		if isPattern {
			text, pattern = "", c.query.Get("q")
		}
	}
	switch {
	case len(text)+len(pattern) > maxSearchLength:
		return nil, fail(http.StatusBadRequest, "the search is over %d characters", maxSearchLength)
	case text != "" && pattern != "":
		return nil, fail(http.StatusBadRequest, "q and regexp are both given: want one of them")
	case text != "":
		return func(cell string) bool { return strings.Contains(strings.ToLower(cell), text) }, nil
	case pattern != "":
		return compilePattern(pattern)
	}
	return nil, nil
}

// compilePattern measures a pattern before it compiles it, since a short one can compile to a hundred megabytes.
func compilePattern(pattern string) (func(string) bool, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, fail(http.StatusBadRequest, "regexp %.100q: %w", pattern, err)
	}
	size := patternSize(parsed)
	if size > maxPatternSize {
		return nil, fail(http.StatusBadRequest, "regexp %.100q is too large: it expands to %d steps, and the limit is %d; "+
			`use + or * in place of counts such as {100}, and ranges such as [a-z] in place of classes such as \pL`,
			pattern, size, maxPatternSize)
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fail(http.StatusBadRequest, "regexp %.100q: %w", pattern, err)
	}
	return compiled.MatchString, nil
}

// patternSize estimates the steps of the compiled pattern. Its memory and its time for each character follow from them.
// The parser refuses repetition that could overflow the sum.
func patternSize(pattern *syntax.Regexp) int {
	parts := 0
	for _, part := range pattern.Sub {
		parts += patternSize(part)
	}
	switch pattern.Op {
	case syntax.OpLiteral:
		return len(pattern.Rune)
	case syntax.OpCharClass:
		return 1 + len(pattern.Rune)/2/rangesPerStep
	case syntax.OpConcat:
		return parts
	case syntax.OpCapture:
		return parts + 2
	case syntax.OpRepeat:
		// x{2,4} compiles as xx(x(x)?)?, and x{2,} as xx+.
		copies := max(1, pattern.Min, pattern.Max)
		return copies*parts + max(1, copies-pattern.Min)
	}
	return parts + max(1, len(pattern.Sub))
}

// checkPace refuses a search that is too far behind to end within maxSearchTime. The time is handed out as rows are
// read, so a hopeless search is refused soon after the head start.
func checkPace(spent time.Duration, read, total int) error {
	progress := float64(read) / float64(max(1, read, total))
	allowed := searchHeadStart + time.Duration(progress*float64(maxSearchTime-searchHeadStart))
	if spent <= allowed {
		return nil
	}
	return fail(http.StatusBadRequest, "the search is too slow: it read %d of %d rows in %s, and may take %s for all; "+
		"search one column, use plain text or a simpler regexp, or export the table as CSV and search the file",
		read, total, spent.Round(100*time.Millisecond), maxSearchTime)
}
