package export

import (
	"io"
	"time"

	"github.com/xuri/excelize/v2"
)

// Excel writes a workbook of one sheet. Text is stored as text, so no cell is a formula.
func Excel(w io.Writer, table Table, sheet string) error {
	book := excelize.NewFile()
	defer book.Close()
	if err := book.SetSheetName(book.GetSheetName(0), sheet); err != nil {
		return refuse("sheet %.100q: %w", sheet, err)
	}
	rows, err := table.collect("Excel")
	if err != nil {
		return err
	}
	stream, err := book.NewStreamWriter(sheet)
	if err == nil {
		err = fillSheet(book, stream, table.Columns, rows)
	}
	if err != nil {
		return err
	}
	return book.Write(w)
}

func fillSheet(book *excelize.File, stream *excelize.StreamWriter, columns []string, rows [][]any) error {
	bold, err := book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	if err != nil {
		return err
	}
	asTime, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(`yyyy-mm-dd hh:mm:ss "UTC"`)})
	if err != nil {
		return err
	}
	if err := stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return err
	}
	heading := make([]any, len(columns))
	for i, name := range columns {
		heading[i] = excelize.Cell{StyleID: bold, Value: name}
		width := len(name)
		if len(rows) > 0 {
			width = max(width, len(Text(rows[len(rows)-1][i])))
		}
		if err := stream.SetColWidth(i+1, i+1, min(float64(width)+4, 60)); err != nil {
			return err
		}
	}
	if err := stream.SetRow("A1", heading); err != nil {
		return err
	}
	for n, row := range rows {
		for i, cell := range row {
			if _, isTime := cell.(time.Time); isTime {
				row[i] = excelize.Cell{StyleID: asTime, Value: cell}
			}
		}
		if err := stream.SetRow("A"+Text(n+2), row); err != nil {
			return err
		}
	}
	return stream.Flush()
}
