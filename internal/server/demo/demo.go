// Package demo fills a site with real measurements across versions of UCX and
// Open MPI, and with the simulated history of an InfiniBand cluster.
package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"benchline/internal/model"
	"benchline/internal/server/demo/measured"
	"benchline/internal/site"
	"benchline/internal/site/monitor"
	"benchline/storage"
)

// Banner tells a visitor what the demo's data is.
const Banner = "This is a demo, and nothing here is kept. The runs of " + measured.System + " are real measurements; those of " + SimulatedSystem + " are simulated."

const warmUpCaveat = "This slowdown is a warm-up cost, not a steady-state regression in UCX. " +
	"These launches were short (200 iterations for latency); with 10,000 iterations the slowdown was gone."

const shortLaunchCaveat = "These launches were short, and this was not measured again with many iterations, so it may be a warm-up cost."

var releaseNotes = []model.ReleaseNote{
	{Component: "ucx", Version: "1.16.0", Text: "A note from the demo, not from UCX's makers. " + warmUpCaveat},
	{Component: "simfabric", Version: slowVersion, Text: "- Update to 2.4.0 (simulated)\n  - Choose the rendezvous threshold from a cost model\n  - Support two more adapters"},
	{Component: "simfabric", Version: fixedVersion, Text: "- Update to 2.4.1 (simulated)\n  - Restore the rendezvous threshold of 16 KiB"},
}

// uploaders is enough for the store to commit uploads in groups.
const uploaders = 16

// Load uploads the demo's runs to an empty site and waits for their findings.
// The site's background work should start afterwards, so that it sees the data whole.
func Load(ctx context.Context, s *site.Site) error {
	uploads, err := measured.Uploads()
	if err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(uploaders)
	for _, upload := range append(uploads, Simulated(time.Now())...) {
		group.Go(func() error {
			_, err := s.Ingest.Upload(groupCtx, upload.Raw, upload.Stated)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("load the demo's runs: %w", err)
	}
	for _, note := range releaseNotes {
		if err := s.Notes.Put(ctx, note); err != nil {
			return err
		}
	}
	if err := s.Monitor.Drain(ctx); err != nil {
		return fmt.Errorf("analyse the demo's runs: %w", err)
	}
	return addCaveats(ctx, s)
}

// addCaveats tells visitors how far the measured findings can be trusted, and gives the main one its cause.
func addCaveats(ctx context.Context, s *site.Site) error {
	findings, _, err := s.Store.Findings(ctx, storage.FindingFilter{System: measured.System}, storage.Page{})
	if err != nil {
		return err
	}
	missed := errors.New("the analysis missed the slowdown from UCX 1.15.0 to 1.16.0 in the demo's runs; please report this as a bug")
	for _, finding := range findings {
		note := shortLaunchCaveat
		if slices.Contains(finding.Versions, model.VersionChange{Component: "ucx", From: "1.15.0", To: "1.16.0"}) {
			note, missed = warmUpCaveat+" Its cause was proved later on the same machine, with a small ping-pong in C in the place of OSU.", nil
			if _, err := s.Monitor.Diagnose(ctx, finding.ID, "demo", measured.Diagnosis); err != nil {
				return err
			}
		}
		if _, err := s.Monitor.Triage(ctx, finding.ID, monitor.Triage{By: "demo", Note: note}); err != nil {
			return err
		}
	}
	return missed
}
