package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// certified returns a client with a certificate of its own, and that certificate as Caddy's config takes it.
func (s *server) certified(name string) (*client, string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	c := s.client()
	c.http.Transport.(*http.Transport).TLSClientConfig.Certificates = []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}
	return c, base64.StdEncoding.EncodeToString(der)
}

func TestRemoteAdminExampleSeparatesViewersFromEditors(t *testing.T) {
	s := serve(t, site(oneSeat))
	viewer, viewerCertificate := s.certified("watcher")
	editor, editorCertificate := s.certified("on-call")
	port := freePort()
	var config, example map[string]map[string]any
	wantEqual(t, "adapt", json.Unmarshal(must(s.command("adapt").Output()), &config), nil)
	wantEqual(t, "example", json.Unmarshal([]byte(strings.NewReplacer(
		"CERTIFICATE_OF_A_VIEWER", viewerCertificate, "CERTIFICATE_OF_AN_EDITOR", editorCertificate, ":2021", fmt.Sprint("127.0.0.1:", port),
		`["shop.example.com"]`, `["localhost"], "issuers": [{"module": "internal"}]`,
	).Replace(string(must(os.ReadFile("../examples/remote-admin.json"))))), &example), nil)
	example["admin"]["listen"] = config["admin"]["listen"]
	config["admin"] = example["admin"]
	s.client().send(http.MethodPost, s.adminURL("/load"), string(must(json.Marshal(config))), "Content-Type: application/json").wantStatus(http.StatusOK)

	remote := fmt.Sprint("https://localhost:", port)
	room := remote + "/waiting_room/rooms/default"
	eventually(t, "the remote admin", func() bool {
		response, err := viewer.http.Get(room)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	viewer.send(http.MethodPut, room+"/gate", `{"gate":"released"}`).wantStatus(http.StatusForbidden)
	editor.get(remote + "/config/").wantStatus(http.StatusForbidden)
	editor.send(http.MethodPut, room+"/gate", `{"gate":"paused"}`).wantStatus(http.StatusOK)
	eventually(t, "the log to name the editor", func() bool { return s.logged(`"to":"paused","by":"CN=on-call`) == 1 })
}
