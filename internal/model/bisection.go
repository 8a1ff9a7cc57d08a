package model

// Bisection says where in a range of versions or commits a slowdown began.
type Bisection struct {
	// Verdict is a regression once the first slowdown is confirmed, and a pass if the ends do not differ.
	Verdict Verdict `json:"verdict"`
	// Slowdown is the first. Where the ends do not differ, it has only their comparison.
	Slowdown
	// Later holds the range's other slowdowns, in order.
	Later    []Slowdown `json:"later"`
	Launches int        `json:"launches"`
	Skipped  []Skipped  `json:"skipped"`
	// Subjects gives the first line of each commit that is named.
	Subjects map[string]string `json:"subjects,omitempty"`
	Notes    []string          `json:"notes"`
}

// Slowdown is one step in a range.
type Slowdown struct {
	LastGood string `json:"last_good"`
	// Suspects are, in order, the candidates that may be the first slow one.
	Suspects []string `json:"suspects"`
	// Confirmed says that the last suspect was slower than LastGood in a test of just those two.
	Confirmed bool `json:"confirmed"`
	// Merge is the commit that brought the suspects' branch in, if they are on one.
	Merge string `json:"merge,omitempty"`
	// Comparison is that test, or else the one of the range's ends.
	Comparison *Comparison `json:"comparison"`
}

// Skipped is a candidate that could not be measured.
type Skipped struct {
	Candidate string `json:"candidate"`
	Reason    string `json:"reason"`
}
