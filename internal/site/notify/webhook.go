// Package notify tells webhooks of findings. Deliveries wait in a durable
// queue, are signed, and are retried until they arrive.
package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"benchline/internal/model"
	"benchline/storage"
)

// The forms of a message.
const (
	JSON  = "json"
	Slack = "slack"
)

const (
	secretPrefix   = "whsec_"
	shortestSecret = 16
	longestField   = 2048
)

// Webhook is an address that is told of findings.
type Webhook struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// URL is cut after its host wherever it is shown, since Slack's secret is its path.
	URL    string `json:"url"`
	Format string `json:"format"`
	// Secret signs the messages. Only Add returns it.
	Secret string `json:"secret,omitempty"`
	// Systems limits the findings that are sent. None means all.
	Systems []string `json:"systems"`
	// Events are those that are sent. None means Raised.
	Events  []Event   `json:"events,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Last    *Delivery `json:"last_delivery,omitempty"`
}

// Delivery is the outcome of one attempt to send a message.
type Delivery struct {
	Time time.Time `json:"time"`
	// Finding is empty for a test.
	Finding string `json:"finding,omitempty"`
	// State is "delivered", "retrying" or "failed".
	State string `json:"state"`
	Error string `json:"error,omitempty"`
}

// The states of a delivery.
const (
	Delivered = "delivered"
	Retrying  = "retrying"
	Failed    = "failed"
)

// record is a webhook as stored.
type record struct {
	Webhook
	// NotBefore holds back all the webhook's messages, on every server.
	NotBefore time.Time `json:"not_before,omitzero"`
}

// Options configure a Notifier.
type Options struct {
	Store *storage.Store
	// PublicURL is where people reach the server. Without it, messages have no link.
	PublicURL string
	Logger    *slog.Logger
}

// Notifier manages a site's webhooks and delivers their messages.
type Notifier struct {
	store     *storage.Store
	webhooks  storage.Records[record]
	publicURL string
	log       *slog.Logger
	client    *http.Client
	timing    timing
}

// New makes a Notifier. Nothing is sent until Run or Drain is called.
func New(options Options) *Notifier {
	return &Notifier{
		store:     options.Store,
		webhooks:  storage.RecordsOf[record](options.Store, "webhooks"),
		publicURL: strings.TrimRight(options.PublicURL, "/"),
		log:       cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		// A redirect would carry the message to an address that no admin chose.
		client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		timing: defaultTiming,
	}
}

// Add stores a webhook, and returns it with its secret, which is made up if it has none.
func (n *Notifier) Add(ctx context.Context, hook Webhook) (Webhook, error) {
	hook, err := complete(hook)
	if err != nil {
		return Webhook{}, err
	}
	if err := n.webhooks.Create(ctx, hook.ID, record{Webhook: hook}); err != nil {
		return Webhook{}, err
	}
	hook.URL = redact(hook.URL)
	return hook, nil
}

// List returns the webhooks, oldest first, without their secrets.
func (n *Notifier) List(ctx context.Context) ([]Webhook, error) {
	records, err := n.webhooks.All(ctx, "")
	if err != nil {
		return nil, err
	}
	hooks := make([]Webhook, len(records))
	for i, stored := range records {
		hooks[i] = stored.Webhook
		hooks[i].URL, hooks[i].Secret, hooks[i].Events = redact(stored.URL), "", stored.events()
	}
	slices.SortStableFunc(hooks, func(a, b Webhook) int { return a.Created.Compare(b.Created) })
	return hooks, nil
}

// Remove deletes a webhook. Its waiting messages are dropped.
func (n *Notifier) Remove(ctx context.Context, id string) error {
	return explainMissing(n.webhooks.Delete(ctx, id), id)
}

// Test sends a test message now, once, and says why if it did not arrive.
func (n *Notifier) Test(ctx context.Context, id string) error {
	hook, err := n.webhooks.Get(ctx, id)
	if err != nil {
		return explainMissing(err, id)
	}
	outcome := Delivery{Time: time.Now().UTC(), State: Delivered}
	refused := n.post(ctx, hook.Webhook, "test_"+randomID(), n.testMessage(hook.Webhook))
	if refused != nil {
		outcome.State, outcome.Error = Failed, refused.reason
	}
	if err := n.remember(ctx, id, outcome, time.Time{}); err != nil || refused == nil {
		return err
	}
	return model.Errorf(model.ErrInvalid, "the test did not reach %s: %s", hook.Name, refused.reason)
}

func (n *Notifier) remember(ctx context.Context, id string, outcome Delivery, notBefore time.Time) error {
	_, err := n.webhooks.Update(ctx, id, func(hook *record) error {
		hook.Last = &outcome
		if notBefore.After(hook.NotBefore) {
			hook.NotBefore = notBefore
		}
		return nil
	})
	if errors.Is(err, model.ErrNotFound) {
		return nil
	}
	return err
}

func explainMissing(err error, id string) error {
	if errors.Is(err, model.ErrNotFound) {
		return model.Errorf(model.ErrNotFound, "no webhook has the id %.40q; `benchline webhook list` shows the ids", id)
	}
	return err
}

// complete checks a new webhook and fills its defaults. No error quotes the address.
func complete(hook Webhook) (Webhook, error) {
	invalid := func(format string, args ...any) (Webhook, error) {
		return Webhook{}, model.Errorf(model.ErrInvalid, format, args...)
	}
	hook.URL, hook.Name, hook.Secret = strings.TrimSpace(hook.URL), strings.TrimSpace(hook.Name), strings.TrimSpace(hook.Secret)
	address, err := url.Parse(hook.URL)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return invalid("the webhook's address is not a URL; write it in full, starting with https:// or http://")
	}
	if strings.HasSuffix(hook.URL, "/…") {
		return invalid("the webhook's address is the shortened one from a list; write it in full")
	}
	hook.Name = cmp.Or(hook.Name, address.Hostname())
	if max(len(hook.URL), len(hook.Name), len(hook.Secret)) > longestField || strings.ContainsFunc(hook.Name+hook.Secret, unicode.IsControl) {
		return invalid("a webhook's name, address and secret are each one line of at most %d bytes; shorten them", longestField)
	}
	switch hook.Format = strings.ToLower(strings.TrimSpace(hook.Format)); {
	case hook.Format == "" && strings.EqualFold(address.Hostname(), "hooks.slack.com"):
		hook.Format = Slack
	case hook.Format == "":
		hook.Format = JSON
	case hook.Format != JSON && hook.Format != Slack:
		return invalid("unknown webhook format %.40q; use json or slack", hook.Format)
	}
	hook.Secret = cmp.Or(hook.Secret, secretPrefix+base64.StdEncoding.EncodeToString(randomBytes(32)))
	if key, err := signingKey(hook.Secret); err != nil || len(key) < shortestSecret {
		return invalid("the secret must have at least %d bytes, in base64 if it starts with %s; give a longer one, or none to have one made", shortestSecret, secretPrefix)
	}
	for _, event := range hook.Events {
		if event != Raised && event != Resolved && event != Reopened {
			return invalid("unknown webhook event %.40q; use raised, resolved or reopened", event)
		}
	}
	hook.Events = slices.Compact(slices.Sorted(slices.Values(hook.events())))
	systems := []string{}
	for _, system := range hook.Systems {
		if system = strings.TrimSpace(system); system != "" && !slices.Contains(systems, system) {
			systems = append(systems, system)
		}
	}
	hook.ID, hook.Systems, hook.Created, hook.Last = randomID(), systems, time.Now().UTC().Truncate(time.Microsecond), nil
	return hook, nil
}

func redact(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "…"
	}
	shown := parsed.Scheme + "://" + parsed.Host
	if strings.TrimSuffix(address, "/") != shown {
		shown += "/…"
	}
	return shown
}

func randomID() string { return hex.EncodeToString(randomBytes(6)) }

func randomBytes(n int) []byte {
	bytes := make([]byte, n)
	rand.Read(bytes)
	return bytes
}
