package page

import (
	"bytes"
	"cmp"
	"net/url"
	"sync"
	"sync/atomic"
)

// compressAbove is what fits in a connection's first round trip.
const compressAbove = 14_000

// Page is a body inside the shell, parsed and ready to render.
type Page struct {
	pieces pieces
	used   []string // the variables
	// language is that of the page's own text, if it says so.
	language *Language
	declared bool

	cacheKey    uint64
	compressing sync.Mutex
}

var pagesCompiled atomic.Uint64

func compile(text string) (page *Page, warnings []string) {
	s := new(source)
	s.parse(text)
	pieces := s.wrap()
	page = &Page{pieces: pieces, used: s.used, declared: s.lang != "", cacheKey: pagesCompiled.Add(1)}
	page.language, _ = FindLanguage(s.lang) // one that is not built in gets the fallback's words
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

// view is one rendering.
type view struct {
	Request
	state    *State
	language *Language
	values   map[string]string
}

// Render returns the whole document, and whether it is compressed with gzip.
func (p *Page) Render(state State, request Request) (body []byte, gzipped bool) {
	v := &view{Request: request, state: &state, language: cmp.Or(request.Preferred, request.Fallback)}
	if p.declared {
		v.language = cmp.Or(p.language, request.Fallback)
	}
	v.values = make(map[string]string, len(p.used))
	for _, name := range p.used {
		v.values[name] = variables[name].value(v.state, v.language)
	}
	if state.Pass != "" {
		v.values[passText] = v.language.words.Passes[state.Pass]
	}
	filled, size := make([][]byte, len(p.pieces)), 0
	for i, piece := range p.pieces {
		if filled[i] = piece.fixed; piece.slot != nil {
			filled[i] = []byte(piece.slot(v))
		}
		size += len(filled[i])
	}
	if size > compressAbove && request.Gzip {
		return p.gzip(filled), true
	}
	return bytes.Join(filled, nil), false
}
