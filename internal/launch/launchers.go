package launch

import (
	"path"
	"slices"
	"strings"
)

// dialect is the command line of a family of launchers.
type dialect struct {
	// options gives each option's meaning, by its name without dashes.
	options map[string]string
	// joins is set where one dash starts a run of letters, as in -lN2.
	joins bool
	// spreads is set where ranks go to every node on offer, and not to the first until it is full.
	spreads bool
	// verbs come between the launcher's name and its options.
	verbs []string
	// listsHosts is set where host names follow the options.
	listsHosts bool
}

// optionsOf reads rows of "MEANING NAME...".
// A meaning that holds "=" belongs to an option with no value, and gives it one. So does "switch".
func optionsOf(rows ...string) map[string]string {
	options := map[string]string{}
	for _, row := range rows {
		fields := strings.Fields(row)
		for _, name := range fields[1:] {
			options[name] = fields[0]
		}
	}
	return options
}

// mpiexec is Open MPI 4 and 5, Hydra, Intel MPI and Cray PALS. They share their names, so a log cannot tell them apart.
var mpiexec = &dialect{options: optionsOf(
	"ranks n np c",
	"per-node N npernode ppn perhost grr", "per-node=1 pernode",
	"hosts H host hosts hostlist hosts-group add-host", "hostfile hostfile default-hostfile add-hostfile f", "machinefile machinefile machine",
	// Whatever -genvnone and -genvexcl say, the ranks on the launcher's own node inherit its variables.
	"export x set-env", "exports envlist genvlist", "unset unset-env",
	"pair: env genv", "pair:OMPI_MCA_ mca gmca omca gomca", "pair:PRTE_MCA_ prtemca gprtemca", "pair:PMIX_MCA_ pmixmca gpmixmca",
	"label:map-by map-by mapby", "label:rank-by rank-by rankby", "label:bind-to bind-to bindto binding", "ppr ppr",
	"label:map-by=node bynode rr", "label:map-by=slot byslot", "label:map-by=core bycore", "label:map-by=socket bysocket",
	"label:bind-to=core bind-to-core", "label:bind-to=socket bind-to-socket", "label:bind-to=none bind-to-none",
	"label:cpu-set cpu-set cpu-list slot-list", "label:npersocket npersocket", "label:rankfile rankfile rf", "label:rankmap rankmap",
	"label:cpus-per-task cpus-per-proc cpus-per-rank depth", "depth d", "label:gpus-per-task gpus-per-proc",
	"label:use-hwthread-cpus=on use-hwthread-cpus", "tuning:tune tune am", "label:cartofile cartofile cf",
	"binding:cpu-bind cpu-bind", "binding:mem-bind mem-bind membind", "binding:gpu-bind gpu-bind", "label:iface iface",
	"label:fabric=rdma rdma RDMA", "label:fabric=dapl dapl DAPL", "label:fabric=ib ib IB", "label:fabric=tmi tmi TMI",
	"label:fabric=psm psm PSM", "label:fabric=psm2 psm2 PSM2", "label:fabric=ofi ofi OFI",
	"other wdir wd gwdir prefix path gpath launcher launcher-exec bootstrap bootstrap-exec rmk demux localhost configfile app",
	"other timeout output output-filename display runtime-options launch-agent tmpdir stdin outfile-pattern errfile-pattern prepend-pattern pmi rlimits umask",
	"other genvexcl envexcl usize nameserver topolib order-nodes memory-alloc-kinds gtool gtoolfile soft arch file procinfo-file include-tasks exclude-tasks",
	"other personality preload-files report-pid report-uri report-events max-restarts max-vm-size ompi-server xml-file xterm forward-signals spawn-timeout pset",
	"switch allow-run-as-root oversubscribe nooversubscribe nolocal noprefix tag-output timestamp-output merge-stderr-to-stdout report-bindings xml",
	"switch display-map display-allocation display-devel-map display-topo debug-daemons leave-session-attached preload-binary get-stack-traces show-progress",
	"switch verbose v q quiet l label prepend-rank prepend-timestamp print-rank-map print-all-exitcodes genvall envall genvnone envnone prot silent-abort",
	"switch disable-auto-cleanup disable-hostname-propagation enable-x disable-x pmi-port skip-launch-node aps mps",
	"switch exclusive shared transfer no-transfer no-vni line-buffer abort-on-failure no-abort-on-failure sstartup",
)}

var mpirunRsh = &dialect{listsHosts: true, options: optionsOf("ranks np n", "hostfile hostfile", "other config sg", "switch ssh rsh export export-all show")}

