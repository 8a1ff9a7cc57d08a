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

	"benchline/internal/testenv"
)

func TestNoTokenReachesTheLogOrTheDatabase(t *testing.T) {
	data := t.TempDir()
	server := testenv.Serve(t, "--data", data, "--log-level", "debug")
	token, _ := wantExit(t, 0, server.Endpoint, "token", "create", "ci")
	token = strings.TrimSpace(token)
	holder := testenv.Endpoint{URL: server.URL, Token: token}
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
	data := t.TempDir()
	start := func() *testenv.Server {
		command := program(t, testenv.Endpoint{}, "serve", "--data", data, "--listen", "127.0.0.1:0")
		command.Env = append(command.Env, "BENCHLINE_ADMIN_TOKEN=")
		server := testenv.Start(t, command)
		token, err := os.ReadFile(filepath.Join(data, "admin-token"))
		if err != nil {
			t.Fatal(err)
		}
		server.Token = strings.TrimSpace(string(token))
		server.Want(t, 200, "GET /api/v1/tokens", nil)
		return server
	}
	first := start()
	for _, command := range [][]string{{"token", "reset-admin"}, {"serve", "--listen", "127.0.0.1:0"}} {
		if _, message := wantExit(t, 2, testenv.Endpoint{}, append(command, "--data", data)...); !strings.Contains(message, "in use") {
			t.Errorf("beside a running server, %s says %q", command[0], message)
		}
	}
	first.Kill()
	wantExit(t, 0, testenv.Endpoint{}, "token", "reset-admin", "--data", data)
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
	if _, message := wantExit(t, 2, server.Endpoint, "runs", "list"); !strings.Contains(message, "certificate") {
		t.Errorf("an unknown certificate gives %q", message)
	}
	wantExit(t, 0, server.Endpoint, "upload", "--ca-file", certificate, writeFile(t, "osu.txt", testenv.OSULatency(1, 1)))
}
