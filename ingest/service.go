// Package ingest turns raw bytes into stored runs. A Reader cleans and parses
// them; a Service stores the result, corrects it, and manages the plugins.
package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"benchline/internal/model"
	"benchline/plugins"
	"benchline/storage"
)

const (
	rememberedSeries = 8192
	maxNotes         = 5
)

// ServiceOptions configure a Service.
type ServiceOptions struct {
	Store *storage.Store
	Host  *plugins.Host
	// Limits default to those of the manual.
	Limits model.Limits
	Logger *slog.Logger
	// MainLine tells the runs of branches, which do not say what older runs had.
	MainLine model.MainLine
}

// Service turns uploads into stored runs, and keeps those runs in step with
// corrections and with the installed parsers.
type Service struct {
	store       *storage.Store
	limits      model.Limits
	logger      *slog.Logger
	mainLine    model.MainLine
	library     *library
	history     *history
	knownSeries *lru.Cache[string, struct{}]
}

// Receipt is the answer to an upload.
type Receipt struct {
	*model.Run
	// Created is false if the same upload was stored before.
	Created bool `json:"-"`
	// Notes say what the uploader may not expect, such as a label that starts a new series.
	Notes []string `json:"notes"`
}

// NewService makes a Service, with the built-in parsers ready.
func NewService(ctx context.Context, options ServiceOptions) (*Service, error) {
	s := &Service{store: options.Store, limits: cmp.Or(options.Limits, model.DefaultLimits()), logger: cmp.Or(options.Logger, slog.Default())}
	s.history, s.mainLine = newHistory(s.store), options.MainLine
	var err error
	if s.knownSeries, err = lru.New[string, struct{}](rememberedSeries); err != nil {
		return nil, err
	}
	if s.library, err = newLibrary(ctx, options.Host, s.store, s.limits.Points, s.logger); err != nil {
		return nil, err
	}
	return s, nil
}

// Upload parses raw output and stores it, whatever its status. It returns once the run is durable.
func (s *Service) Upload(ctx context.Context, raw []byte, stated model.Metadata) (*Receipt, error) {
	if len(raw) == 0 && stated.ExitCode == 0 {
		return nil, model.Errorf(model.ErrInvalid, "the upload is empty; send the benchmark's output, as with curl --data-binary @FILE, or give exit_code if it died without any")
	}
	run, err := s.Preview(ctx, raw, stated, nil)
	if err != nil {
		return nil, err
	}
	run.Received = now()
	if run.Time.IsZero() {
		run.Time = run.Received
	}
	notes, err := s.notes(ctx, run)
	if err != nil {
		return nil, err
	}
	short, err := s.history.examine(ctx, run, raw)
	defer s.history.forget(run)
	if err != nil {
		return nil, err
	}
	stored, created, err := s.store.AddRun(ctx, run, raw)
	if err != nil {
		return nil, err
	}
	if len(stored.Tables) > 0 {
		stored.End = run.End
	}
	moves, hasMoved, err := s.reconcile(ctx, stored)
	if hasMoved && err == nil {
		if stored, err = s.store.Run(ctx, run.ID); err == nil {
			notes, err = s.notes(ctx, stored)
		}
	}
	if err != nil {
		return nil, err
	}
	return &Receipt{stored, created, append(append(notes, moves...), short...)}, nil
}

// Preview reads raw output as Upload would, and stores nothing. If wasm is not
// empty, its parsers are tried as if they were installed.
func (s *Service) Preview(ctx context.Context, raw []byte, stated model.Metadata, wasm []byte) (*model.Run, error) {
	if int64(len(raw)) > s.limits.UploadBytes {
		return nil, model.Errorf(model.ErrTooLarge, "the upload is larger than the limit of %s; split it, or raise --max-upload", model.Size(s.limits.UploadBytes))
	}
	if err := s.limits.CheckMetadata(stated); err != nil {
		return nil, err
	}
	return s.readImputed(ctx, raw, stated, func(m model.Metadata) (*model.Run, error) { return s.library.read(ctx, raw, m, wasm) })
}

func (s *Service) notes(ctx context.Context, run *model.Run) ([]string, error) {
	notes := []string{}
	if run.Timing().IsAhead() {
		notes = append(notes, fmt.Sprintf("the run's time, %s, is in the future, so it counts as run when it was uploaded; check the clock of the machine that stated it", run.Time.Format(time.RFC3339)))
	}
	for _, component := range slices.Sorted(maps.Keys(run.Stated.Stack)) {
		// In a query, the + of 1.8.1+git reads as a space.
		if version := run.Stated.Stack[component]; strings.Contains(version, " ") && len(notes) < maxNotes {
			notes = append(notes, fmt.Sprintf("the version of %s, %q, has a space; if a + was meant, write it as %%2B in the address", component, version))
		}
	}
	for _, curve := range run.Curves() {
		if !curve.Series.Headline || len(notes) >= maxNotes || s.knownSeries.Contains(curve.Series.ID) {
			continue
		}
		note, err := s.newSeriesNote(ctx, curve.Series)
		if err != nil {
			return nil, err
		}
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes, nil
}

// newSeriesNote speaks up when labels alone keep a run from an existing series.
func (s *Service) newSeriesNote(ctx context.Context, series *model.Series) (string, error) {
	_, err := s.store.Series(ctx, series.ID)
	if err == nil {
		s.knownSeries.Add(series.ID, struct{}{})
	}
	if !errors.Is(err, model.ErrNotFound) {
		return "", err
	}
	filter := storage.SeriesFilter{System: series.System, Benchmark: series.Benchmark, Metric: series.Metric}
	siblings, _, err := s.store.ListSeries(ctx, filter, storage.Page{})
	var nearest []string
	for _, sibling := range siblings {
		differences := labelDifferences(sibling.Labels, series.Labels)
		if len(differences) > 0 && maps.Equal(sibling.Params, series.Params) && (nearest == nil || len(differences) < len(nearest)) {
			nearest = differences
		}
	}
	if nearest == nil {
		return "", err
	}
	return fmt.Sprintf("this run starts a new %s series, which has no history to compare with: %s", series.Benchmark, strings.Join(nearest, "; ")), nil
}

func labelDifferences(old, current map[string]string) []string {
	var differences []string
	for _, key := range slices.Sorted(maps.Keys(current)) {
		switch was, had := old[key]; {
		case !had:
			differences = append(differences, fmt.Sprintf("label %s=%s is new", key, current[key]))
		case was != current[key]:
			differences = append(differences, fmt.Sprintf("it has label %s=%s, where the nearest series has %s", key, current[key], was))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		if _, has := current[key]; !has {
			differences = append(differences, fmt.Sprintf("it lacks label %s=%s, which the nearest series has", key, old[key]))
		}
	}
	return differences
}

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
