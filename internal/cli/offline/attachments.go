package offline

import (
	"context"
	"strings"
	"sync"

	"benchline/internal/model"
)

// attached remembers what attachments say, so that the runs that name the same ones share it.
type attached struct {
	mutex sync.Mutex
	known map[string]*model.Internals
}

// Attach adds to a run what its attachments say. text returns one by its id, or nil.
func (r *Reader) Attach(ctx context.Context, run *model.Run, text func(id string) []byte) error {
	ids := model.AttachmentIDs(run.Info)
	if ids == nil {
		return nil
	}
	r.attached.mutex.Lock()
	defer r.attached.mutex.Unlock()
	key := strings.Join(ids, " ")
	sum := r.attached.known[key]
	if sum == nil {
		for _, id := range ids {
			if raw := text(id); raw != nil {
				read, err := r.Read(ctx, raw, model.Metadata{})
				if err != nil {
					return err
				}
				sum = sum.With(read.Internals)
			}
		}
		if r.attached.known == nil {
			r.attached.known = map[string]*model.Internals{}
		}
		r.attached.known[key] = sum
	}
	run.Internals = run.Internals.With(sum)
	return nil
}
