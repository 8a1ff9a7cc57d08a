package server

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/plugins"
)

const scrapeTimeout = 3 * time.Second

// serverMetrics are the server's Prometheus metrics. None in the registry names a system, so any reader may see those.
type serverMetrics struct {
	site      *site.Site
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	parses    *prometheus.CounterVec
}

func newMetrics(site *site.Site, version string) *serverMetrics {
	m := &serverMetrics{
		site:     site,
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "benchline_http_requests_total", Help: "Requests answered.",
		}, []string{"method", "route", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "benchline_http_request_duration_seconds", Help: "Time taken to answer.",
		}, []string{"method", "route"}),
		parses: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "benchline_parses_total", Help: "Calls of a parser.",
		}, []string{"parser", "outcome"}),
	}
	m.registry.MustRegister(
		m.requests, m.durations, m.parses,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "benchline_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version},
		}, func() float64 { return 1 }),
		storeGauge("benchline_analysis_pending", "Tasks that wait for the background analysis.", site.Monitor.Pending),
		storeGauge("benchline_webhooks_pending", "Messages that wait to be delivered.", site.Notifier.Pending),
	)
	return m
}

// storeGauge reads NaN while the store does not answer.
func storeGauge(name, help string, read func(context.Context) (int, error)) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
		defer cancel()
		count, err := read(ctx)
		if err != nil {
			return math.NaN()
		}
		return float64(count)
	})
}

func (m *serverMetrics) handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		all := prometheus.Gatherers{m.registry, systemMetrics(r.Context(), m.site.ViewOf(r.Context()))}
		promhttp.HandlerFor(all, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}

func (m *serverMetrics) count(method, route string, status int, took time.Duration) {
	m.requests.WithLabelValues(knownMethod(method), route, strconv.Itoa(status)).Inc()
	m.durations.WithLabelValues(knownMethod(method), route).Observe(took.Seconds())
}

func (m *serverMetrics) countParse(parse plugins.Observation) {
	outcome := "ok"
	if parse.Err != nil {
		outcome = "error"
	}
	m.parses.WithLabelValues(parse.Parser.Name, outcome).Inc()
}

// knownMethod keeps clients from making up label values.
func knownMethod(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete:
		return method
	}
	return "other"
}

// systemMetrics reads, for one scrape, the metrics of the systems that the view may see.
// While the store does not answer, the count of runs is NaN and the rest are absent.
func systemMetrics(ctx context.Context, view *site.View) prometheus.Gatherer {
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
