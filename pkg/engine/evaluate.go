package engine

import (
	"slices"

	"bellwether/pkg/seedset"
)

// Evaluation sets a user's list of accounts beside the chosen seeds.
type Evaluation struct {
	Accounts     []seedset.Seed `json:"accounts"` // the list, each with what it adds to those before it
	Unknown      []string       `json:"unknown"`  // those that no vote mentions
	Spread       float64        `json:"spread"`
	Range        *seedset.Range `json:"range,omitempty"`
	ChosenSpread float64        `json:"chosen_spread"`    // of the view's seeds
	SameSize     float64        `json:"same_size_spread"` // of as many accounts as the list has, chosen as the view's are
	Additions    []seedset.Seed `json:"additions"`        // the best accounts to add, in order
}

// Evaluate values a list of accounts, by id or handle, and finds up to additions more that complement it.
func (r *Reader) Evaluate(accounts []string, additions int) (x Evaluation) {
	r.ask(func(q question) { x = q.evaluate(r.Resolve(accounts...), additions) })
	return x
}

func (q question) evaluate(accounts []string, additions int) Evaluation {
	var list []string
	x := Evaluation{Accounts: []seedset.Seed{}, Unknown: []string{}, Additions: []seedset.Seed{}}
	for _, account := range accounts {
		if slices.Contains(list, account) || slices.Contains(x.Unknown, account) {
			continue
		}
		if _, known := q.find(account); known {
			list = append(list, account)
		} else {
			x.Unknown = append(x.Unknown, account)
		}
	}
	choice := q.choice
	_, seeds := q.choose(Choice{K: len(list) + additions, Pin: list, Exclude: choice.Exclude})
	x.Additions = append(x.Additions, seeds[len(list):]...)
	seen := map[string]bool{}
	for _, account := range accounts { // an unknown account keeps its place in the list, with no gain
		if seen[account] || q.steps.Removed(account) || !slices.Contains(list, account) && q.steps.Gone(account) {
			continue
		}
		seen[account] = true
		seed := seedset.Seed{ID: account}
		if i := slices.Index(list, account); i >= 0 {
			seed = seeds[i]
		}
		seed.Rank, seed.Pinned = len(x.Accounts)+1, false
		x.Accounts = append(x.Accounts, seed)
	}
	for i := range x.Additions {
		x.Additions[i].Rank = len(x.Accounts) + i + 1
	}
	x.Spread = spreadOf(x.Accounts)
	x.Range = q.interval(x.Spread)
	_, seeds = q.choose(Choice{K: max(choice.K, len(x.Accounts)), Pin: choice.Pin, Exclude: choice.Exclude})
	x.ChosenSpread, x.SameSize = spreadOf(seeds[:min(len(seeds), choice.K)]), spreadOf(seeds[:min(len(seeds), len(x.Accounts))])
	return x
}
