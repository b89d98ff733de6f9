package engine

import (
	"slices"
	"strings"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// Label names an account, a post or a tag.
type Label struct {
	ID   string `json:"id"`             // of a tag, its canonical form
	Name string `json:"name,omitempty"` // an account's handle, or a tag's commonest spelling
	Text string `json:"text,omitempty"` // of a post
}

// Labels returns those of some subjects. The label of one that is removed, and must be shown nowhere, is empty.
func Labels(steps steplog.Steps, kind steplog.Subject, subjects []uint32) []Label {
	var spellings map[uint32]string
	if kind == steplog.Tags && len(subjects) > 0 {
		spellings = steps.Spell(subjects...)
	}
	labels := make([]Label, len(subjects))
	for i, subject := range subjects {
		label := &labels[i]
		label.ID = steps.ID(kind, subject)
		switch {
		case label.ID == "":
		case kind == steplog.Accounts:
			label.Name = steps.Handle(subject)
		case kind == steplog.Posts:
			label.Text = steps.Text(subject)
		default:
			label.Name = spellings[subject]
		}
	}
	return labels
}

// FoldHandle returns the one spelling that stands for a handle in any letter case, with or without @.
func FoldHandle(handle string) string { return step.FoldTag(strings.TrimPrefix(handle, "@")) }

// Resolve puts ids in place of handles, where no vote names such an id and just one account has that handle.
func (r *Reader) Resolve(accounts ...string) []string {
	return Resolve(r.steps, accounts, r.known)
}

// Resolve puts ids in place of handles, where no account that passes a test has such an id and just one has that handle.
//
// A Bluesky post can name its author by handle, which then stands as an id until the DID is known. The DID comes first.
func Resolve(steps steplog.Steps, accounts []string, known func(account uint32) bool) []string {
	isID := func(account string) bool {
		number, found := steps.Find(steplog.Accounts, account)
		return found && known(number)
	}
	owners := map[string][]uint32{}
	for _, account := range accounts {
		if !isID(account) || strings.Contains(account, ".") {
			owners[FoldHandle(account)] = nil
		}
	}
	if len(owners) == 0 {
		return accounts
	}
	for account, name := range steps.Handles() {
		handle := FoldHandle(name)
		if found, wanted := owners[handle]; wanted && known(account) && steps.ID(steplog.Accounts, account) != "" {
			owners[handle] = append(found, account)
		}
	}
	ids := slices.Clone(accounts)
	for i, account := range accounts {
		found := owners[FoldHandle(account)]
		if len(found) != 1 {
			continue
		}
		if owner := steps.Accounts().Name(found[0]); !isID(account) || strings.HasPrefix(owner, "did:") {
			ids[i] = owner
		}
	}
	return ids
}
