package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"benchline/internal/test/testenv"
)

func TestNoTokenReachesTheLogOrTheDatabase(t *testing.T) {
	data := t.TempDir()
	server := testenv.Serve(t, "--data", data, "--log-level", "debug")
	holder := newToken(t, server, "ci")
	token := holder.Token
	holder.Want(t, 201, "POST /api/v1/runs", testenv.OSULatency(1, 1))
	holder.Want(t, 400, "GET /api/v1/runs?token="+token, nil)
	server.Want(t, 404, "DELETE /api/v1/tokens/"+token, nil)
	server.Want(t, 404, "GET /api/v1/"+token, nil)
	_, _ = holder.Try("GET /signin?code="+token, nil)
	testenv.SignIn(t, holder)
	server.Kill()

	kept := server.Log()
	files, _ := filepath.Glob(filepath.Join(data, "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		kept += string(content)
	}
	if !strings.Contains(kept, "route=/api/v1/tokens/{id}") || strings.Contains(kept, token) || strings.Contains(kept, testenv.AdminToken) {
		t.Errorf("a token was kept, or the requests were not logged:\n%s", server.Log())
	}
}

func TestALostAdminTokenIsReplacedByWhoeverOwnsTheData(t *testing.T) {
	data, owner := t.TempDir(), newJob(t, nil)
	start := func() *testenv.Server {
		server := testenv.Start(t, owner.command(testenv.Binary(t), "serve", "--data", data, "--listen", "127.0.0.1:0"))
		token, err := os.ReadFile(filepath.Join(data, "admin-token"))
		if err != nil {
			t.Fatal(err)
		}
		server.Token = strings.TrimSpace(string(token))
		server.Want(t, 200, "GET /api/v1/tokens", nil)
		return server
	}
	first := start()
	owner.exits(2, "token reset-admin --data", data).says("in use")
	owner.exits(2, "serve --listen 127.0.0.1:0 --data", data).says("in use")
	first.Kill()
	owner.exits(0, "token reset-admin --data", data)
	testenv.Endpoint{URL: start().URL, Token: first.Token}.Want(t, 401, "GET /api/v1/tokens", nil)
}

func TestTLSIsServedAndClientsCheckIt(t *testing.T) {
	source := httptest.NewTLSServer(http.NotFoundHandler())
	source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate := writeFile(t, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}))
	server := testenv.Serve(t, "--data", t.TempDir(), "--tls-cert", certificate, "--tls-key", writeFile(t, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	newJob(t, server).exits(2, "runs list").says("certificate")
	newJob(t, server).exits(0, "upload --ca-file", certificate, writeFile(t, "osu.txt", testenv.OSULatency(1, 1)))
}
