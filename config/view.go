package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// DefaultView is the view of every step.
const DefaultView = "all"

// View is one subject that a team watches, with a seed set of its own.
type View struct {
	Name    string            `yaml:"-"`
	Tags    List              `yaml:"tags"`    // only steps with one of these, in any letter case
	K       *int              `yaml:"k"`       // nil for the seeder's own
	Beta    *float64          `yaml:"beta"`    // likewise
	Ahead   duration.Duration `yaml:"ahead"`   // 0 for the seeder's own
	Exclude List              `yaml:"exclude"` // never a seed
	Ignore  List              `yaml:"ignore"`  // their reshares do not count
	Pin     List              `yaml:"pin"`     // already chosen; they count towards K

	// Watch names accounts, by id or @handle, and #tags to follow. It includes the entries of WatchFile, and changes no seed.
	Watch     List   `yaml:"watch"`
	WatchFile string `yaml:"watch-file"`
}

// SameSeeds reports whether two views differ at most in what they watch.
func (v View) SameSeeds(other View) bool {
	v.Watch, v.WatchFile = other.Watch, other.WatchFile
	return reflect.DeepEqual(v, other)
}

// Spec returns the graph that the view needs. It must be one that [Seeding.AllViews] gave.
func (v *View) Spec(model snapshot.Model, params voting.Params) engine.Spec {
	return engine.Spec{
		Model: model, Params: params, Beta: *v.Beta, Ahead: cmp.Or(v.Ahead, engine.DefaultAhead(params)),
		Tags: slices.Sorted(maps.Keys(step.NewTagFilter(v.Tags))),
	}
}

// Choice returns what the view asks of that graph.
func (v *View) Choice() engine.Choice {
	return engine.Choice{K: *v.K, Pin: v.Pin, Exclude: v.Exclude, Ignore: v.Ignore}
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

// Views is a YAML mapping from names to views. The entry "all: off" drops the default view.
type Views struct {
	list      []View
	noDefault bool
}

// Empty reports whether no view is named.
func (v Views) Empty() bool { return len(v.list) == 0 }

// A name is a Kafka key, a directory and part of a URL.
var viewName = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,49}$`)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Views) UnmarshalText(text []byte) error {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil || len(document.Content) == 0 {
		return err
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return errors.New("views must map names to settings, such as {sport: {tags: [football], k: 20}}")
	}
	*v = Views{}
	for entry := range slices.Chunk(document.Content[0].Content, 2) {
		view := View{Name: entry[0].Value}
		switch {
		case !viewName.MatchString(view.Name):
			return fmt.Errorf("view %q: a name is up to 50 letters, digits, dots, dashes and underscores", view.Name)
		case view.Name != DefaultView && strings.EqualFold(view.Name, DefaultView),
			slices.ContainsFunc(v.list, func(other View) bool { return strings.EqualFold(other.Name, view.Name) }):
			return fmt.Errorf("view %s: there is already a view of that name", view.Name)
		case view.Name == DefaultView && entry[1].Value == "off":
			v.noDefault = true
		default:
			if err := view.decode(entry[1]); err != nil {
				return fmt.Errorf("view %s: %w", view.Name, err)
			}
		}
		v.list = append(v.list, view)
	}
	return nil
}

func (v *View) decode(node *yaml.Node) error {
	if err := decodeKeys(node, v, "tags", "k", "beta", "ahead", "exclude", "ignore", "pin", "watch", "watch-file"); err != nil {
		return err
	}
	for i, tag := range v.Tags {
		v.Tags[i] = step.Tag(tag)
	}
	if v.WatchFile != "" {
		listed, err := ReadWatchlist(v.WatchFile)
		if err != nil {
			return fmt.Errorf("watch-file: %w", err)
		}
		v.Watch = append(v.Watch, listed...).distinct()
	}
	return checkWatchlist(v.Watch)
}

// decodeKeys decodes a mapping that may have only the given keys, in which _ stands for -.
func decodeKeys(node *yaml.Node, into any, keys ...string) error {
	var fields map[string]yaml.Node
	if err := node.Decode(&fields); err != nil {
		return fmt.Errorf("it must map each of its keys, once, to a value: %s", strings.Join(keys, ", "))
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

func (v *View) validate() error {
	if len(v.Pin) > *v.K {
		return fmt.Errorf("it pins %d accounts, and k is %d", len(v.Pin), *v.K)
	}
	for _, account := range v.Pin {
		if slices.Contains(v.Exclude, account) {
			return fmt.Errorf("%q is both pinned and excluded", account)
		}
	}
	return Model{K: *v.K, Beta: *v.Beta, Ahead: v.Ahead}.Validate()
}
