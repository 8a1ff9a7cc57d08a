package query

import (
	"net/url"

	"benchline/analysis"
)

// ParseWithoutSides is ParseRequest for a comparison of files, which needs no head.
func ParseWithoutSides(values url.Values) (analysis.Request, error) { return parseRequest(values) }
