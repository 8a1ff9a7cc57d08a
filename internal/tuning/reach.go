package tuning

import (
	"slices"
	"strings"
)

var (
	// A setting with one of these in its name says which transports, devices, interfaces or addresses may be used.
	reachParts = []string{
		"_TLS", "_CLS", "DEVICE", "_IF_", "IFACE", "IFNAME", "INTERFACE", "_INCLUDE", "_EXCLUDE", "_HCA", "PROVIDER", "FABRIC", "_MODULES", "BRIDGE", "SUBNET",
		"SOURCE_ADDRESS", "_AF_PRIO", "_FAMILY", "GID_INDEX", "PKEY", "_PORT", "NETMOD", "_NIC", "_ALLOW_IB", "_LIBRARY", "_PLUGIN", "_NET_", "IPV6",
		"_IB_DISABLE", "_P2P_DISABLE", "_SHM_DISABLE", "_NOLOCAL", "_USE_SHARED_MEM", "_USE_ROCE", "_USE_RDMA_CM", "_COMPONENT_PATH",
	}
	// These choose among components, which bring their own transports.
	selectors = []string{"NCCL_NET", "I_MPI_SHM", "OMPI_MCA_COLL_HCOLL_ENABLE", "OMPI_MCA_COLL_UCC_ENABLE"}
	carriers  = []string{"PML", "BTL", "MTL", "OSC", "OOB", "SPML"}
)

func setsReach(name string) bool {
	name = strings.ToUpper(name)
	if parameter, ok := strings.CutPrefix(name, MCAPrefix); ok {
		words := strings.Split(parameter, "_")
		if last := words[len(words)-1]; len(words) == 1 || slices.Contains(carriers, words[0]) && (last == "PRIORITY" || last == "EXCLUSIVITY") {
			return true
		}
	}
	return slices.Contains(selectors, name) || slices.ContainsFunc(reachParts, func(part string) bool { return strings.Contains(name, part) })
}

// MayWiden reports whether changing a setting could allow a transport or device that the present value does not.
// Nil is a value that is not set. What is not known to be narrower counts as wider.
func MayWiden(name string, present, next *string) bool {
	switch {
	case !setsReach(name):
		return false
	case next == nil || *next == "" || !isList(name):
		return true
	case present == nil:
		// A default may be a list of its own.
		return name != "UCX_TLS" && name != "UCX_NET_DEVICES"
	case *present == "all" || *present == "any":
		return false
	}
	from, fromExcludes := members(name, *present)
	to, toExcludes := members(name, *next)
	if strings.Contains(strings.ToUpper(name), "_EXCLUDE") {
		fromExcludes, toExcludes = true, true
	}
	in := func(list []string) func(string) bool {
		return func(item string) bool { return slices.Contains(list, item) }
	}
	notIn := func(list []string) func(string) bool { return func(item string) bool { return !in(list)(item) } }
	switch {
	case fromExcludes && toExcludes:
		return slices.ContainsFunc(from, notIn(to))
	case fromExcludes && name == "UCX_TLS":
		return slices.ContainsFunc(to, in(from)) || slices.ContainsFunc(to, notIn(transports))
	case fromExcludes || toExcludes:
		return true
	}
	return slices.ContainsFunc(to, notIn(from))
}

// isList reports whether a setting's value names what is allowed.
func isList(name string) bool {
	name = strings.ToUpper(name)
	ends := []string{"_TLS", "_NET_DEVICES", "_SHM_DEVICES", "_UCX_DEVICES", "_INCLUDE", "_EXCLUDE", "_PML", "_BTL", "_MTL", "_OSC", "FI_PROVIDER"}
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(name, end) })
}

func members(name, list string) (items []string, excludes bool) {
	list, excludes = strings.CutPrefix(list, "^")
	for item := range strings.SplitSeq(list, ",") {
		if own := expand(item); name == "UCX_TLS" && own != nil {
			items = append(items, own...)
		} else {
			items = append(items, item)
		}
	}
	return items, excludes
}

// IsOption reports whether a setting is an option of the launcher, such as --bind-to, and no variable.
func IsOption(name string) bool { return strings.HasPrefix(name, "--") }

// IsLaunchers reports whether a setting has had its effect before a rank starts.
func IsLaunchers(name string) bool {
	return slices.ContainsFunc([]string{"--", "PRTE_MCA_", MCAPrefix + "rmaps", MCAPrefix + "hwloc", MCAPrefix + "rtc"}, func(start string) bool { return strings.HasPrefix(name, start) })
}

// Transports lists those of UCX's that a side allows.
func (s Side) Transports() []string { return slices.Clone(allowed(s.value("UCX_TLS"))) }
