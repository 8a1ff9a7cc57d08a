package storage

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"

	"benchline/internal/model"
	"benchline/storage/internal/backend"
)

const attachmentsKind = "attachments"

// attachment is a text that many runs name, with what was read from it.
type attachment struct {
	Text      string           `json:"text"`
	Internals *model.Internals `json:"internals"`
}

// PutAttachment stores a text under its model.AttachmentID.
func (s *Store) PutAttachment(ctx context.Context, text []byte, internals *model.Internals) error {
	return RecordsOf[attachment](s, attachmentsKind).Put(ctx, model.AttachmentID(text), attachment{string(text), internals})
}

// Internals returns what a run's own text and its attachments say of its libraries, or nil.
func (s *Store) Internals(ctx context.Context, run *model.Run) (*model.Internals, error) {
	return s.contexts.withAttachments(ctx, run.Internals, model.AttachmentIDs(run.Info))
}

// addInternals replaces each context that refers to choices or settings by a copy that has them.
func (c *contextCache) addInternals(ctx context.Context, contexts map[backend.ContextID]*model.Context) error {
	sums := map[string]*model.Internals{}
	for id, stored := range contexts {
		attachments := model.AttachmentIDs(stored.Info)
		if stored.InternalsID == "" && attachments == nil {
			continue
		}
		key := stored.InternalsID + "/" + strings.Join(attachments, "/")
		if _, known := sums[key]; !known {
			own, err := c.ownInternals(ctx, stored.InternalsID)
			if err == nil {
				sums[key], err = c.withAttachments(ctx, own, attachments)
			}
			if err != nil {
				return err
			}
		}
		whole := *stored
		whole.Internals, contexts[id] = sums[key], &whole
	}
	return nil
}

// withAttachments passes over one that is missing, as it may come after its runs.
func (c *contextCache) withAttachments(ctx context.Context, sum *model.Internals, ids []string) (*model.Internals, error) {
	for _, id := range ids {
		internals, cached := c.shared.Get(id)
		if !cached {
			found, err := Records[struct{ Internals *model.Internals }]{c.db, attachmentsKind}.Get(ctx, id)
			if errors.Is(err, model.ErrNotFound) {
				continue
			} else if err != nil {
				return nil, err
			}
			internals = found.Internals
			c.shared.Add(id, internals)
		}
		sum = sum.With(internals)
	}
	return sum, nil
}

func (c *contextCache) ownInternals(ctx context.Context, name string) (*model.Internals, error) {
	if internals, cached := c.shared.Get(name); cached || name == "" {
		return internals, nil
	}
	var id backend.ContextID
	if decoded, err := hex.DecodeString(name); err != nil || copy(id[:], decoded) != len(id) {
		return nil, backend.Damaged("%.40q is not the id of a context", name)
	}
	stored, err := c.db.Contexts(ctx, []backend.ContextID{id})
	if err != nil {
		return nil, err
	}
	text, err := backend.Decompress(stored[id], "the choices and settings of a run")
	if err != nil {
		return nil, err
	}
	internals := new(model.Internals)
	if backend.ContextIDOf(text) != id || json.Unmarshal(text, internals) != nil {
		return nil, backend.Damaged("context %x is malformed", id)
	}
	c.shared.Add(name, internals)
	return internals, nil
}
