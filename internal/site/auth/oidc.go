package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"benchline/internal/model"
)

const (
	// personLifetime is short because the provider is asked only at sign-in.
	personLifetime  = 12 * time.Hour
	providerTimeout = 15 * time.Second
)

// provider is found at the first sign-in, so that a server starts, and tokens work, while it is down.
type provider struct {
	config *OIDC
	found  atomic.Pointer[oidc.Provider]
}

// Attempt is one browser's try at signing in through the provider. Its state, nonce
// and PKCE verifier all come from a secret that the browser keeps, so any server can finish it.
type Attempt struct {
	Secret string
	// Callback is the address to which the provider sends the browser back.
	Callback string
}

// State is the value that the provider hands back.
func (t Attempt) State() string { return digest("state:" + t.Secret) }

func (t Attempt) nonce() string { return digest("nonce:" + t.Secret) }

func (t Attempt) verifier() string { return digest("verifier:" + t.Secret) }

// ProviderName is empty if people cannot sign in through OpenID Connect.
func (a *Authority) ProviderName() string {
	if a.provider == nil {
		return ""
	}
	return a.provider.config.Name
}

// BeginSignIn returns the provider's address to send the browser to.
func (a *Authority) BeginSignIn(ctx context.Context, attempt Attempt) (string, error) {
	_, client, err := a.provider.discover(withProviderClient(ctx), attempt)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(attempt.State(), oidc.Nonce(attempt.nonce()), oauth2.S256ChallengeOption(attempt.verifier())), nil
}

// FinishSignIn trades the parameters that the browser came back with for a cookie's value.
func (a *Authority) FinishSignIn(ctx context.Context, attempt Attempt, reply url.Values) (string, error) {
	switch {
	case attempt.Secret == "" || !equal(reply.Get("state"), attempt.State()):
		return "", model.Errorf(model.ErrUnauthorized, "this sign-in has expired, or began in another browser or at another address; start it again")
	case reply.Has("error"):
		return "", model.Errorf(model.ErrUnauthorized, "the provider did not sign you in (%.60s: %.200s)", reply.Get("error"), reply.Get("error_description"))
	}
	p, err := a.provider.redeem(withProviderClient(ctx), attempt, reply.Get("code"))
	if err != nil {
		return "", err
	}
	if _, err := a.identify(p); err != nil {
		cause := "your address or one of your groups"
		if p.Email == "" {
			cause = "one of your groups, and the provider has verified no address of yours"
		}
		return "", model.Errorf(model.ErrForbidden, "you are %s, but no rule of this site names %s; ask an admin to let you in", p.Name, cause)
	}
	return storeSession(ctx, a.sessions, randomHex(24), session{Person: p, Expires: time.Now().Add(personLifetime)})
}

func withProviderClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: providerTimeout})
}

// ProviderError is a failure between the server and the provider. Its cause is for the log.
type ProviderError struct{ Cause error }

func (*ProviderError) Error() string {
	return "signing in through the provider failed, and the server's log has the cause; try again, or use a token"
}

func (*ProviderError) Unwrap() error { return model.ErrUnauthorized }

func providerError(doing string, err error) error {
	return &ProviderError{fmt.Errorf("%s: %w", doing, err)}
}

func (p *provider) discover(ctx context.Context, attempt Attempt) (*oidc.Provider, *oauth2.Config, error) {
	if p == nil {
		return nil, nil, model.Errorf(model.ErrUnauthorized, "this site has no single sign-on; sign in with a token")
	}
	found := p.found.Load()
	if found == nil {
		var err error
		if found, err = oidc.NewProvider(ctx, p.config.Issuer); err != nil {
			return nil, nil, providerError("asking the issuer for its configuration", err)
		}
		p.found.Store(found)
	}
	return found, &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret, Endpoint: found.Endpoint(), RedirectURL: attempt.Callback,
		Scopes: slices.Concat([]string{oidc.ScopeOpenID, "email", "profile"}, p.config.RequestScopes),
	}, nil
}

func (p *provider) redeem(ctx context.Context, attempt Attempt, code string) (*person, error) {
	found, client, err := p.discover(ctx, attempt)
	if err != nil {
		return nil, err
	}
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(attempt.verifier()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its description may repeat the client's secret.
		err = fmt.Errorf("it answered %s %.60s; check client_id and BENCHLINE_OIDC_CLIENT_SECRET", refusal.Response.Status, refusal.ErrorCode)
	}
	if err != nil {
		return nil, providerError("redeeming the code", err)
	}
	signed, _ := tokens.Extra("id_token").(string)
	var stated, more claims
	id, err := found.Verifier(&oidc.Config{ClientID: p.config.ClientID}).Verify(ctx, signed)
	switch {
	case err != nil:
	case !equal(id.Nonce, attempt.nonce()):
		err = errors.New("its nonce is not this sign-in's")
	case id.Subject == "":
		err = errors.New("it names no subject")
	default:
		err = id.Claims(&stated)
	}
	if err != nil {
		return nil, providerError("verifying the ID token", err)
	}
	if found.UserInfoEndpoint() != "" && !p.config.isAnsweredBy(stated) {
		if more, err = userInfo(ctx, found, tokens, id.Subject); err != nil {
			return nil, providerError("reading the user info", err)
		}
	}
	return p.config.personOf(id.Subject, stated, more), nil
}

// isAnsweredBy is false where a provider keeps the address or the groups for its user info, as GitLab does.
func (c *OIDC) isAnsweredBy(stated claims) bool {
	return stated["email"] != nil && stated["email_verified"] != nil &&
		(stated[c.GroupsClaim] != nil || !slices.ContainsFunc(c.Allow, func(r Rule) bool { return r.Group != "" }))
}

func userInfo(ctx context.Context, found *oidc.Provider, tokens *oauth2.Token, subject string) (more claims, err error) {
	info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	switch {
	case err != nil:
		return nil, err
	case info.Subject != subject:
		return nil, errors.New("it is of another subject than the ID token")
	}
	err = info.Claims(&more)
	return more, err
}
