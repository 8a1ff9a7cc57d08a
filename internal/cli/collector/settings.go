package collector

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"benchline/internal/cli/cienv"
)

// tuningPrefixes start the only variables that are read from the environment.
var tuningPrefixes = []string{
	"UCX_", "UCC_", "OMPI_MCA_", "PRTE_MCA_", "I_MPI_", "FI_", "NCCL_", "RCCL_", "MPIR_CVAR_", "MV2_", "HCOLL_", "PSM2_", "PSM3_",
}

var (
	// Settings with these words only affect logging, or say where things are installed or meet.
	incidentalWords = []string{
		"LOG", "LOGS", "LOGGING", "DEBUG", "VERBOSE", "WARN", "WARNING", "WARNINGS", "INFO", "PRINT", "SHOW", "DISPLAY", "HELP", "DUMP", "REPORT",
		"ROOT", "HOME", "DIR", "DIRS", "PATH", "PREFIX", "LIB", "LIBS", "LIBDIR", "INC", "INCLUDE", "BIN", "VERSION", "VER", "TMPDIR", "PWD", "USER",
		"JOB", "JOBID", "SESSION", "HOSTFILE", "HOSTNAME", "HOSTID", "NODELIST", "URI", "VNIS",
	}
	// These belong to the launcher's own start-up, or to compiler wrappers.
	incidentalStarts = []string{
		"OMPI_MCA_ORTE_", "OMPI_MCA_ESS", "OMPI_MCA_PLM", "OMPI_MCA_RAS", "OMPI_MCA_OOB", "OMPI_MCA_PMIX", "PMIX_MCA_",
		"PRTE_MCA_PRTE_", "PRTE_MCA_PLM", "PRTE_MCA_RAS", "PRTE_MCA_OOB", "OMPI_ALLOW_RUN_AS_ROOT",
		"I_MPI_HYDRA_", "I_MPI_PMI", "I_MPI_CC", "I_MPI_CXX", "I_MPI_F77", "I_MPI_F90", "I_MPI_FC", "NCCL_COMM_ID", "FI_CXI_SVC_ID", "LD_PRELOAD",
	}
	incidentalParts = []string{"PORT_RANGE", "PORT_MIN", "PORT_MAX", "PORT_LOW", "PORT_HIGH", "BACKING_DIRECTORY", "HANDLE_ERRORS", "OVERSUBSCRIBE"}
)

// isIncidental reports whether runs that differ in the variable can still be pooled.
func isIncidental(name string) bool {
	name = strings.ToUpper(name)
	// NCCL's path is a route, and UCX's a number of them.
	if strings.Contains(name, "PATH_") && !strings.Contains(name, "LIBRARY") {
		return false
	}
	return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return slices.Contains(incidentalWords, word) }) ||
		slices.ContainsFunc(incidentalStarts, func(start string) bool { return strings.HasPrefix(name, start) }) ||
		slices.ContainsFunc(incidentalParts, func(part string) bool { return strings.Contains(name, part) })
}

// entries gives the invocation as flat metadata keys.
func (c *invocation) entries(where cienv.Context, hidden *secrets) map[string]string {
	entries := map[string]string{"param.transport": c.verbsTransport()}
	for name, value := range c.env {
		tuning := slices.ContainsFunc(tuningPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		switch {
		case !tuning && !c.exported[name] || isSecretName(name):
		case isIncidental(name):
			entries["info."+name] = value
		default:
			entries["label."+name] = withoutFolder(value)
		}
	}
	for option, value := range c.placement {
		entries["label."+option] = withoutFolder(value)
	}
	args, peers := c.tuning()
	entries["label.args"] = quote(hidden.redact(args))
	entries["info.transport"] = c.transport()

	hosts := strings.Join(c.hosts, ",")
	if c.launcher == "" {
		entries["info.hosts"] = strings.Join(append([]string{hostname()}, peers...), ",")
		return entries
	}
	entries["info.hosts"] = cmp.Or(hosts, where.Hosts, hostname())
	nodes := c.nodes
	if nodes == 0 && !strings.Contains(hosts, "[") {
		nodes = cmp.Or(len(c.hosts), where.Nodes)
	}
	ranks := cmp.Or(c.ranks, c.perNode*nodes)
	if ranks == 0 && c.nodes == 0 && filepath.Base(c.launcher) == "srun" {
		ranks = where.Tasks
	}
	if ranks > 0 {
		entries["param.ranks"], nodes = strconv.Itoa(ranks), min(nodes, ranks)
	}
	// Two ranks on one node and on two are different experiments.
	if nodes > 1 {
		entries["label.nodes"] = strconv.Itoa(nodes)
	}
	return entries
}

// transport sums up the settings that choose one. It is empty if the libraries choose.
func (c *invocation) transport() string {
	var parts []string
	for _, name := range []string{"OMPI_MCA_pml", "OMPI_MCA_mtl", "OMPI_MCA_btl", "I_MPI_FABRICS", "FI_PROVIDER", "UCX_TLS", "NCCL_NET"} {
		if value := c.env[name]; value != "" {
			parts = append(parts, strings.TrimPrefix(name, "OMPI_MCA_")+" "+value)
		}
	}
	return strings.Join(parts, "; ")
}
