package page

import "slices"

// pieces is a stretch of a page: fixed text, and slots that are filled per visitor.
type pieces []piece

type piece struct {
	fixed []byte
	slot  slot
}

// slot appends the text that one visitor gets at this point of the page.
type slot func(v *view, out []byte) []byte

func (p *piece) appendTo(out []byte, v *view) []byte {
	if p.slot != nil {
		return p.slot(v, out)
	}
	return append(out, p.fixed...)
}

// add appends pieces, and joins fixed text to the fixed text before it.
func (p *pieces) add(more ...piece) {
	for _, next := range more {
		last := len(*p) - 1
		if next.slot == nil && last >= 0 && (*p)[last].slot == nil {
			(*p)[last].fixed = append((*p)[last].fixed, next.fixed...)
		} else {
			*p = append(*p, piece{slices.Clone(next.fixed), next.slot})
		}
	}
}

func (p *pieces) text(text string) { p.add(piece{fixed: []byte(text)}) }
func (p *pieces) slot(fill slot)   { p.add(piece{slot: fill}) }

// byLanguage adds a text in the page's own language, or else, if that is nil, in each visitor's.
func (p *pieces) byLanguage(own *Language, text func(*Language) string) {
	if own != nil {
		p.text(text(own))
		return
	}
	p.slot(func(v *view, out []byte) []byte { return append(out, text(v.language)...) })
}
