package launch

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Option is a setting that a launcher is given, in the command's words from From and up to To.
type Option struct {
	// Name is an MCA parameter's variable, or an option such as "--bind-to".
	Name, Value string
	From, To    int
}

// placementOptions are spelled alike by the launchers that have them.
var placementOptions = []string{"bind-to", "map-by", "rank-by", "cpu-set", "cpu-bind", "mem-bind", "gpu-bind", "distribution"}

// readOptions takes in the launcher's options, and returns the words after them. total counts the whole command's.
func (c *Call) readOptions(words []string, total int) []string {
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		option, from := words[0], total-len(words)
		if words = words[1:]; option == "--" {
			break
		}
		name, value, joined := strings.Cut(strings.TrimLeft(option, "-"), "=")
		if c.dialect.joins && len(option) > 2 && option[1] != '-' && (len(name) == 1 || c.dialect.options[name] == "" || c.dialect != aprun) {
			letters := option[1:]
			for len(letters) > 1 && c.dialect.options[letters[:1]] == "switch" {
				letters = letters[1:]
			}
			// Some of srun's switches may have a number, as in -K1.
			if count(letters) > 0 || letters == "0" {
				continue
			}
			name, value, joined = letters[:1], strings.TrimPrefix(letters[1:], "="), len(letters) > 1
		}
		meaning, given, isSwitch := strings.Cut(c.dialect.options[name], "=")
		switch isPair := strings.HasPrefix(meaning, "pair:"); {
		case isSwitch:
			value = given
		case joined || len(words) == 0 || meaning == "switch" || meaning == "depth" && count(words[0]) == 0:
		case meaning == "tuning:tune" && (strings.HasPrefix(words[0], "-") || StartsBenchmark(words[0])): // Before 2019, Intel MPI's needed no file.
			value = "on"
		case isPair && !strings.Contains(words[0], "=") && len(words) > 1:
			value, words = words[0]+"="+words[1], words[2:]
		case meaning != "" || !strings.HasPrefix(words[0], "-") && !c.isProgram(words[0]) && len(words) > 1:
			value, words = words[0], words[1:]
		}
		c.setOption(meaning, value)
		c.noteOption(meaning, Option{name, value, from, total - len(words)})
	}
	for c.dialect.listsHosts && !c.hasHostfile && len(c.offer) < c.ranks && len(words) > 1 && !IsAssignment(words[0]) && !c.isProgram(words[0]) {
		c.addHosts(words[0], 1)
		words = words[1:]
	}
	return words
}

func (c *Call) noteOption(meaning string, o Option) {
	switch kind, name, _ := strings.Cut(meaning, ":"); {
	case c.Program != "":
		return
	case kind == "pair" && name != "":
		o.Name, o.Value, _ = strings.Cut(name+o.Value, "=")
	case slices.Contains(placementOptions, name) && (o.Name == name || o.Name == strings.ReplaceAll(name, "-", "")):
		o.Name = "--" + name
	default:
		return
	}
	c.Options = append(c.Options, o)
}

func (c *Call) setOption(meaning, value string) {
	switch kind, name, _ := strings.Cut(meaning, ":"); kind {
	case "label", "tuning":
		c.set(c.placement, name, value)
	case "binding":
		// Whether the binding is printed does not change it.
		parts := slices.DeleteFunc(strings.Split(value, ","), func(part string) bool { return slices.Contains([]string{"verbose", "v", "quiet", "q"}, part) })
		c.set(c.placement, name, strings.Join(parts, ","))
	case "ppr":
		c.placement["map-by"] = "ppr:" + value
	case "depth": // PALS's, or with no number Open MPI's debugging
		c.placement["cpus-per-task"] = value
	case "pair": // An MCA parameter takes the name of its variable, so that both spellings are one series.
		c.export(name + value)
	case "export":
		c.export(value)
	case "exports":
		for variable := range strings.SplitSeq(value, ",") {
			c.export(variable)
		}
	case "slurm-exports":
		c.exportForSlurm(value)
	case "split-exports":
		for _, part := range strings.Split(value, ",") {
			if IsAssignment(part) {
				c.export(part)
			}
		}
	case "flux-rule":
		if pattern, removes := strings.CutPrefix(value, "-"); removes {
			c.setOption("flux-removal", pattern)
		} else if IsAssignment(value) {
			c.export(value)
		} else {
			matches := fluxPattern(value)
			for name, inherited := range c.site.Env {
				if _, has := c.Env[name]; !has && matches(name) {
					c.Env[name] = inherited
				}
			}
		}
	case "flux-removal":
		matches := fluxPattern(value)
		maps.DeleteFunc(c.Env, func(name, _ string) bool { return matches(name) })
	case "unset":
		delete(c.Env, value)
	case "flux-option":
		if key, setting, _ := strings.Cut(value, "="); strings.HasSuffix(key, "-affinity") {
			c.setOption("binding:"+strings.Replace(key, "affinity", "bind", 1), setting)
		} else if key == "mpibind" {
			c.setOption("binding:mpibind", setting)
		}
	default:
		c.setRequest(kind, value)
	}
}

