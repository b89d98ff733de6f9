package activity

import (
	"slices"
	"strings"

	"bellwether/pkg/engine"
	"bellwether/pkg/steplog"
)

var kindNames = map[steplog.Subject]string{steplog.Accounts: "account", steplog.Tags: "tag"}

type subject struct {
	kind   steplog.Subject
	number uint32
}

type subjects []subject

// ofKind returns the numbers of the subjects of one kind, and their places in the list.
func (list subjects) ofKind(kind steplog.Subject) (numbers []uint32, places []int) {
	for i, s := range list {
		if s.kind == kind {
			numbers = append(numbers, s.number)
			places = append(places, i)
		}
	}
	return numbers, places
}

func (list subjects) labels(steps steplog.Steps) []engine.Label {
	labels := make([]engine.Label, len(list))
	for kind := range kindNames {
		numbers, places := list.ofKind(kind)
		for i, label := range engine.Labels(steps, kind, numbers) {
			labels[places[i]] = label
		}
	}
	return labels
}

func isTag(entry string) bool {
	return strings.HasPrefix(entry, "#") || strings.HasPrefix(entry, "＃")
}

// resolve finds what some entries name, once each. Only what a selected step has is found, so a view tells nothing of others.
func resolve(steps steplog.Steps, entries []string) (list subjects, unknown []string) {
	accounts := findAccounts(steps, slices.DeleteFunc(slices.Clone(entries), isTag))
	tags := findTags(steps, entries)
	listed := map[subject]bool{}
	unknown = []string{}
	for _, entry := range entries {
		kind, numbers := steplog.Accounts, accounts
		if isTag(entry) {
			kind, numbers = steplog.Tags, tags
		}
		number, found := numbers[entry]
		if s := (subject{kind, number}); !found {
			unknown = append(unknown, entry)
		} else if !listed[s] {
			listed[s] = true
			list = append(list, s)
		}
	}
	return list, unknown
}

func findAccounts(steps steplog.Steps, entries []string) map[string]uint32 {
	if len(entries) == 0 {
		return nil
	}
	_, present := accountsOf(steps)
	numbers := map[string]uint32{}
	for i, id := range engine.Resolve(steps, entries, present.has) {
		// Many files have handles for ids, and those lack the @.
		for _, id := range []string{strings.TrimPrefix(id, "@"), id} {
			if number, found := steps.Find(steplog.Accounts, id); found && present.has(number) && !steps.Removed(id) {
				numbers[entries[i]] = number
			}
		}
	}
	return numbers
}

func findTags(steps steplog.Steps, entries []string) map[string]uint32 {
	numbers := map[string]uint32{}
	if !slices.ContainsFunc(entries, isTag) {
		return numbers
	}
	lists, present := set{}, newSet(steps.Len(steplog.Tags))
	for c := range steps.Chunks() {
		lists = lists.with(slices.Max(c.Tags))
		lists.addAll(c.Tags)
	}
	for list := range lists.all {
		for tag := range steps.TagsOf(list) {
			present.add(tag)
		}
	}
	for _, entry := range entries {
		if number, found := steps.Find(steplog.Tags, entry); found && present.has(number) {
			numbers[entry] = number
		}
	}
	return numbers
}
