package auth

import (
	"bytes"
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"benchline/internal/model"
)

// OIDC says which OpenID Connect provider vouches for people, and whom to let in.
type OIDC struct {
	Issuer   string `yaml:"issuer"`
	ClientID string `yaml:"client_id"`
	// ClientSecret is empty for a public client.
	ClientSecret string `yaml:"-"`
	// Name is the provider's on the sign-in page.
	Name string `yaml:"name"`
	// RequestScopes are asked of the provider beside openid, email and profile.
	RequestScopes []string `yaml:"request_scopes"`
	GroupsClaim   string   `yaml:"groups_claim"`
	Allow         []Rule   `yaml:"allow"`
}

// Rule lets in a group, a verified address, or all verified addresses of a domain.
type Rule struct {
	Group   string   `yaml:"group"`
	Email   string   `yaml:"email"`
	Domain  string   `yaml:"domain"`
	Scopes  []Scope  `yaml:"scopes"`
	Systems []string `yaml:"systems"`
}

// ParseOIDC reads and checks the file of serve --oidc.
func ParseOIDC(text []byte) (*OIDC, error) {
	var config OIDC
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	// A mistyped "systems" would open every system.
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil {
		return nil, invalid("%w; the keys are issuer, client_id, name, request_scopes, groups_claim and allow, and a rule's are group, email, domain, scopes and systems", err)
	}
	issuer, err := url.Parse(config.Issuer)
	switch {
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !isLoopback(issuer.Hostname())):
		return nil, invalid("issuer must be the provider's https:// address, such as https://login.example.org/realms/hpc")
	case config.ClientID == "":
		return nil, invalid("client_id is missing; register Benchline with the provider, and give the id that it gets")
	}
	for i, rule := range config.Allow {
		if err := rule.check(); err != nil {
			return nil, invalid("rule %d of allow: %w", i+1, err)
		}
	}
	config.Name, config.GroupsClaim = cmp.Or(config.Name, issuer.Hostname()), cmp.Or(config.GroupsClaim, "groups")
	return &config, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func invalid(format string, args ...any) error {
	return model.Errorf(model.ErrInvalid, format, args...)
}

func (r Rule) check() error {
	named := slices.DeleteFunc([]string{r.Group, r.Email, r.Domain}, func(name string) bool { return name == "" })
	switch {
	case len(named) != 1:
		return invalid("give one of group, email and domain")
	case r.Email != "" && !strings.Contains(r.Email, "@") || strings.Contains(r.Domain, "@") || strings.Contains(r.Email+r.Domain, "*"):
		return invalid("write an email like ada@example.org, and a domain like example.org")
	}
	return Grant{Scopes: r.Scopes, Systems: r.Systems}.check()
}

func (r Rule) matches(p *person) bool {
	if r.Group != "" {
		return slices.Contains(p.Groups, r.Group)
	}
	at := strings.LastIndexByte(p.Email, '@')
	return at > 0 && (lowerASCII(p.Email) == lowerASCII(r.Email) || r.Domain != "" && lowerASCII(p.Email[at+1:]) == lowerASCII(r.Domain))
}

// lowerASCII leaves other letters alone: Unicode folds the Kelvin sign to k, which makes another domain.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

// grant gives the scopes of the first rule that matches, on the systems of every
// matching rule that has those scopes. A union of all would allow what no rule does.
func (c *OIDC) grant(p *person) (grant Grant, allowed bool) {
	grant.Systems = []string{}
	for _, rule := range c.Allow {
		if !rule.matches(p) {
			continue
		}
		if !allowed {
			grant.Scopes, allowed = rule.Scopes, true
		}
		holder := Identity{Grant: Grant{Scopes: rule.Scopes}}
		switch {
		case slices.ContainsFunc(grant.Scopes, func(scope Scope) bool { return !holder.Can(scope) }):
		case len(rule.Systems) == 0:
			return Grant{Scopes: grant.Scopes, Systems: []string{}}, true
		default:
			grant.Systems = append(grant.Systems, rule.Systems...)
		}
	}
	slices.Sort(grant.Systems)
	grant.Systems = slices.Compact(grant.Systems)
	return grant, allowed
}
