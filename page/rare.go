package page

import (
	"maps"
	"slices"
	"strings"
)

// Few visitors need these notices. So they are not in every page, but come with the page or answer that calls for them.
var (
	formNotices = []string{"busy", "stay", "send", "reload", "missed"}
	// movedNotices are for a cookie that came from another address or browser.
	movedNotices = []string{"lost_moved", "dismiss", "roaming"}
)

func commonNotices(all map[string]string) map[string]string {
	common := maps.Clone(all)
	maps.DeleteFunc(common, func(name, _ string) bool {
		return name == "restoring" || strings.HasPrefix(name, "lost_") ||
			slices.Contains(formNotices, name) || slices.Contains(movedNotices, name)
	})
	return common
}

// appendRareNotices appends a field with those that the state calls for, if there are any.
func (s *State) appendRareNotices(out []byte, l *Language, unsentForm bool) []byte {
	var names []string
	if unsentForm {
		names = append(names, formNotices...)
	}
	if s.CookieRejected {
		names = append(names, movedNotices...)
	}
	if s.Lost != "" {
		names = append(names, "lost_"+s.Lost, "dismiss")
	}
	if s.Restoring {
		names = append(names, "restoring")
	}
	if names == nil {
		return out
	}
	out = append(out, `,"notices":{`...)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		out = appendText(out, name, l.words.Notices[name])
	}
	return append(out, '}')
}
