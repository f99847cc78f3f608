package stencil

import (
	"encoding/binary"
	"math/bits"
)

// A gap is compressed for each document, so the search is quick: two candidates for each offset, found by hash.
const (
	hashedBytes           = 5
	knownBits, recentBits = 15, 10
)

// recentText has, by hash, the last offset in a document's gaps where some bytes occur.
type recentText [1 << recentBits]uint16

// prefix returns the first hashedBytes of a text, which must have 8.
func prefix(text []byte) uint64 { return binary.LittleEndian.Uint64(text) << (64 - 8*hashedBytes) }

func hash(text []byte) uint64 { return prefix(text) * 0x9e3779b97f4a7c15 >> (64 - knownBits) }

// noteKnown goes backwards so that the first occurrence stays: a gap can copy only what comes before it.
func (s *Stencil) noteKnown(sample Document) {
	for part := len(s.isGap) - 1; part >= 0; part-- {
		if s.isGap[part] {
			continue
		}
		text := sample.Text[sample.Cuts[part]:sample.Cuts[part+1]]
		for offset := len(text) - 8; offset >= 0; offset-- {
			s.known[hash(text[offset:])] = place{uint16(part), uint16(offset)}
		}
	}
}

// nextMatch returns the first match between the offsets at and end, and where it begins. Without one, that is end.
func (s *Stencil) nextMatch(d *Document, at, end int, recent *recentText) (start int, match token) {
	text := d.Text
	for last := min(end-hashedBytes, len(text)-8); at <= last; at++ {
		h := hash(text[at:])
		slot := &recent[h>>(knownBits-recentBits)]
		near, far := int(*slot), d.offset(s.known[h])
		*slot = uint16(at)
		if near < at && prefix(text[near:]) == prefix(text[at:]) {
			match = token{length: matchLength(text[near:], text[at:end]), distance: at - near}
		}
		if far < at && prefix(text[far:]) == prefix(text[at:]) {
			length := matchLength(text[far:], text[at:end])
			if length > match.length {
				match = token{length: length, distance: at - far}
			}
		}
		if match.length > 0 {
			return at, match
		}
	}
	return end, match
}

func (s *Stencil) writeGap(out []byte, c cursor, d *Document, part int, recent *recentText) cursor {
	for at, end := d.Cuts[part], d.Cuts[part+1]; at < end; {
		start, match := s.nextMatch(d, at, end, recent)
		for _, literal := range d.Text[at:start] {
			c = c.write(out, s.code.symbols[literal])
		}
		if start < end {
			c = c.write(out, s.code.token(match))
		}
		at = start + match.length
	}
	return c
}

// countGap counts the symbols that writeGap would write.
func (s *Stencil) countGap(seen *counts, d *Document, part int, recent *recentText) {
	for at, end := d.Cuts[part], d.Cuts[part+1]; at < end; {
		start, match := s.nextMatch(d, at, end, recent)
		for _, literal := range d.Text[at:start] {
			seen.symbols[literal]++
		}
		if start < end {
			seen.add(match)
		}
		at = start + match.length
	}
}

// matchLength returns how many bytes both texts begin with, up to maxMatch.
func matchLength(a, b []byte) (n int) {
	limit := min(len(a), len(b), maxMatch)
	for ; n+8 <= limit; n += 8 {
		difference := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:])
		if difference != 0 {
			return n + bits.TrailingZeros64(difference)/8
		}
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}
