package lines

import "strings"

// Option is one of a program's options under which its figures mean something else.
type Option struct {
	// Param is what the option is stated as.
	Param string
	// Names are its spellings, parted by spaces.
	Names string
	// Default is the value that is left unsaid.
	Default string
	// IsSwitch is set if it takes no value.
	IsSwitch bool
}

// Value is the option's value in a command, or "" for its default and for a variable that the shell has yet to fill in.
func (o Option) Value(c Command) string {
	if len(c.Args) == 0 {
		return ""
	}
	names := strings.Fields(o.Names)
	if o.IsSwitch {
		return c.Switch(names...)
	}
	if value := c.Option(names...); value != o.Default && !strings.Contains(value, "$") {
		return value
	}
	return ""
}

// SumUp joins the values of options in a command.
func SumUp(c Command, options []Option) (sum string) {
	for _, o := range options {
		sum += "/" + o.Value(c)
	}
	return sum
}
