// Package stencil compresses documents that are the same but for a few gaps, as tightly as if each
// were compressed whole, and nearly as fast as copying one. The format is DEFLATE (RFC 1951).
//
// A document is one block with one Huffman code, which is chosen from a sample and has a word for every symbol.
// The fixed parts are turned into bits once. Left for each document are the text in the gaps, and the distance
// of each match that reaches back across a gap. compress/flate can do neither: it would start afresh at each gap.
package stencil

import "slices"

// MaxSize is the length of the longest document, which is as far as a match can reach.
const MaxSize = 32 << 10

// Document is a text, cut into parts.
type Document struct {
	Text []byte
	// Cuts has the offset of each part, and then the length of the text.
	Cuts []int
}

// Stencil compresses the documents that have the same fixed parts as its sample. It is safe for concurrent use.
type Stencil struct {
	isGap []bool
	code  *code
	// header describes the code. steps has the steps of each fixed part.
	header []step
	steps  [][]step
	// known has, by hash, the first place in the fixed parts where some bytes occur.
	known [1 << knownBits]place
}

// place is an offset within a part.
type place struct{ part, offset uint16 }

// step is some ready bits. If crosses is set, a distance follows them: from the place to back to the place from.
type step struct {
	word
	crosses  bool
	from, to place
}

// rounds is how often the matches and the code are each fitted to the other.
const rounds = 4

// New makes a Stencil from a typical document, with at most MaxSize bytes and parts.
// isGap says which of its parts vary.
func New(sample Document, isGap []bool) *Stencil {
	s := &Stencil{isGap: isGap, code: newCode(new(counts)), steps: make([][]step, len(isGap))}
	fixed := indexFixed(sample, isGap)
	s.noteKnown(sample)
	tokens := make([][]token, len(isGap))
	for range rounds {
		var seen counts
		var recent recentText
		for part := range isGap {
			if isGap[part] {
				s.countGap(&seen, &sample, part, &recent)
				continue
			}
			tokens[part] = fixed.cheapestTokens(part, s.code)
			for _, t := range tokens[part] {
				seen.add(t)
			}
		}
		s.code = newCode(&seen)
	}
	for _, w := range s.code.header() {
		s.header = appendWord(s.header, w)
	}
	for part := range isGap {
		s.steps[part] = s.stepsOf(tokens[part], sample.Cuts[part], fixed.places)
	}
	return s
}

// stepsOf encodes the tokens of a fixed part, which begins at the offset at.
func (s *Stencil) stepsOf(tokens []token, at int, places []place) (steps []step) {
	for _, t := range tokens {
		from, to := places[at-t.distance], places[at]
		if from.part == to.part {
			steps = appendWord(steps, s.code.token(t))
		} else {
			steps = appendWord(steps, s.code.length(t.length))
			last := &steps[len(steps)-1]
			last.crosses, last.from, last.to = true, from, to
		}
		at += t.length
	}
	return steps
}

// appendWord adds the word to the last step if it can.
func appendWord(steps []step, w word) []step {
	last := len(steps) - 1
	if last < 0 || steps[last].crosses || steps[last].width+w.width > maxWidth {
		return append(steps, step{word: w})
	}
	steps[last].word = steps[last].then(w)
	return steps
}

// Append appends a whole DEFLATE stream. The document must have the sample's fixed parts, and be at most MaxSize.
func (s *Stencil) Append(out []byte, d Document) []byte {
	c := cursor{at: len(out)}
	// No byte takes more than 16 bits, even in a match, and the header is under 512 bytes.
	out = slices.Grow(out, 2*len(d.Text)+512)
	out = out[:cap(out)]
	var recent recentText
	for _, step := range s.header {
		c = c.write(out, step.word)
	}
	for part, steps := range s.steps {
		if s.isGap[part] {
			c = s.writeGap(out, c, &d, part, &recent)
		} else {
			c = s.writeSteps(out, c, &d, steps)
		}
	}
	const padding = 7 // completes the last byte
	c = c.write(out, s.code.symbols[endOfBlock].then(number(0, padding)))
	return out[:c.at]
}

func (s *Stencil) writeSteps(out []byte, c cursor, d *Document, steps []step) cursor {
	for i := range steps {
		step := &steps[i]
		c = c.write(out, step.word)
		if step.crosses {
			c = c.write(out, s.code.distance(d.offset(step.to)-d.offset(step.from)))
		}
	}
	return c
}

func (d *Document) offset(p place) int { return d.Cuts[p.part] + int(p.offset) }
