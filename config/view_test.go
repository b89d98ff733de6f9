package config_test

import (
	"fmt"
	"strings"
	"testing"

	"bellwether/config"
)

func seeding(views string) (config.Seeding, error) {
	d := config.Seeding{Model: config.Model{K: 50, Beta: new(0.05)}}
	if err := d.Views.UnmarshalText([]byte(views)); err != nil {
		return d, err
	}
	return d, d.Validate()
}

func TestViewsFallBackOnTheDefaults(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "all [] 50 0.05 [];",
		"b: {tags: x, beta: 0}\na: {k: 3}":      "all [] 50 0.05 [];b [x] 50 0 [];a [] 3 0.05 [];",
		"a:\nall: {pin: [007, 1e5, null, 007]}": "all [] 50 0.05 [007 1e5 null];a [] 50 0.05 [];",
		"{all: off, été: {tags: [x, '#y']}}":    "été [x y] 50 0.05 [];",
	} {
		d, err := seeding(text)
		var got strings.Builder
		for _, v := range d.AllViews() {
			fmt.Fprintf(&got, "%s %v %d %v %v;", v.Name, v.Tags, *v.K, *v.Beta, v.Pin)
		}
		if err != nil || got.String() != want {
			t.Errorf("%q gave %s, %v; want %s", text, got.String(), err, want)
		}
	}
}

func TestBadViewsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[a, b]":                      "must map names",
		"a/b: {}":                     "a name is up to",
		"a: {}\nA: {}":                "already a view",
		"a: {tag: x}":                 `unknown key "tag"`,
		"a:\n  tags: #football":       "# starts a comment",
		"a:\n  tags: x, y":            "write a list as",
		"a: {k: 0}":                   "view a: k is 0",
		"a: {k: 1, pin: [x, y]}":      "pins 2",
		"a: {pin: [x], exclude: [x]}": "both pinned and excluded",
		"all: off":                    "no other view",
	} {
		if _, err := seeding(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v; want %q", text, err, want)
		}
	}
}
