package clean

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"sync"
)

var (
	layoutTags = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?(?:span|p|div|br)\b[^<>]{0,200}>`) })
	markdown   = strings.NewReplacer(`\#`, "#", `\_`, "_", `\[`, "[", `\]`, "]")
)

// isMarkedUp reports whether a line comes from a mail archive's HTML, or has been escaped for Markdown.
func isMarkedUp(text []byte) bool { return isHTML(text) || isEscaped(text) }

func isHTML(text []byte) bool {
	return literalLength(text, "&gt;", "<span ", "</span>", "<p>", "<div") > 0 || bytes.IndexByte(text, '&') >= 0 && bytes.Contains(text, []byte("&nbsp;"))
}

func isEscaped(text []byte) bool {
	return bytes.IndexByte(text, '\\') >= 0 && (fit(text, `\#`) > 0 || bytes.Contains(text, []byte(` \#`)))
}

// unmark returns the text that a marked-up line shows.
func unmark(text []byte) []byte {
	switch {
	case len(text) > 16<<10:
		return text
	case isHTML(text):
		return []byte(html.UnescapeString(layoutTags().ReplaceAllString(string(text), "")))
	case isEscaped(text):
		return []byte(markdown.Replace(string(text)))
	}
	return text
}
