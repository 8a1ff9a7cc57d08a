package ucx

import (
	"cmp"
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/lines"
	"benchline/plugins/sdk"
)

// settings is what the server's box, or the client's command, says of a test.
// The client's table says none of it.
type settings struct {
	test, memory, layout string
	transport, threads   string
	window, header       string
	command              lines.Command
	// size is negative and iterations 0 where they are not stated.
	size, iterations float64
}

// options are those that change what a test does, and that the box does not print.
var options = []lines.Option{
	{Param: "wait_mode", Names: "-E", Default: "poll"},
	{Param: "thread_mode", Names: "-M", Default: "single"},
	{Param: "receive_mode", Names: "-r", Default: "recv"},
	{Param: "flow_control_window", Names: "-W", Default: "127"},
	{Param: "wakeup", Names: "-I", IsSwitch: true},
	{Param: "wildcard", Names: "-C", IsSwitch: true},
	{Param: "unexpected", Names: "-U", IsSwitch: true},
	{Param: "error_handling", Names: "-e", IsSwitch: true},
	{Param: "loopback", Names: "-l", IsSwitch: true},
}

func commandOf(l *lines.Line) (lines.Command, bool) { return l.Command("ucx_perftest", "") }

// isUsualWindow reports whether a test has so many operations outstanding by default.
// A server prints the number and its client does not, so it is left unsaid.
func isUsualWindow(window, test string) bool {
	if test == "tag_bw" || test == "tag_sync_bw" || test == "ucp_put_bw" || test == "ucp_am_bw" {
		return window == "32"
	}
	return window == "1"
}

// tests maps the box's description to the name that -t takes, for UCT and for UCP.
var tests = []struct{ description, uct, ucp string }{
	{"active message latency", "am_lat", "ucp_am_lat"},
	{"active message bandwidth", "am_bw", "ucp_am_bw"},
	{"am latency", "am_lat", "ucp_am_lat"},
	{"am bandwidth", "am_bw", "ucp_am_bw"},
	{"put latency", "put_lat", "ucp_put_lat"},
	{"put bandwidth", "put_bw", "ucp_put_bw"},
	{"get latency", "get", "ucp_get"},
	{"get bandwidth", "get_bw", "ucp_get"},
	{"atomic add latency", "add_lat", "ucp_add"},
	{"atomic add", "add_mr", "ucp_add"},
	{"atomic fetch-and-add", "fadd", "ucp_fadd"},
	{"atomic swap", "swap", "ucp_swap"},
	{"atomic compare-and-swap", "cswap", "ucp_cswap"},
	{"tag match latency", "tag_lat", "tag_lat"},
	{"tag match bandwidth", "tag_bw", "tag_bw"},
	{"tag sync match latency", "tag_sync_lat", "tag_sync_lat"},
	{"tag sync match bandwidth", "tag_sync_bw", "tag_sync_bw"},
	{"stream bandwidth", "stream_bw", "stream_bw"},
	{"stream latency", "stream_lat", "stream_lat"},
}

func isTest(name string) bool {
	for _, test := range tests {
		if name == test.uct || name == test.ucp {
			return true
		}
	}
	return false
}

// box collects the lines of a server's box.
type box struct {
	line                     int
	api, description, layout string
	send, receive, size      string
	window, header           string
}

// read notes a line such as "| Test:   tag match latency   |".
func (b *box) read(l *lines.Line) {
	name, value, _ := strings.Cut(strings.Trim(l.Text, "| "), ":")
	var field *string
	switch name {
	case "API":
		field = &b.api
	case "Test":
		field = &b.description
	case "Data layout":
		field = &b.layout
	case "Send memory":
		field = &b.send
	case "Recv memory":
		field = &b.receive
	case "Message size":
		field = &b.size
	case "Window size":
		field = &b.window
	case "AM header size":
		field = &b.header
	default:
		return
	}
	if *field != "" {
		*b = box{}
	}
	if !l.Truncated {
		*field, b.line = strings.TrimSpace(value), cmp.Or(b.line, l.Number)
	}
}

func (b *box) settings() settings {
	s := settings{test: lines.Slug(b.description), memory: memoryOf(b.send, b.receive), layout: layoutOf(b.layout), size: sizeOf(b.size)}
	s.window, s.header = b.window, b.header
	for _, test := range tests {
		if strings.HasPrefix(b.description, test.description) {
			if s.test = test.ucp; b.api == "transport layer" {
				s.test = test.uct
			}
			break
		}
	}
	return s
}

func settingsOf(c lines.Command) settings {
	send, receive, _ := strings.Cut(c.Option("-m"), ",")
	s := settings{
		test: c.Option("-t"), memory: memoryOf(send, receive), layout: layoutOf(c.Option("-D")),
		transport: c.Option("-x"), threads: c.Option("-T"), size: sizeOf(c.Option("-s")),
		window: c.Option("-O"), header: c.Option("-H"), command: c,
	}
	if strings.Contains(s.test+s.memory+s.layout+s.transport+s.threads+s.window+s.header, "$") {
		return settings{size: -1} // a script's line, before the shell filled it in
	}
	if !c.Has("-b") {
		s.iterations, _ = sdk.Number(c.Option("-n"))
	}
	return s
}

// sumUp is "" for a command that names no test, as a server's need not.
func sumUp(c lines.Command) string {
	s := settingsOf(c)
	if s.test == "" {
		return ""
	}
	return strings.Join([]string{s.test, s.memory, s.layout, s.transport, s.threads, s.window, s.header}, "/") + lines.SumUp(c, options)
}

// memoryOf is "" for host memory on both sides, which is the default.
func memoryOf(send, receive string) string {
	memory := strings.Join(slices.Compact([]string{send, cmp.Or(receive, send)}), ",")
	if memory == "host" {
		return ""
	}
	return memory
}

func layoutOf(layout string) string {
	if layout == "short" || layout == "contig" || strings.HasPrefix(layout, "(") {
		return ""
	}
	return strings.ReplaceAll(layout, " ", "")
}

// sizeOf adds up a list of scatter-gather sizes, or returns -1.
func sizeOf(list string) float64 {
	total := 0.0
	for part := range strings.SplitSeq(list, ",") {
		size, ok := sdk.Number(part)
		if !ok || size < 0 {
			return -1
		}
		total += size
	}
	return total
}

// splitLabel takes the size out of a batch label such as "tag_bw/1024" or
// "tag_lat_8", where the row bears it out, so that a batch's rows form a curve.
func splitLabel(r *row) (rest string, size float64) {
	parts := strings.Split(r.label, "/")
	for i, part := range slices.Backward(parts) {
		cut := strings.LastIndexAny(part, "_-") + 1
		if size := labelledSize(part[cut:]); r.fits(size) {
			if parts[i] = part[:max(cut-1, 0)]; cut == 0 {
				parts = slices.Delete(parts, i, i+1)
			}
			return strings.Join(parts, "/"), size
		}
	}
	return r.label, -1
}

func labelledSize(text string) float64 {
	text, scale := lines.CutBinarySuffix(strings.TrimSuffix(strings.ToLower(text), "b"))
	if !lines.IsWhole(text) {
		return -1
	}
	return sizeOf(text) * scale
}
