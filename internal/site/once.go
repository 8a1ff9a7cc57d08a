package site

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"benchline/internal/model"
	"benchline/storage"
)

const (
	// requestLife is how long a request is known when it comes again.
	requestLife = 24 * time.Hour
	// secretLife is how long a repeat is given the secret that the request made.
	// A browser drops the answer to the first click of a double click.
	secretLife = 30 * time.Second
)

// ErrRepeated refuses a repeat that comes too late for its secret.
var ErrRepeated = model.Errorf(model.ErrConflict, "this form was sent before, so nothing more was made; what it made is in the list")

type sentRequest struct {
	Key  string    `json:"key"`
	Time time.Time `json:"time"`
	Done bool      `json:"done"`
	// Secret is sealed with the request's text, which is not stored.
	Secret []byte `json:"secret,omitempty"`
}

// Once makes a request idempotent: it is carried out unless any of the site's servers has done so.
// The request's text must hold a random idempotency key.
func (s *Site) Once(ctx context.Context, request string, carryOut func(context.Context) (secret string, err error)) (string, error) {
	key := sha256.Sum256([]byte(request))
	name := sha256.Sum256(key[:])
	block, _ := aes.NewCipher(key[:]) // The key's length is right.
	seal, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return "", err
	}
	records, sent := storage.RecordsOf[sentRequest](s.Store, "transient/forms"), sentRequest{Key: hex.EncodeToString(name[:]), Time: time.Now()}
	// A browser that leaves must not cut the work off from its record.
	lasting := context.WithoutCancel(ctx)
	for err = records.Create(lasting, sent.Key, sent); errors.Is(err, model.ErrConflict); err = records.Create(lasting, sent.Key, sent) {
		first, err := records.Get(ctx, sent.Key)
		switch {
		case errors.Is(err, model.ErrNotFound): // It has just failed.
		case err != nil || first.Done && first.Secret == nil:
			return "", err
		case time.Since(first.Time) > secretLife:
			return "", ErrRepeated
		case first.Done:
			secret, err := seal.Open(nil, nil, first.Secret, nil)
			return string(secret), err
		default:
			time.Sleep(50 * time.Millisecond)
		}
	}
	if err != nil {
		return "", err
	}
	secret, err := carryOut(lasting)
	if err != nil {
		_ = records.Delete(lasting, sent.Key) // The form comes back with a new key in any case.
		return "", err
	}
	if sent.Done = true; secret != "" {
		sent.Secret = seal.Seal(nil, nil, []byte(secret), nil)
	}
	// Failing here would lose the secret. A repeat is refused all the same.
	_ = records.Put(lasting, sent.Key, sent)
	others, _ := records.All(ctx, "")
	for _, other := range others {
		if time.Since(other.Time) > requestLife {
			_ = records.Delete(ctx, other.Key) // The next request tries again.
		}
	}
	return secret, nil
}
