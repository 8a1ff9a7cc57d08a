package api_test

import (
	"bytes"
	"encoding/csv"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"benchline/internal/model"
	"benchline/internal/test/testenv"
)

// rows returns an export's rows by the names of their columns.
func (s *site) rows(query string) (rows []map[string]string) {
	s.t.Helper()
	records, err := csv.NewReader(bytes.NewReader(s.want(200, "GET /points?"+query, "").Body)).ReadAll()
	if err != nil {
		s.t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestTheExportHoldsEachValueOnceAndOnlyWhatWasAskedFor(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		const formula, bandwidth = "=1+1;@x,\"y\"\u202e", "# OSU MPI Bandwidth Test v7.0\n# Size Bandwidth (MB/s)\n8 5.00\n"
		run := testenv.JSON[model.Run](t, s.want(201, "POST /runs?system=a&stack.ucx=1.9.0&label.note="+url.QueryEscape(formula), string(testenv.OSULatency(1, 1))+bandwidth))
		s.want(200, "POST /runs/"+s.field("id", 201, "POST /runs?system=b&label.secret=1", bandwidth)+"/exclude", "")

		measured, rows := run.Tables[0].Metrics[0].Points, s.rows("benchmark=osu_latency")
		if len(rows) != len(measured) {
			t.Fatalf("%d rows for %d values", len(rows), len(measured))
		}
		for i, row := range rows {
			value, _ := strconv.ParseFloat(row["value"], 64)
			if value != measured[i].Value || row["size"] != measured[i].Size.Number() || row["run"] != run.ID || row["unit"] != "us" ||
				row["stack.ucx"] != "1.9.0" || row["label.note"] != "'=1+1;'@x,\"y\"\ufffd" {
				t.Fatalf("%v is exported as %v", measured[i], row)
			}
		}
		for query, want := range map[string]int{"": len(measured) + 2, "excluded=false": len(measured) + 1, "metric=bandwidth": 2, "stack.ucx=2": 0} {
			if got := len(s.rows(query)); got != want {
				t.Errorf("%q gives %d rows, want %d", query, got, want)
			}
		}
		if row := s.rows("system=b")[0]; row["excluded"] != "true" || row["value"] != "5.0" {
			t.Errorf("the excluded run is %v", row)
		}
		line := testenv.JSON[map[string]any](t, s.want(200, "GET /points?format=jsonl&system=a&benchmark=osu_bw", ""))
		if line["label.note"] != formula || line["size"] != 8.0 || line["headline"] != true {
			t.Errorf("the line is %v", line)
		}
		s.wantRefusal(400, "csv or jsonl", "GET /points?format=html", "")
		for _, systems := range []string{`["a"]`, `["a", "c"]`} {
			limited := s.as(`"scopes": ["read"], "systems": ` + systems)
			limited.want(403, "GET /points?system=b", "")
			if text := string(limited.want(200, "GET /points", "").Body); strings.Contains(text, "secret") || !strings.Contains(text, run.ID) {
				t.Errorf("a token for %s gets %.300s", systems, text)
			}
		}
	})
}

func TestMetricsCountTheFindingsAndUploadsOfTheTokensSystems(t *testing.T) {
	onEachStore(t, nil, func(t *testing.T, s *site) {
		s.uploadRegression("classified")
		run := testenv.JSON[model.Run](t, s.want(200, "GET /runs/"+s.uploadRegression("open"), ""))
		if err := s.server.Site().Monitor.Drain(t.Context()); err != nil {
			t.Fatal(err)
		}
		limited := s.as(`"scopes": ["read"], "systems": ["open"]`)
		shows := func(to *site, lines ...string) string {
			metrics := string(to.want(200, "GET /metrics", "").Body)
			for _, line := range lines {
				if !strings.Contains(metrics, "\nbenchline_"+line+"\n") {
					t.Errorf("the metrics lack %s", line)
				}
			}
			return metrics
		}
		shows(s, "runs 40", `findings_open{kind="regression",system="classified"} 1`)
		arrival := `last_upload_timestamp_seconds{system="open"} ` + strconv.FormatFloat(float64(run.Received.Unix()), 'g', -1, 64)
		if strings.Contains(shows(limited, "runs 20", `findings_open{kind="regression",system="open"} 1`, arrival), "classified") {
			t.Error("the metrics name the other system")
		}
		s.want(200, "PATCH /findings/"+s.list("/findings?system=open&kind=regression")[0]["id"].(string), `{"state": "expected"}`)
		shows(limited, `findings_open{kind="regression",system="open"} 0`)
	})
}