var srun = &dialect{joins: true, spreads: true, options: optionsOf(
	"ranks n ntasks", "nodes N nodes", "per-node ntasks-per-node tasks-per-node", "hosts w nodelist", "hostfile F nodefile", "slurm-exports export",
	"binding:cpu-bind cpu-bind cpu_bind", "binding:mem-bind mem-bind mem_bind", "binding:gpu-bind gpu-bind",
	"label:hint hint", "label:distribution m distribution", "label:cpus-per-task c cpus-per-task", "label:gpus-per-task gpus-per-task",
	"label:npersocket ntasks-per-socket", "label:ntasks-per-gpu ntasks-per-gpu", "label:ntasks-per-core ntasks-per-core", "label:threads-per-core threads-per-core",
	"label:cpu-freq cpu-freq", "label:network network", "label:environment environment",
	"other A account b begin B C constraint d dependency D chdir e error G gpus i input J job-name L M o output p partition q qos r S t time T W x exclude",
	"other mpi gres mem jobid reservation container container-image container-mounts prolog epilog task-prolog task-epilog",
	"switch l label u unbuffered v verbose Q quiet E H I k K kill-on-bad-exit O overcommit s oversubscribe X Z exclusive exact overlap pty contiguous multi-prog",
	"switch no-kill immediate preserve-env disable-status spread-job use-min-nodes quit-on-interrupt nice propagate bcast compress send-libs resv-ports",
)}

var flux = &dialect{joins: true, spreads: true, verbs: []string{"mini", "run", "submit"}, options: optionsOf(
	"ranks n ntasks", "nodes N nodes", "per-node tasks-per-node", "flux-rule env", "flux-removal env-remove", "flux-option o setopt", "flux-requires requires",
	"label:cpus-per-task c cores-per-task", "label:gpus-per-task g gpus-per-task", "label:ntasks-per-core tasks-per-core", "label:distribution taskmap",
	"other t time-limit q queue B bank S setattr job-name output error input cwd urgency gpus-per-node cores env-file",
	"other flags dependency begin-time signal add-file rlimit wait-event",
	"switch x exclusive l label-io u unbuffered v verbose quiet wait watch debug",
)}

var jsrun = &dialect{joins: true, options: optionsOf(
	"sets n nrs", "per-set a tasks_per_rs", "sets-per-node r rs_per_host", "ranks p np", "export E env F env_eval", "unset D env_no_propagate",
	"label:cpu_per_rs c cpu_per_rs", "label:gpu_per_rs g gpu_per_rs", "label:rs_per_socket K rs_per_socket", "label:bind-to b bind",
	"label:distribution d launch_distribution", "label:latency_priority l latency_priority", "label:smpiargs M smpiargs", "label:erf_input erf_input U use_resources",
	"other m memory_per_rs o stdio_stdout k stdio_stderr e stdio_mode h chdir X exit_on_error x exclude_hosts",
	"other t stdio_input I stdin_rank f appfile A H J use_reservation L use_spindle P S save_resources Z erf_output print_placement", "switch i immediate",
)}

var aprun = &dialect{joins: true, options: optionsOf(
	"ranks n pes", "per-node N pes-per-node", "node-numbers L node-list", "hostfile l node-list-file", "export e environment-override",
	"label:cpus-per-task d cpus-per-pe", "label:threads-per-core j cpus-per-cu CPUs", "label:pes-per-numa-node S pes-per-numa-node",
	"label:cpu-bind cc cpu-binding", "label:mem-bind=local ss strict-memory-containment", "label:specialized-cpus r specialized-cpus", "label:p-state p-state",
	"label:cpu-binding-file cp cpu-binding-file", "label:numa-node-list sl numa-node-list", "label:numa-nodes-per-node sn numa-nodes-per-node", "label:p-governor p-governor",
	"other a D E F m p R t Z wdir pmi mpmd-env", "switch b B C q T z quiet silent bypass-app-transfer batch-args reconnect sync-output zone-sort",
)}

var dialects = map[string]*dialect{
	"mpirun": mpiexec, "mpiexec": mpiexec, "orterun": mpiexec, "prterun": mpiexec, "prun": mpiexec, "oshrun": mpiexec, "shmemrun": mpiexec,
	"mpirun_rsh": mpirunRsh, "srun": srun, "flux": flux, "jsrun": jsrun, "aprun": aprun,
}

// dialectOf is nil for a word that is no launcher. It also knows names such as mpirun.openmpi and mpiexec.hydra.
func dialectOf(word string) *dialect {
	name, variant, _ := strings.Cut(path.Base(word), ".")
	// A listing leaves $MPIRUN unexpanded, and a prompt may touch its command.
	if strings.HasPrefix(name, "$") {
		name = strings.ToLower(strings.Trim(name, "${}"))
	}
	if slices.Contains([]string{"sh", "py", "log", "out", "txt"}, variant) {
		return nil
	}
	// Sites wrap it for their containers.
	if strings.HasSuffix(name, "-mpirun") {
		return mpiexec
	}
	return dialects[name]
}

// afterName returns the words after the launcher's name and verbs, and whether they launch anything.
func (d *dialect) afterName(words []string) (rest []string, launches bool) {
	if d == nil {
		return nil, false
	}
	for rest = words[1:]; len(rest) > 0 && slices.Contains(d.verbs, rest[0]); {
		rest = rest[1:]
	}
	return rest, len(d.verbs) == 0 || len(rest) < len(words)-1
}

// IsOfMPI reports whether the launcher comes with an MPI library, and so can give its version.
func (c *Call) IsOfMPI() bool { return c.dialect == mpiexec || c.dialect == mpirunRsh }

// PairOptions names the options that take a name and then a value, such as "mca".
func PairOptions() (names []string) {
	for name, meaning := range mpiexec.options {
		if strings.HasPrefix(meaning, "pair:") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
