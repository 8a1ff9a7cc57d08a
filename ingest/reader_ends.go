package ingest

import (
	"bytes"
	"regexp"
	"slices"

	"benchline/internal/launch"
	"benchline/internal/model"
)

// verbsAddress matches what perftest and the verbs examples print of each end. The sequence numbers are random.
var verbsAddress = regexp.MustCompile(`(local|remote) address:.*QPN:? (\w+),? PSN:? (\w+)`)

// findEnd tells whether the run is the server's or the client's half of a launch.
func (d *draft) findEnd() {
	at := slices.IndexFunc(d.results, func(r result) bool { return r.table != nil })
	if at < 0 {
		return
	}
	first, end := d.results[at], model.End{}
	if first.command != nil && !launch.IsCollected(d.run.Metadata) {
		end.HasCommand, end.IsClient = first.command.IsServer || first.command.IsClient, first.command.IsClient
	} else {
		end.HasCommand, end.IsClient = launch.SideOf(d.run.Info[launch.ProgramKey])
	}
	addresses := map[string][]string{}
	if first.table.Launch != "" {
		for line := range bytes.Lines(d.text.Bytes) {
			if !bytes.Contains(line, []byte(" address:")) {
				continue
			}
			if groups := verbsAddress.FindStringSubmatch(string(line)); groups != nil {
				addresses[groups[1]] = append(addresses[groups[1]], groups[2]+"/"+groups[3])
			}
		}
	}
	switch local, remote := addresses["local"], addresses["remote"]; {
	case len(local) > 0 && len(remote) > 0:
		if !slices.Contains(local, remote[0]) {
			end.Name, end.IsFirst = min(local[0], remote[0])+"-"+max(local[0], remote[0]), local[0] < remote[0]
		}
	case end.HasCommand && d.run.Launch != "":
		end.Name, end.IsFirst, end.IsStated = d.run.Launch, end.IsClient, true
	}
	if end.Name != "" {
		d.run.End = &end
	}
}
