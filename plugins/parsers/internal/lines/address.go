package lines

import (
	"strconv"
	"strings"
)

// Connection follows the addresses that verbs programs print. A server and its
// client print the same two, crossed, and the packet sequence numbers in them
// are random: so they name the launch.
type Connection struct {
	local, remote string
	// Remotes counts the remote addresses.
	Remotes int
}

// Read notes the line if it is an address, and reports whether it is.
func (c *Connection) Read(l *Line) bool {
	if len(l.Fields) < 2 || l.Fields[1] != "address:" || !l.Has("PSN") {
		return false
	}
	id := strings.Trim(l.After("QPN"), ",:") + "/" + strings.Trim(l.After("PSN"), ",:")
	switch l.Fields[0] {
	case "local":
		c.local = id
	case "remote":
		c.remote = id
		c.Remotes++
	default:
		return false
	}
	return true
}

// Launch is equal for both ends of a connection, and "" until both are known.
func (c *Connection) Launch() string {
	if c.local == "" || c.remote == "" {
		return ""
	}
	return min(c.local, c.remote) + "-" + max(c.local, c.remote)
}

// Ends counts how often each address has been seen as the local one.
type Ends map[string]int

// Pair is equal for the two ends of one test over a connection, and "" until both
// addresses are known. Unlike Launch, it differs if a text repeats the addresses.
func (e Ends) Pair(c *Connection, test string) string {
	if c.Launch() == "" {
		return ""
	}
	end := test + " " + c.local + " " + c.remote
	e[end]++
	return test + " " + c.Launch() + " " + strconv.Itoa(e[end])
}
