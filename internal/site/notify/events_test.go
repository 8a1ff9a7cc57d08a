package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
	"benchline/internal/test/testenv"
)

func (s *sender) change(state model.FindingState, event Event, reason model.EventReason) {
	s.t.Helper()
	finding, err := s.store.Finding(s.t.Context(), "f1")
	s.check(err)
	finding.State = state
	tasks, err := s.Announce(s.t.Context(), finding, event, reason)
	s.check(err)
	s.check(s.store.SaveFinding(s.t.Context(), finding, tasks...))
}

func TestEachSubscriberGetsItsEventsAndNoneThatIsOvertaken(t *testing.T) {
	s, old, all, slack := newSender(t, storetest.Open(t)), newReceiver(t, nil), newReceiver(t, nil), newReceiver(t, nil)
	// The first release stored no events.
	s.check(s.webhooks.Put(t.Context(), "old", record{Webhook: Webhook{ID: "old", URL: old.url, Format: JSON}}))
	s.add(Webhook{URL: all.url, Events: []Event{Raised, Resolved, Reopened}})
	s.add(Webhook{URL: slack.url, Format: Slack, Events: []Event{Resolved}})
	s.raise(model.Finding{ID: "f1", System: "vm"})
	s.empty()
	s.change(model.Resolved, Resolved, model.Recovered)
	s.empty()
	s.change(model.Open, Reopened, model.Reopened)
	s.change(model.Resolved, Resolved, model.Merged)
	s.empty()
	s.change(model.Open, Reopened, model.Reopened)
	s.empty()

	var told []string
	ids := map[string]bool{}
	for _, request := range all.got() {
		var message event
		s.check(json.Unmarshal(request.body, &message))
		told, ids[request.header.Get("webhook-id")] = append(told, message.Type+" "+string(message.Reason)), true
	}
	want := []string{"finding.raised ", "finding.resolved recovered", "finding.resolved merged", "finding.reopened reopened"}
	if !slices.Equal(told, want) || len(ids) != len(want) || len(old.got()) != 1 {
		t.Errorf("told %q under %d ids, and the old subscriber %d times", told, len(ids), len(old.got()))
	}
	if got := slack.got(); len(got) != 2 || !strings.Contains(string(got[0].body), "Resolved (recovered): regression on vm") {
		t.Errorf("Slack got %d messages, or the first in other words", len(got))
	}
	if _, err := s.Add(t.Context(), Webhook{URL: all.url, Events: []Event{"closed"}}); err == nil {
		t.Error("an unknown event was taken")
	}
}

func TestAReceiverThatHangsHoldsUpNoOther(t *testing.T) {
	s, release := newSender(t, storetest.Open(t)), make(chan struct{})
	s.timing.timeout, s.timing.lease = time.Hour, 2*time.Hour
	hanging, well := newReceiver(t, func(http.ResponseWriter, []byte, int) { <-release }), newReceiver(t, nil)
	s.add(Webhook{URL: hanging.url})
	s.add(Webhook{URL: well.url})
	ctx, stop := context.WithCancel(t.Context())
	var worker sync.WaitGroup
	worker.Go(func() { _ = s.Run(ctx) })
	defer func() { stop(); worker.Wait() }()
	free := sync.OnceFunc(func() { close(release) })
	defer free()

	const count = 2 * batchSize
	for i := range count {
		s.raise(model.Finding{ID: fmt.Sprint("f", i)})
		testenv.Eventually(t, "the other receiver has the message", func() bool { return len(well.got()) == i+1 && len(hanging.got()) == 1 })
	}
	free()
	testenv.Eventually(t, "the slow one has them all", func() bool { return len(hanging.got()) == count })
}

func TestHTTPSNeedsATrustedCertificate(t *testing.T) {
	secure := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer secure.Close()
	s := newSender(t, storetest.Open(t))
	s.add(Webhook{URL: secure.URL})
	s.raise(model.Finding{ID: "f1"})
	s.check(s.Drain(t.Context()))
	if last := s.last(); last.State != Retrying || !strings.Contains(last.Error, "not trusted") {
		t.Errorf("the delivery is %+v", last)
	}
	s.client.Transport = secure.Client().Transport
	s.empty()
	if last := s.last(); last.State != Delivered {
		t.Errorf("with the certificate trusted, the delivery is %+v", last)
	}
}
