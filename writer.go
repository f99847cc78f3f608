package waitingroom

import (
	"errors"
	"io"
	"net/http"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/caddywaitingroom/caddy-waitingroom/admission"
)

// passOn has the site answer, through the visit.
func (v *visit) passOn(w http.ResponseWriter, next caddyhttp.Handler) error {
	v.ResponseWriter = w
	err := next.ServeHTTP(v, v.req.hidePass(v.query))
	if !v.begun { // Caddy then writes the response itself, and not through the visit
		v.begin(statusOf(err))
	}
	return err
}

func statusOf(err error) int {
	if err == nil {
		return http.StatusOK
	}
	if handlerErr, ok := errors.AsType[caddyhttp.HandlerError](err); ok && handlerErr.StatusCode != 0 {
		return handlerErr.StatusCode
	}
	return http.StatusInternalServerError
}

// begin acts at the moment the site's response begins. The site has had its say by
// then, and can no longer replace the cookie or make the response cacheable.
func (v *visit) begin(status int) {
	if v.begun {
		return
	}
	header := v.Header()
	v.takeOrders(header)
	if v.leaves && status < http.StatusBadRequest {
		v.amend(admission.Leave, 0)
	}
	v.begun = true
	if v.cookie != "" {
		header.Add("Set-Cookie", v.cookie)
		makePrivate(header)
	}
	if v.timing != nil {
		// A visitor who gave up is no failure of the backend, but the time until then does count.
		v.timing.Done(status >= http.StatusInternalServerError && v.req.Context().Err() == nil)
	}
}

func (v *visit) WriteHeader(status int) {
	if status >= http.StatusOK || status == http.StatusSwitchingProtocols {
		v.begin(status)
	} else {
		// Other 1xx come before the response, and reverse_proxy clears the headers after each.
		v.takeOrders(v.Header())
	}
	v.ResponseWriter.WriteHeader(status)
}

func (v *visit) Write(data []byte) (int, error) {
	v.begin(http.StatusOK)
	return v.ResponseWriter.Write(data)
}

func (v *visit) ReadFrom(r io.Reader) (int64, error) {
	v.begin(http.StatusOK)
	return v.ResponseWriterWrapper.ReadFrom(r)
}

func (v *visit) FlushError() error {
	v.begin(http.StatusOK)
	return http.NewResponseController(v.ResponseWriter).Flush()
}
