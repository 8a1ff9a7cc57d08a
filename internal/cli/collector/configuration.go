package collector

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"benchline/internal/launch"
	"benchline/internal/model"
	"benchline/internal/tuning"
)

var (
	// These frameworks start jobs or do I/O, and have no part in a message.
	unrelatedFrameworks = strings.Fields("io fs fbtl fcoll sharedfp plm ras oob ess orte prte rml routed iof errmgr state odls grpcomm filem schizo regx pmix mca")
	buildLines          = []string{"# Configured with:", "# configured with:", "config:cli:", "option:build:cflags:", "option:debug:", "option:mpi-param-check:", "compiler:c:version:"}
)

// configuration asks the stack for its effective settings and build options, as the ranks would see them.
// It keeps no line that varies between jobs, so that they share one text.
func (b *Benchmark) configuration(ctx context.Context) []byte {
	var said string
	if b.Metadata.Stack["ucx"] != "" {
		said += b.Ask(ctx, "ucx_info", "-v") + b.Ask(ctx, "ucx_info", "-c")
	}
	if b.Metadata.Stack["openmpi"] != "" {
		said += b.Ask(ctx, "ompi_info", "--all", "--parsable")
	}
	var kept strings.Builder
	complete := false
	for line := range strings.Lines(said) {
		name := settingIn(line)
		isBuild := slices.ContainsFunc(buildLines, func(start string) bool { return strings.HasPrefix(line, start) })
		// By this one, the parser tells ucx_info's output from a script's list of variables.
		isMark := name == "UCX_LOG_BUFFER"
		if isBuild || isMark || name != "" && !launch.IsSecretName(name) && !tuning.IsIncidental(name) && !strings.Contains(name, "_MAIL_") {
			kept.WriteString(b.secrets.scrub(line))
			complete = complete || isMark || strings.HasPrefix(line, "mca:")
		}
	}
	if !complete {
		return nil
	}
	return []byte(kept.String())
}

// settingIn names the setting whose value a line of ucx_info or ompi_info gives.
func settingIn(line string) string {
	if f := strings.SplitN(line, ":", 7); len(f) == 7 && f[0] == "mca" && f[5] == "value" && !slices.Contains(unrelatedFrameworks, f[1]) {
		return f[4]
	}
	if name, _, ok := strings.Cut(line, "="); ok && strings.HasPrefix(name, "UCX_") {
		return name
	}
	return ""
}

// Ask runs one of the stack's tools in the ranks' environment, and returns nothing if it is absent or fails.
func (b *Benchmark) Ask(ctx context.Context, tool string, args ...string) string {
	p := prober{Call: b.call, env: b.call.Env}
	path := p.env.find(tool)
	switch launcher := p.env.find(p.Launcher); {
	case tool == "ucx_info":
		path = p.tool(tool, "libucp")
	case tool == "ompi_info" && launcher != "" && filepath.Base(launcher) != "srun":
		path = executable(filepath.Join(filepath.Dir(launcher), tool))
	}
	return b.secrets.scrubOutput(p.ask(ctx, path, args...))
}

// protocols launches the benchmark once with the libraries printing their choices, which would disturb a measurement.
func (b *Benchmark) protocols(ctx context.Context) ([]byte, error) {
	tables := "y"
	if version := b.Metadata.Stack["ucx"]; version != "" && model.CompareVersions(version, "1.21") >= 0 {
		tables = "used"
	}
	settings := map[string]*string{
		"UCX_PROTO_INFO": &tables, "OMPI_MCA_pml_base_verbose": new("10"), "UCC_LOG_LEVEL": new("debug"), "NCCL_DEBUG": new("INFO"), "NCCL_DEBUG_SUBSYS": new("TUNING"),
	}
	maps.DeleteFunc(settings, func(name string, _ *string) bool { return name == "UCX_PROTO_INFO" && b.isBefore("ucx", "1.13") })
	ended, err := execute(ctx, b.Vary(Variation{Settings: settings}).Argv, b.environ, b.timeout)
	if err != nil {
		return nil, err
	}
	text := b.secrets.scrubOutput(string(ended.output))
	otherPML := strings.Contains(text, "select: component ") && !strings.Contains(text, "select: component ucx selected")
	if b.Metadata.Stack["ucx"] != "" && !otherPML && !strings.Contains(text, "..inf |") {
		// The older protocols print no table, and an endpoint like the job's has the same thresholds.
		peer := "intra"
		if b.Metadata.Labels["nodes"] != "" || strings.Contains(b.Metadata.Info["hosts"], ",") {
			peer = "inter"
		}
		text = b.Ask(ctx, "ucx_info", "-e", "-u", "t", "-P", peer) + text
	}
	return choiceLines(text), nil
}

func (b *Benchmark) isBefore(component, version string) bool {
	own := b.Metadata.Stack[component]
	return own != "" && model.CompareVersions(own, version) < 0
}

// choiceLines leaves out the benchmark's figures, and the lines that NCCL repeats for each call.
func choiceLines(text string) []byte {
	signs := []string{"..inf |", "..(inf)", "}:", " Bytes -> Algo ", "select: component "}
	neighbours := []string{"]   | ", "# | ", "lane[", "COLL_SCORE_MAP", "ucc_coll_score_map.c", "select: initializing pml"}
	holds := func(line string, parts []string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(line, part) })
	}
	var kept bytes.Buffer
	seen, found := map[string]bool{}, false
	for line := range strings.Lines(text) {
		if !seen[line] && (holds(line, signs) || holds(line, neighbours)) && kept.Len()+len(line) <= model.MostAttachmentBytes {
			found, seen[line] = found || holds(line, signs), strings.Contains(line, "NCCL")
			kept.WriteString(line)
		}
	}
	if !found {
		return nil
	}
	return kept.Bytes()
}

// describeLibraries gathers the attachments, and names them in the metadata. A stated key, even an empty one, replaces its attachment.
func (b *Benchmark) describeLibraries(ctx context.Context, options Options) (err error) {
	texts := map[string][]byte{}
	if _, stated := options.Stated["info."+model.ConfigurationKey]; !stated {
		texts[model.ConfigurationKey] = b.configuration(ctx)
	}
	if _, stated := options.Stated["info."+model.ProtocolsKey]; !stated && options.Protocols {
		if texts[model.ProtocolsKey], err = b.protocols(ctx); err != nil {
			return err
		}
		b.silent = texts[model.ProtocolsKey] == nil
	}
	for _, key := range model.AttachmentKeys {
		if text := bytes.ToValidUTF8(texts[key], nil); len(text) > 0 && len(text) <= model.MostAttachmentBytes && err == nil {
			b.Attachments = append(b.Attachments, text)
			err = b.Metadata.Set("info."+key, model.AttachmentID(text))
		}
	}
	return err
}
