package versions

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// number is a version without what packagers append: 1.16.0, 1.10.0~rc1, 4.1.7a1.
const number = `(\d+(?:\.\d+)+(?:[-~]rc\d+|[a-z]+\d*(?:\.\d+)*)?)`

// rule reads the lines that hold its trigger, so that most logs never meet a regular expression.
type rule struct {
	trigger  string
	strength strength
	pattern  func() *regexp.Regexp
	// twoLines shows the pattern the next line too.
	twoLines bool
	// next, if set, holds the bytes of which one follows the trigger.
	next string
	read func(groups []string) (component, version string)
}

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// of is a rule whose pattern captures the version of one component.
func of(component string, s strength, trigger, pattern string) rule {
	return rule{trigger: trigger, strength: s, pattern: lazily(pattern), read: func(groups []string) (string, string) { return component, groups[0] }}
}

// named is a rule whose pattern captures a name, then its version.
func named(s strength, trigger, pattern string) rule {
	return rule{trigger: trigger, strength: s, pattern: lazily(pattern), read: func(groups []string) (string, string) { return groups[0], groups[1] }}
}

// joined is a rule whose pattern captures a version in two parts.
func joined(component string, s strength, trigger, pattern string) rule {
	return rule{trigger: trigger, strength: s, pattern: lazily(pattern), read: func(groups []string) (string, string) {
		return component, strings.TrimSuffix(groups[0]+"."+groups[1], ".")
	}}
}

func withNextLine(r rule) rule {
	r.twoLines = true
	return r
}

// beforeVersion spares the pattern the many lines in which no version follows the trigger.
func beforeVersion(r rule) rule {
	r.next = "=0123456789"
	return r
}

const (
	intelVersion = `Intel\(R\) MPI Library.*?Version (\d+(?:\.\d+)*)(?: Update (\d+))?`
	packageName  = `([a-z][a-z0-9_]*(?:-[a-z][a-z0-9]*)*)`
	moduleName   = `(?:^|[\s/])([A-Za-z][\w]*(?:-[A-Za-z]+)*)[/-]v?` + number
	rpm          = `(?:^|\s)` + packageName + `-` + number + `-[\w.+]+\.(?:x86_64|aarch64|ppc64le)(?:\s|$)`
)

