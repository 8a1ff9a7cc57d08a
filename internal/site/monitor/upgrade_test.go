package monitor

import (
	"encoding/json"
	"fmt"
	"testing"

	"benchline/internal/model"
	"benchline/storage"
)

// storeAsFormat1 stores a finding of one step as the first release did, with its cause and its evidence.
func (l *lab) storeAsFormat1(series *model.Series, id, versions, fix string, history ...model.FindingEvent) json.RawMessage {
	l.t.Helper()
	ctx := l.t.Context()
	evidence := json.RawMessage(fmt.Sprintf(`{"finding": %q, "symptom": "step", "factor": 2, "versions": %s, %s
		"series": {"id": %q, "system": "lab", "benchmark": "osu_latency", "better": "lower", "bands": [{"kind": "regression", "from": 64, "to": 256, "change_pct": 100}]},
		"head": {"track": "ucx=1.16.0", "launches": ["abc/0"]}}`, id, versions, fix, series.ID))
	l.check(storage.RecordsOf[any](l.store, "monitor/parts").Put(ctx, id+"/series/"+series.ID, map[string]any{"claims": []any{evidence}}))
	entry := cause{Finding: id, Symptom: "step"}
	l.check(json.Unmarshal([]byte(versions), &entry.Versions))
	causes, _ := l.causes.Get(ctx, "lab")
	l.check(l.causes.Put(ctx, "lab", append(causes, entry)))
	state := history[len(history)-1].State
	l.check(l.store.SaveFinding(ctx, &model.Finding{ID: id, System: "lab", Kind: model.RegressionFinding, State: state, History: history}))
	return evidence
}

func (l *lab) watchAsFormat1(series *model.Series, evidence ...json.RawMessage) {
	l.t.Helper()
	l.check(storage.RecordsOf[any](l.store, "monitor/watches").Put(l.t.Context(), seriesTask+series.ID, map[string]any{"claims": evidence}))
}

const (
	ucxStep = `[{"component": "ucx", "from": "1.15.0", "to": "1.16.0"}]`
	mpiStep = `[{"component": "openmpi", "from": "4.1.6", "to": "5.0.3"}]`
)

// grid runs two versions of each component, with one cell slow.
func (l *lab) grid(slow string) (series *model.Series) {
	for _, stack := range []string{"ucx=1.15.0 openmpi=4.1.6", "ucx=1.16.0 openmpi=4.1.6", "ucx=1.15.0 openmpi=5.0.3", "ucx=1.16.0 openmpi=5.0.3"} {
		series = l.launch(8, map[bool]float64{false: 1, true: 2}[stack == slow], stack)[0].Curves()[0].Series
	}
	return series
}

func TestAFindingThatWasWronglyResolvedReopensUnannounced(t *testing.T) {
	l := newLab(t)
	l.hook()
	series := l.grid("ucx=1.16.0 openmpi=4.1.6")
	resolved := model.FindingEvent{State: model.Resolved, Note: "Recovered in Open MPI 5.0.3."}
	l.watchAsFormat1(series, l.storeAsFormat1(series, "0123456789ab", ucxStep, `"fix": {"in": "Open MPI 5.0.3"},`, resolved))
	finding := l.expect("open regression: *since UCX 1.16.0")[0]
	l.same("id and fix", []string{finding.ID, finding.FixedIn}, []string{"0123456789ab", ""})
	l.expectMessages(0)
}

func TestTwoFindingsOfOneInteractionMergeIntoTheTriagedOne(t *testing.T) {
	l := newLab(t)
	l.hook()
	series := l.grid("ucx=1.16.0 openmpi=5.0.3")
	raised, triaged := model.FindingEvent{State: model.Open}, model.FindingEvent{By: "ci", State: model.Acknowledged, Note: "reported"}
	l.watchAsFormat1(series, l.storeAsFormat1(series, "aaaaaaaaaaaa", mpiStep, "", raised), l.storeAsFormat1(series, "bbbbbbbbbbbb", ucxStep, "", raised, triaged))
	findings := l.expect("acknowledged regression: *since Open MPI 5.0.3, UCX 1.16.0 together", "resolved regression: *")
	l.same("the one that goes on", []any{findings[0].ID, findings[0].History}, []any{"bbbbbbbbbbbb", []model.FindingEvent{raised, triaged}})
	l.same("the other", findings[1].History[1].Reason, model.Merged)
	l.expectMessages(0)
}
