package ingest

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"benchline/internal/launch"
	"benchline/internal/lineage"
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

// meeting holds the ids of the two halves of one launch. One is empty until it comes.
type meeting struct {
	Runs [2]string `json:"runs"`
	Time time.Time `json:"time"`
}

// mostMeetings bounds what is kept of a name that scripts give again and again.
const mostMeetings = 500

// meetingKey holds the system and the branch, so that no token moves a run that it could not have uploaded.
func meetingKey(run *model.Run) string {
	return model.RunID([]byte(run.End.Name), model.Metadata{System: run.System, Branch: run.Branch, Benchmark: run.Tables[0].Benchmark})
}

// meet enters a run among the meetings of its key, if it is not there, and returns the id of its other half, or "".
func meet(meetings *[]meeting, run *model.Run, id string) (other string) {
	own := 1
	if run.End.IsFirst {
		own = 0
	}
	at := slices.IndexFunc(*meetings, func(m meeting) bool { return m.Runs[own] == id })
	if at < 0 {
		at = slices.IndexFunc(*meetings, func(m meeting) bool {
			return m.Runs[own] == "" && (!run.End.IsStated || run.Time.Sub(m.Time).Abs() <= lineage.SameMoment)
		})
	}
	if at < 0 {
		*meetings = append((*meetings)[max(len(*meetings)+1-mostMeetings, 0):], meeting{Time: run.Time})
		at = len(*meetings) - 1
	}
	(*meetings)[at].Runs[own] = id
	return (*meetings)[at].Runs[1-own]
}

// JoinEnds puts each server's run in the series of its client's, where the runs hold both, and makes them one launch.
func JoinEnds(runs []*model.Run) {
	meetings, byID := map[string][]meeting{}, map[string]*model.Run{}
	for _, run := range runs {
		if run.End == nil || byID[run.ID] != nil {
			continue
		}
		key := meetingKey(run)
		known := meetings[key]
		if other := byID[meet(&known, run, run.ID)]; other != nil {
			join(run, other)
		}
		meetings[key], byID[run.ID] = known, run
	}
}

// join does for two runs what the parsers and pairSides do within one text.
// Each end prints settings that the other does not, and the client's command says what is measured.
func join(a, b *model.Run) {
	if b.End.IsClient || !a.End.HasCommand {
		a, b = b, a
	}
	adopts := a.End.HasCommand && (a.End.IsClient || !b.End.HasCommand)
	ofCommand := func(name, _ string) bool { return launch.IsOfCommand(name) }
	if adopts && launch.IsCollected(b.Stated) {
		maps.DeleteFunc(b.Labels, ofCommand)
	}
	launches := map[[2]string][]*model.Table{}
	for i := range a.Tables {
		t := &a.Tables[i]
		launches[[2]string{t.Benchmark, t.Launch}] = append(launches[[2]string{t.Benchmark, t.Launch}], t)
	}
	met := map[[2]string]int{}
	for i := range b.Tables {
		t := &b.Tables[i]
		key := [2]string{t.Benchmark, t.Launch}
		if len(launches[key]) == 0 {
			continue
		}
		other := launches[key][min(met[key], len(launches[key])-1)]
		met[key]++
		shareParams(t, other, func(name string) bool { return a.Params[name] != "" && b.Params[name] != "" })
		if !adopts {
			continue
		}
		t.Labels = model.OrEmpty(maps.Clone(t.Labels))
		maps.DeleteFunc(t.Labels, ofCommand)
		for name, value := range a.LabelsOf(other.Labels) {
			if launch.IsOfCommand(name) {
				t.Labels[name] = value
			}
		}
	}
	if a.Launch == "" && b.Launch == "" {
		a.Launch = min(a.ID, b.ID)
		b.Launch = a.Launch
	}
}

// shareParams gives both tables the params of either. Where they differ, both values count.
func shareParams(a, b *model.Table, isStated func(name string) bool) {
	names := maps.Clone(a.Params)
	maps.Copy(names, b.Params)
	for name := range names {
		// A side tells apart the tables of one end.
		if name == "side" || isStated(name) || a.Params[name] == b.Params[name] {
			continue
		}
		values := strings.FieldsFunc(a.Params[name]+","+b.Params[name], func(r rune) bool { return r == ',' })
		slices.Sort(values)
		a.Params[name] = strings.Join(slices.Compact(values), ",")
		b.Params[name] = a.Params[name]
	}
}
