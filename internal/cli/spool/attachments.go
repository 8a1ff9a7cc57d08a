package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"benchline/internal/model"
)

// attachmentsFolder is hidden, so that no reader takes its files for runs.
const attachmentsFolder = ".attachments"

// Attach keeps the texts that a folder's runs name, each once.
func Attach(dir string, texts [][]byte) error {
	for _, text := range texts {
		path := filepath.Join(dir, attachmentsFolder, model.AttachmentID(text))
		if _, err := os.Stat(path); err == nil {
			continue
		}
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil {
			err = writeWhole(path, text)
		}
		// Another job may have written the same text meanwhile.
		if _, missing := os.Stat(path); missing != nil {
			return fmt.Errorf("write to the spool: %w", errors.Join(err, missing))
		}
	}
	return nil
}

// Attachment reads a text that the run at a path names. It is nil if the spool lacks it, or if it is damaged.
func Attachment(path, id string) []byte {
	text, err := os.ReadFile(filepath.Join(filepath.Dir(path), attachmentsFolder, id))
	if err != nil || model.AttachmentID(text) != id {
		return nil
	}
	return text
}

// RemoveAttachments deletes a folder's attachments once it holds no run.
func RemoveAttachments(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.HasSuffix(entry.Name(), Suffix) }) {
		return err
	}
	return os.RemoveAll(filepath.Join(dir, attachmentsFolder))
}
