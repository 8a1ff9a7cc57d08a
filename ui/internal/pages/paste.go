package pages

import (
	"strings"

	"benchline/internal/model"
	"benchline/internal/report"
	"benchline/internal/site/query"
)

// mostPastedResults bounds the results of a paste, which has no address to page through.
const mostPastedResults = 60

// comparePaste judges the two variants in a pasted text, which is not stored.
func (v *visit) comparePaste() error {
	page := comparePage{Pasted: true}
	err := v.judgePaste(&page)
	if err != nil {
		v.refuse(inField(pastedField, "Pasted text", err))
	} else if v.form.Get("format") == "markdown" {
		return sendReport(v, report.FileName(page.Comparison, "markdown"), report.Write, page.Comparison, report.Options{Format: "markdown"})
	}
	if page.Comparison == nil {
		if page.Picker, err = v.picker(); err != nil {
			return err
		}
		return v.render("compare", "Compare", page)
	}
	shown, more := firstOf(describeVerdict(&page), mostPastedResults)
	v.addResults(&page, shown)
	for _, one := range page.Results {
		one.Pasted = true
	}
	page.BaseTitle, page.HeadTitle, page.MoreResults = page.Base, page.Head, more
	return v.render("compare", "Pasted text", page)
}

func (v *visit) judgePaste(page *comparePage) error {
	text := strings.ReplaceAll(v.form.Get(pastedField), "\r\n", "\n")
	if strings.TrimSpace(text) == "" {
		return model.Errorf(model.ErrInvalid, "it is empty; paste the output of both variants")
	}
	request, err := query.ParseWithoutSides(only(v.form, "threshold", "alpha"))
	if err != nil {
		return err
	}
	// A text box drops the last line end, which is no sign that the text was cut.
	comparison, warnings, err := v.view.ComparePaste(v.ctx, []byte(text+"\n"), request)
	page.Comparison = comparison
	page.Warnings, _ = firstOf(warnings, listedWarnings)
	return err
}
