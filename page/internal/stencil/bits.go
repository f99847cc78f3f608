package stencil

import "encoding/binary"

// word is a string of bits, the first of them lowest.
type word struct {
	bits  uint64
	width uint8
}

// maxWidth leaves room in 64 bits for the 7 that a cursor may hold.
const maxWidth = 56

func number(n, width int) word { return word{uint64(n), uint8(width)} }

func (w word) then(next word) word {
	return word{w.bits | next.bits<<(w.width&63), w.width + next.width}
}

// cursor is where the next bits go: after held, which is less than a byte, at the offset at.
// It is passed by value, so that it stays in registers.
type cursor struct {
	at   int
	held word
}

// write needs 8 bytes of room at the cursor.
func (c cursor) write(out []byte, w word) cursor {
	bits, width := c.held.bits|w.bits<<(c.held.width&63), c.held.width+w.width
	binary.LittleEndian.PutUint64(out[c.at:], bits)
	return cursor{c.at + int(width/8), word{bits >> (width & 56), width % 8}}
}
