package words

import (
	"strings"

	"benchline/internal/model"
)

// Explanation words a changed choice, as in "from 256 B to 2 KiB, eager copy-in copy-out became rendezvous".
func Explanation(axis *model.Axis, e model.Explanation) string {
	return Join(", ", Sizes(axis, e.From, e.To), e.Base+" became "+e.Head)
}

// Explanations words all that the sides of a band chose differently.
func Explanations(axis *model.Axis, b model.Band) string {
	var parts []string
	for _, e := range b.Explanations {
		parts = append(parts, Explanation(axis, e))
	}
	return Join("; ", parts...)
}

// ExplainedBand is Band, with its explanations.
func ExplainedBand(s *model.Series, b model.Band) string {
	return Join(": ", Band(s, b), Explanations(s.Axis, b))
}

// Setting words one side's value of a setting.
func Setting(value *string) string {
	switch {
	case value == nil:
		return "absent"
	case *value == "":
		return "empty"
	}
	return *value
}

// Origin says who set a setting and how near it is to the messages, as in "default, transport in use".
func Origin(c model.SettingChange) string {
	origin := "default"
	if c.Stated {
		origin = "stated"
	} else if strings.Contains(c.Setting, ".") {
		origin = "build"
	}
	return Join(", ", origin, map[model.Scope]string{model.InUse: "transport in use", model.Unused: "unused transport"}[c.Scope])
}

// ChoiceSizes words the range of a choice, as in "from 8 KiB".
func ChoiceSizes(c model.LibraryChoice) string {
	switch {
	case c.IsGlobal():
		return "at every size"
	case c.To == model.NoSize:
		return "from " + c.From.String()
	}
	return Sizes(nil, c.From, c.To)
}
