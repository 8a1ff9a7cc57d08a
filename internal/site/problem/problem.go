package problem

import (
	"encoding/json"
	"net/http"
)

// ContentType is the content type of every error of the API.
const ContentType = "application/problem+json"

// Problem is an error as RFC 9457 words it.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

// New describes a refusal. The detail names its cause and its cure.
func New(status int, detail string) Problem {
	return Problem{http.StatusText(status), status, detail}
}

// Write sends a refusal.
func Write(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", ContentType)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="benchline"`)
	}
	AskToRetry(w.Header(), status)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(New(status, detail)) // the client may be gone
}
