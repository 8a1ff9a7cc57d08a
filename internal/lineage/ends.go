package lineage

import (
	"maps"
	"slices"
	"strings"
	"time"

	"benchline/internal/launch"
	"benchline/internal/model"
)

// Pairing holds the ids of the server's run and the client's of one launch. One is empty until it comes.
type Pairing struct {
	Runs [2]string `json:"runs"`
	Time time.Time `json:"time"`
}

// mostPairings bounds what is kept of a name that scripts give again and again.
const mostPairings = 500

// PairingKey holds the system and the branch, so that no token moves a run that it could not have uploaded.
func PairingKey(run *model.Run) string {
	return model.RunID([]byte(run.End.Name), model.Metadata{System: run.System, Branch: run.Branch, Benchmark: run.Tables[0].Benchmark})
}

// Enter adds a run to the pairings of its key, if it is not there, and returns the id of its other end, or "".
func Enter(pairings *[]Pairing, run *model.Run, id string) (other string) {
	own := 1
	if run.End.IsFirst {
		own = 0
	}
	at := slices.IndexFunc(*pairings, func(m Pairing) bool { return m.Runs[own] == id })
	if at < 0 {
		at = slices.IndexFunc(*pairings, func(m Pairing) bool {
			return m.Runs[own] == "" && (!run.End.IsStated || run.Time.Sub(m.Time).Abs() <= SameMoment)
		})
	}
	if at < 0 {
		*pairings = append((*pairings)[max(len(*pairings)+1-mostPairings, 0):], Pairing{Time: run.Time})
		at = len(*pairings) - 1
	}
	(*pairings)[at].Runs[own] = id
	return (*pairings)[at].Runs[1-own]
}

// JoinEnds puts each server's run in the series of its client's, where the runs hold both, and makes them one launch.
func JoinEnds(runs []*model.Run) {
	pairings, byID := map[string][]Pairing{}, map[string]*model.Run{}
	for _, run := range runs {
		if run.End == nil || byID[run.ID] != nil {
			continue
		}
		key := PairingKey(run)
		known := pairings[key]
		if other := byID[Enter(&known, run, run.ID)]; other != nil {
			Join(run, other)
		}
		pairings[key], byID[run.ID] = known, run
	}
}

// Join gives the runs of a server and its client one series and one launch.
// Each end prints settings that the other does not, and the client's command says what is measured.
func Join(a, b *model.Run) {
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
	seen := map[[2]string]int{}
	for i := range b.Tables {
		t := &b.Tables[i]
		key := [2]string{t.Benchmark, t.Launch}
		if len(launches[key]) == 0 {
			continue
		}
		other := launches[key][min(seen[key], len(launches[key])-1)]
		seen[key]++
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
