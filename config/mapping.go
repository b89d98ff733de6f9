package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// decodeNamed visits, in order, the entries of a YAML mapping from names to settings of some kind, such as views.
func decodeNamed(text []byte, kind, example string, visit func(name string, settings *yaml.Node) error) error {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil || len(document.Content) == 0 {
		return err
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return fmt.Errorf("%ss must map names to settings, such as %s", kind, example)
	}
	seen := map[string]bool{}
	for entry := range slices.Chunk(document.Content[0].Content, 2) {
		name := entry[0].Value
		if strings.Contains(name, "://") { // it may be a webhook's secret, so it is not quoted
			return fmt.Errorf("a URL cannot be the name of a %s", kind)
		}
		if seen[strings.ToLower(name)] {
			return fmt.Errorf("%s %s: there is already a %s of that name", kind, name, kind)
		}
		seen[strings.ToLower(name)] = true
		if err := visit(name, entry[1]); err != nil {
			return fmt.Errorf("%s %s: %w", kind, name, err)
		}
	}
	return nil
}

// A plain name can be a metric's label and part of a variable's name.
var plainName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,49}$`)

func checkPlainName(name string) error {
	if !plainName.MatchString(name) {
		return errors.New("a name is up to 50 ASCII letters, digits, dashes and underscores")
	}
	return nil
}

// decodeKeys decodes a mapping that may have only the given keys, in which _ stands for -.
func decodeKeys(node *yaml.Node, into any, keys ...string) error {
	var fields map[string]yaml.Node
	if err := node.Decode(&fields); err != nil {
		return fmt.Errorf("it must map keys to values, each key once: %s", strings.Join(keys, ", "))
	}
	respelled := &yaml.Node{Kind: yaml.MappingNode}
	for _, typed := range slices.Sorted(maps.Keys(fields)) {
		key, value := strings.ReplaceAll(typed, "_", "-"), fields[typed]
		if !slices.Contains(keys, key) {
			return fmt.Errorf("unknown key %q; the keys are %s", typed, strings.Join(keys, ", "))
		}
		// In YAML an unquoted # starts a comment, which would silently leave a view of everything, or nothing watched.
		if (key == "tags" || key == "watch") && value.Tag == "!!null" {
			return fmt.Errorf(`%s is empty; write a tag in quotes, as ["#football"], since # starts a comment`, key)
		}
		respelled.Content = append(respelled.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &value)
	}
	return respelled.Decode(into)
}

// List is a YAML list of text, or one item alone. An id such as 007 or null stays as it was typed.
type List []string

// UnmarshalYAML implements [yaml.Unmarshaler].
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
		if node.Style == 0 && strings.Contains(node.Value, ",") {
			return fmt.Errorf("%q: write a list as [a, b], or put one item that has a comma in quotes", node.Value)
		}
	}
	for _, item := range items {
		if item.Kind != yaml.ScalarNode || item.Value == "" {
			return errors.New(`a list must be of plain items, such as [a, "#b"]; without quotes, # starts a comment`)
		}
		*l = append(*l, item.Value)
	}
	*l = l.distinct()
	return nil
}

// distinct drops the items that repeat an earlier one.
func (l List) distinct() List {
	seen := map[string]bool{}
	return slices.DeleteFunc(l, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
