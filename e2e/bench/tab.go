package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	siteName = "shop.localhost"
	// requestTimeout is that of the waiting page's script.
	requestTimeout = 15 * time.Second
)

// traffic counts what a group of browsers does on the network. Its bytes include TLS, but not TCP and IP.
type traffic struct {
	sent, received, handshakes, resumed, open atomic.Int64
}

// tab is a browser's side of the network: an address, a TLS session, and at most one connection.
// It makes one request at a time.
type tab struct {
	site    *tlsSite
	traffic *traffic
	source  net.IP
	session atomic.Pointer[tls.ClientSessionState]
	wire    *wire
}

// Get and Put make a tab its own TLS session cache. It visits one site, so one session is enough.
func (t *tab) Get(string) (*tls.ClientSessionState, bool) {
	session := t.session.Load()
	return session, session != nil
}

func (t *tab) Put(_ string, session *tls.ClientSessionState) { t.session.Store(session) }

// wire is a TCP connection that counts its bytes.
type wire struct {
	net.Conn
	traffic        *traffic
	sent, received atomic.Int64
	closed         atomic.Bool
	// client is dropped on closing, so that a tab without a connection holds no buffers.
	client atomic.Pointer[http.ClientConn]
}

func (w *wire) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	w.received.Add(int64(n))
	w.traffic.received.Add(int64(n))
	return n, err
}

func (w *wire) Write(p []byte) (int, error) {
	n, err := w.Conn.Write(p)
	w.sent.Add(int64(n))
	w.traffic.sent.Add(int64(n))
	return n, err
}

func (w *wire) Close() error {
	w.client.Store(nil)
	if !w.closed.Swap(true) {
		w.traffic.open.Add(-1)
	}
	return w.Conn.Close()
}

// tlsSite is a site on loopback, as tabs reach it.
type tlsSite struct {
	address, url string
	protocol     string // by its ALPN name
	transport    *http.Transport
}

type tabKey struct{}

func newTLSSite(address string, http1 bool) *tlsSite {
	_, port, _ := strings.Cut(address, ":")
	s := &tlsSite{address: address, url: "https://" + siteName + ":" + port + "/", protocol: "h2"}
	if http1 {
		s.protocol = "http/1.1"
	}
	s.transport = &http.Transport{
		Protocols:          new(http.Protocols),
		DisableCompression: true, // nobody reads the page, so it need not be unpacked
		DialTLSContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return ctx.Value(tabKey{}).(*tab).dial(ctx)
		},
	}
	s.transport.Protocols.SetHTTP1(http1)
	s.transport.Protocols.SetHTTP2(!http1)
	return s
}

// choosePortLate lets connections from different addresses share a port, which spares a search for a free one.
func choosePortLate(_, _ string, socket syscall.RawConn) error {
	const bindAddressNoPort = 24 // Linux's IP_BIND_ADDRESS_NO_PORT
	return socket.Control(func(fd uintptr) {
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IP, bindAddressNoPort, 1) // it only saves time
	})
}

func (t *tab) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: t.source}, KeepAlive: -1, Control: choosePortLate}
	tcp, err := dialer.DialContext(ctx, "tcp4", t.site.address)
	if err != nil {
		return nil, err
	}
	t.traffic.open.Add(1)
	t.wire = &wire{Conn: tcp, traffic: t.traffic}
	conn := tls.Client(t.wire, &tls.Config{
		ServerName:         siteName,
		NextProtos:         []string{t.site.protocol},
		ClientSessionCache: t,
		InsecureSkipVerify: true, // checking the chain of our own Caddy would only take CPU from it
	})
	if err := conn.HandshakeContext(ctx); err != nil {
		t.wire.Close()
		return nil, err
	}
	t.traffic.handshakes.Add(1)
	if conn.ConnectionState().DidResume {
		t.traffic.resumed.Add(1)
	}
	return conn, nil
}

// client returns the open connection, or nil.
func (t *tab) client() *http.ClientConn {
	if t.wire == nil {
		return nil
	}
	return t.wire.client.Load()
}

func (t *tab) hangUp() {
	if client := t.client(); client != nil {
		client.Close()
		t.wire.Close()
	}
}

// get asks for the site's page with the jar's cookies, and copies the answer's body to out.
func (t *tab) get(ctx context.Context, header http.Header, jar *cookieJar, out io.Writer) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, tabKey{}, t), requestTimeout)
	defer cancel()
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, t.site.url, nil))
	request.Header = header
	if len(*jar) > 0 {
		header.Set("Cookie", strings.Join(*jar, "; "))
	}
	response, err := t.roundTrip(request)
	if err == nil {
		jar.keep(response)
		_, err = io.Copy(out, response.Body)
		response.Body.Close()
	}
	if err != nil {
		t.hangUp()
	}
	return response, err
}

// roundTrip repeats a request once if a kept connection fails it, as browsers do: the server may just have closed it.
func (t *tab) roundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if client := t.client(); client != nil {
		response, err := client.RoundTrip(request)
		if err == nil || ctx.Err() != nil {
			return response, err
		}
		t.hangUp()
	}
	client, err := t.site.transport.NewClientConn(ctx, "https", t.site.address)
	if err != nil {
		return nil, err
	}
	t.wire.client.Store(client)
	return client.RoundTrip(request)
}

// cookieJar holds name=value pairs. It is much smaller than the standard library's.
type cookieJar []string

func (j *cookieJar) keep(response *http.Response) {
	for _, cookie := range response.Cookies() {
		*j = slices.DeleteFunc(*j, func(pair string) bool { return strings.HasPrefix(pair, cookie.Name+"=") })
		if cookie.MaxAge >= 0 {
			*j = append(*j, cookie.Name+"="+cookie.Value)
		}
	}
}

// headerOf returns the headers of one of wrk's requests, so that both kinds of load send the same.
func headerOf(request string) http.Header {
	header := must(http.ReadRequest(bufio.NewReader(strings.NewReader(request)))).Header
	header.Del("Cookie")
	return header
}

var pageHeader, pollHeader = headerOf(firstContact), headerOf(checkIn)
