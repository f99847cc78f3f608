package page

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
)

// No two visitors get the same page, and compressing 2 MB for each would take the
// site down. So the fixed pieces are compressed once, each on its own and ending
// on a byte boundary, and a response is those with the values in between as
// uncompressed blocks (RFC 1951, 3.2.4), in a gzip frame (RFC 1952).
// This is for the pages that are too long for tight.go.

var (
	gzipHeader = []byte{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff}
	finalBlock = []byte{1, 0, 0, 0xff, 0xff}
)

// worthCompressing is the length below which a piece would only grow.
const worthCompressing = 64

func (p *Page) gzip(out []byte, v *view) []byte {
	compressed := p.compressedPieces()
	out = append(out, gzipHeader...)
	var checksum, size uint32
	filled := make([]byte, 0, 1024) // enough for most slots
	for i, piece := range p.pieces {
		text := piece.fixed
		if piece.slot != nil {
			filled = piece.slot(v, filled[:0])
			text = filled
		}
		checksum = crc32.Update(checksum, crc32.IEEETable, text)
		size += uint32(len(text))
		if compressed[i] != nil {
			out = append(out, compressed[i]...)
			continue
		}
		for block := range slices.Chunk(text, math.MaxUint16) {
			out = binary.LittleEndian.AppendUint16(append(out, 0), uint16(len(block)))
			out = binary.LittleEndian.AppendUint16(out, ^uint16(len(block)))
			out = append(out, block...)
		}
	}
	out = binary.LittleEndian.AppendUint32(append(out, finalBlock...), checksum)
	return binary.LittleEndian.AppendUint32(out, size)
}

// compressedPieces has an entry for each piece, which is nil for one that goes uncompressed.
func (p *Page) compressedPieces() [][]byte {
	cache := compressedPages()
	if compressed, ok := cache.Get(p.cacheKey); ok {
		return compressed
	}
	// When many requests miss the cache at once, one compresses and the others wait for it.
	p.compressing.Lock()
	defer p.compressing.Unlock()
	if compressed, ok := cache.Get(p.cacheKey); ok {
		return compressed
	}

	compressed, cost := make([][]byte, len(p.pieces)), 0
	var buffer bytes.Buffer
	writer, _ := flate.NewWriter(&buffer, flate.DefaultCompression) // the level is valid, and a buffer cannot fail
	for i, piece := range p.pieces {
		if len(piece.fixed) >= worthCompressing {
			buffer.Reset()
			writer.Reset(&buffer)
			_, _ = writer.Write(piece.fixed)
			_ = writer.Flush()
			compressed[i] = bytes.Clone(buffer.Bytes())
		}
		const sliceHeader = 24
		cost += sliceHeader + len(compressed[i])
	}
	cache.Set(p.cacheKey, compressed, int64(cost))
	cache.Wait()
	return compressed
}
