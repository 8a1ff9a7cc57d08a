package launch

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	// pbsChunks matches PBS Pro's select=2:mpiprocs=4, and Torque's nodes=2:ppn=4.
	pbsChunks = regexp.MustCompile(`^#PBS .*-l *\S*\b(?:select|nodes)=(\d+)(?:[^\s+]*:(?:mpiprocs|ppn)=(\d+))?[^\s+]*(?:\s|$)`)
	lsfNodes  = regexp.MustCompile(`^#BSUB .*-nnodes (\d+)`)
)

// readDirective takes a job's size from its script, since launchers inherit it. It reports whether the line is a directive.
func (l *Log) readDirective(line string) bool {
	switch system, options, _ := strings.Cut(line, " "); system {
	case "#SBATCH":
		l.grant(Read(split("srun "+options, nil)[0], Site{}).request)
	case "#PBS":
		if groups := pbsChunks.FindStringSubmatch(line); groups != nil {
			l.grant(request{nodes: count(groups[1]), perNode: max(count(groups[2]), 1)})
		}
	case "#BSUB":
		if groups := lsfNodes.FindStringSubmatch(line); groups != nil {
			l.grant(request{nodes: count(groups[1])})
		}
	default:
		return false
	}
	return true
}

func (l *Log) grant(asked request) {
	granted := &l.site.Allocation
	granted.Nodes, granted.Tasks, granted.PerNode = cmp.Or(asked.nodes, granted.Nodes), cmp.Or(asked.ranks, granted.Tasks), cmp.Or(asked.perNode, granted.PerNode)
	if l.work += commandWork * (1 + len(asked.offer)); len(asked.offer) > 0 {
		granted.Hosts = strings.Join(asked.offer, ",")
	}
	for name, value := range map[string]int{"SLURM_NTASKS": cmp.Or(granted.Tasks, granted.Nodes*granted.PerNode), "SLURM_NNODES": granted.Nodes, "SLURM_JOB_NUM_NODES": granted.Nodes} {
		if value > 0 {
			l.variables[name] = strconv.Itoa(value)
		}
	}
}
