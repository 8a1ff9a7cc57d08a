package pages

import (
	"slices"

	"benchline/internal/model"
	"benchline/storage"
	"benchline/ui/internal/chart"
)

const (
	searchedFindings = 100
	relatedFindings  = 3
	newestRemarks    = 2
)

// findingCard is a finding in a list.
type findingCard struct {
	*model.Finding
	// Remarks are the notes that people left: the first, which often says what
	// to make of the finding, and the newest. HiddenRemarks counts those between.
	Remarks       []model.FindingEvent
	HiddenRemarks int
	Spark         *chart.Spark
}

func cardOf(finding *model.Finding) findingCard {
	remarks := slices.DeleteFunc(slices.Clone(finding.History), func(e model.FindingEvent) bool { return e.By == "" || e.Note == "" })
	hidden := max(len(remarks)-1-newestRemarks, 0)
	if hidden > 0 {
		remarks = slices.Delete(remarks, 1, 1+hidden)
	}
	return findingCard{Finding: finding, Remarks: remarks, HiddenRemarks: hidden}
}

// drawnCards gives each finding its small chart.
func (v *visit) drawnCards(findings []*model.Finding) []findingCard {
	cards := make([]findingCard, len(findings))
	for i, finding := range findings {
		cards[i] = cardOf(finding)
		cards[i].Spark = v.spark(finding)
	}
	return cards
}

// related picks, from a system's worst findings, those that bear on a page. Those
// that last are sought apart and come first, so that no heap of old ones hides them.
func (v *visit) related(system string, bears func(*model.Finding) bool) (related []*model.Finding, err error) {
	for _, states := range [][]model.FindingState{{model.Open, model.Acknowledged, model.Expected}, {model.FalseAlarm, model.Resolved}} {
		findings, _, err := v.view.Findings(v.ctx, storage.FindingFilter{System: system, States: states}, storage.Page{Limit: searchedFindings})
		if err != nil {
			return nil, err
		}
		related = append(related, slices.DeleteFunc(findings, func(f *model.Finding) bool { return isWithdrawn(f) || !bears(f) })...)
	}
	return related, nil
}

// relatedCards bring along what people noted of a change wherever that change is shown.
func relatedCards(related []*model.Finding) (cards []findingCard) {
	for _, finding := range related[:min(len(related), relatedFindings)] {
		cards = append(cards, cardOf(finding))
	}
	return cards
}

// isWithdrawn reports whether a finding was resolved with no recovery: the runs no longer show it.
func isWithdrawn(finding *model.Finding) bool {
	return finding.State == model.Resolved && len(finding.Series) > 0 && !finding.Series[0].Recovered
}
