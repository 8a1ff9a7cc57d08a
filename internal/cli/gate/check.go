package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"benchline/api/client"
	"benchline/internal/cli/reply"
	"benchline/internal/model"
)

// Check is a question to a server.
type Check struct {
	Server *client.Client
	// Query holds the parameters of GET /compare.
	Query url.Values
	// Rules is the text of a rules file. If it is empty, the server's own apply.
	Rules []byte
	// Wait is how long head may take to become complete.
	Wait time.Duration
	// Messages gets progress.
	Messages io.Writer
	// Reply, if set, gets the server's answer as it came.
	Reply *json.RawMessage
}

// Verdict asks until head is complete or time is up. When to stop depends on
// what has arrived and never on the verdict: to stop at the first regression
// would give chance many tries.
func (c Check) Verdict(ctx context.Context) (*model.Comparison, error) {
	deadline := time.Now().Add(c.Wait)
	pause := min(max(c.Wait/20, 100*time.Millisecond), 15*time.Second)
	var awaited string
	for launches := -1; ; {
		result, err := c.ask(ctx)
		if err != nil {
			return nil, err
		}
		lacking, arrived := stragglers(result), headLaunches(result)
		// A straggler's first launch completes head, but its others are still to come.
		growing := launches >= 0 && arrived != launches
		if left := time.Until(deadline); lacking == "" && !growing || left <= 0 {
			WarnOfSwap(result)
			result.Notes = append(result.Notes, c.typoNotes(ctx, result)...)
			if lacking != "" && c.Wait > 0 {
				result.Notes = append(result.Notes, fmt.Sprintf("Waited %s for %s.", c.Wait, lacking))
			}
			return result, nil
		} else if lacking != "" && lacking != awaited {
			fmt.Fprintf(c.Messages, "waiting up to %s for %s\n", left.Round(time.Second), lacking)
		}
		awaited, launches = lacking, arrived
		select {
		case <-time.After(min(pause, time.Until(deadline))):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c Check) ask(ctx context.Context) (*model.Comparison, error) {
	result, err := askFor[model.Comparison](ctx, c, "/compare")
	if err == nil && !slices.Contains([]model.Verdict{model.Pass, model.Regression, model.Inconclusive}, result.Verdict) {
		return nil, model.Errorf(model.ErrUnavailable, "%s does not look like a Benchline server (its reply has no verdict); check --url or BENCHLINE_URL, and its path", c.Server.URL())
	}
	return result, err
}

// askFor calls a route that takes a rules file by POST.
func askFor[T any](ctx context.Context, c Check, path string) (*T, error) {
	request := client.Request{Path: path, Query: c.Query}
	if len(c.Rules) > 0 {
		request.Method, request.Body, request.ContentType = http.MethodPost, c.Rules, "application/yaml"
	}
	var answer reply.Of[T]
	if err := c.Server.Call(ctx, request, &answer); err != nil {
		return nil, err
	}
	if c.Reply != nil {
		*c.Reply = answer.JSON
	}
	return &answer.Value, nil
}

// typoNotes lists the names that exist, where a filter may be why nothing matched.
func (c Check) typoNotes(ctx context.Context, result *model.Comparison) []string {
	if !slices.Contains(result.Reasons, model.ReasonNothingMatched) || len(result.Missing)+len(result.New) > 0 {
		return nil
	}
	query := url.Values{"limit": {"1000"}}
	for _, key := range []string{"system", "benchmark", "metric"} {
		wanted := c.Query.Get(key)
		if wanted == "" {
			continue
		}
		var page struct {
			Series []map[string]any
			Next   *string
		}
		if c.Server.Call(ctx, client.Request{Path: "/series", Query: query}, &page) != nil {
			return nil // The verdict stands without this help.
		}
		known := map[string]bool{}
		for _, series := range page.Series {
			known[fmt.Sprint(series[key])] = true
		}
		if len(known) > 0 && !known[wanted] && page.Next == nil {
			return []string{fmt.Sprintf("No %s is called %s; there are: %s.", key, wanted, strings.Join(slices.Sorted(maps.Keys(known)), ", "))}
		}
		query.Set(key, wanted)
	}
	return nil
}

// stragglers words what may yet arrive. Sizes that a launch left out will not.
func stragglers(c *model.Comparison) string {
	absent := slices.DeleteFunc(slices.Clone(c.Missing), func(cell model.Cell) bool { return len(cell.Sizes) > 0 })
	switch {
	case len(absent) == 1:
		return "1 missing result"
	case len(absent) > 1:
		return fmt.Sprintf("%d missing results", len(absent))
	case slices.Contains(c.Reasons, model.ReasonNothingMatched):
		return "runs to compare"
	}
	return ""
}

func headLaunches(c *model.Comparison) (launches int) {
	for _, s := range c.Series {
		launches += s.HeadLaunches
	}
	return launches
}

// Link is the address of the same comparison's page.
func (c Check) Link(result *model.Comparison) string {
	query := maps.Clone(c.Query)
	// With its commit, a branch's link still shows this push after the next.
	if head, err := model.ParseSelector(result.Head); err == nil && !head.IsZero() {
		query.Set("head", result.Head)
	}
	return c.Server.URL() + "/compare?" + query.Encode()
}
