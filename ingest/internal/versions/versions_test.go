package versions

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"benchline/ingest/internal/sieve"
)

func find(text string) (stack, doubts string) {
	found, doubted := Find(sieve.New([]byte(text)))
	var pairs []string
	for _, component := range slices.Sorted(maps.Keys(found)) {
		pairs = append(pairs, component+"="+found[component])
	}
	return strings.Join(pairs, " "), fmt.Sprint(doubted)
}

func TestTheToolsOwnOutputIsRead(t *testing.T) {
	for file, want := range map[string]string{
		"lstopo": "hwloc=2.13.0", "mpichversion-4.3.2": "mpich=4.3.2", "mpirun-5.0.10": "openmpi=5.0.10",
		"ompi_info-5.0.3": "openmpi=5.0.3", "ucc_info": "ucc=1.8.0", "ucx_info-1.15.0": "ucx=1.15.0",
	} {
		text, err := os.ReadFile(filepath.Join("testdata", "version-"+file+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := find(string(text)); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestVersionsAreFoundOnlyBeyondDoubt(t *testing.T) {
	hash := strings.Repeat("k3", 16)
	for _, c := range []struct{ text, want, doubt string }{
		{text: "# UCT version=1.9.0 revision abc\n[n1:7] pml_ucx.c:9 mca_pml_ucx_open: UCX version 1.14.1", want: "ucx=1.14.1"},
		{text: "# UCT version=1.9.0 revision abc", want: "ucx=1.9.0"},
		{text: "# Version 1.13.1\n# Git branch '', revision abc", want: "ucx=1.13.1"},
		{text: "# Version 2.0.1\n# of my script"},
		{text: "UCX  INFO  UCP version is 1.11 (release 2)", want: "ucx=1.11.2"},
		{text: "# Library version: 1.18.0\n# API headers version: 1.14.0", want: "ucx=1.18.0"},
		{text: "# Library version: 1.18.0\nx.c:1 UCX  INFO  Version 1.16.0 (loaded from /lib/libucp.so.0)", want: "ucx=1.16.0"},
		{text: "orterun (OpenRTE) 3.1.6", want: "openmpi=3.1.6"},
		{text: "mpirun (Open MPI) 4.1.7rc1", want: "openmpi=4.1.7rc1"},
		{text: "HYDRA build details:\n    Version:   4.1.2"},
		{text: "Intel(R) MPI Library for Linux* OS, Version 2019 Update 9 Build 1", want: "intelmpi=2019.9"},
		{text: "MPI startup(): Intel(R) MPI Library, Version 2021.12  Build 2\nMPI startup(): libfabric version: 1.18.1-impi", want: "intelmpi=2021.12 libfabric=1.18.1"},
		{text: "libfabric: 1.22.0amzn4.0\nlibfabric api: 1.22\n    version: 122.0", want: "libfabric=1.22.0amzn4.0"},
		{text: "MPI VERSION    : CRAY MPICH version 8.1.28.29 (ANL base 3.4a2)", want: "cray-mpich=8.1.28"},
		{text: "MVAPICH2 Version:     	2.3.7", want: "mvapich=2.3.7"},
		{text: "NCCL version 2.21.5+cuda12.4", want: "cuda=12.4 nccl=2.21.5"},
		{text: "# nccl-tests version 2.17.1 nccl-headers=22705 nccl-library=22803", want: "nccl=2.28.3"},
		{text: "RCCL version 2.18.6+hip6.1 HEAD:abc", want: "rccl=2.18.6"},
		{text: "Currently Loaded Modulefiles:\n 1) gcc/12.1   2) mpi/openmpi4/4.1.2   3) UCX-CUDA/1.9.0   4) UCX/1.12.1-GCCcore-11.3.0\n\nInactive Modules:\n 1) hwloc/2.7.1", want: "openmpi=4.1.2 ucx=1.12.1"},
		{text: "--- /modules ---\n  ucx/1.14.0   ucx/1.15.0 (L,D)   openmpi/5.0.1 (D)", want: "ucx=1.15.0"},
		{text: "openmpi@4.1.4%gcc@11.2 ^ucx@1.13.1+verbs\nssh ucx@10.0.0.7\ndepends_on hwloc@2.4:", want: "openmpi=4.1.4 ucx=1.13.1"},
		{text: "/spack/linux-rhel8-zen/gcc-12/ucx-1.14.0-" + hash + "/lib /gnu/store/" + hash + "-openmpi-4.1.5/bin", want: "openmpi=4.1.5 ucx=1.14.0"},
		{text: "ucx-1.15.0-2.el8.aarch64\nucx-ib-1.9.0-1.el8.aarch64\nhwloc-libs-2.2.0-3.el8.aarch64", want: "hwloc=2.2.0 ucx=1.15.0"},
		{text: "ii  libucx0:amd64  1:1.12.1~rc2+ds-1  amd64\nrc  openmpi-bin  4.0.3-1  amd64", want: "ucx=1.12.1~rc2"},
		{text: "/opt/hpcx-v2.16-gcc-mlnx_ofed-cuda12/ucx/bin and UCX 1.15.0 in prose"},
		{text: "mpirun (Open MPI) 4.1.6\nmpirun (Open MPI) 5.0.3", doubt: "4.1.6 and 5.0.3"},
		{text: "ii  mpich  4.0.2-3  amd64\nii  openmpi-bin  4.1.4-3  amd64", doubt: "which ran"},
		{text: "ii  mpich  4.0.2-3  amd64\nmpirun (Open MPI) 4.1.4", want: "openmpi=4.1.4"},
	} {
		if got, doubts := find(c.text + "\n"); got != c.want || !strings.Contains(doubts, c.doubt) {
			t.Errorf("%q: got %q with doubts %s, want %q", c.text, got, doubts, c.want)
		}
	}
}

func TestAVersionThatMayBeCutShortIsNone(t *testing.T) {
	if got, doubts := find("mpirun (Open MPI) 5.0.1"); got != "" || !strings.Contains(doubts, "cut short") {
		t.Errorf("got %q with doubts %s", got, doubts)
	}
}

func FuzzFind(f *testing.F) {
	f.Add("Currently Loaded Modules:\n 1) ucx/1.2.3\nmpirun (Open MPI) 4.1.6\nii  mpich  4.0.2-3\n# Version 1.13.1\n# Git branch\nucx@1.2 nccl-tests version 1 nccl-library=2708")
	f.Fuzz(func(t *testing.T, text string) {
		stack, _ := Find(sieve.New([]byte(text)))
		for component, version := range stack {
			if known(component) != component || version[0] < '0' || version[0] > '9' {
				t.Errorf("found %s=%s", component, version)
			}
		}
	})
}
