package admin

import (
	"cmp"
	"mime"
	"net/http"
	"strings"
)

func showReport(c *call) error {
	from, err := c.time("from")
	if err != nil {
		return err
	}
	to, err := c.time("to")
	if err != nil {
		return err
	}
	if !to.IsZero() && to.Before(from) {
		return fail(http.StatusBadRequest, "to is earlier than from")
	}
	format := strings.ToLower(cmp.Or(c.query.Get("format"), "json"))
	if format != "json" && format != "csv" && format != "html" {
		return fail(http.StatusBadRequest, "format %.100q: want json, csv or html", format)
	}
	report := c.room.Report(c.r.Context(), from, to)
	if format == "json" {
		return c.reply(report)
	}
	header, name := c.w.Header(), c.room.Name()+"-report."+format
	header.Set("Content-Type", "text/"+format+"; charset=utf-8")
	if format == "csv" {
		header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		return report.WriteCSV(c.w)
	}
	header.Set("Content-Disposition", mime.FormatMediaType("inline", map[string]string{"filename": name}))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'")
	return report.WriteHTML(c.w)
}
