package inputs

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"benchline/internal/model"
)

// timeReader reads a column of times as spreadsheets rewrite them. It never
// guesses a zone, or which of 1/2/2026 is the month.
type timeReader struct {
	zone                 *time.Location
	dayFirst, monthFirst bool
}

var slashedDate = regexp.MustCompile(`^(\d\d?)[/-](\d\d?)[/-]\d\d`)

// learn looks for a date that shows the column's order.
func (t *timeReader) learn(text string) {
	if parts := slashedDate.FindStringSubmatch(text); parts != nil {
		first, _ := strconv.Atoi(parts[1])
		second, _ := strconv.Atoi(parts[2])
		t.dayFirst, t.monthFirst = t.dayFirst || first > 12, t.monthFirst || second > 12
	}
}

func (t *timeReader) read(text string) (time.Time, error) {
	if when, err := model.ParseTime(text); err == nil && (t.zone == nil || len(text) > len(time.DateOnly)) {
		return when, nil
	}
	dates := []string{"2006-1-2", "2006/1/2", "2.1.2006", "2.1.06", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006"}
	switch parts := slashedDate.FindStringSubmatch(text); {
	case parts == nil:
	case t.dayFirst == t.monthFirst && parts[1] != parts[2]:
		return time.Time{}, model.Errorf(model.ErrInvalid, "in %q either number could be the month; format the column as 2026-03-01 14:30:00", text)
	case t.dayFirst:
		dates = []string{"2/1/2006", "2/1/06", "2-1-2006"}
	default:
		dates = []string{"1/2/2006", "1/2/06", "1-2-2006"}
	}
	plain := strings.Join(strings.Fields(text), " ")
	for _, date := range dates {
		if when, err := time.ParseInLocation(date, plain, zoneOr(t.zone)); err == nil {
			return inRange(when)
		}
		for _, clock := range []string{" 15:04:05", " 15:04", "T15:04:05", "T15:04", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"Z07:00", " Z07:00", " Z0700", "Z07", " UTC"} {
				if when, err := time.Parse(date+clock+zone, plain); err == nil {
					return inRange(when)
				}
			}
			when, err := time.ParseInLocation(date+clock, plain, zoneOr(t.zone))
			if err == nil && t.zone == nil {
				return time.Time{}, model.Errorf(model.ErrInvalid, "%q has no time zone; give one with --time-zone, such as UTC or Europe/Berlin", text)
			} else if err == nil {
				return inRange(when)
			}
		}
	}
	return model.ParseTime(text)
}

func zoneOr(zone *time.Location) *time.Location {
	if zone == nil {
		return time.UTC
	}
	return zone
}

func inRange(when time.Time) (time.Time, error) {
	return model.ParseTime(when.Format(time.RFC3339Nano))
}
