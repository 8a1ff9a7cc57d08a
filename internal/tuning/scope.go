package tuning

import (
	"slices"
	"strings"

	"benchline/internal/model"
)

var (
	sharedMemory = []string{"sysv", "posix", "xpmem", "cma", "knem"}
	infiniband   = []string{"rc_verbs", "rc_mlx5", "dc_mlx5", "ud_verbs", "ud_mlx5", "gga_mlx5", "srd"}
	network      = append([]string{"tcp", "ugni"}, infiniband...)
	accelerators = []string{"cuda_copy", "cuda_ipc", "gdr_copy", "rocm_copy", "rocm_ipc", "ze_copy"}
	transports   = slices.Concat([]string{"self"}, sharedMemory, network, accelerators)

	// aliases are the names that stand for several of UCX's transports, in UCX_TLS or at the start of a setting.
	aliases = map[string][]string{
		"all": transports, "sm": sharedMemory, "shm": sharedMemory, "mm": sharedMemory[:3], "ib": infiniband, "rdma_cm": infiniband,
		"rc": infiniband[:2], "rc_v": {"rc_verbs"}, "rc_x": {"rc_mlx5"}, "dc": {"dc_mlx5"}, "dc_x": {"dc_mlx5"},
		"ud": infiniband[3:5], "ud_v": {"ud_verbs"}, "ud_x": {"ud_mlx5"}, "gga": {"gga_mlx5"}, "efa": {"srd"},
		"cuda": accelerators[:3], "rocm": accelerators[3:5], "ze": {"ze_copy"},
	}
)

// expand gives the transports that a name stands for: none for an unknown one.
func expand(name string) []string {
	if slices.Contains(transports, name) {
		return []string{name}
	}
	return aliases[name]
}

// transportsOf gives those that a UCX setting belongs to.
func transportsOf(setting string) []string {
	rest, isUCX := strings.CutPrefix(strings.ToLower(setting), "ucx_")
	if words := strings.Split(rest, "_"); isUCX && len(words) > 1 {
		if own := expand(words[0] + "_" + words[1]); own != nil {
			return own
		}
		return expand(words[0])
	}
	return nil
}

// allowed reads a value of UCX_TLS.
func allowed(list string) []string {
	list, excludes := strings.CutPrefix(list, "^")
	if list == "" {
		return transports
	}
	var named []string
	for name := range strings.SplitSeq(list, ",") {
		name, _, _ = strings.Cut(strings.TrimPrefix(name, `\`), ":")
		named = append(named, expand(name)...)
	}
	return slices.DeleteFunc(slices.Clone(transports), func(name string) bool { return slices.Contains(named, name) == excludes })
}

func (s Side) value(name string) string {
	if value, stated := s.Stated[name]; stated {
		return value
	}
	return s.Effective[name]
}

// inUse gives the transports of the side's protocol tables or, without any, those that it allows and could need.
func (s Side) inUse() (found []string) {
	for _, choice := range s.Choices {
		for lane := range strings.FieldsSeq(choice.Via) {
			if transport, _, ok := strings.Cut(lane, "/"); ok && !slices.Contains(found, transport) {
				found = append(found, transport)
			}
		}
	}
	if found != nil {
		return found
	}
	found = allowed(s.value("UCX_TLS"))
	if !s.ManyNodes && slices.ContainsFunc(found, func(name string) bool { return slices.Contains(sharedMemory, name) }) {
		return slices.DeleteFunc(slices.Clone(found), func(name string) bool { return slices.Contains(network, name) })
	}
	return found
}

// pml is Open MPI's chosen layer for messages, if it is known.
func (s Side) pml() string {
	for _, choice := range s.Choices {
		if name, ok := strings.CutPrefix(choice.Value, "PML "); ok {
			return name
		}
	}
	if name := s.value(MCAPrefix + "pml"); !strings.ContainsAny(name, "^,") {
		return name
	}
	return ""
}

// scopeOfMCA takes a parameter such as btl_vader_eager_limit. The BTLs serve the PML ob1, and the MTLs cm.
func (s Side) scopeOfMCA(parameter string) model.Scope {
	words := strings.Split(parameter, "_")
	serves := map[string]string{"btl": "ob1", "bml": "ob1", "mtl": "cm"}[words[0]]
	if words[0] == "pml" && len(words) > 2 && words[1] != "base" {
		serves = words[1]
	}
	switch pml := s.pml(); {
	case serves == "" || pml == "":
		return model.General
	case serves == pml:
		return model.InUse
	}
	return model.Unused
}

// Scopes returns a function that says how near a setting is to either side's messages.
func Scopes(base, head Side) func(setting string) model.Scope {
	used := slices.Concat(base.inUse(), head.inUse())
	return func(setting string) model.Scope {
		if parameter, ok := strings.CutPrefix(setting, MCAPrefix); ok {
			if scope := base.scopeOfMCA(parameter); scope != model.Unused {
				return scope
			}
			return head.scopeOfMCA(parameter)
		}
		switch own := transportsOf(setting); {
		case own == nil:
			return model.General
		case slices.ContainsFunc(own, func(name string) bool { return slices.Contains(used, name) }):
			return model.InUse
		}
		return model.Unused
	}
}
