package page

import (
	_ "embed" // xcaddy runs no asset build
	"html"
	"strings"

	"github.com/tdewolff/minify/v2/css"
)

//go:embed builtin.html
var builtinBody string

// Body returns the built-in body in this language, as a file that Load accepts.
func (l *Language) Body() string {
	w := &l.words
	return strings.NewReplacer(
		"{{lang}}", l.name,
		"{{dir}}", w.Direction,
		"{{ahead}}", html.EscapeString(w.Ahead),
		"{{wait}}", html.EscapeString(w.Wait),
		"{{id}}", html.EscapeString(w.ID),
		"{{progress}}", html.EscapeString(w.Progress),
		"{{next_check}}", strings.Replace(html.EscapeString(w.NextCheck), "{n}", "<span>%WR_COUNTDOWN</span>", 1),
	).Replace(builtinBody)
}

// Page returns the built-in page in this language.
func (l *Language) Page() *Page { return l.builtin() }

func compileBuiltin(l *Language) *Page {
	head, rest, _ := strings.Cut(indents.ReplaceAllString(l.Body(), ""), "<style>")
	style, body, _ := strings.Cut(rest, "</style>")
	// A test checks that no built-in page has warnings.
	page, _ := compile(head + "<style>" + minified(css.Minify, style) + "</style>" + body)
	return page
}
