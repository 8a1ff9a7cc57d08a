package model

// The keys that a ranking has beside those of selectors. Each stands for several.
const (
	ByMPI    = "mpi"
	ByStack  = "stack"
	ByLabels = "labels"
)

// Ranking says which of several candidates are best at each size.
type Ranking struct {
	// By holds the full keys that tell the candidates apart. It is empty where they are files or folders.
	By           []string        `json:"by"`
	Candidates   []string        `json:"candidates"`
	ThresholdPct float64         `json:"threshold_pct"`
	Alpha        float64         `json:"alpha"`
	Series       []SeriesRanking `json:"series"`
	// Unranked are the series that only one candidate measured, and Failed the benchmarks that failed.
	Unranked []CandidateCell `json:"unranked"`
	Failed   []CandidateCell `json:"failed"`
	Notes    []string        `json:"notes"`
}

// CandidateCell is a benchmark, in one setting, of one candidate.
type CandidateCell struct {
	Candidate string `json:"candidate"`
	Cell
}

// SeriesRanking ranks the candidates in one benchmark and setting. Its series and stack hold what they all share.
type SeriesRanking struct {
	Series
	Stack map[string]string `json:"stack"`
	// AlsoChanged lists the full keys in which the candidates differ, beside those that they are ranked by.
	AlsoChanged []string `json:"also_changed"`
	// Standings has the candidate that is nearest the best, over all sizes, first.
	Standings []Standing `json:"standings"`
	// Absent are the candidates with no launch here.
	Absent []string      `json:"absent"`
	Points []RankedPoint `json:"points"`
	Bands  []RankedBand  `json:"bands"`
	// Tuning stays with one of the best for as long as it can, so it switches as seldom as possible.
	Tuning []Choice `json:"tuning"`
	Notes  []string `json:"notes"`
}

// Standing is one candidate's part in a series' ranking.
type Standing struct {
	Candidate string `json:"candidate"`
	// Series is the id of the candidate's own series.
	Series   string            `json:"series"`
	Stack    map[string]string `json:"stack"`
	Launches int               `json:"launches"`
	// Untested says that the launches are too few to show it worse than any other.
	Untested bool `json:"untested"`
	// BestAt counts the sizes at which it is among the best.
	BestAt int `json:"best_at"`
	// BehindPct is the geometric mean of its points' behind_pct.
	BehindPct float64 `json:"behind_pct"`
	// Lacks are the sizes that only others have.
	Lacks []Size `json:"lacks"`
}

// RankedPoint holds, for the candidates that have a size, their medians and quartiles there.
type RankedPoint struct {
	Size    Size                  `json:"size"`
	Medians map[string]float64    `json:"medians"`
	Spreads map[string][2]float64 `json:"spreads"`
	// Leader has the best median, and BehindPct is each median against it, in the metric's own unit.
	Leader    string             `json:"leader"`
	BehindPct map[string]float64 `json:"behind_pct"`
	// Best are those not shown to be worse than another by more than the threshold.
	Best []string `json:"best"`
}

// RankedBand is a stretch of sizes at which the same candidates are best.
type RankedBand struct {
	From Size     `json:"from"`
	To   Size     `json:"to"`
	Best []string `json:"best"`
	// Leader is the one of Best with the best medians, and BehindPct is against it, over the band.
	Leader    string             `json:"leader"`
	BehindPct map[string]float64 `json:"behind_pct"`
	// Untested says that no candidates could be tested here. Such a band also ends where its leader falls behind.
	Untested bool `json:"untested"`
}

// Choice is a line of a tuning table.
type Choice struct {
	From      Size   `json:"from"`
	To        Size   `json:"to"`
	Candidate string `json:"candidate"`
}
