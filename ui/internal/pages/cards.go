package pages

import (
	"slices"

	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/ui/internal/chart"
)

const (
	relatedFindings = 3
	newestRemarks   = 2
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
	remarks := site.Remarks(finding)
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

// related picks, from a system's worst findings, those that bear on a page.
func (v *visit) related(system string, bears func(*model.Finding) bool) ([]*model.Finding, error) {
	return v.view.RelatedFindings(v.ctx, system, bears)
}

// relatedCards bring along what people noted of a change wherever that change is shown.
func relatedCards(related []*model.Finding) (cards []findingCard) {
	for _, finding := range related[:min(len(related), relatedFindings)] {
		cards = append(cards, cardOf(finding))
	}
	return cards
}
