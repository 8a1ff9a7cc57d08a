package inputs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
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

// stamp matches times as names hold them: 20260301, 2026-03-01_14-30-00, 20260301T143000Z.
var stamp = regexp.MustCompile(`^(\d{4})[-_./]?(\d\d)[-_./]?(\d\d)(?:[T_ .-]?(\d\d)[-_:.h]?(\d\d)(?:[-_:.m]?(\d\d))?(Z|[+-]\d\d:?\d\d)?)?$`)

// capturedTime reads the time that a capture starts with.
func capturedTime(text string, zone *time.Location) (time.Time, error) {
	const marks = `"',;[]()`
	fields := append(strings.Fields(text), "")
	for n := len(fields) - 1; n > 0; n-- {
		start, next := strings.Trim(strings.Join(fields[:n], " "), marks), strings.Trim(fields[n], marks)
		when, err := wholeTime(start, zone)
		if err != nil {
			continue
		}
		// The time package gives an abbreviation that the zone lacks a location of its own, at UTC.
		if name, offset := when.Zone(); when.Location() != zone && offset == 0 && name != "" && name != "UTC" {
			return inZone(when, name, zone)
		}
		if _, known := zoneHours[next]; known || slices.Contains(ambiguousZones, next) {
			// A time that states its offset is the same in any zone.
			clock, _ := wholeTime(start, time.UTC)
			if other, _ := wholeTime(start, time.FixedZone("", 3600)); !other.Equal(clock) {
				return inZone(clock, next, zone)
			}
		}
		return inRange(when)
	}
	return time.Time{}, model.Errorf(model.ErrInvalid, "{time} captures %.60q, which is not a time such as 2026-03-01, 20260301-1430 or what date prints; change the template", text)
}

// zoneHours holds the offsets of the abbreviations that have one usual meaning.
var zoneHours = map[string]int{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "AWST": 8, "JST": 9, "KST": 9,
	"AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}

var ambiguousZones = []string{"AST", "BST", "CST", "IST", "IDT"}

// inZone takes a clock's reading as one in the zone that an abbreviation names. The given zone's own come first.
func inZone(clock time.Time, abbreviation string, zone *time.Location) (time.Time, error) {
	const layout = "2006-01-02 15:04:05.999999999"
	if when, err := time.ParseInLocation(layout+" MST", clock.Format(layout)+" "+abbreviation, zone); err == nil && when.Location() == zone {
		return inRange(when)
	}
	hours, known := zoneHours[abbreviation]
	if !known {
		return time.Time{}, model.Errorf(model.ErrInvalid, "{time} captures a time in %s, which does not tell its zone; give that with --time-zone, such as America/Chicago or Asia/Shanghai", abbreviation)
	}
	return model.ParseTime(fmt.Sprintf("%s%+03d:00", clock.Format("2006-01-02T15:04:05.999999999"), hours))
}

func wholeTime(text string, zone *time.Location) (time.Time, error) {
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil && len(text) == len("1700000000") {
		return time.Unix(seconds, 0).UTC(), nil
	}
	if p := stamp.FindStringSubmatch(text); p != nil {
		text = fmt.Sprintf("%s-%s-%sT%s:%s:%s%s", p[1], p[2], p[3], cmp.Or(p[4], "00"), cmp.Or(p[5], "00"), cmp.Or(p[6], "00"), p[7])
	}
	// What date prints, in the usual locales.
	for _, layout := range []string{time.ANSIC, "Mon Jan 2 15:04:05 -07 2006", time.UnixDate, time.RFC1123Z, "Mon 2 Jan 15:04:05 MST 2006", "Mon 2 Jan 2006 15:04:05 MST", "Mon 2 Jan 2006 03:04:05 PM MST", "Mon Jan 2 03:04:05 PM MST 2006"} {
		if when, err := time.ParseInLocation(layout, text, zone); err == nil {
			return when, nil
		}
	}
	return (&timeReader{zone: zone}).read(text)
}
