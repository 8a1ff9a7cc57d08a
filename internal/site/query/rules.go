package query

import (
	"context"
	"errors"
	"time"

	"benchline/analysis"
	"benchline/internal/model"
)

const rulesKey = "rules"

// Rules is the site's rules file. Its text is empty if the site has none.
type Rules struct {
	Text    string    `json:"text"`
	Updated time.Time `json:"updated,omitzero"`
	By      string    `json:"by,omitempty"`
}

// Rules returns the site's rules file.
func (s *Service) Rules(ctx context.Context) (Rules, error) {
	rules, err := s.rules.Get(ctx, rulesKey)
	if errors.Is(err, model.ErrNotFound) {
		return Rules{}, nil
	}
	return rules, err
}

// SetRules checks and stores the site's rules file. Empty text clears it.
func (s *Service) SetRules(ctx context.Context, file []byte, by string) (Rules, error) {
	text, err := model.DecodeText(file)
	if err != nil {
		return Rules{}, err
	}
	if text != "" {
		if _, err := analysis.ParseRules([]byte(text)); err != nil {
			return Rules{}, err
		}
	}
	rules := Rules{text, time.Now().UTC().Truncate(time.Second), by}
	return rules, s.rules.Put(ctx, rulesKey, rules)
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
