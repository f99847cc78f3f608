package export

import (
	"bytes"
	"compress/zlib"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

var moment = time.Date(2030, 1, 2, 9, 30, 0, 0, time.UTC)

func tableOf(n int, texts ...string) Table {
	return Table{Title: "shop", Columns: []string{"position", "source", "joined_at"}, Rows: func(yield func([]any, error) bool) {
		for i := range n {
			if !yield([]any{i + 1, texts[i%len(texts)], moment}, nil) {
				return
			}
		}
	}}
}

func TestCSVKeepsTextAsText(t *testing.T) {
	var out bytes.Buffer
	if err := CSV(&out, tableOf(5, "=1+1", " @x", "-2", "a;b", "web-1"), ";"); err != nil {
		t.Fatal(err)
	}
	want := strings.ReplaceAll("position;source;joined_at\n1;'=1+1;T\n2;' @x;T\n3;'-2;T\n4;\"a;b\";T\n5;web-1;T\n", "T", "2030-01-02T09:30:00.000Z")
	if out.String() != want {
		t.Errorf("got\n%s", &out)
	}
}

func TestExcelHasNumbersTimesAndNoFormulas(t *testing.T) {
	var out bytes.Buffer
	if err := Excel(&out, tableOf(2, "=1+1"), "Kuyruk ş"); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&out)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := book.GetRows("Kuyruk ş")
	formula, _ := book.GetCellFormula("Kuyruk ş", "B2")
	if err != nil || formula != "" || len(rows) != 3 || strings.Join(rows[2], "|") != "2|=1+1|2030-01-02 09:30:00 UTC" {
		t.Errorf("rows %q, formula %q, %v", rows, formula, err)
	}
}

func TestPDFHasEveryRowOnPagesOfTheChosenSize(t *testing.T) {
	var out bytes.Buffer
	if err := PDF(&out, tableOf(200, "web(1)"), "Portrait", "LETTER"); err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, stream := range strings.Split(out.String(), "stream\n") {
		if reader, err := zlib.NewReader(strings.NewReader(stream)); err == nil {
			_, _ = io.Copy(&text, reader) // what follows the stream is not zlib's
		}
	}
	if got := strings.Count(text.String(), `web\(1\)`); got != 200 || !strings.Contains(text.String(), "page 4 of 4") || !strings.Contains(out.String(), "612.00 792.00") {
		t.Errorf("%d rows in\n%.500s", got, text.String())
	}
}

func TestRefusalsWriteNothing(t *testing.T) {
	small, large := tableOf(1, "a"), tableOf(MaxDocumentRows+1, "a")
	var out bytes.Buffer
	for want, err := range map[string]error{
		`separator "::"`:                       CSV(&out, small, "::"),
		`separator "\""`:                       CSV(&out, small, `"`),
		`separator "1"`:                        CSV(&out, small, "1"),
		`sheet "a/b"`:                          Excel(&out, small, "a/b"),
		`orientation "up"`:                     PDF(&out, small, "up", ""),
		`page_size "b9"`:                       PDF(&out, small, "", "b9"),
		"Excel takes at most 150000 rows: use": Excel(&out, large, "a"),
		"PDF takes at most 150000 rows: use":   PDF(&out, large, "", ""),
	} {
		if !errors.As(err, new(OptionError)) || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("got %v and %d bytes, want %s", err, out.Len(), want)
		}
	}
}
