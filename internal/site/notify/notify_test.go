package notify

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
	"benchline/storage"
)

const secretPath = "/services/hush_hush"

var quickPace = timing{
	poll: 5 * time.Millisecond, timeout: 10 * time.Second, lease: time.Minute,
	shortestWait: 10 * time.Millisecond, longestWait: time.Hour, giveUp: time.Hour, slackGap: 100 * time.Millisecond,
}

type received struct {
	time   time.Time
	header http.Header
	body   []byte
}

// receiver records what it is sent. answer is told how many requests came before.
type receiver struct {
	url      string
	mutex    sync.Mutex
	requests []received
}

func newReceiver(t *testing.T, answer func(w http.ResponseWriter, body []byte, before int)) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mutex.Lock()
		before := len(r.requests)
		r.requests = append(r.requests, received{time.Now(), request.Header, body})
		r.mutex.Unlock()
		if answer != nil {
			answer(w, body, before)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + secretPath
	return r
}

func (r *receiver) got() []received {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.requests
}

type sender struct {
	*Notifier
	t   *testing.T
	log bytes.Buffer
}

func newSender(t *testing.T, store *storage.Store) *sender {
	s := &sender{t: t}
	s.Notifier = New(Options{Store: store, PublicURL: "https://bench.example.org/", Logger: slog.New(slog.NewTextHandler(&s.log, nil))})
	s.timing = quickPace
	return s
}

func (s *sender) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *sender) add(hook Webhook) Webhook {
	s.t.Helper()
	hook, err := s.Add(s.t.Context(), hook)
	s.check(err)
	return hook
}

func (s *sender) raise(finding model.Finding) {
	s.t.Helper()
	finding.Kind, finding.State = model.RegressionFinding, model.Open
	tasks, err := s.Announce(s.t.Context(), &finding, Raised, "")
	s.check(err)
	s.check(s.store.SaveFinding(s.t.Context(), &finding, tasks...))
}

func (s *sender) pending() int {
	count, err := s.store.Pending(s.t.Context(), queue)
	s.check(err)
	return count
}

func (s *sender) empty() {
	s.t.Helper()
	testenv.Eventually(s.t, "the queue is empty", func() bool {
		s.check(s.Drain(s.t.Context()))
		return s.pending() == 0
	})
}

func (s *sender) last() Delivery {
	s.t.Helper()
	hooks, err := s.List(s.t.Context())
	s.check(err)
	return *hooks[0].Last
}

func TestAMessageIsSignedOverItsIDTimeAndBody(t *testing.T) {
	for _, secret := range []string{"", "a secret of my own choice"} {
		s, r := newSender(t, storetest.Open(t)), newReceiver(t, nil)
		hook := s.add(Webhook{URL: r.url, Secret: secret})
		s.raise(model.Finding{ID: "f1", System: "vm", Title: "slower"})
		s.empty()

		key, request := []byte(secret), r.got()[0]
		if secret == "" {
			key, _ = base64.StdEncoding.DecodeString(strings.TrimPrefix(hook.Secret, "whsec_"))
		}
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", request.header.Get("webhook-id"), request.header.Get("webhook-timestamp"), request.body)
		if got, want := request.header.Get("webhook-signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)); got != want || len(key) < 16 {
			t.Errorf("the signature is %q, want %q", got, want)
		}
		var message event
		s.check(json.Unmarshal(request.body, &message))
		if message.Type != "finding.raised" || message.Text != "slower" || message.URL != "https://bench.example.org/findings/f1" || message.Finding.System != "vm" {
			t.Errorf("the message is %s", request.body)
		}
		if last := s.last(); last.State != Delivered || last.Finding != "f1" {
			t.Errorf("the last delivery is %+v", last)
		}
	}
}

func TestRetriesOutliveARestartAndKeepTheMessagesID(t *testing.T) {
	storetest.Each(t, func(t *testing.T, where storage.Options) {
		r := newReceiver(t, func(w http.ResponseWriter, _ []byte, before int) {
			w.WriteHeader([]int{503, 404, 204}[before])
		})
		store, err := storage.Open(t.Context(), where)
		s := newSender(t, store)
		s.check(err)
		s.timing.shortestWait = 300 * time.Millisecond
		s.add(Webhook{URL: r.url})
		s.raise(model.Finding{ID: "f1"})
		s.check(s.Drain(t.Context()))
		s.check(store.Close())

		newSender(t, storetest.OpenAt(t, where)).empty()
		if got := r.got(); len(got) != 3 || got[0].header.Get("webhook-id") != got[2].header.Get("webhook-id") {
			t.Errorf("got %d requests, want 3 with one id", len(got))
		}
	})
}

