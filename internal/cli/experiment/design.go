package experiment

import (
	"regexp"
	"slices"
	"strings"

	"benchline/internal/cli/collector"
	"benchline/internal/model"
	"benchline/internal/words"
)

// mostCombinations is far more than a job can launch, and stops a slip from filling the memory.
const mostCombinations = 1000

// Axis is one list of values to try.
type Axis struct {
	// Name is the key as typed, and so the placeholder. Key is the full key that records the value.
	Name, Key string
	Values    []string
}

// Design is a full factorial design: a command, and the lists of values to put into it.
type Design struct {
	Axes    []Axis
	Command []string
}

// variableName matches keys that are meant for the environment, such as UCX_TLS and OMPI_MCA_pml.
var variableName = regexp.MustCompile(`^[A-Z][A-Z0-9]*_\w+$`)

// ParseDesign reads lists of the form KEY=A,B,C.
func ParseDesign(lists, command []string) (Design, error) {
	s, combinations := Design{Command: command}, 1
	for _, list := range lists {
		axis, err := parseAxis(list)
		if err != nil {
			return s, err
		}
		combinations *= len(axis.Values)
		switch {
		case slices.ContainsFunc(s.Axes, func(other Axis) bool { return other.Key == axis.Key }):
			return s, model.Errorf(model.ErrInvalid, "--each names %s twice; give all its values in one list", axis.Name)
		case !s.mentions(axis) && !variableName.MatchString(axis.Name):
			return s, model.Errorf(model.ErrInvalid, "the command has no {%s}, so every value would launch the same; put it where the value belongs", axis.Name)
		case combinations > mostCombinations && len(lists) > 1:
			return s, model.Errorf(model.ErrInvalid, "--each gives over %d combinations; try fewer values", mostCombinations)
		}
		s.Axes = append(s.Axes, axis)
	}
	return s, nil
}

func parseAxis(list string) (axis Axis, err error) {
	name, values, _ := strings.Cut(list, "=")
	axis = Axis{Name: strings.TrimSpace(name), Values: model.SplitList(values)}
	if axis.Name == "" || len(axis.Values) == 0 {
		return axis, model.Errorf(model.ErrInvalid, "--each %q lists no values of a key; write it like --each ucx=1.15.0,1.16.0", list)
	}
	axis.Key = "label." + axis.Name
	if strings.Contains(axis.Name, ".") || words.IsComponent(model.CanonicalComponent(axis.Name)) {
		if axis.Key, err = model.SelectorKey(axis.Name); err != nil {
			return axis, model.Errorf(model.ErrInvalid, "--each cannot record %q; use a name without dots, stack.NAME, label.KEY or param.KEY", axis.Name)
		}
	}
	seen := map[string]bool{}
	for _, value := range axis.Values {
		if seen[value] {
			return axis, model.Errorf(model.ErrInvalid, "--each %s lists %s twice; keep one", axis.Name, value)
		}
		if err := new(model.Metadata).Set(axis.Key, value); err != nil {
			return axis, err
		}
		seen[value] = true
	}
	return axis, nil
}

func (a Axis) isVersion() bool { return strings.HasPrefix(a.Key, "stack.") }

// spellings lets {NAME} stand for {stack.NAME}.
func (a Axis) spellings() []string {
	if _, short, dotted := strings.Cut(a.Name, "."); dotted {
		return []string{a.Name, short}
	}
	return []string{a.Name}
}

func (s Design) mentions(axis Axis) bool {
	return !slices.Equal(s.Command, Fill(Design{Axes: []Axis{axis}}.placeholders([]string{""}), s.Command))
}

// Placeholders replaces each {name} with its value, and leaves the shell's ${name} alone.
func Placeholders(names, values []string) *strings.Replacer {
	var pairs []string
	for i, name := range names {
		pairs = append(pairs, "${"+name+"}", "${"+name+"}", "{"+name+"}", values[i])
	}
	return strings.NewReplacer(pairs...)
}

// Fill replaces the placeholders in each word of a command.
func Fill(placeholders *strings.Replacer, command []string) (filled []string) {
	for _, word := range command {
		filled = append(filled, placeholders.Replace(word))
	}
	return filled
}

func (s Design) placeholders(combination []string) *strings.Replacer {
	var names, values []string
	for i, axis := range s.Axes {
		for _, name := range axis.spellings() {
			names, values = append(names, name), append(values, combination[i])
		}
	}
	return Placeholders(names, values)
}

// Combinations lists every choice of one value from each axis.
func (s Design) Combinations() [][]string {
	all := [][]string{nil}
	for _, axis := range s.Axes {
		var longer [][]string
		for _, start := range all {
			for _, value := range axis.Values {
				longer = append(longer, append(slices.Clip(start), value))
			}
		}
		all = longer
	}
	return all
}

// Setup gives a combination's command. A variable that the command does not mention is set in its environment.
func (s Design) Setup(combination []string) Setup {
	setup := Setup{Command: collector.Command{Argv: Fill(s.placeholders(combination), s.Command)}, Stated: map[string]string{}}
	var terms []string
	for i, axis := range s.Axes {
		terms, setup.Stated[axis.Key] = append(terms, axis.Name+"="+combination[i]), combination[i]
		if !s.mentions(axis) {
			setup.Environ = append(setup.Environ, terms[i])
		}
	}
	if setup.Name = strings.Join(terms, " "); len(terms) == 1 {
		setup.Name = combination[0]
	}
	return setup
}
