package page

import (
	"fmt"
	"html"
	"net/http"
)

// noticeStyle hides a notice that has data-hint once the script runs: such a notice is for browsers without it.
const noticeStyle = "<style>#wr-notice{margin:0;padding:12px 20px;background:#fff3cd;color:#3d2c00;" +
	"font:16px/1.5 system-ui,sans-serif;text-align:center;position:relative;z-index:2147483647}" +
	"#wr-notice a{color:inherit}#wr-notice div+div{margin-top:6px}" +
	"#wr-notice[hidden],[data-wr-script] [data-hint]#wr-notice{display:none!important}</style>"

// unsent reports whether the request was a form or the like, which the site never received.
func (v *view) unsent() bool { return v.Method != http.MethodGet && v.Method != http.MethodHead }

// notice ends the start tag of #wr-notice, and adds what the shell says if its script never runs.
// The script takes the element over.
func (v *view) notice(out []byte) []byte {
	content, state := "", ""
	for _, line := range v.noticeLines() {
		if line != "" {
			content += "<div>" + html.EscapeString(line) + "</div>"
		}
	}
	if content == "" {
		content, state = v.cookieHint(), ` data-hint="1"`
	}
	if content == "" {
		state = " hidden"
	}
	return appendAll(out, state, ">", content)
}

// noticeLines has a line for each topic, which is empty if there is nothing to say.
func (v *view) noticeLines() [4]string {
	notices := v.language.words.Notices
	var form, lost, restoring string
	if v.state.FormLost {
		form = notices["unsent"]
	}
	if v.unsent() {
		form = notices["unsent"]
		if v.state.Status != "closed" {
			form += " " + notices["reload"] // without a script, nothing checks in
		}
	}
	if v.state.Lost != "" {
		lost = notices["lost_"+v.state.Lost]
	}
	if v.state.Restoring {
		restoring = notices["restoring"]
	}
	return [...]string{form, lost, restoring, passWords(v.state, v.language)}
}

// cookieHint is there because, without a script, a first visit cannot be told from a browser that keeps no cookies.
func (v *view) cookieHint() string {
	if !v.state.NoTicket || v.state.CookieRejected || !v.state.inLine() {
		return ""
	}
	notices := v.language.words.Notices
	hint := html.EscapeString(notices["cookies"])
	if v.Framed {
		hint += fmt.Sprintf(` <a href="%s" target="_blank">%s</a>`,
			html.EscapeString(SameAddress(v.URL)), html.EscapeString(notices["own_tab"]))
	}
	return hint
}
