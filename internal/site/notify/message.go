package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"benchline/internal/model"
	"benchline/internal/words"
)

const (
	// Slack refuses a header of more than 150 characters, and any other text of more than 3,000.
	slackHeaderLimit = 150
	slackTextLimit   = 3000
	slackSeries      = 5
)

// event is the plain JSON form.
type event struct {
	Type      string            `json:"type"`
	Timestamp time.Time         `json:"timestamp"`
	Text      string            `json:"text"`
	URL       string            `json:"url,omitempty"`
	Finding   *model.Finding    `json:"finding,omitempty"`
	Reason    model.EventReason `json:"reason,omitempty"`
}

type slackMessage struct {
	// Text is what a push notification shows.
	Text   string       `json:"text"`
	Mrkdwn bool         `json:"mrkdwn"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim,omitempty"`
}

func (n *Notifier) message(hook Webhook, l queuedMessage, finding *model.Finding) []byte {
	link := ""
	if n.publicURL != "" {
		link = n.publicURL + "/findings/" + url.PathEscape(finding.ID)
	}
	message, header := event{"finding.raised", finding.Raised, finding.Title, link, finding, ""}, string(finding.Kind)+" on "+finding.System
	if l.Event != "" {
		what := l.Event
		if l.Event == Resolved {
			what += " (" + string(l.Reason) + ")"
		}
		message = event{"finding." + l.Event, l.Queued.UTC(), capitalize(what) + ": " + finding.Title, link, finding, l.Reason}
		header = what + ": " + header
	}
	if hook.Format == JSON {
		return encode(message)
	}
	return slack(capitalize(header), finding.Title, seriesList(finding), link)
}

func capitalize(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func (n *Notifier) testMessage(hook Webhook) []byte {
	const text = "This is a test. Benchline will send new findings here."
	if hook.Format == JSON {
		return encode(event{Type: "webhook.test", Timestamp: time.Now().UTC(), Text: text, URL: n.publicURL})
	}
	return slack("Test from Benchline", text, "", n.publicURL)
}

func seriesList(finding *model.Finding) string {
	count := max(finding.SeriesCount, len(finding.Series))
	if count < 2 {
		return ""
	}
	var lines []string
	for _, series := range finding.Series[:min(len(finding.Series), slackSeries)] {
		lines = append(lines, "• "+words.Affected(series))
	}
	if more := count - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// slack puts whatever users wrote in plain text, where it can neither format nor mention.
func slack(header, title, details, link string) []byte {
	message := slackMessage{Text: slackEscape(header+": "+title, slackTextLimit)}
	add := func(kind string, text slackText) { message.Blocks = append(message.Blocks, slackBlock{kind, text}) }
	add("header", slackText{Type: "plain_text", Text: slackEscape(header, slackHeaderLimit)})
	add("section", slackText{Type: "plain_text", Text: slackEscape(cmp.Or(title, header), slackTextLimit)})
	if details != "" {
		add("section", slackText{Type: "plain_text", Text: slackEscape(details, slackTextLimit)})
	}
	if link != "" {
		target := slackEscape(strings.ReplaceAll(link, "|", "%7C"), slackTextLimit-100)
		add("section", slackText{Type: "mrkdwn", Text: "<" + target + "|Open in Benchline>", Verbatim: true})
	}
	return encode(message)
}

var slackEntities = map[rune]string{'&': "&amp;", '<': "&lt;", '>': "&gt;"}

// slackEscape escapes Slack's control characters, and cuts the text to a limit
// without splitting an escape. It counts UTF-16 units, the strictest reading of "characters".
func slackEscape(text string, limit int) string {
	var escaped strings.Builder
	for _, r := range text {
		piece := cmp.Or(slackEntities[r], string(r))
		limit -= utf8.RuneCountInString(piece)
		if r > 0xFFFF {
			limit--
		}
		if limit < 1 {
			return escaped.String() + "…"
		}
		escaped.WriteString(piece)
	}
	return escaped.String()
}

func encode(message any) []byte {
	// A finding that came out of the store has been JSON before.
	body, _ := json.Marshal(message)
	return body
}
