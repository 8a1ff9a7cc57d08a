package model

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText reads a file that people wrote: UTF-8, or what its byte order mark says.
func DecodeText(file []byte) (string, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), file)
	if err != nil {
		return "", Errorf(ErrInvalid, "the file is not text (%w); save it as UTF-8", err)
	}
	return string(text), nil
}
