package page

import (
	"cmp"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/caddywaitingroom/caddy-waitingroom/page/internal/stencil"
)

// compressAbove is the size of fixed text above which a page is compressed.
// A smaller page, with its values filled in, fits in a connection's first round trip anyway.
const compressAbove = 12_000

// Page is a body inside the shell, parsed and ready to render.
type Page struct {
	pieces    pieces
	fixedSize int
	used      []string // the variables
	// valuesOf has the function for each of them.
	valuesOf []func(*State, *Language) string
	// declaresLanguage says that the page has a lang attribute. language is that language, if it is built in.
	declaresLanguage bool
	language         *Language

	stencil     func() *stencil.Stencil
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
	for _, name := range s.used {
		page.valuesOf = append(page.valuesOf, variables[name].value)
	}
	page.stencil = sync.OnceValue(page.newStencil)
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
	// values has the values of the page's variables, in the order of Page.used.
	values []string
}

func (p *Page) view(state *State, request Request) *view {
	v := &view{
		Request:  request,
		state:    state,
		language: cmp.Or(request.Preferred, request.Fallback),
		values:   make([]string, len(p.used)),
	}
	if p.declaresLanguage {
		v.language = cmp.Or(p.language, request.Fallback)
	}
	for i, name := range p.used {
		v.values[i] = p.valuesOf[i](state, v.language)
		if name == explanationName && v.unsent() && state.Status == "waiting" {
			v.values[i] = v.language.words.Notices["busy"] // the sender of a form is not let in automatically
		}
	}
	return v
}

// Render appends the whole document, and reports whether it is compressed with gzip.
func (p *Page) Render(out []byte, state *State, request Request) (body []byte, gzipped bool) {
	v := p.view(state, request)
	if p.fixedSize > compressAbove && request.Gzip {
		if body, fits := p.gzipTightly(out, v); fits {
			return body, true
		}
		return p.gzip(out, v), true
	}
	for _, piece := range p.pieces {
		out = piece.appendTo(out, v)
	}
	return out, false
}
