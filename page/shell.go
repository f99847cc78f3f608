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
	page.text(` data-wr-status="`)
	page.slot(func(v *view, out []byte) []byte { return append(out, v.state.Status...) })
	page.text(`"`)
	page.add(s.htmlAttributes...)
	// Of two attributes with one name, browsers keep the first.
	page.text(` lang="`)
	switch {
	case s.lang != "":
		page.text(html.EscapeString(s.lang))
	case showsWords:
		page.slot(func(v *view, out []byte) []byte { return append(out, v.language.name...) })
	default: // a page that neither states its language nor shows the room's words is taken to be in the site's
		page.slot(func(v *view, out []byte) []byte { return append(out, v.Fallback.name...) })
	}
	page.text(`" dir="` + html.EscapeString(cmp.Or(s.dir, "ltr")) + `"`)
	page.text(">\n<head>\n")
	page.text(`<meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">`)
	if !s.hasIcon {
		page.text(`<link rel="icon" href="data:,">`) // or browsers ask for /favicon.ico
	}

	page.text("\n" + `<script type="application/json" id="wr-data">`)
	page.add(s.scriptData(language)...)
	page.text("</script>\n<script>" + minifiedScript() + "</script>")
	page.slot((*view).refreshTag)
	page.text("</noscript>\n") // the script opens it
	page.text(noticeStyle)

	page.add(s.head...)
	page.text("</head>\n<body")
	page.add(s.bodyAttributes...)
	page.text(">")
	page.text(`<div id="wr-notice" role="alert"`)
	page.byLanguage(language, func(l *Language) string { return l.attributes })
	page.slot((*view).notice)
	page.text("</div>")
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

// scriptData is the PageData of script/data.js. As much of it as possible is fixed text, which is compressed once.
func (s *source) scriptData(language *Language) (data pieces) {
	data.text(`{"bindings":` + toJSON(s.bindings))
	data.byLanguage(language, func(l *Language) string { return l.scriptWords })
	data.text(`,"method":`)
	data.slot(func(v *view, out []byte) []byte { return appendString(out, v.Method) })
	data.text(`,"first":`)
	data.slot(func(v *view, out []byte) []byte {
		out = appendFigure(v.state.appendBasics(out), "retry_after", v.state.retryAfter())
		return v.state.appendRareNotices(out, v.language, v.unsent())
	})
	data.text(`,"variables":{`)
	for i, name := range s.used {
		if i > 0 {
			data.text(",")
		}
		data.text(`"` + name + `":"`)
		data.slot(func(v *view, out []byte) []byte { return appendEscaped(out, v.values[i]) })
		data.text(`"`)
	}
	opening := `"` + passText + `":`
	if len(s.used) > 0 {
		opening = "," + opening
	}
	data.slot(func(v *view, out []byte) []byte {
		if v.state.Pass == "" {
			return out
		}
		return appendString(append(out, opening...), passWords(v.state, v.language))
	})
	data.text("}}}")
	return data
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
