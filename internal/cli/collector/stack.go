package collector

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"benchline/internal/launch"
)

const probeTimeout = 15 * time.Second

// answer is a fact in a tool's account of itself: the pattern's groups, joined by dots.
type answer struct{ key, pattern string }

var (
	// The first that matches wins: those built on Open MPI or MPICH also mention it.
	mpiAnswers = []answer{
		{"stack.intelmpi", `Intel\(R\) MPI Library.*Version (\d[\d.]*)(?: Update (\d+))?`},
		{"stack.spectrum-mpi", `Spectrum MPI\)? v?(\S+)`},
		{"stack.openmpi", `(?:\((?:Open MPI|OpenRTE)\) |Open MPI v)(\d\S*)`},
		{"stack.mvapich", `MVAPICH2?(?: Version:)?\s+(\d\S*)`},
		{"stack.mpich", `(?:HYDRA build details:\s+|MPICH )Version:\s+(\d\S*)`},
	}
	ucxAnswers = []answer{
		{"stack.ucx", `(?m)^# (?:Library version: |Version |UCT version=)(\d\S*)`},
		{"info.ucx_revision", `revision (0*[1-9a-f][0-9a-f]*)`},
		{"info.ucx_library", `Library path: (\S+)`},
	}
)

// prober asks tools for their versions, in the environment that the ranks will have.
type prober struct {
	*launch.Call
	env   environment
	found map[string]string
}

// probeStack records only what the command can use: a verbs pingpong gets no
// UCX version, so that a change in it is never blamed.
func probeStack(ctx context.Context, call *launch.Call) map[string]string {
	p := prober{call, call.Env, map[string]string{}}
	name, launched := call.Name(), call.Launcher != ""
	if !launched && call.Benchmark() == "" {
		// A script may start anything that is on the path.
		launched = true
	}
	if launched {
		p.mpi(ctx)
	}
	if launched || name == "ucx_perftest" || name == "ucc_perftest" {
		p.read(p.ask(ctx, p.tool("ucx_info", "libucp"), "-v"), ucxAnswers...)
	}
	if launched || name == "ucc_perftest" {
		p.read(p.ask(ctx, p.tool("ucc_info", "libucc"), "-v"), answer{"stack.ucc", `UCC version=(\d\S*)`})
	}
	if name == "fi_pingpong" || launched && (p.found["stack.openmpi"] == "" || strings.Contains(call.Transport(), "ofi") || call.Env["FI_PROVIDER"] != "") {
		p.read(p.ask(ctx, p.tool("fi_info", "libfabric"), "--version"), answer{"stack.libfabric", `(?m)^libfabric: (\d\S*)`})
	}
	p.read(p.ask(ctx, p.env.find("ofed_info"), "-s"), answer{"stack.ofed", `OFED[A-Za-z_-]*-(\d[\w.-]*)`})
	return p.found
}

func (p prober) mpi(ctx context.Context) {
	launcher, cray := p.env.find(p.Launcher), cmp.Or(p.env["CRAY_MPICH_VERSION"], p.env["CRAY_MPICH_VER"], p.env["CRAY_MPICH2_VER"])
	if !p.IsOfMPI() {
		// On a Cray the library has no launcher of its own.
		if cray != "" {
			p.found["stack.cray-mpich"] = cray
			return
		}
		launcher = cmp.Or(p.env.find("mpirun"), p.env.find("mpiexec"))
	}
	if launcher == "" {
		return
	}
	text := p.ask(ctx, launcher, "--version")
	// MVAPICH's launcher is MPICH's, and gives MPICH's version.
	if strings.Contains(text, "HYDRA") || filepath.Base(launcher) == "mpirun_rsh" {
		text += p.ask(ctx, executable(filepath.Join(filepath.Dir(launcher), "mpiname")), "-a")
	}
	for _, a := range mpiAnswers {
		if p.read(text, a); p.found[a.key] != "" {
			return
		}
	}
	// PALS's mpiexec gives only its own version.
	if cray != "" {
		p.found["stack.cray-mpich"] = cray
	}
}

// tool finds the copy that belongs with the library that will be loaded: by
// LD_LIBRARY_PATH, then beside the program or the launcher, then on the path.
func (p prober) tool(name, library string) string {
	var dirs []string
	for _, dir := range filepath.SplitList(p.env["LD_LIBRARY_PATH"]) {
		if held, _ := filepath.Glob(filepath.Join(p.env.path(dir), library+".so*")); len(held) > 0 {
			dirs = append(dirs, filepath.Join(p.env.path(dir), "..", "bin"))
			break
		}
	}
	for _, program := range []string{p.Program, p.Launcher} {
		if path := p.env.find(program); path != "" && !slices.Contains([]string{"/bin", "/usr/bin"}, filepath.Dir(path)) {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	for _, dir := range dirs {
		if path := executable(filepath.Join(dir, name)); path != "" {
			return path
		}
	}
	return p.env.find(name)
}

// ask returns nothing for a tool that is absent or fails: a version can be stated instead.
func (p prober) ask(ctx context.Context, tool string, args ...string) string {
	if tool == "" {
		return ""
	}
	ended, err := execute(ctx, append([]string{tool}, args...), p.env.list(), probeTimeout)
	if err != nil || ended.status != 0 {
		return ""
	}
	return string(ended.output)
}

func (p prober) read(text string, answers ...answer) {
	for _, a := range answers {
		if groups := regexp.MustCompile(a.pattern).FindStringSubmatch(text); groups != nil {
			p.found[a.key] = strings.TrimSuffix(strings.Join(groups[1:], "."), ".")
		}
	}
}
