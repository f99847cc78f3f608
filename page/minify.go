package page

import (
	"regexp"
	"strings"

	"github.com/tdewolff/minify/v2"
)

// minified is for the embedded files, since xcaddy runs no asset build.
func minified(minifier minify.MinifierFunc, text string) string {
	var out strings.Builder
	if err := minifier(minify.New(), &out, strings.NewReader(text), nil); err != nil {
		return text
	}
	return out.String()
}

var indents = regexp.MustCompile(`\n\s*`)
