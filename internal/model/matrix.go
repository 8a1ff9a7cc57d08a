package model

// Matrix judges each combination of two keys' values, such as UCX and Open MPI
// versions, against a base, and says which of the two each regression follows.
type Matrix struct {
	// Verdict is the worst of the cells' and the attributions'.
	Verdict Verdict `json:"verdict"`
	// DetectablePct is the largest of the cells' comparisons', if any was tested.
	DetectablePct *float64 `json:"detectable_pct,omitempty"`
	// RowKey and ColumnKey are full keys, such as "stack.ucx".
	RowKey    string `json:"row_key"`
	ColumnKey string `json:"column_key"`
	// Rows and Columns are the keys' values, oldest first. "" means that the key is absent.
	Rows    []string `json:"rows"`
	Columns []string `json:"columns"`
	// Base is the selector that the cells are compared with. An axis that it leaves out has a base for each value.
	Base         string  `json:"base"`
	ThresholdPct float64 `json:"threshold_pct"`
	Alpha        float64 `json:"alpha"`
	// Cells holds every combination, row by row.
	Cells        []MatrixCell  `json:"cells"`
	Attributions []Attribution `json:"attributions"`
	Notes        []string      `json:"notes"`
}

// MatrixPlace names a cell.
type MatrixPlace struct {
	Row    string `json:"row"`
	Column string `json:"column"`
}

// MatrixCell is one combination's result. The base cell, and a cell that never
// ran, have no verdict and no selectors.
type MatrixCell struct {
	MatrixPlace
	// Launches is the most that any one series has here.
	Launches int      `json:"launches"`
	IsBase   bool     `json:"is_base"`
	Verdict  Verdict  `json:"verdict,omitempty"`
	Reasons  []string `json:"reasons"`
	// Base and Head are the selectors of the comparison behind the verdict.
	Base string `json:"base,omitempty"`
	Head string `json:"head,omitempty"`
	// DetectablePct is that comparison's.
	DetectablePct *float64 `json:"detectable_pct,omitempty"`
	// Alpha is that comparison's share of the matrix's.
	Alpha float64 `json:"alpha,omitempty"`
	// Worst is the series that lost most or, if none did, gained most. Its most telling band is first.
	Worst *AffectedSeries `json:"worst,omitempty"`
	// MediansPct is what the medians of that band come to, if its figure is the test's estimate instead.
	MediansPct *float64 `json:"medians_pct,omitempty"`
}

// Attribution is one regression in a matrix, and what the data say of its cause.
type Attribution struct {
	// System is where it was seen. It is empty where the system is an axis.
	System string `json:"system,omitempty"`
	// Follows is the row or column key, or "" where the data cannot tell.
	Follows string `json:"follows"`
	// Summary says all of this in a few sentences.
	Summary string `json:"summary"`
	// LastGood, FirstBad and FixedIn are set only for a component, whose values have an order.
	LastGood string `json:"last_good,omitempty"`
	FirstBad string `json:"first_bad,omitempty"`
	FixedIn  string `json:"fixed_in,omitempty"`
	// Creep is set where no single step is a regression, but their sum since LastGood is.
	Creep bool `json:"creep"`
	// Under, NotUnder and Untested sort the other key's values by whether the regression appears there.
	Under    []string `json:"under"`
	NotUnder []string `json:"not_under"`
	Untested []string `json:"untested"`
	// Needs lists the cells that never ran and would settle what is open.
	Needs []MatrixPlace `json:"needs"`
	// Base and Head are the selectors of a comparison that shows the regression.
	Base string `json:"base"`
	Head string `json:"head"`
	// Series are those that show it, worst first.
	Series []AffectedSeries `json:"series"`
}
