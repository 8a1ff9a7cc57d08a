package pages

import (
	"crypto/rand"
	"errors"
	"net/url"
	"strings"

	"benchline/internal/site/auth"
)

const (
	callbackPath = "/signin/callback"
	// attemptSeconds leaves time for a password and a second factor.
	attemptSeconds = 15 * 60
	// longestNext keeps the cookie within what browsers store.
	longestNext = 3000
)

// attemptCookie is named after the state, so that several tabs can sign in at once.
func attemptCookie(state string) string {
	return "benchline_attempt_" + url.QueryEscape(state[:min(len(state), 8)])
}

func (v *visit) attempt(secret string) auth.Attempt {
	return auth.Attempt{Secret: secret, Callback: v.absolute(v.link(callbackPath))}
}

func (v *visit) beginSignIn() error {
	attempt, next := v.attempt(rand.Text()), v.query.Get("next")
	address, err := v.Site.Auth.BeginSignIn(v.ctx, attempt)
	if err != nil {
		return v.signInFailed(err, next)
	}
	if next = url.QueryEscape(next); len(next) > longestNext {
		next = ""
	}
	v.setCookie(attemptCookie(attempt.State()), attempt.Secret+":"+next, attemptSeconds)
	return v.redirect(address)
}

func (v *visit) finishSignIn() error {
	name := attemptCookie(v.query.Get("state"))
	secret, next, _ := strings.Cut(v.cookie(name), ":")
	next, _ = url.QueryUnescape(next)
	v.setCookie(name, "", -1)
	session, err := v.Site.Auth.FinishSignIn(v.ctx, v.attempt(secret), v.query)
	if err != nil {
		return v.signInFailed(err, next)
	}
	return v.startSession(session, next)
}

func (v *visit) signInFailed(err error, next string) error {
	if failure, ok := errors.AsType[*auth.ProviderError](err); ok {
		v.log.Warn("a sign-in through OpenID Connect failed", "error", failure.Cause)
	}
	v.refuse(err)
	return v.signInForm(next)
}
