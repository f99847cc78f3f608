package waitingroom

import (
	"errors"
	"io"
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/internal/room"
)

// siteWriter acts at the moment the site's response begins. It adds a ticket then,
// when the site can no longer replace the cookie or make the response cacheable,
// and it tells the room how the backend did. Most responses need neither.
type siteWriter struct {
	caddyhttp.ResponseWriterWrapper
	request *http.Request
	// Each is zero if there is nothing to do, or once it is done.
	cookie string
	timing *room.Timing
}

func serveWatched(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler, cookie string, timing *room.Timing) error {
	watched := &siteWriter{caddyhttp.ResponseWriterWrapper{ResponseWriter: w}, r, cookie, timing}
	err := next.ServeHTTP(watched, r)
	// If nothing was written, Caddy writes the response itself and not through the wrapper.
	status := http.StatusOK
	if handlerErr, ok := errors.AsType[caddyhttp.HandlerError](err); ok && handlerErr.StatusCode != 0 {
		status = handlerErr.StatusCode
	} else if err != nil {
		status = http.StatusInternalServerError
	}
	watched.begin(status)
	return err
}

func (w *siteWriter) begin(status int) {
	if w.cookie != "" {
		w.Header().Add("Set-Cookie", w.cookie)
		makePrivate(w.Header())
		w.cookie = ""
	}
	if w.timing != nil {
		// A visitor who gave up is no failure of the backend, but the time until then does count.
		w.timing.Done(status >= http.StatusInternalServerError && w.request.Context().Err() == nil)
		w.timing = nil
	}
}

func (w *siteWriter) WriteHeader(status int) {
	// Other 1xx come before the response, and reverse_proxy clears the headers after each.
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols {
		w.begin(status)
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *siteWriter) Write(data []byte) (int, error) {
	w.begin(http.StatusOK)
	return w.ResponseWriter.Write(data)
}

func (w *siteWriter) ReadFrom(r io.Reader) (int64, error) {
	w.begin(http.StatusOK)
	return w.ResponseWriterWrapper.ReadFrom(r)
}

func (w *siteWriter) FlushError() error {
	w.begin(http.StatusOK)
	return http.NewResponseController(w.ResponseWriter).Flush()
}
