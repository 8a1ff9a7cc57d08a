package crashes

import (
	"bytes"
	"regexp"
	"slices"
)

// sign is a text that a dying launch prints.
type sign struct {
	text string
	kind Kind
	// wraps is set if the sentence may go on in the next line.
	wraps bool
	// isOfShell is set if a shell says it of any program.
	isOfShell bool
	// confirms tells the message from prose that quotes its words.
	confirms func(line []byte) bool
}

func holds(parts ...string) func([]byte) bool {
	return func(line []byte) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(line, []byte(part)) })
	}
}

// shellSays is a shell's word for a signal: alone at a prompt, or as in
// "job.sh: line 7: 4711 Killed   mpirun ...". A script may kill its other
// children on purpose, servers among them, so only a launcher counts, or one of the programs.
func shellSays(word string, programs ...string) sign {
	isLaunch := holds(append([]string{"mpirun", "mpiexec", "srun"}, programs...)...)
	return sign{text: word, isOfShell: true, confirms: func(line []byte) bool {
		before, command, _ := bytes.Cut(line, []byte(word))
		return len(line) == len(word) ||
			bytes.Contains(before, []byte(": line ")) && isLaunch(command)
	}}
}

// zshSays is shellSays for "zsh: killed  mpirun ..." and "[1]  4711 killed  mpirun ...".
func zshSays(word string, programs ...string) sign {
	isLaunch := holds(append([]string{"mpirun", "mpiexec", "srun"}, programs...)...)
	return sign{text: word, isOfShell: true, confirms: func(line []byte) bool {
		before, command, _ := bytes.Cut(line, []byte(word))
		return zshJob.Match(before) && isLaunch(command)
	}}
}

var zshJob = regexp.MustCompile(`^(?:zsh:|\[\d+\][ +-]+\d+) *$`)

// glibcSays is a message with which glibc aborts any program. It starts its line.
func glibcSays(text string, starts ...string) sign {
	return sign{text: text, isOfShell: true, confirms: func(line []byte) bool {
		return slices.ContainsFunc(append([]string{text}, starts...), func(start string) bool { return bytes.HasPrefix(line, []byte(start)) })
	}}
}

// benchmarks are parts of the well-known programs' names.
var benchmarks = []string{"osu_", "IMB-", "ib_", "ibv_", "_perf", "fi_pingpong"}

