package general

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/table"
	"benchline/plugins/sdk"
)

// flattener turns JSON into rows: each innermost object is one, and takes the
// plain fields of the objects around it. Objects with the same fields share a sheet.
type flattener struct {
	results *results
	sheets  map[string]*sheet
	order   []*sheet
}

func readJSON(in *sdk.Input, r *results) {
	d := decoder{in: in, rest: in.Text()}
	f := flattener{results: r, sheets: map[string]*sheet{}}
	for first := d.peek(); first == '{' || first == '['; first = d.peek() {
		d.nodes = 0
		if value := d.value(0); d.fault == "" {
			f.walk(value, nil)
		}
	}
	if d.peek() != 0 {
		d.fault = "is followed by other text, which is not read"
	} else if d.fault != "" {
		r.failure = "the JSON " + d.fault
	}
	if d.fault != "" {
		r.out.Warning(in.Line(), "the JSON "+d.fault)
	}
	for _, s := range f.order {
		s.settle()
	}
}

func (f *flattener) walk(n node, outer [][2]string) {
	if n.kind == '[' {
		for _, child := range n.children {
			child.key = n.key
			f.walk(child, outer)
		}
	}
	if n.kind != '{' {
		return
	}
	var o object
	o.fields = slices.Clone(outer)
	o.gather(n, "")
	switch {
	case len(o.nested) > 0:
		for _, child := range o.nested {
			f.walk(child, o.fields)
		}
	case len(o.lists) > 0:
		f.addLists(int(n.line), &o)
	default:
		f.add(int(n.line), o.fields)
	}
}

// object is a JSON object's members by kind.
type object struct {
	fields [][2]string
	// nested holds lists of objects, and lists those of plain values.
	nested, lists []node
}

func (o *object) gather(n node, prefix string) {
	for _, child := range n.children {
		key := prefix + child.key
		if key == "name" && n.key == "metrics" {
			key = "metric"
		}
		switch child.key = key; {
		case child.kind == 0:
			o.set(key, child.text)
		case child.kind == '[' && len(child.children) == 0:
		case child.kind == '[' && child.children[0].kind == 0:
			o.lists = append(o.lists, child)
		case child.kind == '[':
			o.nested = append(o.nested, child)
		case len(child.children) == 2 && member(child, "value") != "" && member(child, "unit") != "":
			o.set(key, member(child, "value")+" "+member(child, "unit"))
		case slices.Contains([]string{"info", "context", "env", "environment"}, key):
		case slices.Contains([]string{"params", "parameters", "config", "labels", "stack", "metrics", "results", "result", "data"}, key):
			child.key = ""
			o.gather(child, "")
		default:
			o.gather(child, key+"_")
		}
	}
}

func member(n node, key string) string {
	if i := slices.IndexFunc(n.children, func(child node) bool { return child.key == key }); i >= 0 {
		return n.children[i].text
	}
	return ""
}

func (o *object) set(key, value string) {
	if value == "null" {
		value = ""
	}
	if i := slices.IndexFunc(o.fields, func(field [2]string) bool { return field[0] == key }); i >= 0 {
		o.fields[i][1] = value
	} else if len(o.fields) < table.MostColumns {
		o.fields = append(o.fields, [2]string{key, value})
	}
}

// addLists reads lists of sizes and values side by side, as the columns of a table.
func (f *flattener) addLists(line int, o *object) {
	lists := slices.DeleteFunc(o.lists, func(list node) bool {
		role := columnOf(list.key).role
		return role != sizes && role != measure && role != values
	})
	if len(lists) == 0 {
		f.add(line, o.fields)
		return
	}
	if len(lists) > table.MostColumns || slices.ContainsFunc(lists, func(list node) bool { return len(list.children) != len(lists[0].children) }) {
		f.results.warn(int(lists[0].line), "the lists of this object differ in length, so they are left out")
		return
	}
	for i, first := range lists[0].children {
		for _, list := range lists {
			o.set(list.key, list.children[i].text)
		}
		f.add(int(first.line), slices.Clone(o.fields))
	}
}

func (f *flattener) add(line int, fields [][2]string) {
	slices.SortFunc(fields, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	titles, cells := make([]string, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		titles[i], cells[i] = field[0], field[1]
	}
	key := strings.Join(titles, "\x00")
	s := f.sheets[key]
	if s == nil {
		if len(f.sheets) == table.MostColumns {
			f.results.refuse(line, "the objects have too many different sets of fields; give them the same ones")
			return
		}
		s = newSheet(f.results, line, titles)
		s.usualMark = '.'
		f.sheets[key], f.order = s, append(f.order, s)
	}
	if s.index(measure) >= 0 || s.index(values) >= 0 || s.index(sizes) >= 0 {
		s.add(record{line, cells})
	}
}
