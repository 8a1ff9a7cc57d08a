package auth

import (
	"cmp"
	"slices"

	"benchline/internal/model"
	"benchline/internal/words"
)

// person is what a provider said of someone when they signed in.
type person struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
	// Name signs what the person does.
	Name string `json:"name"`
	// Email is empty unless the provider has verified it.
	Email string `json:"email,omitempty"`
	// Groups holds only those that a rule names.
	Groups []string `json:"groups,omitempty"`
}

type claims map[string]any

func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

// verifiedEmail takes "true" as well as true, since Amazon Cognito sends text.
func (c claims) verifiedEmail() string {
	if verified := c["email_verified"]; verified != true && verified != "true" {
		return ""
	}
	return c.text("email")
}

// has reports whether a claim is the value, or a list that holds it.
func (c claims) has(name, value string) bool {
	list, _ := c[name].([]any)
	return c.text(name) == value || slices.Contains(list, any(value))
}

// personOf reads the claims of the ID token, and then those of the user info.
func (c *OIDC) personOf(subject string, sources ...claims) *person {
	p := &person{Issuer: c.Issuer, Subject: subject}
	var name string
	for _, source := range sources {
		p.Email, name = cmp.Or(p.Email, source.verifiedEmail()), cmp.Or(name, source.text("name"), source.text("preferred_username"))
		for _, rule := range c.Allow {
			if rule.Group != "" && source.has(c.GroupsClaim, rule.Group) && !slices.Contains(p.Groups, rule.Group) {
				p.Groups = append(p.Groups, rule.Group)
			}
		}
	}
	// People choose their names, so each comes with what the provider vouches for.
	p.Name = "<" + cmp.Or(p.Email, subject) + ">"
	if name != "" {
		p.Name = string([]rune(name)[:min(len([]rune(name)), maxNameBytes)]) + " " + p.Name
	}
	p.Name = words.Printable(p.Name)
	return p
}

// identify applies the rules at each request, so that a change to them holds for those who are signed in.
func (a *Authority) identify(p *person) (*Identity, error) {
	if a.provider == nil || a.provider.config.Issuer != p.Issuer {
		return nil, model.ErrUnauthorized
	}
	grant, allowed := a.provider.config.grant(p)
	if !allowed {
		return nil, model.ErrUnauthorized
	}
	return &Identity{Name: p.Name, Grant: grant, person: true}, nil
}
