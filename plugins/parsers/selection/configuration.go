package selection

import (
	"slices"
	"strings"

	"benchline/plugins/sdk"
)

func isUCXSetting(line string) bool {
	name, _, ok := strings.Cut(line, "=")
	return ok && strings.HasPrefix(name, "UCX_") && isName(name)
}

func isName(text string) bool {
	return len(text) <= 100 && !strings.ContainsFunc(text, func(c rune) bool {
		return c != '_' && (c < '0' || c > '9') && (c < 'A' || c > 'Z') && (c < 'a' || c > 'z')
	})
}

// ucxSettings takes the variables only if ucx_info printed them. A script's "env | grep UCX" is no configuration.
func (r *reader) ucxSettings(lines []string) {
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "UCX_LOG_BUFFER=") }) {
		return
	}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, "=")
		r.setting(name, value)
	}
}

func (r *reader) setting(name, value string) {
	// ompi_info quotes a value that holds a colon.
	if len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
		value = value[1 : len(value)-1]
	}
	r.settings++
	r.out.Setting(name, value)
}

// chosenPML reads pml_base_verbose's "select: component ucx selected". Other frameworks word it alike, but name no PML first.
func (r *reader) chosenPML(line string) bool {
	_, message, ok := strings.Cut(line, "select: ")
	if name, is := strings.CutPrefix(message, "initializing pml component "); is {
		r.pml[name] = true
	} else if f := strings.Fields(message); len(f) == 3 && f[0] == "component" && f[2] == "selected" && (r.pml[f[1]] || slices.Contains([]string{"ucx", "ob1", "cm"}, f[1])) {
		r.report(sdk.Choice{Kind: "component", To: sdk.NoSize, Value: "PML " + f[1]})
	}
	return ok
}

// mcaValue reads ompi_info's parameters, with --parsable or without.
func (r *reader) mcaValue(line string) bool {
	if strings.HasPrefix(line, "mca:") {
		if f := strings.SplitN(line, ":", 7); len(f) == 7 && f[3] == "param" && f[5] == "value" && isName(f[4]) {
			r.setting("OMPI_MCA_"+f[4], f[6])
		}
		return true
	}
	before, after, ok := strings.Cut(line, `" (current value: "`)
	value, _, whole := strings.Cut(after, `", data`)
	if name := before[strings.LastIndexByte(before, '"')+1:]; ok && whole && strings.HasPrefix(line, "MCA ") && isName(name) {
		r.setting("OMPI_MCA_"+name, value)
	}
	return ok
}

// buildOptions gives the start of each line that says how a library was built, and the name to keep it under.
var buildOptions = [][2]string{
	{"# Configured with:", "ucx.configure"}, {"# configured with:", "ucx.configure"},
	{"config:cli:", "openmpi.configure"}, {"Configure command line:", "openmpi.configure"},
	{"option:build:cflags:", "openmpi.cflags"}, {"Build CFLAGS:", "openmpi.cflags"},
	{"option:debug:", "openmpi.debug"}, {"Internal debug support:", "openmpi.debug"},
	{"option:mpi-param-check:", "openmpi.parameter_check"}, {"MPI parameter check:", "openmpi.parameter_check"},
	{"compiler:c:version:", "openmpi.compiler"}, {"C compiler version:", "openmpi.compiler"},
}

func (r *reader) buildOption(line string) bool {
	for _, option := range buildOptions {
		if value, ok := strings.CutPrefix(line, option[0]); ok {
			r.setting(option[1], strings.TrimSpace(value))
			return true
		}
	}
	return false
}

// isOfOMPIInfo knows the other lines of ompi_info, in both its forms.
func isOfOMPIInfo(line string) bool {
	name, _, ok := strings.Cut(line, ":")
	if !ok {
		return false
	}
	starts := []string{
		"MCA ", "Open ", "OPAL", "MPI", "Ident", "Package", "Prefix", "Configure", "Built", "Fort", "C ", "C++", "Thread", "IPv6", "FT ", "Topology",
		"package", "ompi", "orte", "opal", "mpi", "ident", "path", "config", "build", "bindings", "compiler", "option",
	}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) })
}
