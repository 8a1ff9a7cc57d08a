// Package versions finds the versions of MPI, UCX and their kin in a cleaned log.
package versions

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/ingest/internal/sieve"
	"benchline/internal/model"
	"benchline/internal/words"
)

// strength ranks evidence by how close it stands to the measured process.
type strength int

const (
	installed strength = iota + 1 // a package manager lists it
	selected                      // a module or store path names it
	reported                      // one of its own tools prints it
	loaded                        // the measured process prints it
)

const (
	longestLine = 4 << 10
	// ruleBudget bounds the text that one rule examines. Thousands of ranks repeat themselves.
	ruleBudget = 2 << 20
)

// Find returns the versions that text states unambiguously, by canonical
// component, and its problems with others. modules are those that its job script loads.
func Find(text *sieve.Text, modules ...string) (stack map[string]string, problems []Problem) {
	var f findings
	for i := range rules {
		if text.Contains(rules[i].trigger) {
			f.apply(&rules[i], text.Bytes)
		}
	}
	f.readModuleLists(text.Bytes)
	for _, module := range modules {
		for _, match := range listedModule().FindAllStringSubmatch(module, -1) {
			f.add(match[1], match[2], selected)
		}
	}
	return f.settle()
}

// Problem says why no version of a component is recorded.
type Problem struct{ Component, Text string }

// AnyMPI is the component of a problem with which implementation of MPI ran.
const AnyMPI = "mpi"

type evidence struct {
	strength strength
	versions []string
}

type findings struct {
	components map[string]evidence
	problems   []Problem
}

func (f *findings) warn(component, format string, args ...any) {
	f.problems = append(f.problems, Problem{component, fmt.Sprintf(format, args...)})
}

func (f *findings) apply(r *rule, text []byte) {
	for budget := ruleBudget; budget > 0; {
		at := r.index(text)
		if at < 0 {
			return
		}
		from := max(at-longestLine, 0)
		from += bytes.LastIndexByte(text[from:at], '\n') + 1
		end := lineEnd(text, at)
		window := text[from:end]
		if r.twoLines {
			window = text[from:lineEnd(text, end)]
		}
		for _, match := range r.pattern().FindAllSubmatchIndex(window, -1) {
			groups := make([]string, 0, 3)
			for i := 2; i < len(match); i += 2 {
				groups = append(groups, string(window[max(match[i], 0):max(match[i+1], 0)]))
			}
			component, version := r.read(groups)
			if from+match[len(match)-1] == len(text) && known(component) != "" {
				f.warn(known(component), "the text stops at version %s of %s, which may be cut short and is not recorded; end the line, or state the version", version, component)
				continue
			}
			f.add(component, version, r.strength)
		}
		text, budget = text[end:], budget-len(window)
	}
}

func (r *rule) index(text []byte) int {
	for from := 0; ; {
		at := bytes.Index(text[from:], []byte(r.trigger))
		if at < 0 {
			return -1
		}
		if from += at + len(r.trigger); r.next == "" || from < len(text) && strings.IndexByte(r.next, text[from]) >= 0 {
			return from - len(r.trigger)
		}
	}
}

func lineEnd(text []byte, from int) int {
	end := min(from+longestLine, len(text))
	if i := bytes.IndexByte(text[from:end], '\n'); i >= 0 {
		return from + i + 1
	}
	return end
}

func (f *findings) add(name, version string, s strength) {
	component := known(name)
	if component == "" || version == "" {
		return
	}
	if f.components == nil {
		f.components = map[string]evidence{}
	}
	switch e := f.components[component]; {
	case s > e.strength:
		f.components[component] = evidence{s, []string{version}}
	case s == e.strength && len(e.versions) < 4 && !slices.Contains(e.versions, version):
		f.components[component] = evidence{s, append(e.versions, version)}
	}
}

func (f *findings) settle() (map[string]string, []Problem) {
	if len(f.components) == 0 {
		return nil, f.problems
	}
	f.keepOneMPI()
	stack := map[string]string{}
	for _, component := range slices.Sorted(maps.Keys(f.components)) {
		if versions := f.components[component].versions; len(versions) == 1 {
			stack[component] = versions[0]
		} else {
			f.warn(component, "the text names %s %s, so none is recorded; keep one version's launches in a file, or add --stack %s=VERSION",
				words.Component(component), strings.Join(versions, " and "), component)
		}
	}
	return stack, f.problems
}

// keepOneMPI drops the implementations that were merely installed beside the one that ran.
func (f *findings) keepOneMPI() {
	var best strength
	var rivals []string
	for _, component := range slices.Sorted(maps.Keys(f.components)) {
		switch s := f.components[component].strength; {
		case !model.IsMPI(component) || s < best:
		case s > best:
			best, rivals = s, []string{component}
		default:
			rivals = append(rivals, component)
		}
	}
	maps.DeleteFunc(f.components, func(component string, _ evidence) bool {
		return model.IsMPI(component) && (len(rivals) > 1 || component != rivals[0])
	})
	if len(rivals) > 1 {
		f.warn(AnyMPI, "the text names %s without saying which ran, so none is recorded; add --stack %s=VERSION", strings.Join(rivals, " and "), rivals[0])
	}
}

// known returns the component that a package, module or product name stands for, or "".
func known(name string) string {
	switch name = model.CanonicalComponent(name); name {
	case "ucx", "ucc", "hwloc", "libfabric", "nccl", "rccl", "cuda", "rocm", "pmix", "hpcx", "ofed", "rdma-core":
		return name
	case "ucx-utils", "libucx-dev":
		return "ucx"
	case "openmpi-bin", "libopenmpi3", "libopenmpi3t64", "libopenmpi40", "libopenmpi-dev":
		return "openmpi"
	case "libmpich12", "libmpich-dev":
		return "mpich"
	case "libfabric1", "libfabric-bin":
		return "libfabric"
	case "libhwloc15", "hwloc-libs", "hwloc-nox":
		return "hwloc"
	case "libnccl", "libnccl2":
		return "nccl"
	}
	if model.IsMPI(name) {
		return name
	}
	return ""
}
