package page

import (
	"strings"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

// numberStyle is learnt from samples, since x/text takes a microsecond for each number.
type numberStyle struct {
	// longest is the longest number, in ones and separators.
	longest                     string
	beforePercent, afterPercent string
}

func numberStyleOf(tag language.Tag) (style numberStyle) {
	printer := message.NewPrinter(tag)
	style.longest = printer.Sprint(number.Decimal(int64(1111111111111111111)))
	style.beforePercent, style.afterPercent, _ = strings.Cut(printer.Sprint(number.Percent(0.01)), "1")
	return style
}

// number takes none below zero.
func (l *Language) number(n int) string {
	var text [64]byte
	start := copy(text[:], l.numbers.longest)
	for n = max(0, n); ; {
		if start--; text[start] == '1' {
			if text[start], n = '0'+byte(n%10), n/10; n == 0 {
				return string(text[start:len(l.numbers.longest)])
			}
		}
	}
}

func (l *Language) percent(n int) string {
	return l.numbers.beforePercent + l.number(n) + l.numbers.afterPercent
}

func (l *Language) with(text string, n int) string {
	return strings.Replace(text, "{n}", l.number(n), 1)
}

var pluralNames = map[plural.Form]string{
	plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many", plural.Other: "other",
}

func (l *Language) counted(forms map[string]string, n int) string {
	return l.with(forms[pluralNames[plural.Cardinal.MatchPlural(l.tag, n, 0, 0, 0, 0)]], n)
}

// wait puts seconds into words, no finer than an estimate deserves.
func (l *Language) wait(seconds int) string {
	switch minutes := (seconds + 30) / 60; {
	case seconds < 60:
		return l.words.Soon
	case minutes < 120:
		return l.counted(l.words.Minutes, minutes)
	}
	return l.counted(l.words.Hours, (seconds+1800)/3600)
}
