package api_test

import (
	"net/url"
	"testing"

	"benchline/internal/test/testenv"
)

func TestAnUploadsTemplatesLabelItsTables(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		raw := "over rc\n" + string(testenv.OSULatency(1, 1)) + "over tcp\n" + string(testenv.OSULatency(1, 2))
		s.want(201, "POST /runs?from_text="+url.QueryEscape("over {label.net}"), raw)
		if series, runs := s.list("/series?label.net=tcp"), s.list("/runs?search=net=tcp"); len(series) != 1 || len(runs) != 1 {
			t.Errorf("got %v and %v", series, runs)
		}
		s.wantRefusal(400, "no key", "POST /runs?from_text="+url.QueryEscape("over {net}"), raw)
	})
}
