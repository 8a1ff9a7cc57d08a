package rules

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"benchline/internal/model"
)

const largestFile = 1 << 20

var scopeKeys = []string{"system", "benchmark", "metric", "labels", "params", "size", "from", "to"}

// Parse reads a rules file. Its errors name the line.
func Parse(text []byte) (*Set, error) {
	if len(text) > largestFile {
		return nil, model.Errorf(model.ErrTooLarge, "the rules are over 1 MiB; cover many benchmarks in one rule with *")
	}
	root, err := decode(text)
	if err != nil || root == nil {
		return &Set{}, err
	}
	var r reader
	top := r.mapping(root, "threshold", "thresholds", "floors")
	set := &Set{Default: r.percent(top["threshold"])}
	for _, node := range r.list(top["thresholds"]) {
		fields := r.mapping(node, append(slices.Clone(scopeKeys), "percent")...)
		scope := r.scope(node, fields)
		if percent := r.percent(fields["percent"]); percent != nil {
			set.Thresholds = append(set.Thresholds, Threshold{scope, *percent})
		} else {
			r.fail(node, `this threshold has no value; add one, as in "percent: 10"`)
		}
	}
	for _, node := range r.list(top["floors"]) {
		set.Floors = append(set.Floors, r.floor(node))
	}
	return set, r.err
}

// decode returns nil for a file that holds nothing but comments.
func decode(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			cause := strings.TrimPrefix(err.Error(), "yaml: ")
			// The library gives no line for this one, which an unquoted pattern such as *_bw causes.
			if rest, isAlias := strings.CutPrefix(cause, "unknown anchor '"); isAlias {
				name, _, _ := strings.Cut(rest, "'")
				before, _, _ := bytes.Cut(text, []byte("*"+name))
				cause = "line " + strconv.Itoa(1+bytes.Count(before, []byte("\n"))) + ": " + cause
			}
			return nil, model.Errorf(model.ErrInvalid, "rules: %s; write YAML in UTF-8, indent with spaces, and quote a value that starts with *", cause)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, model.Errorf(model.ErrInvalid, "rules: line %d: a second YAML document starts here; join the two", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

// reader keeps the first error, so that reading goes on in straight lines.
type reader struct{ err error }

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	if r.err == nil {
		r.err = model.Errorf(model.ErrInvalid, "rules: line %d: "+format, append([]any{at.Line}, args...)...)
	}
}

func (r *reader) floor(node *yaml.Node) Floor {
	fields := r.mapping(node, append(slices.Clone(scopeKeys), "at_least", "at_most")...)
	floor := Floor{Scope: r.scope(node, fields)}
	floor.AtLeast, floor.AtMost = r.limit(fields["at_least"], &floor.Unit), r.limit(fields["at_most"], &floor.Unit)
	switch {
	case floor.AtLeast == nil && floor.AtMost == nil:
		r.fail(node, `this floor has no limit; add one, as in "at_least: 11000 MB/s" or "at_most: 2.5 us"`)
	case floor.AtLeast != nil && floor.AtMost != nil && *floor.AtLeast > *floor.AtMost:
		r.fail(node, "at_least is above at_most, so nothing could pass; swap them")
	case floor.Benchmark == "" && floor.Metric == "":
		r.fail(node, "this floor would cover latencies and bandwidths alike; name a benchmark or a metric")
	}
	return floor
}

func (r *reader) scope(node *yaml.Node, fields map[string]*yaml.Node) Scope {
	scope := Scope{
		System: r.text(fields["system"]), Benchmark: r.text(fields["benchmark"]), Metric: r.text(fields["metric"]),
		Labels: r.texts(fields["labels"]), Params: r.texts(fields["params"]),
		From: r.size(fields["from"], model.NoSize), To: r.size(fields["to"], math.MaxFloat64), Line: node.Line,
	}
	if size := fields["size"]; size != nil {
		if fields["from"] != nil || fields["to"] != nil {
			r.fail(size, "a rule has either one size, or a range with from and to; keep one")
		}
		scope.From = r.size(size, 0)
		scope.To = scope.From
	}
	if scope.From > scope.To {
		r.fail(node, "from (%v) is above to (%v); swap them", scope.From, scope.To)
	}
	return scope
}

// mapping returns a node's entries. With no known keys given, it allows any.
func (r *reader) mapping(node *yaml.Node, known ...string) map[string]*yaml.Node {
	if node = resolve(node); node.Kind != yaml.MappingNode {
		r.fail(node, `expected entries of the form "key: value" here`)
		return nil
	}
	fields := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := r.text(pair[0])
		switch {
		case known != nil && !slices.Contains(known, key):
			r.fail(pair[0], "unknown key %q; use %s", key, strings.Join(known, ", "))
		case fields[key] != nil:
			r.fail(pair[0], "%s is given twice; keep one", key)
		}
		fields[key] = pair[1]
	}
	return fields
}

func (r *reader) list(node *yaml.Node) []*yaml.Node {
	if node == nil || isNull(node) {
		return nil
	}
	if node = resolve(node); node.Kind != yaml.SequenceNode {
		r.fail(node, `expected a list here; start each rule with "- "`)
		return nil
	}
	return node.Content
}

func (r *reader) text(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	switch node = resolve(node); {
	case node.Kind != yaml.ScalarNode:
		r.fail(node, "expected a single value here; write a rule for each, or match several with *")
	case node.Value == "" && isNull(node):
		r.fail(node, "a value is missing; give one, or remove the key")
	}
	return strings.TrimSpace(node.Value)
}

func (r *reader) texts(node *yaml.Node) map[string]string {
	if node == nil {
		return nil
	}
	texts := map[string]string{}
	for key, value := range r.mapping(node) {
		texts[key] = r.text(value)
	}
	return texts
}

func (r *reader) size(node *yaml.Node, otherwise model.Size) model.Size {
	if node == nil {
		return otherwise
	}
	size, err := model.ParseSize(r.text(node))
	if err != nil {
		r.fail(node, "%v", err)
	}
	return size
}

func (r *reader) percent(node *yaml.Node) *float64 {
	if node == nil {
		return nil
	}
	percent, unit, ok := number(r.text(node))
	if !ok || percent < 0 || unit != "" && unit != "%" {
		r.fail(node, "%q is not a percentage; write a number from 0 up, such as 5 or 2.5%%", r.text(node))
	}
	return &percent
}

func (r *reader) limit(node *yaml.Node, unit *string) *float64 {
	if node == nil {
		return nil
	}
	limit, stated, ok := number(r.text(node))
	if !ok {
		r.fail(node, "%q is not a limit; write a number without commas and, if you like, a unit, as in 11000 MB/s", r.text(node))
	}
	if stated != "" {
		conversion := model.ConversionFrom(stated)
		if limit, stated = conversion.Apply(limit), conversion.Unit; math.IsInf(limit, 0) {
			r.fail(node, "%q is too large a limit", r.text(node))
		}
		if *unit != "" && *unit != stated {
			r.fail(node, "one limit is in %s and the other in %s; use one unit", *unit, stated)
		}
		*unit = stated
	}
	return &limit
}

// number splits a text such as "11000 MB/s" or "2.5us".
func number(text string) (value float64, unit string, ok bool) {
	const longest = 32
	for end := min(len(text), longest); end > 0; end-- {
		value, err := strconv.ParseFloat(text[:end], 64)
		if err == nil {
			unit = strings.TrimSpace(text[end:])
			return value, unit, !math.IsNaN(value) && !math.IsInf(value, 0) && strings.IndexAny(unit, "0123456789,._") != 0
		}
	}
	return 0, "", false
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
