package query

import (
	"context"
	"errors"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
	"benchline/storage"
)

const rulesKey = "rules"

// Rules is the site's rules file. Its text is empty if the site has none.
type Rules struct {
	Text    string    `json:"text"`
	Updated time.Time `json:"updated,omitzero"`
	By      string    `json:"by,omitempty"`
	// Warnings name the rules that match no series. They are not stored.
	Warnings []string `json:"warnings,omitempty"`
}

// Rules returns the site's rules file, less what concerns only hidden systems.
func (s *Service) Rules(ctx context.Context) (Rules, error) {
	rules, err := s.rules.Get(ctx, rulesKey)
	if errors.Is(err, model.ErrNotFound) {
		return Rules{}, nil
	}
	if err != nil || len(s.systems) == 0 {
		return rules, err
	}
	parsed, err := analysis.ParseRules([]byte(rules.Text))
	if err == nil {
		rules.Text, err = parsed.For(s.systems)
	}
	return rules, err
}

// CheckedRules is Rules with its warnings.
func (s *Service) CheckedRules(ctx context.Context) (Rules, error) {
	rules, err := s.Rules(ctx)
	if err != nil || rules.Text == "" {
		return rules, err
	}
	parsed, err := analysis.ParseRules([]byte(rules.Text))
	if err != nil {
		return rules, err
	}
	series, err := s.series(ctx, storage.SeriesFilter{})
	rules.Warnings = parsed.Unmatched(series)
	return rules, err
}

// SetRules checks and stores the site's rules file. Empty text clears it.
func (s *Service) SetRules(ctx context.Context, file []byte, by string) (Rules, error) {
	text := model.DecodeText(file)
	if text != "" {
		if _, err := analysis.ParseRules([]byte(text)); err != nil {
			return Rules{}, err
		}
	}
	if err := s.rules.Put(ctx, rulesKey, Rules{Text: text, Updated: time.Now().UTC().Truncate(time.Second), By: by}); err != nil {
		return Rules{}, err
	}
	return s.CheckedRules(ctx)
}

// Options returns the site's settings for the analysis.
func (s *Service) Options(ctx context.Context) (analysis.Options, error) {
	options := analysis.Options{MainLine: s.mainLine}
	rules, err := s.Rules(ctx)
	if err == nil && rules.Text != "" {
		options.Rules, err = analysis.ParseRules([]byte(rules.Text))
	}
	return options, err
}
