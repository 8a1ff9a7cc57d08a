package words

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"benchline/internal/model"
)

var componentTitles = map[string]string{
	"ucx": "UCX", "ucc": "UCC", "openmpi": "Open MPI", "mpich": "MPICH", "intelmpi": "Intel MPI",
	"mvapich": "MVAPICH", "cray-mpich": "Cray MPICH", "nccl": "NCCL", "rccl": "RCCL", "cuda": "CUDA",
	"rocm": "ROCm", "hpcx": "HPC-X", "ofed": "OFED", "pmix": "PMIx",
}

// Component spells a canonical component's name as its makers do.
func Component(name string) string {
	if title, ok := componentTitles[name]; ok {
		return title
	}
	return name
}

// IsComponent reports whether a canonical name is that of a well-known component.
func IsComponent(name string) bool {
	return componentTitles[name] != "" || model.IsMPI(name) || name == "libfabric"
}

// Commit shortens a hash.
func Commit(hash string) string { return hash[:min(len(hash), 10)] }

// ComponentNamed is the inverse of Component, in any case.
func ComponentNamed(title string) string {
	for name, known := range componentTitles {
		if strings.EqualFold(known, strings.TrimSpace(title)) {
			return name
		}
	}
	return model.CanonicalComponent(title)
}

// Stack lists versions with the MPI first, as "Open MPI 4.1.6, UCX 1.16.0".
func Stack(stack map[string]string) string {
	layer := func(name string) int {
		if model.IsMPI(name) {
			return 0
		}
		return 1
	}
	parts := slices.SortedFunc(maps.Keys(stack), func(a, b string) int {
		return cmp.Or(cmp.Compare(layer(a), layer(b)), cmp.Compare(a, b))
	})
	for i, name := range parts {
		parts[i] = Component(name) + " " + stack[name]
	}
	return strings.Join(parts, ", ")
}

// NewVersions names where changes lead, as in "UCX 1.16.0".
func NewVersions(changes []model.VersionChange) string {
	stack := map[string]string{}
	for _, change := range changes {
		stack[change.Component] = change.To
	}
	return Stack(stack)
}

// Key names a selector's full key.
func Key(key string) string {
	switch kind, name, _ := strings.Cut(key, "."); kind {
	case "stack":
		return Component(name)
	case "label", "param", "info":
		return name
	}
	return key
}

// Term words one value of a key, as in "UCX 1.16.0", "mode=Release" or "no UCX_TLS".
func Term(term model.Term) string {
	switch {
	case term.Value == "":
		return "no " + Key(term.Key)
	case strings.Contains(term.Key, ".") && !strings.HasPrefix(term.Key, "stack."):
		return Key(term.Key) + "=" + term.Value
	}
	return Key(term.Key) + " " + term.Value
}
