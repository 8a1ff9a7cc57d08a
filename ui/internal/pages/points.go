package pages

import (
	"benchline/internal/site/points"
	"benchline/internal/words"
)

// downloadPoints sends the values of the runs that the list of runs shows for the same parameters.
func (v *visit) downloadPoints() error {
	filter, err := v.runFilter()
	if err != nil {
		return err
	}
	header := v.c.Response().Header()
	header.Set("Content-Type", points.CSV.ContentType())
	v.nameReply("attachment", words.FileName("csv", filter.System, filter.Benchmark, filter.Selector.String(), filter.Search, v.query.Get("status"), "points"))
	if err = v.view.Export(v.ctx, v.c.Response(), filter, "", points.CSV); err != nil {
		header.Del("Content-Type")
		header.Del("Content-Disposition")
	}
	return err
}

func (v *visit) pointsLink() string {
	return v.link("/points.csv") + queryString(edited(v.query, []string{"cursor", ""}))
}
