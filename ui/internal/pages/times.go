package pages

import (
	"maps"
	"net/url"
	"regexp"
	"strings"
	"time"

	"benchline/internal/model"
)

// printedTimes are the ways in which the pages write a time, always in UTC, each with the stretch that it stands for.
var printedTimes = []struct {
	layout string
	length time.Duration
}{
	{time.DateOnly, 24 * time.Hour}, {"2 Jan 2006", 24 * time.Hour}, {"2 Jan", 24 * time.Hour},
	{"2006-01-02 15:04", time.Minute}, {"2006-01-02T15:04", time.Minute}, {"2 Jan 2006 15:04", time.Minute}, {"2 Jan 15:04", time.Minute},
	{time.DateTime, time.Second}, {"2 Jan 15:04:05", time.Second}, {"2006-01-02T15:04:05", time.Second},
}

// readPeriod reads a time as the pages print it, or as the API takes it, and returns when it begins and ends.
// One without a year is the last such before latest. An empty text gives zero times.
func readPeriod(text string, latest time.Time) (start, end time.Time, err error) {
	if text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), "UTC")); text == "" {
		return start, end, nil
	}
	for _, printed := range printedTimes {
		if start, err = time.Parse(printed.layout, text); err != nil {
			continue
		}
		if start.Year() == 0 {
			if start = start.AddDate(latest.Year(), 0, 0); start.After(latest) {
				start = start.AddDate(-1, 0, 0)
			}
		}
		return start, start.Add(printed.length), nil
	}
	if start, err = model.ParseTime(text); err != nil {
		err = model.Errorf(model.ErrInvalid, "%.80q is not a time; write 2026-03-01 or 2026-03-01 14:30, in UTC", text)
	}
	return start, start, err
}

// exactTime respells a printed time as the API takes it. Anything else is left for the API's own error.
func exactTime(text string) string {
	if _, err := model.ParseTime(text); err == nil {
		return text
	}
	if start, _, err := readPeriod(text, time.Now()); err == nil && !start.IsZero() {
		return instant(start)
	}
	return text
}

var timeBound = regexp.MustCompile(`(^|,)\s*(since|until)\s*=[^,]*`)

// withPrintedTimes lets the selectors of an address hold times as the pages print them.
func withPrintedTimes(values url.Values) url.Values {
	exact := maps.Clone(values)
	for _, name := range []string{"where", "base", "head"} {
		if values.Has(name) {
			exact.Set(name, timeBound.ReplaceAllStringFunc(values.Get(name), func(term string) string {
				key, text, _ := strings.Cut(term, "=")
				return key + "=" + exactTime(text)
			}))
		}
	}
	return exact
}
