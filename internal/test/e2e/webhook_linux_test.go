package e2e

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"benchline/internal/test/testenv"
)

// macOS has no SSL_CERT_FILE.
func TestAWebhookOverHTTPSHearsOfAFindingAndItsFix(t *testing.T) {
	told := make(chan string, 10)
	receiver := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct{ Type, Reason string }
		_ = json.NewDecoder(r.Body).Decode(&message)
		told <- message.Type + " " + message.Reason
	}))
	defer receiver.Close()
	t.Setenv("SSL_CERT_FILE", writeFile(t, "ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: receiver.Certificate().Raw})))
	j := newJob(t, testenv.Serve(t, "--data", t.TempDir()))
	j.exits(0, "webhook add --event raised,resolved", receiver.URL)
	for i, step := range []struct {
		version  string
		slowdown float64
		want     string
	}{{"1.15.0", 1, ""}, {"1.16.0", 2, "finding.raised "}, {"1.17.0", 1, "finding.resolved recovered"}} {
		j.launches(step.version, uint64(i), step.slowdown)
		j.exits(0, "upload --stack ucx="+step.version, step.version)
		if step.want == "" {
			continue
		}
		select {
		case got := <-told:
			if got != step.want {
				t.Fatalf("after %s the receiver got %q", step.version, got)
			}
		case <-time.After(2 * time.Minute):
			t.Fatalf("after %s the receiver got nothing", step.version)
		}
	}
}
