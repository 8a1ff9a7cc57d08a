package model

import "time"

// Origin says which run a curve or a failure comes from.
type Origin struct {
	Run string `json:"run"`
	// Time is when the run ran. One stated as after its upload counts as the upload's.
	Time time.Time `json:"time"`
	// Delay is from the stated time to the upload. It is 0 for a file.
	Delay time.Duration `json:"-"`
	*Context
}

const (
	// clockSkew is how far two sound clocks may differ.
	clockSkew = 5 * time.Minute
	// widestZone is the most that a wrong time zone can put a time ahead.
	widestZone = 26 * time.Hour
)

// Timing returns the Time and Delay of the run's curves and failures.
func (r *Run) Timing() Origin {
	o := Origin{Run: r.ID, Time: r.Time}
	if !r.Received.IsZero() {
		o.Delay = r.Received.Sub(r.Time).Truncate(time.Microsecond)
	}
	if o.IsAhead() {
		o.Time = r.Received
	}
	return o
}

// IsAhead reports whether the run was stated to have run after its upload.
func (o Origin) IsAhead() bool { return o.Delay < -clockSkew }

// IsUndated reports whether the stated time is so wrong that the run may have run at any time.
func (o Origin) IsUndated() bool { return o.Delay < -widestZone }

// Follows reports whether the run ran after another.
// Where either clock was wrong, only the order of the uploads can tell.
func (o Origin) Follows(other Origin) bool {
	if o.IsAhead() || other.IsAhead() {
		return o.received().After(other.received())
	}
	return o.Time.After(other.Time)
}

func (o Origin) received() time.Time {
	if o.IsAhead() {
		return o.Time
	}
	return o.Time.Add(o.Delay)
}
