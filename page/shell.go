package page

import (
	"cmp"
	_ "embed" // xcaddy runs no asset build
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/tdewolff/minify/v2/js"
)

//go:embed shell.js
var script string

var minifiedScript = sync.OnceValue(func() string {
	return minified((&js.Minifier{Version: 2021}).Minify, script)
})

// noticeStyle hides a notice that has data-hint once the script runs: such a notice is for browsers without it.
const noticeStyle = "<style>#wr-notice{margin:0;padding:12px 20px;background:#fff3cd;color:#3d2c00;" +
	"font:16px/1.5 system-ui,sans-serif;text-align:center;position:relative;z-index:2147483647}" +
	"#wr-notice a{color:inherit}" +
	"#wr-notice[hidden],[data-wr-script] [data-hint]#wr-notice{display:none!important}</style>"

// wrap puts a source inside the shell. The shell's script comes before the source's
// own markup, so that not even an unclosed comment in the source can disable it.
func (s *source) wrap() pieces {
	if !s.hasTitle {
		s.inBody = false
		s.parse("<title>%WR_TITLE</title>")
	}
	var page pieces
	page.text("<!doctype html>\n<html")
	page.slot(func(v *view, out []byte) []byte { return appendAll(out, ` data-wr-status="`, v.state.Status, `"`) })
	page.add(s.htmlAttributes...)
	// Of two attributes with one name, browsers keep the first.
	page.slot(func(v *view, out []byte) []byte {
		lang, dir := cmp.Or(s.lang, v.Fallback.name), cmp.Or(s.dir, "ltr")
		return appendAll(out, ` lang="`, html.EscapeString(lang), `" dir="`, html.EscapeString(dir), `"`)
	})
	page.text(">\n<head>\n")
	page.text(`<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">`)
	if !s.hasIcon {
		page.text(`<link rel="icon" href="data:,">`) // or browsers ask for /favicon.ico
	}

	page.text("\n" + `<script type="application/json" id="wr-data">{"bindings":` + toJSON(s.bindings))
	page.slot((*view).scriptData)
	page.text("}</script>\n<script>" + minifiedScript() + "</script>")
	page.slot((*view).refreshTag)
	page.text("</noscript>\n") // the script opens it
	page.text(noticeStyle)

	page.add(s.head...)
	page.text("</head>\n<body")
	page.add(s.bodyAttributes...)
	page.text(">")
	page.slot((*view).notice)
	page.add(s.body...)
	return page
}

func appendAll(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = append(out, text...)
	}
	return out
}

// unsent reports whether the request was a form or the like, which the site never received.
func (v *view) unsent() bool { return v.Method != http.MethodGet && v.Method != http.MethodHead }

func (v *view) scriptData(out []byte) []byte {
	notices := v.language.noticesWithoutForm
	if v.unsent() {
		notices = v.language.allNotices
	}
	out = appendText(out, "language", v.language.name)
	out = appendText(out, "method", v.Method)
	out = appendAll(out, `,"notices":`, notices, `,"first":`)
	out = v.state.appendBasics(out)
	out = appendFigure(out, "retry_after", v.state.retryAfter())
	out = append(out, `,"variables":{`...)
	for i, name := range v.used {
		out = appendText(out, name, v.values[i])
	}
	if v.state.Pass != "" {
		out = appendText(out, passText, passWords(v.state, v.language))
	}
	return append(out, "}}"...)
}

// refreshTag has a url, since without one browsers do not reload an address that has a #fragment.
func (v *view) refreshTag(out []byte) []byte {
	if v.unsent() {
		return out // it would turn the form into a GET
	}
	seconds, address := strconv.Itoa(v.state.RetryAfter), html.EscapeString(SameAddress(v.URL))
	return appendAll(out, `<meta http-equiv="refresh" content="`, seconds, "; url=", address, `">`)
}

// SameAddress returns a reference to the URL that was asked for. It is relative, so it is
// right behind a proxy that strips a prefix, and no path such as //other.example leads off the site.
func SameAddress(asked *url.URL) string {
	if asked.RawQuery != "" || asked.ForceQuery {
		return "?" + asked.RawQuery
	}
	path := asked.EscapedPath()
	return "./" + path[strings.LastIndexByte(path, '/')+1:]
}

// notice is what the shell says if its script never runs. The script takes the element over.
func (v *view) notice(out []byte) []byte {
	notices := v.language.words.Notices
	content, state := "", " hidden"
	switch {
	case v.unsent():
		content, state = html.EscapeString(notices["unsent"]), ""
	case v.state.Pass != "":
		content, state = html.EscapeString(passWords(v.state, v.language)), ""
	case v.state.NoTicket && (v.state.Position > 0 || !v.state.OpensAt.IsZero()):
		// Without a script, a first visit cannot be told from a browser that keeps no cookies.
		content, state = html.EscapeString(notices["cookies"]), ` data-hint="1"`
		if v.Framed {
			content += fmt.Sprintf(` <a href="%s" target="_blank">%s</a>`,
				html.EscapeString(SameAddress(v.URL)), html.EscapeString(notices["own_tab"]))
		}
	}
	return appendAll(out, `<div id="wr-notice" role="alert" lang="`, v.language.name,
		`" dir="`, v.language.words.Direction, `"`, state, ">", content, "</div>")
}
