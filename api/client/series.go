package client

import (
	"context"
	"iter"
	"net/url"
	"time"
)

// Trend is a series' history.
type Trend struct {
	Series Series `json:"series"`
	// By is the component that the steps follow, or "time".
	By string `json:"by"`
	// MPI is the implementation shown, since those of one series are not pooled.
	MPI string `json:"mpi,omitempty"`
	// Components are those that the history can be laid out by.
	Components []string `json:"components"`
	// Sizes are those of each step's figures.
	Sizes []Size      `json:"sizes"`
	Steps []TrendStep `json:"steps"`
	// LaunchSizes are those of each launch's values.
	LaunchSizes []Size        `json:"launch_sizes"`
	Launches    []TrendLaunch `json:"launches"`
	// TotalLaunches is more than len(Launches) where the history was thinned.
	TotalLaunches int `json:"total_launches"`
}

// TrendStep sums up one version, or one stretch of time. A figure is nil at a size that the step lacks.
type TrendStep struct {
	Version      string     `json:"version,omitempty"`
	First        time.Time  `json:"first"`
	Last         time.Time  `json:"last"`
	Launches     int        `json:"launches"`
	Median       []*float64 `json:"median"`
	LowQuartile  []*float64 `json:"low_quartile"`
	HighQuartile []*float64 `json:"high_quartile"`
}

// TrendLaunch is one launch in a trend.
type TrendLaunch struct {
	Run  string    `json:"run"`
	Time time.Time `json:"time"`
	// Step is an index into the trend's Steps.
	Step   int               `json:"step"`
	Stack  map[string]string `json:"stack"`
	Values []*float64        `json:"values"`
}

// Series lists series. The query holds the parameters of GET /series, such as system, benchmark and headline.
func (c *Client) Series(ctx context.Context, query url.Values) iter.Seq2[SeriesSummary, error] {
	return List[SeriesSummary](ctx, c, "/series", query)
}

// Trend returns the history of the series with the id. The query may hold by, where, branch, sizes and max_launches.
func (c *Client) Trend(ctx context.Context, id string, query url.Values) (*Trend, error) {
	return fetch[Trend](ctx, c, Request{Path: "/series/" + url.PathEscape(id) + "/trend", Query: query})
}

// Changes lists the change points of the series with the id.
func (c *Client) Changes(ctx context.Context, id string) iter.Seq2[ChangePoint, error] {
	return List[ChangePoint](ctx, c, "/series/"+url.PathEscape(id)+"/changes", nil)
}
