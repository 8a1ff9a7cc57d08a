package auth

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"benchline/internal/model"
)

const adminID = "admin"

// AdminTokenFile returns where the admin token is left in a data folder.
func AdminTokenFile(dir string) string { return filepath.Join(dir, "admin-token") }

func adminRecord(hash string) tokenRecord {
	return tokenRecord{Token{ID: adminID, Name: adminID, Grant: Grant{Scopes: []Scope{Admin}, Systems: []string{}}}, hash}
}

// EnsureAdmin makes an admin token and leaves it in dir, unless the site has one.
func (a *Authority) EnsureAdmin(ctx context.Context, dir string) error {
	if _, err := a.record(ctx, adminID); !errors.Is(err, model.ErrNotFound) {
		return err
	}
	err := issueAdmin(ctx, dir, a.admin.Create)
	if errors.Is(err, model.ErrConflict) {
		return nil // another server on the same database was first
	}
	return err
}

// ResetAdmin replaces the admin token, and leaves the new one in dir.
func (a *Authority) ResetAdmin(ctx context.Context, dir string) error {
	return issueAdmin(ctx, dir, a.admin.Put)
}

// issueAdmin writes the secret before it stores the hash, so that a folder that
// cannot be written never leaves a site with a token that nobody has.
func issueAdmin(ctx context.Context, dir string, store func(context.Context, string, tokenRecord) error) error {
	secret := newSecret(adminID)
	path, err := writePrivate(dir, secret+"\n")
	if err != nil {
		return fmt.Errorf("leaving the admin token in %s: %w; choose another --data, or set BENCHLINE_ADMIN_TOKEN", dir, err)
	}
	defer os.Remove(path)
	if err := store(ctx, adminID, adminRecord(digest(secret))); err != nil {
		return err
	}
	return os.Rename(path, AdminTokenFile(dir))
}

func writePrivate(dir, text string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, ".admin-token-*") // mode 0600
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Sync(), file.Close())
}
