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
	*v = Views{}
	return decodeNamed(text, "view", "{sport: {tags: [football], k: 20}}", func(name string, node *yaml.Node) error {
		view := View{Name: name}
		switch {
		case !viewName.MatchString(name):
			return errors.New("a name is up to 50 letters, digits, dots, dashes and underscores")
		case name != DefaultView && strings.EqualFold(name, DefaultView):
			return errors.New("there is already a view of that name")
		case name == DefaultView && node.Value == "off":
			v.noDefault = true
		default:
			if err := view.decode(node); err != nil {
				return err
			}
		}
		v.list = append(v.list, view)
		return nil
	})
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

func (v *View) validate() error {
	if len(v.Pin) > *v.K {
		return fmt.Errorf("it pins %d accounts, and k is %d", len(v.Pin), *v.K)
	}
	for _, account := range v.Pin {
		if slices.Contains(v.Exclude, account) {
			return fmt.Errorf("%q is both pinned and excluded", account)
		}
	}
	return Model{K: *v.K, Beta: v.Beta, Ahead: v.Ahead}.Validate()
}
