package model

import (
	"slices"
	"strings"
)

var componentAliases = map[string]string{
	"openucx": "ucx", "libucx": "ucx", "libucx0": "ucx",
	"ompi": "openmpi", "open-mpi": "openmpi", "open_mpi": "openmpi", "open mpi": "openmpi",
	"openmpi3": "openmpi", "openmpi4": "openmpi", "openmpi5": "openmpi",
	"impi": "intelmpi", "intel-mpi": "intelmpi", "intel_mpi": "intelmpi", "intel mpi": "intelmpi", "intel-oneapi-mpi": "intelmpi",
	"mvapich2": "mvapich", "cray_mpich": "cray-mpich", "craympich": "cray-mpich",
	"ofi": "libfabric", "openucc": "ucc",
}

// CanonicalComponent maps each spelling of a component's name to one.
func CanonicalComponent(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	if canonical, ok := componentAliases[name]; ok {
		return canonical
	}
	return name
}

// IsMPI reports whether a canonical component is an implementation of MPI.
func IsMPI(name string) bool {
	switch name {
	case "openmpi", "mpich", "intelmpi", "mvapich", "cray-mpich", "spectrum-mpi", "msmpi":
		return true
	}
	return false
}

// MPIOf names a stack's implementation of MPI, or is empty if it has none.
func MPIOf(stack map[string]string) string {
	var names []string
	for name := range stack {
		if IsMPI(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, ",")
}
