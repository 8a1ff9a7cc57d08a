package pages

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"benchline/ingest"
	"benchline/internal/lineage"
	"benchline/internal/model"
	"benchline/internal/words"
)

const (
	// A receipt lists this many files that need a look, and as many others.
	listedFiles  = 100
	listedGroups = 20
	listedAdvice = 12
)

// receipt says what became of an upload. A browser sends a large one in batches, and each carries the receipt so far.
type receipt struct {
	New, Known, Refused int
	// Of the stored files, these are not complete, or do not count.
	Partial, Failed, Unparsed, Excluded int
	Skipped                             int
	FirstSkipped                        string
	Groups                              []runGroup
	Advice                              []advice
	Troubled, Fine                      []fileOutcome
}

// runGroup counts the runs that are stored under one system, stack, branch and set of labels.
type runGroup struct {
	System, Branch string
	Stack, Labels  map[string]string
	// Judged counts those of Runs that a verdict can use.
	Runs, Judged int
	// Folder is what the names of its files start with, if that is a folder.
	Folder string
}

// advice is a warning with its cure, and the files that got it.
type advice struct {
	Text, First string
	Files       int
}

// fileOutcome has no Run if the file was refused.
type fileOutcome struct {
	Name, Run, Title string
	Status           model.Status
	Created          bool
	// State is why it was refused, or how the stored run differs from what was just sent.
	State string
}

// earlierReceipt is the visitor's own text, and is shown to them alone.
func (v *visit) earlierReceipt() (*receipt, error) {
	r := &receipt{}
	if text := v.form.Get("earlier"); text != "" && json.Unmarshal([]byte(text), r) != nil {
		return nil, unreadable(nil)
	}
	return r, nil
}

// JSON is what the next batch sends back.
func (r *receipt) JSON() (string, error) {
	text, err := json.Marshal(r)
	return string(text), err
}

// Files lists those that need a look first.
func (r *receipt) Files() []fileOutcome { return slices.Concat(r.Troubled, r.Fine) }

// Unlisted counts the files that Files leaves out.
func (r *receipt) Unlisted() int { return r.New + r.Known + r.Refused - len(r.Troubled) - len(r.Fine) }

// NeedsAttention reports whether verdicts will lack any file, or a part of one.
func (r *receipt) NeedsAttention() bool { return len(r.Troubled) > 0 || r.New+r.Known == 0 }

func (r *receipt) skip(name string) {
	if r.Skipped++; r.Skipped == 1 {
		r.FirstSkipped = name
	}
}

func (r *receipt) refuse(name, why string) {
	r.Refused++
	r.list(&r.Troubled, fileOutcome{Name: name, State: why})
}

func (r *receipt) list(files *[]fileOutcome, file fileOutcome) {
	if len(*files) < listedFiles {
		*files = append(*files, file)
	}
}

// add goes by the run as it is stored, which for a known one may since have been corrected or excluded.
func (r *receipt) add(name string, stored *ingest.Receipt) {
	file := fileOutcome{Name: name, Run: stored.ID, Title: runTitle(stored.Run), Status: stored.Status, Created: stored.Created, State: stateOf(name, stored.Run)}
	for counter, counts := range map[*int]bool{
		&r.New: stored.Created, &r.Known: !stored.Created, &r.Excluded: stored.Excluded != nil,
		&r.Partial: stored.Status == model.Partial, &r.Failed: stored.Status == model.Failed, &r.Unparsed: stored.Status == model.Unparsed,
	} {
		if counts {
			*counter++
		}
	}
	if stored.Status != model.Complete || stored.Excluded != nil || len(stored.Corrections) > 0 {
		r.list(&r.Troubled, file)
	} else {
		r.list(&r.Fine, file)
	}
	r.group(stored.Run)

	texts := slices.Clone(stored.Notes)
	for _, warning := range stored.Warnings {
		texts = append(texts, warning.Text)
	}
	for _, failure := range stored.Failures {
		texts = append(texts, "the launch failed: "+failure.Reason+"; if that was no fault of the versions, exclude the run")
	}
	if len(stored.Stack) == 0 && stored.Branch == "" && len(stored.Tables) > 0 {
		texts = append(texts, "no version is stated or printed, so there is none to compare; add it with Correct or exclude")
	}
	slices.Sort(texts)
	for _, text := range slices.Compact(texts) {
		r.advise(name, words.Clip(text, 600))
	}
}

func stateOf(name string, run *model.Run) string {
	var states []string
	if run.File != name && run.File != "" {
		states = append(states, "it equals "+run.File+", and counts once")
	}
	if len(run.Corrections) > 0 {
		last := run.Corrections[len(run.Corrections)-1]
		states = append(states, "it was corrected by "+last.By+", and stays under "+words.Join(", ", run.System, words.Stack(run.Stack)))
	}
	if run.Excluded != nil {
		states = append(states, words.Join(": ", "it was excluded by "+run.Excluded.By+", and still does not count", run.Excluded.Reason))
	}
	return words.Clip(strings.Join(states, "; "), 600)
}

func (r *receipt) group(run *model.Run) {
	folder, _, inFolder := strings.Cut(run.File, "/")
	i := slices.IndexFunc(r.Groups, func(g runGroup) bool {
		return g.System == run.System && g.Branch == run.Branch && maps.Equal(g.Stack, run.Stack) && maps.Equal(g.Labels, run.Labels)
	})
	if i < 0 {
		if i = len(r.Groups); i == listedGroups {
			return
		}
		r.Groups = append(r.Groups, runGroup{System: run.System, Branch: run.Branch, Stack: run.Stack, Labels: run.Labels, Folder: folder + "/"})
	}
	g := &r.Groups[i]
	if g.Runs++; run.Excluded == nil && run.Status != model.Unparsed {
		g.Judged++
	}
	if !inFolder || g.Folder != folder+"/" {
		g.Folder = ""
	}
}

func (r *receipt) advise(name, text string) {
	if i := slices.IndexFunc(r.Advice, func(a advice) bool { return a.Text == text }); i >= 0 {
		r.Advice[i].Files++
	} else if len(r.Advice) < listedAdvice {
		r.Advice = append(r.Advice, advice{text, name, 1})
	}
}

// Head selects what the group brings to a comparison: its branch, or else its stack. It is empty if there is nothing to judge.
func (g runGroup) Head() string {
	switch {
	case g.Judged == 0:
		return ""
	case g.Branch != "":
		return lineage.Selector(g.Stack).With("branch", g.Branch).String()
	}
	return lineage.Selector(g.Stack).String()
}

// Where selects the group's runs.
func (g runGroup) Where() string {
	where := lineage.Selector(g.Stack).With("branch", g.Branch)
	for key, value := range g.Labels {
		where = where.With("label."+key, value)
	}
	return where.String()
}
