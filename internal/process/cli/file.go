package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"

	"bellwether/config"
)

// services are the sections of a settings file. One file can serve every
// program: each passes over the keys that only a service uses.
var services = map[string]func() any{
	"ingester": func() any { return new(config.Ingest) },
	"seeder":   func() any { return new(config.Seeder) },
}

// settingsFile resolves flags from the file that --config names.
type settingsFile struct {
	section string
	values  map[string]yaml.Node // nil until read
	err     error
}

// Validate implements [kong.Resolver]. A bad file is reported here because kong
// would blame an error from Resolve on whichever flag came first.
func (f *settingsFile) Validate(*kong.Application) error { return f.err }

// Resolve implements [kong.Resolver]. Values are handed over as the text that
// was typed, so they parse just as flags do and an id such as 007 stays whole.
func (f *settingsFile) Resolve(ctx *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	if f.values == nil {
		f.values = map[string]yaml.Node{}
		f.err = f.read(ctx)
	}
	node, found := f.values[flag.Name]
	if !found || node.Tag == "!!null" || slices.ContainsFunc(flag.Envs, isSet) {
		return nil, nil
	}
	var items []string
	switch {
	case node.Kind == yaml.ScalarNode:
		return node.Value, nil
	case flag.IsSlice() && node.Decode(&items) == nil:
		return kong.JoinEscaped(items, ','), nil
	}
	text, err := yaml.Marshal(&node)
	return string(text), err
}

func isSet(variable string) bool {
	_, set := os.LookupEnv(variable)
	return set
}

func (f *settingsFile) read(ctx *kong.Context) error {
	flags := ctx.Flags()
	path, _ := ctx.FlagValue(flags[slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == "config" })]).(string)
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("config: %w", err)
	}
	if err := f.parse(text, flagNames(ctx.Model)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (f *settingsFile) parse(text []byte, own map[string]bool) error {
	top, err := readMapping(text)
	if err != nil {
		return err
	}
	// The key exists, as the seeder's list of URLs, so the ingester would pass over it.
	if node := top["ingest"]; node.Kind == yaml.MappingNode {
		return fmt.Errorf(`line %d: the section of ingest's own settings is called "ingester"`, node.Line)
	}
	known := maps.Clone(own)
	sections := map[string]map[string]yaml.Node{}
	servicesWith := map[string]int{} // how many services have each key
	for section, settings := range services {
		keys := flagNames(kong.Must(settings()).Model)
		maps.Copy(known, keys)
		maps.Copy(keys, flagNames(kong.Must(new(Common)).Model))
		for key := range keys {
			servicesWith[key]++
		}
		node, found := top[section]
		if !found {
			continue
		}
		delete(top, section)
		var values map[string]yaml.Node
		if err := node.Decode(&values); err != nil {
			return fmt.Errorf("%s must hold keys and values: %w", section, err)
		}
		sections[section], err = checkKeys(values, keys)
		if err != nil {
			return fmt.Errorf("in %s: %w", section, err)
		}
	}
	top, err = checkKeys(top, known)
	if err != nil {
		return err
	}
	maps.Copy(f.values, top)
	// A command on files must give the answer that the services give. A key that one service
	// alone has is about that answer; one that both have, such as memory, is about a process.
	for section, values := range sections {
		for key, node := range values {
			if section == f.section || servicesWith[key] == 1 {
				f.values[key] = node
			}
		}
	}
	if node, set := f.values["half-life"]; f.section == "" && (!set || node.Tag == "!!null") {
		f.values["half-life"] = yaml.Node{Kind: yaml.ScalarNode, Value: config.DefaultHalfLife.String()}
	}
	return nil
}

// readMapping reads a file of one YAML mapping, or of none.
func readMapping(text []byte) (top map[string]yaml.Node, err error) {
	for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return top, nil
		} else if err != nil {
			if bytes.Contains(text, []byte("\n\t")) {
				err = fmt.Errorf("%w; indent with spaces, not tabs", err)
			}
			return nil, err
		}
		switch node := document.Content[0]; {
		case node.Tag == "!!null":
		case top != nil:
			return nil, fmt.Errorf("line %d: --- starts a second document; keep the settings in one", document.Line)
		case node.Kind != yaml.MappingNode:
			return nil, fmt.Errorf(`line %d: write a setting as "key: value", with a space after the colon`, node.Line)
		default:
			if err := node.Decode(&top); err != nil {
				return nil, err
			}
		}
	}
}

// checkKeys refuses unknown keys, and respells the rest as flags: half_life is half-life.
func checkKeys(values map[string]yaml.Node, known map[string]bool) (map[string]yaml.Node, error) {
	checked := map[string]yaml.Node{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		node := values[key]
		name := strings.ReplaceAll(key, "_", "-")
		if !known[name] {
			return nil, fmt.Errorf("line %d: unknown key %q; the keys are the flags in --help", node.Line, key)
		}
		if _, twice := checked[name]; twice {
			return nil, fmt.Errorf("line %d: %q is set twice", node.Line, name)
		}
		if node.Kind == yaml.AliasNode {
			node = *node.Alias
		}
		checked[name] = node
	}
	return checked, nil
}

// flagNames lists the settings of every command of a program.
func flagNames(app *kong.Application) map[string]bool {
	found := map[string]bool{}
	_ = kong.Visit(app, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && !slices.Contains([]string{"help", "version", "config"}, flag.Name) {
			found[flag.Name] = true
		}
		return next(nil)
	})
	return found
}
