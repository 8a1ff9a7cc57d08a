package launch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// mostHosts bounds what a range may expand to.
const mostHosts = 1 << 14

// request is what a launcher's options ask for. Zero means not said.
type request struct {
	ranks, nodes, perNode int
	// jsrun counts in resource sets.
	sets, perSet, setsPerNode int
	// offer lists the hosts in order, and slots has the ranks that fit on each, if that is known.
	offer                                 []string
	slots                                 map[string]int
	hasHostfile, hasMachinefile, hasRange bool
	// guessesSlots is set if a host file leaves them to the launcher.
	guessesSlots bool
}

// addHosts takes a list such as "a:4,b,n[1-3]". A host that is named again gets more slots.
func (c *Call) addHosts(list string, slots int) {
	if len(c.offer) == mostHosts {
		return
	}
	for _, host := range Hosts(list) {
		own := slots
		if name, given, _ := strings.Cut(host, ":"); strings.Count(host, ":") == 1 {
			host, own = name, count(given)
		}
		if c.slots == nil {
			c.slots = map[string]int{}
		}
		if _, known := c.slots[host]; !known && len(c.offer) < mostHosts {
			c.offer = append(c.offer, host)
		}
		c.slots[host] += own
	}
}

func (c *Call) addHostfile(name string) {
	if c.hasHostfile = true; c.site.ReadFile == nil {
		return
	}
	bare := map[string]int{}
	for line := range strings.FieldsFuncSeq(c.site.ReadFile(name, c.Env), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		slots := 1
		if i := slices.IndexFunc(fields, func(field string) bool { return strings.HasPrefix(field, "slots=") }); i > 0 {
			slots = count(strings.TrimPrefix(fields[i], "slots="))
		} else {
			bare[fields[0]]++
		}
		c.addHosts(fields[0], slots)
	}
	for host, lines := range bare {
		if lines != 1 || c.slots[host] != 1 || c.isHydra() {
			continue
		}
		// Open MPI gives a host with no count a slot for each core.
		if c.guessesSlots = true; c.site.MPI == "openmpi" {
			c.slots[host] = c.site.Cores
		}
	}
}

func (c *Call) isHydra() bool {
	return c.dialect == mpiexec && slices.Contains([]string{"mpich", "mvapich", "intelmpi"}, c.site.MPI)
}

// fillsCores reports whether the hosts on offer take a rank for each core, whatever counts they are listed with.
func (c *Call) fillsCores() bool { return c.isHydra() && c.site.MPI == "intelmpi" && !c.hasMachinefile }

// Hosts expands a list as Slurm writes it: "a,n[01-03,7]".
func Hosts(list string) (hosts []string) {
	depth := 0
	for _, item := range strings.FieldsFunc(list, func(r rune) bool {
		depth += strings.Count(string(r), "[") - strings.Count(string(r), "]")
		return (r == ',' || r == ' ') && depth <= 0
	}) {
		hosts = expandRanges(hosts, item)
	}
	return hosts
}

func expandRanges(hosts []string, item string) []string {
	prefix, rest, _ := strings.Cut(item, "[")
	ranges, suffix, ok := strings.Cut(rest, "]")
	if !ok || len(hosts) >= mostHosts {
		return append(hosts, item)[:min(len(hosts)+1, mostHosts)]
	}
	for part := range strings.SplitSeq(ranges, ",") {
		from, to, _ := strings.Cut(part, "-")
		for n := count(from); n <= max(count(from), count(to)) && len(hosts) < mostHosts; n++ {
			hosts = expandRanges(hosts, fmt.Sprintf("%s%0*d%s", prefix, len(from), n, suffix))
		}
	}
	return hosts
}

// usage is what a launch uses. Zero means unknown.
type usage struct {
	ranks, nodes int
	hosts        []string
}

// usage counts the nodes that get a rank, which may be fewer than are on offer.
func (c *Call) usage() (u usage) {
	if c.Launcher == "" {
		return u
	}
	granted := c.site.Allocation
	offer, slots := c.offer, c.slotsOffered()
	if len(offer) == 0 && !c.hasHostfile {
		offer, slots = Hosts(granted.Hosts), granted.slots()
	}
	offered := len(offer)
	if len(c.offer) == 0 && !c.hasHostfile || c.dialect == srun {
		offered = max(offered, granted.nodes())
	}
	perNode := c.ranksPerNode()
	sets := cmp.Or(c.sets, c.setsPerNode*offered) // jsrun takes all that it can.
	u.ranks = cmp.Or(c.ranks, sets*max(c.perSet, 1), perNode*cmp.Or(c.nodes, offered), c.impliedRanks(offered))
	switch {
	case c.nodes > 0:
		u.nodes = c.nodes
	case c.setsPerNode > 0 && sets > 0:
		u.nodes = ceiling(sets, c.setsPerNode)
	case c.dialect == flux && len(c.offer) == 0, c.dialect == jsrun: // They choose among the nodes by themselves.
	case u.ranks == 0, offered > 0 && (c.dialect.spreads || perNode == 0 && c.mapsByNode()):
		u.nodes = offered
	case perNode > 0:
		u.nodes = min(ceiling(u.ranks, perNode), cmp.Or(offered, u.ranks))
	default:
		u.nodes = cmp.Or(fill(slots, u.ranks), offered)
	}
	if u.ranks > 0 {
		u.nodes = min(u.nodes, u.ranks)
	}
	// srun adds to a list that is too short.
	if len(offer) < u.nodes {
		if offer = Hosts(granted.Hosts); len(offer) != u.nodes || c.dialect != srun {
			offer = nil
		}
	}
	// Of more hosts than it needs, a scheduler may take any.
	if u.hosts = offer; u.nodes > 0 && u.nodes < len(offer) && (!c.dialect.spreads || len(c.offer) > 0) {
		u.hosts = offer[:u.nodes]
	}
	return u
}

