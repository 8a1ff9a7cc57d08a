package general

import (
	"slices"
	"strings"

	"benchline/plugins/parsers/internal/json"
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
	d := json.NewDecoder(in)
	f := flattener{results: r, sheets: map[string]*sheet{}}
	for first := d.Peek(); first == '{' || first == '['; first = d.Peek() {
		if value := d.Value(); d.Fault == "" {
			f.walk(value, nil)
		}
	}
	if d.Peek() != 0 {
		d.Fault = "is followed by other text, which is not read"
	} else if d.Fault != "" {
		r.failure = "the JSON " + d.Fault
	}
	if d.Fault != "" {
		r.out.Warning(in.Line(), "the JSON "+d.Fault)
	}
	for _, s := range f.order {
		s.flush()
	}
}

func (f *flattener) walk(n json.Node, outer [][2]string) {
	if n.Kind == '[' {
		for _, child := range n.Children {
			child.Key = n.Key
			f.walk(child, outer)
		}
	}
	if n.Kind != '{' {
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
		f.addLists(int(n.Line), &o)
	default:
		f.add(int(n.Line), o.fields)
	}
}

// object is a JSON object's members by kind.
type object struct {
	fields [][2]string
	// nested holds lists of objects, and lists those of plain values.
	nested, lists []json.Node
}

func (o *object) gather(n json.Node, prefix string) {
	for _, child := range n.Children {
		key := prefix + child.Key
		if key == "name" && n.Key == "metrics" {
			key = "metric"
		}
		switch child.Key = key; {
		case child.Kind == 0:
			o.set(key, child.Text)
		case child.Kind == '[' && len(child.Children) == 0:
		case child.Kind == '[' && child.Children[0].Kind == 0:
			o.lists = append(o.lists, child)
		case child.Kind == '[':
			o.nested = append(o.nested, child)
		case len(child.Children) == 2 && child.Member("value").Text != "" && child.Member("unit").Text != "":
			o.set(key, child.Member("value").Text+" "+child.Member("unit").Text)
		case slices.Contains([]string{"info", "context", "env", "environment"}, key):
		case slices.Contains([]string{"params", "parameters", "config", "labels", "stack", "metrics", "results", "result", "data"}, key):
			child.Key = ""
			o.gather(child, "")
		default:
			o.gather(child, key+"_")
		}
	}
}

func (o *object) set(key, value string) {
	// A null that stands for a measurement is kept, to be warned of.
	if value == "null" && !columnOf(key).isMeasured() {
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
	lists := slices.DeleteFunc(o.lists, func(list json.Node) bool {
		c := columnOf(list.Key)
		return c.role != sizes && !c.isMeasured()
	})
	if len(lists) == 0 {
		f.add(line, o.fields)
		return
	}
	if len(lists) > table.MostColumns || slices.ContainsFunc(lists, func(list json.Node) bool { return len(list.Children) != len(lists[0].Children) }) {
		f.results.warn(int(lists[0].Line), "the lists of this object differ in length, so they are left out")
		return
	}
	for i, first := range lists[0].Children {
		for _, list := range lists {
			o.set(list.Key, list.Children[i].Text)
		}
		f.add(int(first.Line), slices.Clone(o.fields))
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
	if s.hasFigures() {
		s.add(record{line, cells})
	}
}
