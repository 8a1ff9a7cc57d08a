package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"benchline/internal/model"
	"benchline/storage"
)

const (
	tokenPrefix  = "bl_"
	maxNameBytes = 128
)

// ErrUnknownToken refuses a token that is not in the store.
var ErrUnknownToken = model.Errorf(model.ErrUnauthorized, "this server does not know the token: it is mistyped, revoked or from another server; check BENCHLINE_TOKEN, or ask an admin for a new one")

// Options configure an Authority.
type Options struct {
	Store *storage.Store
	// AdminToken, if set, replaces the one that EnsureAdmin makes.
	AdminToken string
	// PublicRead lets visitors read with no token.
	PublicRead bool
	// OIDC, if set, lets people sign in to the pages as themselves.
	OIDC *OIDC
}

// Authority issues and checks tokens. It asks the store every time, so a token
// that one server revokes is refused by all of them at once.
type Authority struct {
	adminHash  string
	publicRead bool
	provider   *provider
	tokens     storage.Records[tokenRecord]
	admin      storage.Records[tokenRecord]
	sessions   storage.Records[session]
	codes      storage.Records[session]
	uses       storage.Records[tokenUse]
	// notedUses holds, by token, the time that this server last wrote to uses.
	notedUses sync.Map
}

// Token describes an issued token. It does not hold the secret.
type Token struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Grant
	Expires time.Time `json:"expires,omitzero"`
	Created time.Time `json:"created"`
	By      string    `json:"by"`
	// LastUsed is to the minute.
	LastUsed time.Time `json:"last_used,omitzero"`
}

type tokenRecord struct {
	Token
	Hash string `json:"hash"`
}

// TokenRequest asks for a new token.
type TokenRequest struct {
	Name string `json:"name"`
	Grant
	Expires time.Time `json:"expires,omitzero"`
}

// New makes an Authority.
func New(options Options) *Authority {
	a := &Authority{
		publicRead: options.PublicRead,
		tokens:     storage.RecordsOf[tokenRecord](options.Store, "tokens"),
		admin:      storage.RecordsOf[tokenRecord](options.Store, "transient/admin"),
		sessions:   storage.RecordsOf[session](options.Store, "transient/sessions"),
		codes:      storage.RecordsOf[session](options.Store, "transient/codes"),
		uses:       storage.RecordsOf[tokenUse](options.Store, "transient/uses"),
	}
	if token := strings.TrimSpace(options.AdminToken); token != "" {
		a.adminHash = digest(token)
	}
	if options.OIDC != nil {
		a.provider = &provider{config: options.OIDC}
	}
	return a
}

// Visitor is the identity of someone who shows no token.
func (a *Authority) Visitor() *Identity {
	visitor := &Identity{Grant: Grant{Scopes: []Scope{}, Systems: []string{}}}
	if a.publicRead {
		visitor.Scopes = []Scope{Read}
	}
	return visitor
}

// Identify returns who holds the token, or a Visitor if it is empty.
func (a *Authority) Identify(ctx context.Context, token string) (*Identity, error) {
	if token == "" {
		return a.Visitor(), nil
	}
	record, err := a.verify(ctx, token)
	if err != nil {
		return nil, err
	}
	return &Identity{Name: record.Name, Grant: record.Grant}, nil
}

func (a *Authority) verify(ctx context.Context, token string) (tokenRecord, error) {
	token = strings.TrimSpace(token)
	hash, id := digest(token), adminID
	if rest, ours := strings.CutPrefix(token, tokenPrefix); ours && !equal(hash, a.adminHash) {
		id, _, _ = strings.Cut(rest, "_")
	}
	return a.validToken(ctx, id, func(stored string) bool { return equal(stored, hash) })
}

// validToken returns the token with the id, if it is in force and its hash is proven.
func (a *Authority) validToken(ctx context.Context, id string, proven func(hash string) bool) (tokenRecord, error) {
	record, err := a.record(ctx, id)
	switch {
	case err != nil && !errors.Is(err, model.ErrNotFound):
		return tokenRecord{}, err
	case err != nil || !proven(record.Hash):
		return tokenRecord{}, ErrUnknownToken
	case !record.Expires.IsZero() && time.Now().After(record.Expires):
		return tokenRecord{}, model.Errorf(model.ErrUnauthorized, "the token %q expired at %s; ask an admin for a new one", record.Name, record.Expires.Format(time.RFC3339))
	}
	a.noteUse(ctx, id)
	return record, nil
}

func (a *Authority) record(ctx context.Context, id string) (tokenRecord, error) {
	switch {
	case id == adminID && a.adminHash != "":
		return adminRecord(a.adminHash), nil
	case id == adminID:
		return a.admin.Get(ctx, adminID)
	case !isTokenID(id):
		return tokenRecord{}, model.ErrNotFound
	}
	return a.tokens.Get(ctx, id)
}

// CreateToken issues a token. Its secret is returned this once, and not stored.
func (a *Authority) CreateToken(ctx context.Context, request TokenRequest, by string) (Token, string, error) {
	if err := request.check(); err != nil {
		return Token{}, "", err
	}
	token := Token{
		ID: randomHex(tokenIDBytes), Name: request.Name, Grant: request.Grant,
		Expires: request.Expires.UTC(), Created: time.Now().UTC().Truncate(time.Second), By: by,
	}
	token.Systems = append([]string{}, token.Systems...)
	secret := newSecret(token.ID)
	if err := a.tokens.Create(ctx, token.ID, tokenRecord{token, digest(secret)}); err != nil {
		return Token{}, "", err
	}
	return token, secret, nil
}

func (r TokenRequest) check() error {
	switch {
	case strings.TrimSpace(r.Name) == "" || len(r.Name) > maxNameBytes || strings.ContainsFunc(r.Name, unicode.IsControl):
		return invalid("a token needs a name of one line and at most %d bytes, such as nightly-ci", maxNameBytes)
	case r.Name == adminID:
		return invalid("the name admin is taken by the server's own token; choose another")
	case !r.Expires.IsZero() && r.Expires.Before(time.Now()):
		return invalid("the expiry %s is in the past; give a later one", r.Expires.Format(time.RFC3339))
	}
	return r.Grant.check()
}

// Tokens lists the issued tokens, oldest first.
func (a *Authority) Tokens(ctx context.Context) ([]Token, error) {
	records, err := a.tokens.All(ctx, "")
	tokens := make([]Token, len(records))
	for i, record := range records {
		tokens[i] = record.Token
	}
	slices.SortStableFunc(tokens, func(a, b Token) int { return a.Created.Compare(b.Created) })
	return tokens, cmp.Or(err, a.addLastUses(ctx, tokens))
}

// RevokeToken ends a token, and every sign-in that was made with it.
func (a *Authority) RevokeToken(ctx context.Context, id string) error {
	err := model.ErrNotFound
	if isTokenID(id) {
		err = a.tokens.Delete(ctx, id)
	}
	if errors.Is(err, model.ErrNotFound) {
		// The argument is not repeated: it may be a secret given by mistake.
		return model.Errorf(model.ErrNotFound, "no token has that id; benchline token list shows the ids")
	}
	return err
}

const tokenIDBytes = 6

func isTokenID(id string) bool {
	decoded, err := hex.DecodeString(id)
	return err == nil && len(decoded) == tokenIDBytes
}

func newSecret(id string) string { return tokenPrefix + id + "_" + randomHex(24) }

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // documented never to fail
	return hex.EncodeToString(random)
}

// digest needs no salt or stretching: the secrets that are stored are random and long.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
