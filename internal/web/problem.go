package web

import (
	"encoding/json"
	"net/http"
)

// ProblemType is the content type of every error of the API.
const ProblemType = "application/problem+json"

// Problem is an error as RFC 9457 words it.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

// NewProblem describes a refusal. The detail names its cause and its cure.
func NewProblem(status int, detail string) Problem {
	return Problem{http.StatusText(status), status, detail}
}

// WriteProblem sends a refusal.
func WriteProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", ProblemType)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="benchline"`)
	}
	AskToRetry(w.Header(), status)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(NewProblem(status, detail)) // the client may be gone
}
