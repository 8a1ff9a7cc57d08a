package server

import (
	"context"
	"math"

	"github.com/prometheus/client_golang/prometheus"

	"benchline/internal/model"
	"benchline/internal/site"
)

// systemMeters reads, for one scrape, the metrics of the systems that the view may see.
// While the store does not answer, the count of runs is NaN and the rest are absent.
func systemMeters(ctx context.Context, view *site.View) prometheus.Gatherer {
	runs := prometheus.NewGauge(prometheus.GaugeOpts{Name: "benchline_runs", Help: "Stored runs."})
	findings := prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "benchline_findings_open", Help: "Findings in the state open.",
	}, []string{"system", "kind"})
	uploads := prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "benchline_last_upload_timestamp_seconds", Help: "When the system's latest run arrived.",
	}, []string{"system"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(runs, findings, uploads)

	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	systems, err := view.ListSystems(ctx)
	if err != nil {
		runs.Set(math.NaN())
		return registry
	}
	open, err := view.OpenFindings(ctx)
	for _, system := range systems {
		runs.Add(float64(system.Runs))
		uploads.WithLabelValues(system.Name).Set(float64(system.LastReceived.Unix()))
		if err != nil {
			continue
		}
		for _, kind := range model.FindingKinds() {
			findings.WithLabelValues(system.Name, string(kind)).Set(float64(open[system.Name][kind]))
		}
	}
	return registry
}
