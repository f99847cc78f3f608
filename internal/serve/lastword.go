package serve

import (
	"net/http"
	"reflect"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp/headers"
)

// haveLastWord edits the headers of one of the room's own answers, after the site's `header` rules have.
//
// A deferred rule runs in a writer that Caddy has wrapped around the connection before the room is reached.
// So the edit goes into a writer between the two. Caddy does not export that wrapper's type, only its field.
func haveLastWord(w http.ResponseWriter, edit func(http.Header)) {
	var lastRule *caddyhttp.ResponseWriterWrapper
	for each := w; ; {
		wrapper, wraps := each.(interface{ Unwrap() http.ResponseWriter })
		if !wraps {
			break
		}
		if rule := asDeferredRule(each); rule != nil {
			lastRule = rule
		}
		each = wrapper.Unwrap()
	}
	if lastRule == nil {
		edit(w.Header())
		return
	}
	connection := caddyhttp.ResponseWriterWrapper{ResponseWriter: lastRule.ResponseWriter}
	lastRule.ResponseWriter = &editingWriter{connection, edit}
}

var headersPackage = reflect.TypeFor[headers.Handler]().PkgPath()

func asDeferredRule(w http.ResponseWriter) *caddyhttp.ResponseWriterWrapper {
	value := reflect.Indirect(reflect.ValueOf(w))
	if value.Kind() != reflect.Struct || value.Type().PkgPath() != headersPackage {
		return nil
	}
	field := value.FieldByName("ResponseWriterWrapper")
	if !field.IsValid() {
		return nil
	}
	wrapper, _ := reflect.TypeAssert[*caddyhttp.ResponseWriterWrapper](field)
	return wrapper
}

// editingWriter stands behind a deferred rule, which always calls WriteHeader.
type editingWriter struct {
	caddyhttp.ResponseWriterWrapper
	edit func(http.Header)
}

func (w *editingWriter) WriteHeader(status int) {
	w.edit(w.Header())
	w.ResponseWriter.WriteHeader(status)
}
