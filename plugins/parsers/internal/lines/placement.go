package lines

import "slices"

const mostPlaced = 1 << 16

// Placement is the host of each rank, as Intel MPI lists them under I_MPI_DEBUG.
type Placement []string

// Read notes a line such as "[0] MPI startup(): 1  575460  node1  {1}", and reports whether it is one.
func (p *Placement) Read(l *Line) bool {
	at := slices.Index(l.Fields[:min(len(l.Fields), 3)], "startup():")
	if at < 0 || len(l.Fields) < at+5 || !IsWhole(l.Fields[at+1]) || !IsWhole(l.Fields[at+2]) {
		return false
	}
	if l.Fields[at+1] == "0" {
		*p = nil
	}
	if len(*p) < mostPlaced {
		*p = append(*p, l.Fields[at+3])
	}
	return true
}

// Take returns the hosts by rank, and forgets them.
func (p *Placement) Take() (hosts []string) {
	hosts, *p = *p, nil
	return hosts
}
