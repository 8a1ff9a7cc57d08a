package pages

import (
	"benchline/internal/site/points"
)

// downloadPoints sends the values of the runs that the list of runs shows for the same parameters.
func (v *visit) downloadPoints() error {
	filter, err := v.runFilter()
	if err != nil {
		return err
	}
	header := v.c.Response().Header()
	header.Set("Content-Type", points.CSV.ContentType())
	header.Set("Content-Disposition", `attachment; filename="points.csv"`)
	if err = v.view.Export(v.ctx, v.c.Response(), filter, "", points.CSV); err != nil {
		header.Del("Content-Type")
		header.Del("Content-Disposition")
	}
	return err
}

func (v *visit) pointsLink() string {
	return v.link("/points.csv") + queryString(edited(v.query, []string{"cursor", ""}))
}
