package selection

import (
	"slices"
	"strings"

	"benchline/plugins/sdk"
)

// ucxTables holds UCX_PROTO_INFO's tables, and the thresholds of the older protocols.
type ucxTables struct {
	// open has each process's current table, as the ranks' lines interleave.
	open map[string]*ucxTable
	all  []*ucxTable
	// lanes are those of ucx_info's endpoint.
	lanes      string
	thresholds []sdk.Choice
}

type ucxTable struct {
	config, operation string
	rows              []sdk.Choice
	used              bool
}

var localities = []string{"self", "intra-node", "inter-node"}

// ucxRow reads a line of a table, after "[TIME] [HOST:PID :THREAD]" or "#".
func (r *reader) ucxRow(line string) bool {
	start := strings.IndexByte(line, '|')
	if start < 0 || line[len(line)-1] != '|' || start == len(line)-1 {
		return strings.HasSuffix(line, "-+") && strings.Contains(line, "+-")
	}
	process := line[:start]
	process = process[strings.LastIndexByte(process, '[')+1:]
	cells := strings.Split(line[start+1:len(line)-1], "|")
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	table := r.ucx.open[process]
	switch {
	case len(cells) <= 2 && (strings.Contains(cells[0], "cfg#") || strings.Contains(cells[0], "ep_cfg[")):
		table = &ucxTable{config: cells[0]}
		if len(cells) == 2 {
			table.operation = cells[1]
		}
		r.ucx.open[process], r.ucx.all = table, append(r.ucx.all, table)
		return true
	case table == nil:
		return false
	case len(cells) == 1 && table.operation == "":
		table.operation = cells[0]
		return true
	}
	return slices.Contains(cells, "Range") || table.addRow(cells)
}

// addRow takes a count in a cell of its own, or before the range in the first.
func (t *ucxTable) addRow(cells []string) bool {
	if len(cells) != 3 && len(cells) != 4 {
		return false
	}
	last := len(cells) - 1
	first := strings.Fields(strings.Join(cells[:last-1], " "))
	if len(first) == 0 || len(first) > 2 || !strings.ContainsAny(cells[last-1], "aeiou") {
		return false
	}
	from, to, ok := sizeRange(first[len(first)-1])
	// Ranges ascend, so one that does not belongs to a table whose title is lost.
	if n := len(t.rows); !ok || n > 0 && (t.rows[n-1].To == sdk.NoSize || from <= t.rows[n-1].To) {
		return ok
	}
	t.used = t.used || len(first) == 2
	t.rows = append(t.rows, sdk.Choice{Kind: "protocol", From: from, To: to, Value: strings.TrimPrefix(cells[last-1], "(?) "), Via: cells[last]})
	return true
}

// subject leaves out the context and the number of the config, which vary between launches.
func (t *ucxTable) subject() string {
	words := strings.Fields(t.config)
	at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(localities, word) })
	operation := strings.Replace(t.operation, "()", "", 1)
	if at >= 0 {
		return words[at] + " " + operation
	}
	return localityOf(t.rows[0].Via) + " " + operation
}

// localityOf tells by the first transport, where UCX is too old to say.
func localityOf(lanes string) string {
	transport, _, _ := strings.Cut(lanes, "/")
	switch transport {
	case "self":
		return "self"
	case "sysv", "posix", "xpmem", "cma", "knem", "mm":
		return "intra-node"
	}
	return "inter-node"
}

var (
	// The older protocols' operations and names, in the words of the tables.
	oldOperations = map[string]string{
		"tag_send":      "tagged message by ucp_tag_send* from host memory",
		"tag_send_nbr":  "tagged message by ucp_tag_send*(fast-completion) from host memory",
		"tag_send_sync": "synchronous tagged message by ucp_tag_send_sync* from host memory",
		"am_send":       "active message by ucp_am_send* from host memory",
		"put":           "remote memory write by ucp_put* from host memory",
		"get":           "remote memory read by ucp_get* into host memory",
	}
	oldProtocols = strings.NewReplacer("egr/", "eager ", "bcopy", "copy-in copy-out", "zcopy", "zero-copy", "rndv", "rendezvous", "<", "", ">", "")
)

// ucxThresholds reads "tag_send: 0..<egr/short>..93..<rndv>..(inf)", where a number is the next protocol's first size.
func (r *reader) ucxThresholds(line string) bool {
	name, rest, _ := strings.Cut(strings.TrimLeft(line, "# "), ":")
	if name == "lane[0]" {
		_, r.ucx.lanes, _ = strings.Cut(rest, ":")
		return true
	}
	name, _, _ = strings.Cut(name, "[")
	if !strings.HasSuffix(rest, "..(inf)") || oldOperations[name] == "" {
		return false
	}
	parts := strings.Split(strings.TrimSpace(rest), "..")
	for i := 0; i+2 < len(parts); i += 2 {
		from, fromOK := size(parts[i])
		next, nextOK := size(parts[i+2])
		if !nextOK && parts[i+2] == "(inf)" {
			next = sdk.NoSize + 1
		} else if next <= from {
			continue
		}
		if fromOK {
			subject := localityOf(r.ucx.lanes) + " " + oldOperations[name]
			r.ucx.thresholds = append(r.ucx.thresholds, sdk.Choice{Kind: "protocol", Subject: subject, From: from, To: next - 1, Value: oldProtocols.Replace(parts[i+1])})
		}
	}
	return true
}

// finishUCX prefers tables: where they appear, the older protocols are off, though ucx_info still lists them.
func (r *reader) finishUCX() {
	choices := r.ucx.thresholds
	if tables := slices.DeleteFunc(r.ucx.all, func(t *ucxTable) bool { return len(t.rows) == 0 || t.operation == "" }); len(tables) > 0 {
		choices = nil
		for _, table := range tables {
			subject := table.subject()
			for _, row := range table.rows {
				row.Subject, row.Used = subject, table.used
				choices = append(choices, row)
			}
		}
	}
	for _, choice := range choices {
		r.report(choice)
	}
}
