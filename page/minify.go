package page

import "regexp"

// xcaddy runs no asset build, and this is all the minifying that 12 KB needs.
// It is for the embedded files only, which are written with it in mind.
var (
	commentsAndIndents = regexp.MustCompile(`(?m)^\s*(//.*|/\*(?s:.*?)\*/)?\s*`)
	spaceInScript      = regexp.MustCompile(`("[^"]*")|\s*([-+*/%=<>!?:;,&|(){}\[\]])\s*`)
	spaceInStyle       = regexp.MustCompile(`\s*([{};,])\s*|(:) `)
)

func minifyLines(text string) string { return commentsAndIndents.ReplaceAllString(text, "") }

func minifyCode(script string) string {
	return spaceInScript.ReplaceAllString(minifyLines(script), "$1$2")
}

func minifyStyle(style string) string { return spaceInStyle.ReplaceAllString(style, "$1$2") }
