package stencil

import (
	"bytes"
	"compress/flate"
	"io"
	"strings"
	"testing"
)

func document(parts ...string) Document {
	d := Document{Cuts: []int{0}}
	for _, part := range parts {
		d.Text = append(d.Text, part...)
		d.Cuts = append(d.Cuts, len(d.Text))
	}
	return d
}

func FuzzDocumentsInflate(f *testing.F) {
	var everyByte []byte
	for b := range 256 {
		everyByte = append(everyByte, byte(b))
	}
	f.Add("", "", "", "")
	f.Add("<p>the fixed text</p>", "<b>more fixed text</b>", "fixed text</p>", "the fixed text, the fixed text")
	f.Add(strings.Repeat("a", 1000), strings.Repeat("ab", 700), "aaaa", strings.Repeat("a", 600))
	f.Add("far back", "far back", "", string(everyByte))
	f.Add("far back", "far back", "", strings.Repeat("x", (MaxSize-24)/2))
	f.Fuzz(func(t *testing.T, first, second, typical, actual string) {
		sample, d := document(first, typical, second, typical, first), document(first, actual, second, actual, first)
		if max(len(sample.Text), len(d.Text)) > MaxSize {
			t.Skip()
		}
		packed := New(sample, []bool{false, true, false, true, false}).Append(nil, d)
		stream := bytes.NewReader(packed)
		text, err := io.ReadAll(flate.NewReader(stream))
		if err != nil || !bytes.Equal(text, d.Text) || stream.Len() > 0 {
			t.Errorf("got %q, with %d bytes left over: %v", text, stream.Len(), err)
		}
	})
}
