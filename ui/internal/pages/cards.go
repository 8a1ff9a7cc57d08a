package pages

import (
	"benchline/internal/model"
	"benchline/internal/site"
	"benchline/internal/site/monitor"
	"benchline/ui/internal/chart"
)

// findingCard is a finding in a list.
type findingCard struct {
	*model.Finding
	Remarks       []model.FindingEvent
	HiddenRemarks int
	Spark         *chart.Spark
}

func cardOf(finding *model.Finding) findingCard {
	card := findingCard{Finding: finding}
	card.Remarks, card.HiddenRemarks = site.Remarks(finding)
	return card
}

// Withdrawn tells a finding that the runs no longer show from one that recovered.
func (c findingCard) Withdrawn() bool { return monitor.IsWithdrawn(c.Finding) }

// drawnCards gives each finding its small chart.
func (v *visit) drawnCards(findings []*model.Finding) []findingCard {
	cards := make([]findingCard, len(findings))
	for i, finding := range findings {
		cards[i] = cardOf(finding)
		cards[i].Spark = v.spark(finding)
	}
	return cards
}

// relatedCards show people's notes on a change wherever that change is shown.
func relatedCards(related []*model.Finding) (cards []findingCard) {
	for _, finding := range related[:min(len(related), site.ShownFindings)] {
		cards = append(cards, cardOf(finding))
	}
	return cards
}