// setRequest takes the options that say how many ranks to start, and where.
func (c *Call) setRequest(kind, value string) {
	switch kind {
	case "ranks":
		c.ranks += count(value)
	case "nodes": // Of a range, Slurm takes as many as it can.
		c.nodes += count(value[strings.IndexByte(value, '-')+1:])
	case "exact-nodes":
		c.nodes = count(value)
	case "per-node":
		c.perNode, c.placement["ranks-per-node"] = count(value), value
	case "sets":
		c.sets = count(value)
	case "per-set":
		c.perSet, c.placement["tasks_per_rs"] = count(value), value
	case "sets-per-node":
		c.setsPerNode, c.placement["rs_per_host"] = count(value), value
	case "flux-requires":
		if key, hosts, _ := strings.Cut(value, ":"); strings.HasPrefix(key, "host") {
			c.addHosts(hosts, 1)
		}
	case "node-numbers":
		if strings.Trim(value, "0123456789,-") == "" {
			value = "[" + value + "]"
		}
		c.addHosts(value, 0)
	case "machinefile":
		c.hasMachinefile = true
		c.addHostfile(value)
	case "hosts":
		if !strings.Contains(value, "/") {
			c.addHosts(value, 1)
			c.hasRange = strings.Contains(value, "[")
			break
		}
		fallthrough // srun takes a file there too.
	case "hostfile":
		c.addHostfile(value)
	}
}

// exportForSlurm reads ALL,A=1,B="x,y". Without ALL, only what is listed reaches the ranks.
func (c *Call) exportForSlurm(list string) {
	var quote rune
	parts := strings.FieldsFunc(list, func(r rune) bool {
		if r == quote {
			quote = 0
		} else if quote == 0 && (r == '"' || r == '\'') {
			quote = r
		}
		return r == ',' && quote == 0
	})
	c.isolated = !slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(part, "ALL") })
	for _, part := range parts {
		if part = strings.NewReplacer(`"`, "", "'", "").Replace(part); IsAssignment(part) || isTuning(part) {
			c.export(part)
		}
	}
}

// fluxPattern reads a glob, or a regular expression after a slash.
func fluxPattern(pattern string) (matches func(name string) bool) {
	if text, ok := strings.CutPrefix(pattern, "/"); ok {
		expression, err := regexp.Compile("^(?:" + strings.TrimSuffix(text, "/") + ")")
		return func(name string) bool { return err == nil && expression.MatchString(name) }
	}
	return func(name string) bool {
		matches, _ := path.Match(pattern, name) // Flux will report a wrong one.
		return matches
	}
}

// readDefaults takes from the environment what mpiexec does where no option says.
func (c *Call) readDefaults() {
	for _, name := range []string{"I_MPI_HYDRA_HOST_FILE", "HYDRA_HOST_FILE", "PALS_HOSTFILE"} {
		if c.Env[name] != "" && len(c.offer) == 0 && !c.hasHostfile {
			c.addHostfile(c.Env[name])
		}
	}
	if len(c.offer) == 0 && !c.hasHostfile {
		c.addHosts(c.Env["PALS_HOSTLIST"], 1)
	}
	c.ranks = cmp.Or(c.ranks, count(c.Env["PALS_NRANKS"]))
	for name, meaning := range map[string]string{"PALS_CPU_BIND": "binding:cpu-bind", "PALS_MEM_BIND": "binding:mem-bind", "PALS_DEPTH": "label:cpus-per-task"} {
		if _, label, _ := strings.Cut(meaning, ":"); c.Env[name] != "" && c.placement[label] == "" {
			c.setOption(meaning, c.Env[name])
		}
	}
	c.readAllocation()
}

// readAllocation takes that of PBS or LSF, which list a host once for each of its slots.
func (c *Call) readAllocation() {
	if file := cmp.Or(c.Env["PBS_NODEFILE"], c.Env["LSB_DJOB_HOSTFILE"]); file != "" && c.site.Hosts == "" && c.site.ReadFile != nil {
		granted := Call{}
		for _, host := range strings.Fields(c.site.ReadFile(file, c.Env)) {
			granted.addHosts(host, 1)
		}
		c.site.Allocation = Allocation{Hosts: strings.Join(granted.offer, ","), Nodes: len(granted.offer)}
		for _, slots := range granted.slotsOffered() {
			c.site.Slots += strconv.Itoa(slots) + ","
		}
		c.site.Slots = strings.TrimSuffix(c.site.Slots, ",")
	}
}

// count is 0 for what is no count, such as a variable that a listing leaves unexpanded.
func count(text string) int {
	n, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return 0
	}
	return int(n)
}
