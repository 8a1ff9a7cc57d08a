package storage

import (
	"encoding/base64"

	"benchline/internal/model"
	"benchline/storage/internal/codec"
)

// Page asks for a part of a list. Each list returns the Cursor of its next
// page, or "" at the end. A cursor is a place in the list's order, so it stays
// good while items come and go, and on every server of the site.
type Page struct {
	// Limit is the most items to return; 0 means 100.
	Limit  int
	Cursor string
}

func (p Page) limit() int {
	const usual, most = 100, 1 << 20
	if p.Limit <= 0 {
		return usual
	}
	return min(p.Limit, most)
}

// place returns what the cursor was made from, or nil for the first page.
func (p Page) place(list string) ([]byte, error) {
	if p.Cursor == "" {
		return nil, nil
	}
	sealed, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	place, ok := codec.Unseal([]byte(list), sealed)
	if err != nil || !ok {
		return nil, errCursor
	}
	return place, nil
}

var errCursor = model.Errorf(model.ErrInvalid, `the cursor is not one of this list's; pass the last page's "next" unchanged, or leave the cursor out to start again`)

func cursorAt(list string, place []byte) string {
	return base64.RawURLEncoding.EncodeToString(codec.Seal([]byte(list), place))
}
