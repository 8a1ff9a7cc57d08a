package auth

import (
	"context"
	"errors"
	"time"

	"benchline/internal/model"
	"benchline/storage"
)

// SessionLifetime is how long a sign-in lasts at most.
const SessionLifetime = 14 * 24 * time.Hour

const codeLifetime = 15 * time.Minute

// session stands for a token or a person under another secret: a cookie, or a one-time code.
type session struct {
	Key   string `json:"key"`
	Token string `json:"token"`
	// Proof ties the secret to the token's hash, so replacing a token ends its sessions.
	Proof   string    `json:"proof"`
	Person  *person   `json:"person,omitempty"`
	Expires time.Time `json:"expires"`
}

// SignIn trades a token for a cookie's value.
func (a *Authority) SignIn(ctx context.Context, token string) (string, error) {
	record, err := a.verify(ctx, token)
	if err != nil {
		return "", err
	}
	return issueSession(ctx, a.sessions, record, SessionLifetime)
}

// Resume returns who signed in with the cookie, or a Visitor if it is empty or
// no longer good.
func (a *Authority) Resume(ctx context.Context, cookie string) (*Identity, error) {
	if cookie == "" {
		return a.Visitor(), nil
	}
	identity, err := a.resume(ctx, cookie)
	if errors.Is(err, model.ErrUnauthorized) {
		return a.Visitor(), nil
	}
	return identity, err
}

func (a *Authority) resume(ctx context.Context, cookie string) (*Identity, error) {
	s, err := liveSession(ctx, a.sessions, cookie)
	if err != nil {
		return nil, err
	}
	if s.Person != nil {
		return a.identify(s.Person)
	}
	record, err := a.sessionToken(ctx, s, cookie)
	if err != nil {
		return nil, err
	}
	return &Identity{Name: record.Name, Grant: record.Grant}, nil
}

// SignOut ends the cookie's sign-in.
func (a *Authority) SignOut(ctx context.Context, cookie string) error {
	if err := a.sessions.Delete(ctx, digest(cookie)); !errors.Is(err, model.ErrNotFound) {
		return err
	}
	return nil
}

// NewSignInCode makes a code that signs in as the admin, once, in the next minutes.
func (a *Authority) NewSignInCode(ctx context.Context) (string, error) {
	record, err := a.record(ctx, adminID)
	if err != nil {
		return "", err
	}
	return issueSession(ctx, a.codes, record, codeLifetime)
}

// RedeemCode trades a one-time code for a cookie's value.
func (a *Authority) RedeemCode(ctx context.Context, code string) (string, error) {
	var record tokenRecord
	s, err := liveSession(ctx, a.codes, code)
	if err == nil {
		record, err = a.sessionToken(ctx, s, code)
	}
	if err == nil {
		err = a.codes.Delete(ctx, digest(code))
	}
	switch {
	case errors.Is(err, model.ErrUnauthorized) || errors.Is(err, model.ErrNotFound):
		return "", model.Errorf(model.ErrUnauthorized, "this sign-in link has been used or has expired; sign in with a token")
	case err != nil:
		return "", err
	}
	return issueSession(ctx, a.sessions, record, SessionLifetime)
}

// CSRFToken returns the value that the forms of a cookie's holder must carry.
func CSRFToken(cookie string) string { return digest("csrf:" + cookie) }

// ValidCSRF reports whether a form's value belongs to the cookie.
func ValidCSRF(cookie, value string) bool { return cookie != "" && equal(CSRFToken(cookie), value) }

func liveSession(ctx context.Context, records storage.Records[session], secret string) (session, error) {
	s, err := records.Get(ctx, digest(secret))
	if errors.Is(err, model.ErrNotFound) || err == nil && time.Now().After(s.Expires) {
		return session{}, model.ErrUnauthorized
	}
	return s, err
}

func (a *Authority) sessionToken(ctx context.Context, s session, secret string) (tokenRecord, error) {
	return a.validToken(ctx, s.Token, func(hash string) bool { return equal(s.Proof, digest(secret+hash)) })
}

func issueSession(ctx context.Context, records storage.Records[session], token tokenRecord, lifetime time.Duration) (string, error) {
	secret := randomHex(24)
	return storeSession(ctx, records, secret, session{Token: token.ID, Proof: digest(secret + token.Hash), Expires: time.Now().Add(lifetime)})
}

// storeSession also drops the sessions that have expired. It returns the secret.
func storeSession(ctx context.Context, records storage.Records[session], secret string, s session) (string, error) {
	others, err := records.All(ctx, "")
	if err != nil {
		return "", err
	}
	for _, other := range others {
		if time.Now().After(other.Expires) {
			_ = records.Delete(ctx, other.Key) // the next sign-in tries again
		}
	}
	s.Key = digest(secret)
	return secret, records.Create(ctx, s.Key, s)
}
