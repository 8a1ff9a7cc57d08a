package pages

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"benchline/internal/model"
)

const (
	rememberedForms = 4096
	// secretLife is how long a repeat of a form is shown the secret that the form made.
	// A browser drops the answer to the first click of a double click.
	secretLife = 30 * time.Second
)

// sentForms remembers the forms that made something, by their idempotency key and content.
type sentForms = lru.Cache[[sha256.Size]byte, *sentForm]

type sentForm struct {
	mutex  sync.Mutex
	done   bool
	secret string
}

// once carries out a form, unless this very form was carried out before.
// A late repeat of one that made a secret is refused, since the secret is gone.
func (v *visit) once(carryOut func(context.Context) (secret string, err error)) (string, error) {
	if v.form.Get("once") == "" {
		return carryOut(v.ctx)
	}
	key, sent := sha256.Sum256([]byte(v.c.Request().URL.Path+"?"+v.form.Encode())), &sentForm{}
	if earlier, known, _ := v.sent.PeekOrAdd(key, sent); known {
		sent = earlier
	}
	sent.mutex.Lock()
	defer sent.mutex.Unlock()
	if sent.done && sent.secret == forgotten {
		clear(v.form)
		return "", model.Errorf(model.ErrConflict, "this form was sent before, so nothing more was made; what it made is in the list")
	}
	if sent.done {
		return sent.secret, nil
	}
	secret, err := carryOut(context.WithoutCancel(v.ctx))
	if sent.done, sent.secret = err == nil, secret; secret != "" {
		time.AfterFunc(secretLife, sent.forget)
	}
	return secret, err
}

const forgotten = "forgotten"

func (s *sentForm) forget() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.secret = forgotten
}
