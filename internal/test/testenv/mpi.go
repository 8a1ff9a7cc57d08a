package testenv

import (
	"os/exec"
	"strings"
	"testing"
)

// MPI returns the start of a command line that runs Python with mpi4py on two
// ranks of Open MPI, over UCX and shared memory alone.
func MPI(t testing.TB) []string {
	t.Helper()
	const python = "/usr/bin/python3"
	launcher := Program(t, "mpirun")
	Program(t, "ucx_info")
	version, _ := exec.Command(launcher, "--version").Output()
	Need(t, strings.Contains(string(version), "Open MPI"), "Open MPI")
	Need(t, exec.Command(python, "-c", "import mpi4py").Run() == nil, "python3-mpi4py")
	options := "--allow-run-as-root --oversubscribe --bind-to none -np 2 --mca mpi_yield_when_idle 1 " +
		"--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca btl self --mca oob_tcp_if_include lo " +
		"-x UCX_TLS=self,sm -x UCX_NET_DEVICES=lo"
	return append(append([]string{launcher}, strings.Fields(options)...), python)
}
