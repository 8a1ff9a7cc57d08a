package notify

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"benchline/internal/model"
	"benchline/internal/test/storetest"
)

// slackStandIn answers as Slack documents it: 400 for a message past a limit, or else "ok".
func slackStandIn(w http.ResponseWriter, body []byte, _ int) {
	var message struct {
		Text   string
		Blocks []struct {
			Type string
			Text struct {
				Type, Text string
				Verbatim   *bool
			}
		}
	}
	if json.Unmarshal(body, &message) != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	if message.Text == "" && len(message.Blocks) == 0 {
		http.Error(w, "no_text", http.StatusBadRequest)
		return
	}
	for _, block := range message.Blocks {
		length, plain := len(utf16.Encode([]rune(block.Text.Text))), block.Text.Type == "plain_text"
		if len(message.Blocks) > 50 || length < 1 || length > 3000 || block.Type == "header" && (length > 150 || !plain) || plain && block.Text.Verbatim != nil {
			http.Error(w, "invalid_blocks", http.StatusBadRequest)
			return
		}
	}
	_, _ = io.WriteString(w, "ok")
}

func TestSlackTakesAnyFindingAndUsersTextStaysText(t *testing.T) {
	s, r := newSender(t, storetest.Open(t)), newReceiver(t, slackStandIn)
	hook := s.add(Webhook{URL: r.url, Format: Slack})
	s.check(s.Test(t.Context(), hook.ID))
	hostile := strings.Repeat("<!channel> & *<https://example.org|🚀>* ", 300)
	finding := model.Finding{ID: "f1", System: hostile[:410], Title: hostile, SeriesCount: 500}
	for range 100 {
		finding.Series = append(finding.Series, model.AffectedSeries{Series: model.Series{Benchmark: hostile}})
	}
	s.raise(finding)
	s.empty()
	if last := s.last(); last.State != Delivered {
		t.Fatalf("the last delivery is %+v", last)
	}

	var message slackMessage
	s.check(json.Unmarshal(r.got()[1].body, &message))
	link := message.Blocks[len(message.Blocks)-1].Text
	if link.Text != "<https://bench.example.org/findings/f1|Open in Benchline>" || message.Mrkdwn {
		t.Errorf("the link is %q", link.Text)
	}
	for _, block := range append(message.Blocks[:len(message.Blocks)-1], slackBlock{Text: slackText{Type: "plain_text", Text: message.Text}}) {
		unescaped := regexp.MustCompile(`&(amp|lt|gt);`).ReplaceAllString(block.Text.Text, "")
		if block.Text.Type != "plain_text" || strings.ContainsAny(unescaped, "<>&") {
			t.Errorf("users' text is sent as %s: %.80q", block.Text.Type, block.Text.Text)
		}
	}
}

func TestSlackIsSentOneMessageAtATime(t *testing.T) {
	s, r := newSender(t, storetest.Open(t)), newReceiver(t, slackStandIn)
	s.add(Webhook{URL: r.url, Format: Slack})
	for i := range 4 {
		s.raise(model.Finding{ID: fmt.Sprint("f", i), Title: "slower"})
	}
	s.empty()
	got := r.got()
	for i := 1; i < 4; i++ {
		if gap := got[i].time.Sub(got[i-1].time); gap < s.timing.slackGap {
			t.Errorf("message %d followed after %s", i, gap)
		}
	}
}

func TestSlacksLastingErrorsAreNotRetriedButItsOwnFaultIs(t *testing.T) {
	for code, status := range map[string]int{"invalid_payload": 400, "action_prohibited": 403, "channel_not_found": 404, "channel_is_archived": 410, "rollup_error": 500} {
		s := newSender(t, storetest.Open(t))
		r := newReceiver(t, func(w http.ResponseWriter, _ []byte, before int) {
			if before == 0 {
				http.Error(w, code, status)
			}
		})
		s.add(Webhook{URL: r.url, Format: Slack})
		s.raise(model.Finding{ID: "f1", Title: "slower"})
		s.empty()
		want := map[bool]string{true: Delivered, false: Failed}[status == 500]
		if last := s.last(); last.State != want || !strings.Contains(s.log.String(), code) {
			t.Errorf("%s: the last delivery is %+v, want it %s, and the log is %q", code, last, want, &s.log)
		}
	}
}
