package collector

import (
	"cmp"
	"os"
	"runtime"
	"strings"

	"benchline/internal/cli/cienv"
	"benchline/internal/launch"
	"benchline/internal/model"
)

// siteOf lets the reading of a command look at this machine.
func siteOf(shell environment, where cienv.Context) launch.Site {
	return launch.Site{
		Env:        shell,
		Cores:      runtime.NumCPU(),
		Allocation: launch.Allocation{Hosts: where.Hosts, Slots: where.Slots, Nodes: where.Nodes, Tasks: where.Tasks},
		IsProgram:  func(word string, env map[string]string) bool { return environment(env).find(word) != "" },
		ReadFile: func(name string, env map[string]string) string {
			text, _ := os.ReadFile(environment(env).path(name)) // The launcher will report a missing file.
			return model.DecodeText(text)
		},
	}
}

// describe gives what a command says of its launches, as flat keys of the metadata.
func describe(words []string, site launch.Site, hidden *secrets) map[string]string {
	call := launch.Read(words, site)
	entries := call.Entries(hidden.redact)
	entries["info."+launch.ProgramKey] = launch.Quote(hidden.redact(call.Line()))
	hosts := strings.Join(call.Hosts(hostname()), ",")
	// A large allocation fits only in Slurm's short form.
	if _, stored := launch.Storable("", hosts); stored != hosts {
		hosts = cmp.Or(site.Hosts, hosts)
	}
	// A scheduler's launcher may be run on a login node.
	if entries["info.hosts"] = hosts; hosts == "" && call.IsOfMPI() && entries["label.nodes"] == "" {
		entries["info.hosts"] = hostname()
	}
	return entries
}