func TestRetryAfterHoldsBackAllOfAWebhooksMessages(t *testing.T) {
	s := newSender(t, storetest.Open(t))
	r := newReceiver(t, func(w http.ResponseWriter, _ []byte, before int) {
		if before == 0 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	s.add(Webhook{URL: r.url})
	s.raise(model.Finding{ID: "f1"})
	s.raise(model.Finding{ID: "f2"})
	s.empty()
	if got := r.got(); len(got) != 3 || got[1].time.Sub(got[0].time) < time.Second {
		t.Errorf("got %d requests, the second after %s", len(got), got[1].time.Sub(got[0].time))
	}
	if wait := retryAfter(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)); wait < 50*time.Minute || wait > time.Hour {
		t.Errorf("a date an hour away gives %s", wait)
	}
}

func TestAMessageIsGivenUpInTheEnd(t *testing.T) {
	s := newSender(t, storetest.Open(t))
	s.timing.giveUp = 50 * time.Millisecond
	s.add(Webhook{URL: newReceiver(t, func(w http.ResponseWriter, _ []byte, _ int) { w.WriteHeader(500) }).url})
	s.raise(model.Finding{ID: "f1"})
	s.empty()
	if last := s.last(); last.State != Failed || !strings.Contains(last.Error, "500") {
		t.Errorf("the last delivery is %+v", last)
	}
}

func TestEachWebhookGetsItsSystemsFindingsOnceFromSeveralServers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, where storage.Options) {
		s := newSender(t, storetest.OpenAt(t, where))
		all, some, removed := newReceiver(t, nil), newReceiver(t, nil), newReceiver(t, nil)
		s.add(Webhook{URL: all.url})
		s.add(Webhook{URL: some.url, Systems: []string{"system0"}})
		id := s.add(Webhook{URL: removed.url}).ID
		for i := range 20 {
			s.raise(model.Finding{ID: fmt.Sprint("f", i), System: fmt.Sprint("system", i%2)})
		}
		s.check(s.Remove(t.Context(), id))
		var servers sync.WaitGroup
		for range 3 {
			servers.Go(func() {
				if err := newSender(t, s.store).Drain(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		servers.Wait()
		if len(all.got()) != 20 || len(some.got()) != 10 || len(removed.got()) != 0 || s.pending() != 0 {
			t.Errorf("sent %d, %d and %d, want 20, 10 and 0", len(all.got()), len(some.got()), len(removed.got()))
		}
	})
}

func TestFailuresNameTheirCauseButNeverASecret(t *testing.T) {
	elsewhere := newReceiver(t, nil)
	// A handler that aborts stands in for a receiver that has crashed.
	for want, answer := range map[string]func(http.ResponseWriter){
		"redirects are not followed": func(w http.ResponseWriter) {
			w.Header().Set("Location", elsewhere.url)
			w.WriteHeader(http.StatusTemporaryRedirect)
		},
		"404 Not Found":     func(w http.ResponseWriter) { http.Error(w, "Cannot POST "+secretPath, http.StatusNotFound) },
		"403 Forbidden":     func(w http.ResponseWriter) { http.Error(w, "hush_hush", http.StatusForbidden) },
		"connection failed": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"did not answer":    func(http.ResponseWriter) { time.Sleep(200 * time.Millisecond) },
	} {
		s := newSender(t, storetest.Open(t))
		if s.timing.shortestWait = time.Hour; want == "did not answer" {
			s.timing.timeout = 20 * time.Millisecond
		}
		r := newReceiver(t, func(w http.ResponseWriter, _ []byte, _ int) { answer(w) })
		hook := s.add(Webhook{URL: strings.Replace(r.url, "//", "//user:hush_password@", 1) + "?key=hush_key", Secret: "hush-hush-signing-secret"})
		s.raise(model.Finding{ID: "f1"})
		s.check(s.Drain(t.Context()))
		err := s.Test(t.Context(), hook.ID)
		hooks, listErr := s.List(t.Context())
		s.check(listErr)
		shown := fmt.Sprintf("%v\n%s%s\n%s", err, &s.log, encode(hooks), hook.URL)
		if strings.Count(shown, want) != 3 || strings.Contains(shown, "hush") {
			t.Errorf("want %q in the error, the log and the list, and no secret:\n%s", want, shown)
		}
	}
	if len(elsewhere.got()) != 0 {
		t.Error("a redirect was followed")
	}
}

func TestBadWebhooksAreRefused(t *testing.T) {
	s := newSender(t, storetest.Open(t))
	for want, hook := range map[string]Webhook{
		"not a URL":        {URL: "hooks.example.org/hush"},
		"starting with":    {URL: "ftp://example.org/hush"},
		"shortened one":    {URL: "https://example.org/…"},
		"json or slack":    {URL: "https://example.org/hush", Format: "xml"},
		"at least 16":      {URL: "https://example.org/hush", Secret: "hush"},
		"in base64":        {URL: "https://example.org/hush", Secret: "whsec_hush is not base64 at all"},
		"each one line of": {URL: "https://example.org/hush", Name: "a\nb"},
	} {
		if _, err := s.Add(t.Context(), hook); !errors.Is(err, model.ErrInvalid) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, err := range []error{s.Remove(t.Context(), "none"), s.Test(t.Context(), "none")} {
		if !errors.Is(err, model.ErrNotFound) {
			t.Errorf("an unknown id gave %v", err)
		}
	}
	if hook, err := complete(Webhook{URL: "https://hooks.slack.com/services/T0/B0/X"}); err != nil || hook.Format != Slack {
		t.Errorf("Slack's address gave the format %q, %v", hook.Format, err)
	}
}
