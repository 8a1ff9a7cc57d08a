package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"benchline/ingest/internal/clean"
	"benchline/internal/model"
	"benchline/plugins"
)

// generalParser reads any table of numbers, and so runs only where no other parser found one.
const generalParser = "general"

// mostStatedParams bounds the stated params of all of a run's tables together, as each table gets a copy.
const mostStatedParams = 1 << 20

// ReaderOptions says which parsers a Reader uses.
type ReaderOptions struct {
	// Builtin is the module of built-in parsers.
	Builtin *plugins.Module
	// Installed modules win over Builtin, and later ones over earlier ones. A
	// parser replaces any earlier one of its name.
	Installed []*plugins.Module
	// MaxPoints bounds the points of one run. The default is 1,000,000.
	MaxPoints int
}

// Reader turns raw output into a run. It stores nothing, and is safe for concurrent use.
type Reader struct {
	// parsers starts with those that win a table from the others.
	parsers   []rankedParser
	maxPoints int
}

type rankedParser struct {
	*plugins.Parser
	// rank is 0 for a built-in parser, and higher for each later module.
	rank int
}

// NewReader returns a Reader. The modules must stay open while it is in use.
func NewReader(options ReaderOptions) *Reader {
	r := &Reader{maxPoints: cmp.Or(options.MaxPoints, model.DefaultLimits().Points)}
	for rank, module := range slices.Backward(append([]*plugins.Module{options.Builtin}, options.Installed...)) {
		if module == nil {
			continue
		}
		for _, parser := range module.Parsers() {
			if r.named(parser.Name) == nil {
				r.parsers = append(r.parsers, rankedParser{parser, rank})
			}
		}
	}
	return r
}

func (r *Reader) named(name string) *rankedParser {
	if i := slices.IndexFunc(r.parsers, func(p rankedParser) bool { return p.Name == name }); i >= 0 {
		return &r.parsers[i]
	}
	return nil
}

// Read parses raw. Output that no parser knows, or on which a plugin fails, is
// no error: the run's status and warnings tell of it. Read fails only if ctx
// ends, the parsers are busy (model.ErrBusy) or there are too many points or
// params (model.ErrTooLarge). The run's time is zero unless it is stated.
func (r *Reader) Read(ctx context.Context, raw []byte, stated model.Metadata) (*model.Run, error) {
	// An archive is no text: its files would pass for one log, without the gzipped ones and with the strays.
	var text clean.Text
	if !model.IsArchive(raw) {
		text = clean.Clean(raw)
	}
	d := newDraft(raw, text, stated)
	if err := r.runParsers(ctx, d); err != nil {
		return nil, err
	}
	if tables, params := len(d.results), len(stated.Params); tables*params > mostStatedParams {
		return nil, model.Errorf(model.ErrTooLarge, "the upload has %d tables for its %d stated params; split it between launches, or state fewer params", tables, params)
	}
	slices.SortStableFunc(d.results, func(a, b result) int { return cmp.Compare(a.line, b.line) })
	if err := d.readCommands(); err != nil {
		return nil, err
	}
	return d.finish(), nil
}

func (r *Reader) runParsers(ctx context.Context, d *draft) error {
	if name := d.run.Parser; name != "" {
		if parser := r.named(name); parser != nil {
			return r.runParser(ctx, d, parser)
		}
		d.warn(0, fmt.Sprintf("no parser is named %q, so all were tried; the parsers are %s", name, r.names()))
	}
	for i := range r.parsers {
		if parser := &r.parsers[i]; parser.Name != generalParser && d.matches(parser) {
			if err := r.runParser(ctx, d, parser); err != nil {
				return err
			}
		}
	}
	if parser := r.named(generalParser); parser != nil && !d.recognised() && d.matches(parser) {
		return r.runParser(ctx, d, parser)
	}
	return ctx.Err()
}

func (r *Reader) runParser(ctx context.Context, d *draft, parser *rankedParser) error {
	output, err := parser.Parse(ctx, d.inputFor(parser), hintsOf(d.run.Metadata))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, model.ErrBusy), errors.Is(err, model.ErrTooLarge):
		return err
	case err != nil:
		d.warn(0, err.Error())
		d.explained = true
		return nil
	}
	if d.add(parser, output); d.points > r.maxPoints {
		return model.Errorf(model.ErrTooLarge, "the upload has %d points and the limit is %d; split it between launches, or raise --max-points", d.points, r.maxPoints)
	}
	return nil
}

func (r *Reader) names() string {
	names := map[string]bool{}
	for _, parser := range r.parsers {
		names[parser.Name] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}

func hintsOf(stated model.Metadata) map[string]string {
	hints := map[string]string{"command": commandHint(stated)}
	for key, value := range stated.Params {
		hints["param."+key] = value
	}
	if stated.Benchmark != "" {
		hints["benchmark"] = stated.Benchmark
	}
	if stated.Size != "" {
		hints["size"] = stated.Size
	}
	return hints
}
