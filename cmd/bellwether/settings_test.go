package main

import (
	"cmp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// The services' side of the example is tested in package config.
func TestEveryCommandTakesTheExampleSettings(t *testing.T) {
	for _, command := range kong.Must(new(root), kong.Vars{"version": ""}).Model.Leaves(true) {
		var args []string
		for node := command; node.Parent != nil; node = node.Parent {
			args = append([]string{node.Name}, args...)
		}
		for _, arg := range command.Positional {
			if arg.Required {
				args = append(args, cmp.Or(arg.EnumSlice()[0], "-"))
			}
		}
		for _, flag := range command.Flags {
			if flag.Required {
				args = append(args, "--"+flag.Name+"=1")
			}
		}
		// A command may want more than this of its caller, but the file must change nothing in that.
		_, without := program.Parse(new(root), args)
		if _, err := program.Parse(new(root), append(args, "--config", "../../config/bellwether.yaml")); err != nil && without == nil {
			t.Errorf("%v: %v", args, err)
		}
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, command := range kong.Must(new(root), kong.Vars{"version": ""}).Model.Leaves(true) {
		if !strings.Contains(command.Detail, "Example") {
			t.Errorf("the help of %s has no example", command.Path())
		}
	}
}