// signs lists causes before their consequences, since the first one found is quoted.
var signs = []sign{
	{text: "There are not enough slots available", kind: NeverStarted, wraps: true},
	{text: " was unable to ", kind: NeverStarted, wraps: true, confirms: holds("unable to launch the specified", "unable to find the specified executable", "unable to start the specified", "unable to reliably start")},
	{text: "has detected an attempt to run as root", kind: NeverStarted},
	{text: "error: Unable to ", kind: NeverStarted, confirms: holds("allocate resources", "create step", "create job step")},
	{text: "error: execve(): ", kind: NeverStarted},
	{text: "execvp error on file", kind: NeverStarted},
	{text: "This test requires ", kind: NeverStarted, confirms: holds(" processes")},
	{text: "It looks like MPI_INIT failed", kind: NeverStarted},
	{text: "MPI_Init", kind: NeverStarted, confirms: holds("*** An error occurred in MPI_Init", "Fatal error in MPI_Init", "Fatal error in PMPI_Init")},
	{text: "Fatal error in internal_Init", kind: NeverStarted},
	{text: "launch failed on ", kind: NeverStarted, confirms: holds(": ")},
	{text: "UCX  ERROR Failed to run test", kind: Fatal},
	{text: "Unable to init the socket connection", kind: Fatal},
	{text: ", ret=-", kind: Fatal, confirms: holds("fi_getinfo(): ", "fi_fabric(): ", "fi_domain(): ", "fi_endpoint(): ", "fi_enable(): ", "fi_connect(): ", "fi_listen(): ")},

	{text: ": Assertion `", confirms: holds("' failed.")},
	{text: "Transport retry count exceeded on "},
	{text: " (synd 0x", confirms: func(line []byte) bool { return holds(" vend 0x")(line) && !holds("DIAG", "DEBUG")(line) }},
	{text: "Memory access fault by GPU node-"},
	{text: "LE resources not recovered during flow control"},
	{text: " Fatal: ", confirms: holds(".c:", ".h:", ".inl:")},
	{text: "terminate called after throwing an instance of "},
	glibcSays("double free ", "free(): ", "*** Error in `", "*** glibc detected"),
	glibcSays("(): invalid ", "free(): ", "malloc(): ", "realloc(): ", "munmap_chunk(): ", "*** Error in `", "*** glibc detected"),
	glibcSays("malloc(): ", "*** Error in `", "*** glibc detected"),
	glibcSays("corrupted size vs. prev_size", "*** Error in `"),
	glibcSays("corrupted double-linked list", "*** Error in `"),
	glibcSays("*** stack smashing detected ***"),
	glibcSays("*** buffer overflow detected ***"),
	{text: "Error allocating memory on Rank "},
	{text: "CUDA call '", confirms: holds("' failed with ")},
	{text: "] MPI call '", confirms: holds("' failed")},
	{text: "DATA VALIDATION ERROR: "},
	{text: "Caught signal ", confirms: holds(" (")},
	{text: "Caught error: ", confirms: holds("(signal ")},
	{text: "] Signal: "},
	{text: "*** Process received signal ***"},
	{text: "*** An error occurred in MPI_"},
	{text: "Fatal error in ", confirms: holds("in MPI_", "in PMPI_", "in internal_")},
	{text: "Assertion failed in file ", confirms: holds(" at line ")},
	{text: "MPICH ERROR [Rank "},
	{text: "): OFI ", confirms: holds(" failed (")},
	{text: ") on node ", confirms: holds("Abort(")},
	{text: "MPI_ABORT was invoked"},
	{text: "mpi4py.MPI.Exception: "},
	{text: ", ret=-", confirms: holds("(): ")},
	{text: "cq_readerr", confirms: holds("[error]", "cq_readerr: ", "cq_readerr ")},
	{text: "provider has encountered an internal error"},
	{text: "application called MPI_Abort"},
	{text: "Test NCCL failure "},
	{text: "Test CUDA failure "},
	{text: "Test HIP failure "},
	{text: "oom", kind: Notice, confirms: holds("oom-kill event", "oom_kill event")},
	{text: "DUE TO TIME LIMIT", kind: Notice},
	{text: "PBS: job killed", kind: Notice},
	{text: "TERM_", kind: Notice, confirms: holds("TERM_RUNLIMIT", ": job killed", ": job exited", ": job terminated")},
	{text: "The user-provided time limit for job execution has been reached", wraps: true},
	{text: "APPLICATION TIMED OUT"},
	{text: "timeout: sending signal ", confirms: holds("mpirun", "mpiexec", "srun")},
	{text: " noticed that process rank ", wraps: true},
	{text: "has exited due to process rank ", wraps: true},
	{text: "detected that one or more processes exited with non-zero status"},
	{text: "Primary job ", wraps: true, confirms: holds("terminated normally, but")},
	{text: "An MPI communication peer process has unexpectedly disconnected"},
	{text: "]: aborting job:"},
	{text: "RTE has lost communication with "},
	{text: "BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES"},
	{text: "APPLICATION TERMINATED WITH THE EXIT STRING"},
	{text: "caused collective abort of all ranks"},
	{text: "MPI process (rank: ", confirms: holds("terminated with signal", "exited with status")},
	{text: " died from signal ", confirms: holds("rank ")},
	{text: " exited with code ", confirms: func(line []byte) bool { return holds(": rank ")(line) && !bytes.HasSuffix(line, []byte(" 0")) }},
	{text: "One or more process (first noticed rank "},
	{text: "Application ", confirms: holds(" exit codes: ", " exit signals: ")},
	{text: "assert (!closed) failed"},
	{text: "srun: error: ", kind: Notice, confirms: holds(": task ", ": tasks ", "Node failure")},
	{text: " CANCELLED AT ", kind: Notice, confirms: holds("*** ")},
	{text: "srun: Job step aborted", kind: Notice},
	{text: "job.exception ", kind: Notice, confirms: holds("severity=0")},
	{text: "flux-job: task(s) ", kind: Notice},
	{text: "Exited with ", kind: Notice, confirms: holds("Exited with exit code ", "Exited with signal termination")},
	{text: "Abort is in progress"},
	{text: "Sending Ctrl-C to processes"},
	{text: "] PE RANK ", confirms: holds(" exit signal ")},
	// configure's probes may crash by design.
	{text: "(core dumped)", isOfShell: true, confirms: func(line []byte) bool { return !holds("conftest")(line) }},
	shellSays("Segmentation fault", benchmarks...),
	shellSays("Bus error", benchmarks...),
	shellSays("Illegal instruction", benchmarks...),
	shellSays("Aborted", benchmarks...),
	shellSays("Killed"),
	shellSays("User defined signal 2"),
	zshSays(" segmentation fault ", benchmarks...),
	zshSays(" bus error ", benchmarks...),
	zshSays(" illegal hardware instruction ", benchmarks...),
	zshSays(" IOT instruction ", benchmarks...),
	zshSays(" abort ", benchmarks...),
	zshSays(" killed "),

	{text: "UCX  ERROR", kind: Complaint},
	{text: "UCC  ERROR", kind: Complaint},
	{text: "Couldn't ", kind: Complaint, confirms: holds("connect to ", "listen to port", "read remote address", "get local LID", "register MR", "allocate MR", "create QP")},
	{text: "Failed status ", kind: Complaint},
	{text: "Failed to modify QP", kind: Complaint},
	{text: "Unable to ", kind: Complaint, confirms: holds("find the Infiniband/RoCE device", "Connect the HCA")},
	{text: "IB device", kind: Complaint, confirms: holds("No IB devices found", " not found")},
	{text: "fi_getinfo(): ", kind: Complaint},
	{text: "failed an OFI Libfabric library call", kind: Complaint},
	{text: "error while loading shared libraries", kind: Complaint},
	{text: "Error: ", kind: Complaint, confirms: holds("ImportError: libmpi", "No module named 'mpi4py", "cannot load MPI library")},
	{text: "command not found", kind: Complaint, confirms: holds(append([]string{"mpirun", "mpiexec", "srun"}, benchmarks...)...)},
}
