package stencil

import (
	"math/bits"
	"slices"
)

// huffman returns a word of at most limit bits for every symbol, even for one with a count of zero.
func huffman(counts []int, limit int) []word {
	widths := depths(counts, 1)
	for least := 2; slices.Max(widths) > limit; least *= 2 {
		widths = depths(counts, least)
	}
	// The widths decide the words (RFC 1951, 3.2.2), which are sent with their highest bit first.
	words := make([]word, len(counts))
	var next uint64
	for width := 1; width <= limit; width++ {
		next <<= 1
		for symbol := range widths {
			if widths[symbol] == width {
				words[symbol] = word{bits.Reverse64(next) >> (64 - width), uint8(width)}
				next++
			}
		}
	}
	return words
}

// depths returns each symbol's depth in a Huffman tree. Counts are raised to least, which flattens the tree.
func depths(counts []int, least int) []int {
	type tree struct {
		weight  int
		symbols []int
	}
	var trees []tree
	for symbol, count := range counts {
		trees = append(trees, tree{max(count, least), []int{symbol}})
	}
	depth := make([]int, len(counts))
	for len(trees) > 1 {
		slices.SortStableFunc(trees, func(a, b tree) int { return a.weight - b.weight })
		joined := tree{trees[0].weight + trees[1].weight, slices.Concat(trees[0].symbols, trees[1].symbols)}
		for _, symbol := range joined.symbols {
			depth[symbol]++
		}
		trees = append(trees[2:], joined)
	}
	return depth
}
