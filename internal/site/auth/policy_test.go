package auth

import (
	"fmt"
	"strings"
	"testing"
)

const header = "issuer: https://login.example.org\nclient_id: bench\n"

func TestRulesGiveNoMoreThanOneOfThemDoes(t *testing.T) {
	config, err := ParseOIDC([]byte(header + `allow:
  - {email: Root@example.org, scopes: [admin]}
  - {group: a, scopes: [triage], systems: [a]}
  - {group: b, scopes: [triage, upload], systems: [b]}
  - {domain: kit.example, scopes: [read]}
`))
	if err != nil {
		t.Fatal(err)
	}
	verified := func(email string, groups ...any) claims {
		return claims{"email": email, "email_verified": true, "groups": groups}
	}
	for _, c := range []struct {
		claims claims
		want   string
	}{
		{verified("root@EXAMPLE.org", "a"), "[admin] []"},
		{verified("x@kit.example"), "[read] []"},
		{verified("x@kit.example", "a"), "[triage] [a]"},
		{verified("x@kit.example", "b", "a"), "[triage] [a b]"},
		{claims{"groups": "b"}, "[triage upload] [b]"},
		{claims{"email": "x@kit.example", "email_verified": "true"}, "[read] []"},
		{claims{"email": "root@example.org", "name": "root@example.org"}, ""},
		{claims{"email": "root@example.org", "email_verified": []any{true}}, ""},
		{verified("x@notkit.example", "A", map[string]any{}), ""},
		{verified("x@\u212ait.example"), ""},
		{verified("x@kit.example@other.example"), ""},
		{verified("x@"), ""},
		{claims{}, ""},
	} {
		got := ""
		if grant, allowed := config.grant(config.personOf("1", c.claims)); allowed {
			got = fmt.Sprint(grant.Scopes, grant.Systems)
		}
		if got != c.want {
			t.Errorf("%v gets %q, want %q", c.claims, got, c.want)
		}
	}
}

func TestAMistakeInTheRulesIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"issuer: http://login.example.org\nclient_id: bench":          "https://",
		"issuer: https://login.example.org":                           "client_id is missing",
		header + "allow: [{scopes: [read]}]":                          "one of group, email and domain",
		header + "allow: [{group: a, scopes: [read], system: [a]}]":   "field system not found",
		header + "allow: [{group: a}]":                                "scope",
		header + "allow: [{email: '*@example.org', scopes: [read]}]":  "a domain like",
		header + "allow: [{group: a, scopes: [admin], systems: [a]}]": "cannot be restricted",
	} {
		if _, err := ParseOIDC([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
