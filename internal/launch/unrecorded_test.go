package launch

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"benchline/internal/model"
)

func metadataOf(entries map[string]string) (m model.Metadata) {
	for key, value := range entries {
		_ = m.Set(key, value)
	}
	return m
}

// Each record is what the first release's collector stated for the command.
func TestTodaysRunSuppliesWhatTheFirstCollectorDidNotRecord(t *testing.T) {
	slurm := Allocation{Hosts: "n[1-2]", Slots: "4(x2)", Nodes: 2, Tasks: 8}
	for _, c := range []struct {
		command, record, assumed string
		site                     Site
	}{
		{"mpirun -np 2 --bindto none osu_bw", "param.ranks=2", "", Site{}},
		{"osu_bw", "label.UCX_TLS=rc", "MPICH_A=a b", Site{Env: map[string]string{"MPICH_A": "a b", "UCX_TLS": "rc"}}},
		{"srun -N2 osu_bw", "label.nodes=2&info.hosts=n[1-2]", "ranks=8", Site{Allocation: slurm}},
		{"mpirun -np 2 osu_bw", "param.ranks=2&label.nodes=2&info.hosts=n[1-2]", "no nodes", Site{Allocation: slurm}},
		{"mpirun -np 2 -f h osu_bw", "param.ranks=2&label.nodes=2&info.hosts=a,b", "no nodes", Site{ReadFile: func(string, map[string]string) string { return "a:2\nb:2" }}},
	} {
		values, _ := url.ParseQuery(c.record + "&info.kernel=6&info.command=" + url.QueryEscape(c.command))
		first, _ := model.ParseMetadata(values)
		words := strings.Fields(c.command)
		today := metadataOf(Read(words, c.site).Entries(nil)).Overlay(model.Metadata{Info: map[string]string{"kernel": "6", CommandKey: c.command, ProgramKey: "osu_bw"}})
		today.Info[FormerKey] = Former(words, c.site, today, slices.Clone, metadataOf)
		other := first.Overlay(model.Metadata{Labels: map[string]string{"mode": "debug"}})
		AssumeAmong([]*model.Metadata{&first, &other, &today})
		if got, want := identity(first.Flat()), identity(today.Flat()); got != want || DescribeAssumed(first.Info[AssumedKey]) != c.assumed || other.Info[AssumedKey] != "" {
			t.Errorf("%s: got %s, assuming %q; want %s, assuming %q", c.command, got, first.Info[AssumedKey], want, c.assumed)
		}
	}
}
