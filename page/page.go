package page

import (
	"cmp"
	"net/url"
	"sync"
	"sync/atomic"
)

// compressAbove is the size of fixed text above which a page is compressed.
// A smaller page, with its values filled in, fits in a connection's first round trip anyway.
const compressAbove = 12_000

// Page is a body inside the shell, parsed and ready to render.
type Page struct {
	pieces    pieces
	fixedSize int
	used      []string // the variables
	// declaresLanguage says that the page has a lang attribute. language is that language, if it is built in.
	declaresLanguage bool
	language         *Language

	cacheKey    uint64
	compressing sync.Mutex
}

var pagesCompiled atomic.Uint64

func compile(text string) (page *Page, warnings []string) {
	s := new(source)
	s.parse(text)
	language, _ := FindLanguage(s.lang) // one that is not built in gets the fallback's words
	pieces := s.wrap(language)
	page = &Page{
		pieces: pieces, used: s.used, declaresLanguage: s.lang != "", language: language, cacheKey: pagesCompiled.Add(1),
	}
	for _, piece := range pieces {
		page.fixedSize += len(piece.fixed)
	}
	return page, s.warnings
}

// Request is what a page needs to know of the request that it answers.
type Request struct {
	Method string
	URL    *url.URL
	// Preferred is the visitor's language, or nil. Fallback is the site's.
	Preferred, Fallback *Language
	// Framed says that the page is for an iframe.
	Framed bool
	// Gzip says that the visitor accepts that encoding.
	Gzip bool
}

// view is one rendering of a page, for one visitor.
type view struct {
	Request
	state    *State
	language *Language
	// used names the page's variables, and values has their values in the same order.
	used, values []string
}

// Render appends the whole document, and reports whether it is compressed with gzip.
func (p *Page) Render(out []byte, state *State, request Request) (body []byte, gzipped bool) {
	v := &view{
		Request:  request,
		state:    state,
		language: cmp.Or(request.Preferred, request.Fallback),
		used:     p.used,
		values:   make([]string, len(p.used)),
	}
	if p.declaresLanguage {
		v.language = cmp.Or(p.language, request.Fallback)
	}
	for i, name := range p.used {
		v.values[i] = variables[name].value(state, v.language)
		if name == explanationName && v.unsent() && state.Status == "waiting" {
			v.values[i] = v.language.words.Notices["busy"] // the sender of a form is not let in automatically
		}
	}
	if p.fixedSize > compressAbove && request.Gzip {
		return p.gzip(out, v), true
	}
	for _, piece := range p.pieces {
		out = piece.appendTo(out, v)
	}
	return out, false
}