// impliedRanks is how many start where no option says.
func (c *Call) impliedRanks(offered int) (ranks int) {
	switch granted := c.site.Allocation; {
	case c.dialect == srun:
		return cmp.Or(granted.Tasks, max(granted.PerNode, 1)*cmp.Or(c.nodes, offered))
	case c.dialect == flux:
		return c.nodes
	case c.guessesSlots || c.fillsCores() && len(c.offer) > 0:
	case c.dialect == mpiexec && c.placement["map-by"] == "" && c.placement["npersocket"] == "" && c.placement["rankfile"] == "":
		slots := c.slotsOffered()
		if len(c.offer) == 0 && !c.hasHostfile {
			if slots = granted.slots(); slices.Contains(slots, 0) {
				return granted.Tasks
			}
		}
		for _, own := range slots {
			ranks += own
		}
	}
	return ranks
}

func (c *Call) slotsOffered() []int {
	slots := make([]int, len(c.offer))
	for i, host := range c.offer {
		if slots[i] = c.slots[host]; c.fillsCores() {
			slots[i] = c.site.Cores
		}
	}
	return slots
}

func (c *Call) mapping() []string {
	policy := cmp.Or(c.placement["map-by"], c.Env["OMPI_MCA_rmaps_base_mapping_policy"], c.Env["PRTE_MCA_rmaps_default_mapping_policy"])
	return strings.FieldsFunc(strings.ToLower(policy), func(r rune) bool { return r == ':' || r == ',' })
}

func (c *Call) ranksPerNode() int {
	if m := c.mapping(); c.perNode == 0 && len(m) > 2 && m[0] == "ppr" && m[2] == "node" {
		return count(m[1])
	}
	if c.site.MPI == "intelmpi" && c.hasMachinefile {
		return 0 // The file alone places the ranks.
	}
	if c.dialect == mpiexec {
		return cmp.Or(c.perNode, count(c.Env["I_MPI_PERHOST"]), count(c.Env["PALS_PPN"]))
	}
	return c.perNode
}

// mapsByNode reports whether slots do not tell how many hosts get a rank. Then all on offer count.
func (c *Call) mapsByNode() bool {
	// Hydra's -map-by only places ranks within a node. Intel MPI's -rr is another matter.
	if c.isHydra() && c.site.MPI != "intelmpi" {
		return false
	}
	return c.placement["npersocket"] != "" || c.placement["rankfile"] != "" ||
		slices.ContainsFunc(c.mapping(), func(word string) bool { return word == "node" || word == "span" || word == "ppr" || word == "seq" })
}

func (c *Call) guessesNodes() bool {
	return c.dialect == mpiexec && c.ranksPerNode() == 0 && !c.mapsByNode() && slices.Max(append(c.slotsOffered(), 0)) <= 1
}

// fill gives each host its slots in turn, and counts the hosts. It is 0 if slots are unknown.
func fill(slots []int, ranks int) (hosts int) {
	if slices.Contains(slots, 0) {
		return 0
	}
	for ; hosts < len(slots) && ranks > 0; hosts++ {
		ranks -= slots[hosts]
	}
	return hosts
}

func ceiling(total, each int) int { return (total + each - 1) / each }

func (a Allocation) nodes() int {
	if a.Nodes == 0 && a.PerNode > 0 {
		return ceiling(a.Tasks, a.PerNode)
	}
	return a.Nodes
}

func (a Allocation) slots() (slots []int) {
	if a.Slots == "" && a.PerNode > 0 {
		return slices.Repeat([]int{a.PerNode}, min(a.nodes(), mostHosts))
	}
	for part := range strings.SplitSeq(a.Slots, ",") {
		each, repeats, _ := strings.Cut(strings.TrimSuffix(part, ")"), "(x")
		slots = append(slots, slices.Repeat([]int{count(each)}, min(max(count(repeats), 1), mostHosts))...)
	}
	return slots
}
