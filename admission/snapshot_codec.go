package admission

import (
	"encoding/binary"
	"errors"
	"math"
)

// snapshotCodec appends values to data, or reads them from it into the same variables.
// So one list of fields serves both ways. Numbers are little-endian, and take eight bytes.
type snapshotCodec struct {
	data    []byte
	reading bool
	damaged bool
}

func (c *snapshotCodec) finish() error {
	if c.damaged || len(c.data) > 0 {
		return errors.New("the saved tables are damaged")
	}
	return nil
}

func (c *snapshotCodec) bytes(value []byte) {
	if !c.reading {
		c.data = append(c.data, value...)
		return
	}
	c.damaged = c.damaged || len(c.data) < len(value)
	c.data = c.data[copy(value, c.data):]
}

func code[N ~int | ~int64 | ~uint64](c *snapshotCodec, numbers ...*N) {
	for _, n := range numbers {
		var raw [8]byte
		binary.LittleEndian.PutUint64(raw[:], uint64(*n))
		c.bytes(raw[:])
		*n = N(binary.LittleEndian.Uint64(raw[:]))
	}
}

func (c *snapshotCodec) floats(numbers ...*float64) {
	for _, n := range numbers {
		bits := math.Float64bits(*n)
		code(c, &bits)
		*n = math.Float64frombits(bits)
	}
}

func (c *snapshotCodec) byte(b *uint8) {
	raw := [1]byte{*b}
	c.bytes(raw[:])
	*b = raw[0]
}

func (c *snapshotCodec) flag(set *bool) {
	var b uint8
	if *set {
		b = 1
	}
	c.byte(&b)
	*set = b == 1
}

func (c *snapshotCodec) id(id *ID) { c.bytes(id[:]) }

// length codes how many elements follow. Each takes a byte or more, which bounds what damage can allocate.
func (c *snapshotCodec) length(n int) int {
	code(c, &n)
	if c.reading && (n < 0 || n > len(c.data)) {
		c.damaged = true
		return 0
	}
	return n
}
