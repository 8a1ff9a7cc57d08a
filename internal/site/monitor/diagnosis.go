package monitor

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"benchline/internal/model"
	"benchline/storage"
)

const (
	longestReport = 1 << 20
	// longestDiagnosis bounds what every list of findings carries.
	longestDiagnosis = 32 << 10
)

func (m *Monitor) reports() storage.Records[string] {
	return storage.RecordsOf[string](m.store, "diagnosis reports")
}

// Diagnose attaches a Markdown report of explain to a finding, in the place of any earlier one.
func (m *Monitor) Diagnose(ctx context.Context, id, by, markdown string) (*model.Finding, error) {
	if len(markdown) > longestReport {
		return nil, model.Errorf(model.ErrTooLarge, "the report is larger than the limit of %s; write it without --all", model.Size(longestReport))
	}
	if !utf8.ValidString(markdown) || strings.ContainsRune(markdown, 0) {
		return nil, model.Errorf(model.ErrInvalid, "the report is not text; save it in UTF-8")
	}
	diagnosis, err := model.DiagnosisIn(markdown, longestDiagnosis)
	if err != nil {
		return nil, err
	}
	if diagnosis.Outcome == model.NoSlowdown {
		return nil, model.Errorf(model.ErrInvalid, "the report found no slowdown, so it explains none; add a note to the finding instead")
	}
	diagnosis.By, diagnosis.Time = by, m.now().UTC().Truncate(time.Microsecond)
	for {
		finding, err := m.store.Finding(ctx, id)
		if err != nil {
			return nil, err
		}
		if err := m.reports().Put(ctx, id, markdown); err != nil {
			return nil, err
		}
		finding.Diagnosis, finding.Updated = diagnosis, diagnosis.Time
		if err := m.store.SaveFinding(ctx, finding); !errors.Is(err, model.ErrConflict) {
			return finding, err
		}
	}
}

// DiagnosisReport returns the Markdown that was attached to a finding.
func (m *Monitor) DiagnosisReport(ctx context.Context, id string) (string, error) {
	return m.reports().Get(ctx, id)
}
