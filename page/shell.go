package page

import (
	"cmp"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// wrap puts a source inside the shell. The shell's script comes before the source's
// own markup, so that not even an unclosed comment in the source can disable it.
// The language is that of the page's lang attribute, or nil if it has none that is built in.
func (s *source) wrap(language *Language) pieces {
	showsWords := slices.ContainsFunc(s.used, func(name string) bool { return variables[name].worded })
	if !s.hasTitle {
		s.addTitle()
	}
	var page pieces
	page.text("<!doctype html>\n<html")
	page.slot(func(v *view, out []byte) []byte { return appendAll(out, ` data-wr-status="`, v.state.Status, `"`) })
	page.add(s.htmlAttributes...)
	// Of two attributes with one name, browsers keep the first.
	page.slot(func(v *view, out []byte) []byte {
		// A page that does not state its language is taken to be in the site's, unless it shows the room's words.
		assumed := v.Fallback
		if showsWords {
			assumed = v.language
		}
		lang, dir := cmp.Or(s.lang, assumed.name), cmp.Or(s.dir, "ltr")
		return appendAll(out, ` lang="`, html.EscapeString(lang), `" dir="`, html.EscapeString(dir), `"`)
	})
	page.text(">\n<head>\n")
	page.text(`<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">`)
	if !s.hasIcon {
		page.text(`<link rel="icon" href="data:,">`) // or browsers ask for /favicon.ico
	}

	page.text("\n" + `<script type="application/json" id="wr-data">{"bindings":` + toJSON(s.bindings) + `,"notices":`)
	if language != nil {
		page.text(language.scriptWords) // fixed text can be compressed
	} else {
		page.slot(func(v *view, out []byte) []byte { return append(out, v.language.scriptWords...) })
	}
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

// addTitle gives the title a language of its own, since that of its words need not be the page's.
func (s *source) addTitle() {
	const text = "%WR_TITLE"
	live := binding{}
	s.keepCurrent(live, "", text, inText)
	s.head.text(`<title lang="`)
	s.head.slot(func(v *view, out []byte) []byte { return append(out, v.language.name...) })
	s.head.text(`" data-wr="` + strconv.Itoa(s.bind(live)) + `">`)
	s.expand(&s.head, text, inText)
	s.head.text("</title>")
}

func appendAll(out []byte, texts ...string) []byte {
	for _, text := range texts {
		out = append(out, text...)
	}
	return out
}

func (v *view) scriptData(out []byte) []byte {
	out = appendText(out, "language", v.language.name)
	out = appendText(out, "method", v.Method)
	out = append(out, `,"first":`...)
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

// newcomerRefresh is the most seconds before a newcomer's first refresh. A place begins only when the cookie is back.
const newcomerRefresh = 10

// refreshTag has a url, since without one browsers do not reload an address that has a #fragment.
func (v *view) refreshTag(out []byte) []byte {
	if v.unsent() {
		return out // it would turn the form into a GET
	}
	pause := v.state.RetryAfter
	if v.state.NoTicket && v.state.inLine() {
		pause = min(pause, newcomerRefresh)
	}
	seconds, address := strconv.Itoa(pause), html.EscapeString(SameAddress(v.URL))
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
