package auth

import (
	"context"
	"time"
)

// usePrecision keeps a busy token from costing a write for each request.
const usePrecision = time.Minute

// tokenUse is kept apart from its token, so that noting a use cannot bring a revoked token back.
type tokenUse struct {
	Token string    `json:"token"`
	Time  time.Time `json:"time"`
}

// noteUse is best effort: a store that is full must still let a token read.
func (a *Authority) noteUse(ctx context.Context, id string) {
	now := time.Now().UTC().Truncate(usePrecision)
	if noted, _ := a.notedUses.Swap(id, now); id != adminID && noted != now {
		_ = a.uses.Put(ctx, id, tokenUse{id, now})
	}
}

func (a *Authority) addLastUses(ctx context.Context, tokens []Token) error {
	uses, err := a.uses.All(ctx, "")
	last := map[string]time.Time{}
	for _, use := range uses {
		last[use.Token] = use.Time
	}
	for i := range tokens {
		tokens[i].LastUsed = last[tokens[i].ID]
	}
	return err
}
