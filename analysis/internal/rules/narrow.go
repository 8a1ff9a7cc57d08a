package rules

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Narrow rewrites a valid rules file with only the rules that can apply to the given systems.
// Comments and anchors go, since they may speak of others.
func Narrow(text []byte, systems []string) (string, error) {
	root, err := decode(text)
	if err != nil || root == nil {
		return "", err
	}
	root = plain(root)
	var r reader
	for _, list := range r.mapping(root) {
		list.Content = slices.DeleteFunc(list.Content, func(rule *yaml.Node) bool {
			pattern := r.text(r.mapping(rule)["system"])
			return pattern != "" && !slices.ContainsFunc(systems, func(system string) bool { return matches(pattern, system) })
		})
	}
	narrowed, err := yaml.Marshal(root)
	return string(narrowed), err
}

func plain(node *yaml.Node) *yaml.Node {
	node = resolve(node)
	bare := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		bare.Content = append(bare.Content, plain(child))
	}
	return bare
}
