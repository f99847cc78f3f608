package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"codeberg.org/go-pdf/fpdf"
)

var pageSizes = []string{"a3", "a4", "a5", "letter", "legal"}

const (
	margin      = 36.0 // points
	largestFont = 9.0
	// Courier's glyphs are all this wide, in font sizes, which makes columns a matter of counting.
	glyphWidth = 0.6
	columnGap  = "  "
)

// PDF writes the table with its heading on each page. Empty options are landscape and A4.
func PDF(w io.Writer, table Table, orientation, pageSize string) error {
	direction := map[string]string{"landscape": "L", "portrait": "P"}[strings.ToLower(cmp.Or(orientation, "landscape"))]
	if direction == "" {
		return refuse("orientation %.20q: want landscape or portrait", orientation)
	}
	size := strings.ToLower(cmp.Or(pageSize, "a4"))
	if !slices.Contains(pageSizes, size) {
		return refuse("page_size %.20q: want one of %s", pageSize, strings.Join(pageSizes, ", "))
	}
	rows, err := table.collect("PDF")
	if err != nil {
		return err
	}

	heading := make([]any, len(table.Columns))
	widths := make([]int, len(table.Columns))
	for i, name := range table.Columns {
		heading[i], widths[i] = name, len(name)
		for _, row := range rows {
			widths[i] = max(widths[i], len(Text(row[i])))
		}
	}
	line := func(row []any) string {
		cells := make([]string, len(row))
		for i, cell := range row {
			if _, isNumber := cell.(int); isNumber {
				cells[i] = fmt.Sprintf("%*d", widths[i], cell)
			} else {
				cells[i] = fmt.Sprintf("%-*s", widths[i], Text(cell))
			}
		}
		return strings.Join(cells, columnGap)
	}

	pdf := fpdf.New(direction, "pt", size, "")
	encode := pdf.UnicodeTranslatorFromDescriptor("")
	pageWidth, pageHeight := pdf.GetPageSize()
	fontSize := min(largestFont, (pageWidth-2*margin)/glyphWidth/float64(len(line(heading))))
	leading, top := 1.45*fontSize, margin+24
	perPage := int((pageHeight-margin-top)/leading) - 1
	pages := max(1, (len(rows)+perPage-1)/perPage)
	pdf.SetTitle(table.Title, true)
	for page := range pages {
		pdf.AddPage()
		pdf.SetFont("Helvetica", "", 10)
		pdf.Text(margin, margin, encode(fmt.Sprintf("%s · %d rows · page %d of %d", table.Title, len(rows), page+1, pages)))
		pdf.SetFont("Courier", "B", fontSize)
		pdf.Text(margin, top, line(heading))
		pdf.Line(margin, top+leading/3, pageWidth-margin, top+leading/3)
		pdf.SetFont("Courier", "", fontSize)
		for i, row := range rows[page*perPage : min((page+1)*perPage, len(rows))] {
			pdf.Text(margin, top+leading*(float64(i)+1.25), encode(line(row)))
		}
	}
	return pdf.Output(w)
}
