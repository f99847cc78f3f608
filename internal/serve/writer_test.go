package serve

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/caddyserver/caddy/v2/modules/caddyhttp"
)

// connection stands for net/http's writer, which uses sendfile only if its ReadFrom is given the file itself.
type connection struct {
	*httptest.ResponseRecorder
	source      io.Reader
	instruction string
}

func (c *connection) ReadFrom(source io.Reader) (int64, error) {
	c.source, c.instruction = source, c.Header().Get(roomHeader)
	return io.Copy(c.ResponseRecorder, source)
}

func TestAFileReachesTheConnectionUncopied(t *testing.T) {
	file, err := os.Open("writer.go")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	body := io.LimitReader(file, 100) // as in http.ServeContent
	serveFile := caddyhttp.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set(roomHeader, "extend=15m")
		_, err := io.Copy(w, body)
		return err
	})
	s, conn := newBench(t), &connection{ResponseRecorder: httptest.NewRecorder()}
	if err := s.ServeHTTP(conn, newRequest("Cookie", s.insiders[0]), serveFile); err != nil {
		t.Fatal(err)
	}
	if conn.source != body || conn.instruction != "" || conn.Body.Len() != 100 {
		t.Errorf("the connection read %d bytes from %T, with the instruction %q", conn.Body.Len(), conn.source, conn.instruction)
	}
}