var rules = []rule{
	of("ucx", loaded, "(loaded from ", `UCX +[A-Z]+ .*?(?:Version|actual) `+number+` \(loaded from `),
	joined("ucx", loaded, "UCP version is ", `UCP version is (\d+\.\d+) \(release (\d+)\)`),
	of("ucx", loaded, "mca_pml_ucx_open: ", `mca_pml_ucx_open: UCX version `+number),
	of("ucx", reported, "# Library version:", `# Library version: +`+number),
	of("ucx", reported, "UCT version=", `UCT version=`+number),
	withNextLine(of("ucx", reported, "# Version ", `# Version `+number+`\s*\n\s*# Git branch`)),
	of("ucx", selected, "# API headers version:", `# API headers version: +`+number),

	of("ucc", loaded, "UCC  INFO", `UCC  INFO +version: `+number),
	of("ucc", reported, "UCC version=", `UCC version=`+number),

	of("openmpi", reported, " (Open", `\w \((?:Open MPI|OpenRTE)\) `+number),
	of("openmpi", reported, "Open MPI", `^\s*(?:Open MPI: +|Open MPI v)`+number+`(?:,|\s*$)`),
	of("openmpi", reported, "ompi:version:full:", `^ompi:version:full:`+number),
	of("mpich", reported, "MPICH Version:", `^\s*MPICH Version:\s+`+number),
	of("cray-mpich", loaded, "CRAY MPICH version ", `CRAY MPICH version (\d+\.\d+\.\d+)`),
	of("mvapich", reported, "MVAPICH", `^\s*MVAPICH2?(?: Version\s*:\s+| |-)`+number+`(?:\s*$| Parameters| [A-Z][a-z]{2} )`),
	joined("intelmpi", loaded, "MPI startup(): Intel", intelVersion),
	joined("intelmpi", reported, "Intel(R) MPI Library for", intelVersion),

	of("libfabric", loaded, "libfabric version: ", `MPI startup\(\): libfabric version: `+number),
	of("libfabric", loaded, "Using Libfabric version ", `NET/OFI Using Libfabric version `+number),
	of("libfabric", reported, "libfabric: ", `^\s*libfabric: `+number+`\s*$`),
	of("hwloc", reported, "lstopo", `^\s*lstopo(?:-no-graphics)? `+number+`\s*$`),
	of("hwloc", reported, "hwloc-", `^\s*hwloc-(?:info|ls|calc|bind) `+number+`\s*$`),
	of("ofed", reported, "MLNX_OFED_LINUX-", `^\s*MLNX_OFED_LINUX-(\d+\.\d+-[\d.]*\d)(?::| \(OFED)`),

	of("nccl", loaded, "NCCL version ", `NCCL version (\d+\.\d+\.\d+)(?:\+cuda|\s*$)`),
	of("cuda", loaded, "+cuda", `NCCL version [\d.]+\+cuda(\d+\.\d+)`),
	{trigger: "nccl-library=", strength: loaded, pattern: lazily(`(\w+)-tests version .*nccl-library=(\d{4,6})`), read: readLibraryCode},
	of("rccl", loaded, "RCCL version", `RCCL version[ :]+(\d+\.\d+\.\d+)`),
	of("rocm", loaded, "ROCm version", `ROCm version +: (\d+\.\d+\.\d+)`),

	named(selected, "(L", moduleName+`\S* +\(L[,)]`),
	named(selected, "/gnu/store/", `/gnu/store/[0-9a-z]{32}-`+packageName+`-`+number),
	named(selected, "/linux-", `/`+packageName+`-`+number+`-[a-z2-7]{32}\b`),
	// A range (@1.10:) or an address (ucx@10.0.0.1) is no Spack version.
	beforeVersion(named(installed, "@", `(?:^|[\s^])`+packageName+`@=?(\d+\.\d+(?:\.\d+)?(?:-?rc\d+)?)(?:[\s%+~/]|$)`)),
	named(installed, "ii ", `^\s*ii +([a-z0-9-]+)(?::\w+)? +(?:\d+:)?`+number),
	named(installed, ".x86_64", rpm),
	named(installed, ".aarch64", rpm),
	named(installed, ".ppc64le", rpm),
}

// readLibraryCode reads 22807 as 2.28.7. Up to 2.8 the minor version had one digit.
func readLibraryCode(groups []string) (component, version string) {
	code, _ := strconv.Atoi(groups[1])
	scale := 10000
	if code < scale {
		scale = 1000
	}
	return groups[0], fmt.Sprintf("%d.%d.%d", code/scale, code%scale/100, code%100)
}

var (
	listedModule = lazily(moduleName)
	moduleRow    = lazily(`^\s*(?:\d+\) |[\w./+-]+(?:\(default\))?\s*$)`)
)

// readModuleLists reads what "module list" prints. The modules of "module avail" look
// the same, so only the rows under the heading count.
func (f *findings) readModuleLists(text []byte) {
	for budget := ruleBudget; budget > 0; {
		at := bytes.Index(text, []byte("Currently Loaded Module"))
		if at < 0 {
			return
		}
		text = text[lineEnd(text, at):]
		for rows := 0; len(text) > 0 && budget > 0; rows++ {
			row := text[:lineEnd(text, 0)]
			if budget -= len(row); !moduleRow().Match(row) && (rows > 0 || len(bytes.TrimSpace(row)) > 0) {
				break
			}
			for _, match := range listedModule().FindAllSubmatchIndex(row, -1) {
				if match[1] < len(text) {
					f.add(string(row[match[2]:match[3]]), string(row[match[4]:match[5]]), selected)
				}
			}
			text = text[len(row):]
		}
	}
}
