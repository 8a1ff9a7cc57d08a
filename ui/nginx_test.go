package ui_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"benchline/internal/server"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

const nginxSettings = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	server {
		listen %s;
		location / { return 404; }
		%s
	}
}`

// behindNginx serves a site on PostgreSQL under /benchline, with the very block that the manual gives.
func behindNginx(t *testing.T) *fixture {
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		nginx = testenv.Program(t, "/usr/sbin/nginx")
	}
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "operations.md"))
	check(t, err)
	block := regexp.MustCompile("(?s)```nginx\n(location /benchline/.*?)```").FindSubmatch(manual)
	if block == nil {
		t.Fatal("the manual has no block for nginx")
	}
	reserved, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := reserved.Addr().String()
	f := newFixture(t, server.Options{PublicURL: "http://" + address + "/benchline", Storage: storage.Options{URL: storetest.PostgresURL(t)}})
	location := regexp.MustCompile(`proxy_pass http://[^/;]+`).ReplaceAllLiteralString(string(block[1]), "proxy_pass "+f.url)
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxSettings, address, strings.TrimSpace(location)), 0o600))
	check(t, reserved.Close())

	command := exec.CommandContext(t.Context(), nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	command.Stderr = t.Output()
	check(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // it is killed
	testenv.Eventually(t, "nginx listens", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	f.url = "http://" + address + "/benchline"
	return f
}
