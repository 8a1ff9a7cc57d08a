// Package assets serves the script, style sheet and icon that are built into
// the binary. `npm run build` in ui remakes the first two from ui/src.
package assets

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"net/http"
	"strings"
	"sync"
	"time"
)

//go:embed static
var static embed.FS

type asset struct {
	contentType string
	plain       []byte
	gzipped     []byte
	hash        string
}

// The types are given here because the system's table may be missing or wrong.
var load = sync.OnceValue(func() map[string]asset {
	assets := map[string]asset{}
	for name, contentType := range map[string]string{
		"main.js":           "text/javascript; charset=utf-8",
		"main.css":          "text/css; charset=utf-8",
		"icon.svg":          "image/svg+xml",
		"uplot-license.txt": "text/plain; charset=utf-8",
	} {
		plain, err := static.ReadFile("static/" + name)
		if err != nil {
			panic(err)
		}
		var gzipped bytes.Buffer
		writer := gzip.NewWriter(&gzipped)
		_, _ = writer.Write(plain) // A buffer cannot fail.
		_ = writer.Close()
		sum := sha256.Sum256(plain)
		assets[name] = asset{contentType, plain, gzipped.Bytes(), hex.EncodeToString(sum[:6])}
	}
	return assets
})

// Path is an asset's address below the site's root. It changes with the content.
func Path(name string) string { return "/assets/" + name + "?v=" + load()[name].hash }

// Serve answers with the named asset, and reports whether there is one.
func Serve(w http.ResponseWriter, r *http.Request, name string) bool {
	file, ok := load()[name]
	if !ok {
		return false
	}
	header, body := w.Header(), file.plain
	header.Set("Content-Type", file.contentType)
	header.Set("Vary", "Accept-Encoding")
	header.Set("Cache-Control", "no-cache")
	if r.URL.Query().Get("v") == file.hash {
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		header.Set("Content-Encoding", "gzip")
		body = file.gzipped
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(body))
	return true
}
