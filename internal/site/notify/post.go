package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// refusal says why a message did not arrive. Its reason is safe to show: it is
// built from our own words, as errors and replies can both quote the address.
type refusal struct {
	reason     string
	final      bool
	retryAfter time.Duration
}

// slackError is the whole body of one of Slack's errors, such as channel_is_archived.
var slackError = regexp.MustCompile(`^[a-z_]{1,60}$`)

// post sends one message, with the headers of the Standard Webhooks specification.
func (n *Notifier) post(ctx context.Context, hook Webhook, id string, body []byte) *refusal {
	ctx, cancel := context.WithTimeout(ctx, n.timing.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(body))
	key, keyErr := signingKey(hook.Secret)
	if err != nil || keyErr != nil {
		return &refusal{reason: "the stored address or secret is not valid; remove the webhook and add it again", final: true}
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "benchline")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", timestamp)
	request.Header.Set("Webhook-Signature", sign(key, id, timestamp, body))
	// Messages are rare, and one sent down a stale connection could arrive twice.
	request.Close = true

	response, err := n.client.Do(request)
	if err != nil {
		return &refusal{reason: n.unreachable(err)}
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	return refusalOf(hook, response)
}

func refusalOf(hook Webhook, response *http.Response) *refusal {
	status := response.StatusCode
	refused := &refusal{
		reason:     strings.TrimSpace(fmt.Sprintf("it answered %d %s", status, http.StatusText(status))),
		retryAfter: retryAfter(response.Header.Get("Retry-After")),
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, 100))
	if code := strings.TrimSpace(string(reply)); slackError.MatchString(code) && !strings.Contains(hook.URL+hook.Secret, code) {
		refused.reason += " (" + code + ")"
	}
	switch {
	case status/100 == 3:
		refused.reason += "; redirects are not followed, so add the webhook with its final address"
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status/100 != 4:
		refused.reason += "; the receiver is busy or out of order"
	default:
		// Slack's client errors last. Elsewhere a proxy may give one while the receiver restarts.
		refused.final = hook.Format == Slack || status == http.StatusGone
		refused.reason += "; check the webhook's address, format and secret"
	}
	return refused
}

func (n *Notifier) unreachable(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host name could not be looked up; check the address, and this server's DNS or HTTPS_PROXY"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its TLS certificate is not trusted; add its authority to this server's trust store, or set SSL_CERT_FILE"
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("it did not answer within %s; check that this server can reach it", n.timing.timeout)
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused; check the port, and that the receiver is running"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "it does not speak TLS; add the webhook with http://"
	}
	return "the connection failed; check the address, and that this server can reach it"
}

// retryAfter reads either form of the header: seconds, or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(strings.TrimSpace(header), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

func signingKey(secret string) ([]byte, error) {
	if encoded, ok := strings.CutPrefix(secret, secretPrefix); ok {
		return base64.StdEncoding.DecodeString(encoded)
	}
	return []byte(secret), nil
}

func sign(key []byte, id, timestamp string, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
