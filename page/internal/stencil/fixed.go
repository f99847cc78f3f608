package stencil

import "slices"

// fixedText finds the best matches for the fixed parts, which is slow and done once.
// No match copies from a gap, since its text varies.
type fixedText struct {
	Document
	// places has the place of each offset.
	places []place
	// matches has, for each offset, its nearest match and then each longer one further back.
	matches [][]token
}

// maxCandidates bounds the work for a text that repeats itself.
const maxCandidates = 256

func indexFixed(sample Document, isGap []bool) *fixedText {
	size := len(sample.Text)
	f := &fixedText{sample, make([]place, size), make([][]token, size)}
	earlier := map[[minMatch]byte][]int{}
	for part := range isGap {
		start, end := f.Cuts[part], f.Cuts[part+1]
		for at := start; at < end; at++ {
			f.places[at] = place{uint16(part), uint16(at - start)}
			if !isGap[part] && at+minMatch <= end {
				key := [minMatch]byte(f.Text[at:])
				f.matches[at] = f.matchesAmong(earlier[key], at)
				earlier[key] = append(earlier[key], at)
			}
		}
	}
	return f
}

func (f *fixedText) matchesAmong(candidates []int, at int) (matches []token) {
	longest := 0
	for _, from := range slices.Backward(candidates[max(0, len(candidates)-maxCandidates):]) {
		length := matchLength(f.restOfPart(from), f.restOfPart(at))
		if length > longest {
			matches, longest = append(matches, token{length: length, distance: at - from}), length
		}
		if longest == maxMatch {
			break
		}
	}
	return matches
}

func (f *fixedText) restOfPart(at int) []byte { return f.Text[at:f.Cuts[f.places[at].part+1]] }

// cheapestTokens returns the tokens that spell a part in the fewest bits of a code.
func (f *fixedText) cheapestTokens(part int, c *code) (tokens []token) {
	start, size := f.Cuts[part], f.Cuts[part+1]-f.Cuts[part]
	// cost[i] is the fewest bits for the part from i on, and best[i] is the token that they begin with.
	cost, best := make([]int, size+1), make([]token, size)
	for i := size - 1; i >= 0; i-- {
		best[i] = token{length: 1, literal: f.Text[start+i]}
		cost[i] = int(c.token(best[i]).width) + cost[i+1]
		length := minMatch
		for _, match := range f.matches[start+i] {
			for ; length <= match.length; length++ {
				t := token{length: length, distance: match.distance}
				total := int(c.token(t).width) + cost[i+length]
				if total < cost[i] {
					cost[i], best[i] = total, t
				}
			}
		}
	}
	for i := 0; i < size; i += best[i].length {
		tokens = append(tokens, best[i])
	}
	return tokens
}
