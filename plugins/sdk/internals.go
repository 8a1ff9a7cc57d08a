package sdk

// Choice is what a library uses for a range of sizes. Where two sides chose
// differently at the sizes of a band, the band says so.
type Choice struct {
	// Kind is what was chosen, such as "protocol" or "algorithm".
	Kind string
	// Subject is the operation that it is for, such as "allreduce". Empty means any.
	Subject string
	// From and To are both included. To is NoSize for an open range.
	From, To float64
	Value    string
	// Via names the transports and devices, if the text does.
	Via string
	// Used says that the library counted messages for the subject.
	Used bool
}

// Choice reports a choice. It needs no table, and repeats count once.
func (out *Output) Choice(c Choice) {
	to, used := "-", "-"
	if c.To != NoSize {
		to = string(appendNumber(nil, c.To))
	}
	if c.Used {
		used = "used"
	}
	out.record("choice", c.Kind, c.Subject, string(appendNumber(nil, c.From)), to, c.Value, c.Via, used)
}

// Setting reports one value of a library's effective configuration, under the name of the variable that sets it.
func (out *Output) Setting(name, value string) { out.record("setting", name, value) }
