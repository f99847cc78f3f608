package page

import (
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"net/url"
	"sync"

	"github.com/caddywaitingroom/caddy-waitingroom/page/internal/stencil"
)

// A page of ordinary size is mostly short pieces, which gzip.go would hardly shrink. So it goes through a stencil.

var documents = sync.Pool{New: func() any { return new(stencil.Document) }}

// gzipTightly reports false, and appends nothing, if the page with its values is too long for a stencil.
func (p *Page) gzipTightly(out []byte, v *view) ([]byte, bool) {
	s := p.stencil()
	if s == nil {
		return out, false
	}
	d := documents.Get().(*stencil.Document)
	defer documents.Put(d)
	p.fill(d, v)
	if len(d.Text) > stencil.MaxSize {
		return out, false
	}
	out = s.Append(append(out, gzipHeader...), *d)
	out = binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(d.Text))
	return binary.LittleEndian.AppendUint32(out, uint32(len(d.Text))), true
}

func (p *Page) fill(d *stencil.Document, v *view) {
	d.Text, d.Cuts = d.Text[:0], append(d.Cuts[:0], 0)
	for i := range p.pieces {
		d.Text = p.pieces[i].appendTo(d.Text, v)
		d.Cuts = append(d.Cuts, len(d.Text))
	}
}

// newStencil fits a stencil to what a typical waiter is sent. It returns nil for a page that is too long.
func (p *Page) newStencil() *stencil.Stencil {
	typical := &State{Status: "waiting", Position: 12345, ETASeconds: Known(600), RetryAfter: 6, NoTicket: true}
	var sample stencil.Document
	p.fill(&sample, p.view(typical, Request{Method: http.MethodGet, URL: new(url.URL), Fallback: languages["en"]}))
	if max(len(sample.Text), len(p.pieces)) > stencil.MaxSize {
		return nil
	}
	isGap := make([]bool, len(p.pieces))
	for i, piece := range p.pieces {
		isGap[i] = piece.slot != nil
	}
	return stencil.New(sample, isGap)
}
