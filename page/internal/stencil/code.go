package stencil

import (
	"math/bits"
	"slices"
)

// These are from RFC 1951, 3.2.5 and 3.2.7.
const (
	minMatch, maxMatch         = 3, 258
	endOfBlock                 = 256
	symbolCount, distanceCount = 286, 30
	repeatWidth                = 16 // in a header: the last width again, 3 to 6 times
)

// token is a literal, of length 1 and distance 0, or a match: a copy of earlier text.
type token struct {
	length, distance int
	literal          byte
}

// rangeOf returns the range that n is in, and its place in that range.
// Ranges double in size after every 2^shift of them, once as many again have had the size 1.
func rangeOf(n, shift int) (index int, extra word) {
	width := max(0, bits.Len(uint(n))-shift-1) & 15 // the mask spares each shift a check
	return width<<shift + n>>width, number(n&(1<<width-1), width)
}

func lengthSymbol(length int) (symbol int, extra word) {
	if length == maxMatch {
		return symbolCount - 1, word{}
	}
	index, extra := rangeOf(length-minMatch, 2)
	return endOfBlock + 1 + index, extra
}

func distanceSymbol(distance int) (symbol int, extra word) { return rangeOf(distance-1, 1) }

// counts says how often each symbol occurs.
type counts struct {
	symbols   [symbolCount]int
	distances [distanceCount]int
}

func (c *counts) add(t token) {
	if t.distance == 0 {
		c.symbols[t.literal]++
		return
	}
	length, _ := lengthSymbol(t.length)
	distance, _ := distanceSymbol(t.distance)
	c.symbols[length]++
	c.distances[distance]++
}

// code is the two Huffman codes of a block.
type code struct {
	symbols   [symbolCount]word
	distances [distanceCount]word
}

func newCode(c *counts) *code {
	return &code{[symbolCount]word(huffman(c.symbols[:], 15)), [distanceCount]word(huffman(c.distances[:], 15))}
}

func (c *code) length(n int) word {
	symbol, extra := lengthSymbol(n)
	return c.symbols[symbol].then(extra)
}

func (c *code) distance(n int) word {
	symbol, extra := distanceSymbol(n)
	return c.distances[symbol].then(extra)
}

func (c *code) token(t token) word {
	if t.distance == 0 {
		return c.symbols[t.literal]
	}
	return c.length(t.length).then(c.distance(t.distance))
}

// header begins a final block that has this code. It lists the words' widths, in a Huffman code of their own.
func (c *code) header() []word {
	type entry struct {
		symbol int
		extra  word
	}
	var entries []entry
	var seen [19]int
	all := slices.Concat(c.symbols[:], c.distances[:])
	for i := 0; i < len(all); {
		run := 0
		for i > 0 && i+run < len(all) && run < 6 && all[i+run].width == all[i-1].width {
			run++
		}
		next := entry{repeatWidth, number(run-3, 2)}
		if run < 3 {
			next, run = entry{symbol: int(all[i].width)}, 1
		}
		entries = append(entries, next)
		seen[next.symbol]++
		i += run
	}

	const final, dynamic = 1, 2
	header := []word{
		number(final, 1), number(dynamic, 2),
		number(symbolCount-257, 5), number(distanceCount-1, 5), number(len(seen)-4, 4),
	}
	widths := huffman(seen[:], 7)
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15} {
		header = append(header, number(int(widths[symbol].width), 3))
	}
	for _, e := range entries {
		header = append(header, widths[e.symbol].then(e.extra))
	}
	return header
}
