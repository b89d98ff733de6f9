package synth

import (
	"math"
	"strconv"

	"bellwether/pkg/step"
)

// The words that handles and topics are made of. They name no person.
var (
	colours = []string{"amber", "azure", "coral", "dusky", "ivory", "jade", "lilac", "olive", "ruby", "sable", "teal", "umber", "violet"}
	birds   = []string{"avocet", "crane", "dunlin", "egret", "finch", "heron", "ibis", "kite", "lark", "owl", "petrel", "rook", "swift", "tern", "wren", "pipit", "stork"}
	topics  = [][]string{
		{"election", "budget", "storm", "eclipse", "railstrike"},
		{"derby", "transfer", "marathon", "final", "record"},
		{"newalbum", "festival", "tourdates", "awards", "remix"},
	}
	openings = []string{"Just in:", "A thread:", "For the weekend:", "By request:", "One chart:", "From the scene:", "Explained:"}
	angles   = []string{"what we know so far about", "five pictures from", "the numbers behind", "the best moments of", "what comes after"}
	closings = []string{"More soon.", "Pass it on.", "What do you think?", "Details below.", "Updated.", "Worth two minutes."}
)

// Watchlist is some accounts and tags of a stream with scenes, as a team would list them.
var Watchlist = []string{
	Name(0), Name(1), "@" + handle(2), "@" + handle(3), "@" + handle(5), "@" + handle(8), "#election", "#storm", "#derby", "#festival", "#giveaway",
}

// describe gives a step its handles and its post's text.
func (s reshare) describe(r *step.Record) {
	r.SourceName = handle(s.source.account)
	r.TargetName = handle(s.target)
	pick := func(words []string) string { return words[s.cascade%len(words)] }
	r.Text = pick(openings) + " " + pick(angles) + " the #" + s.tags[len(s.tags)-1] + ". " + pick(closings)
}

// ringSize is how many accounts reshare in step. They are numbered after the others, and their client after them.
const ringSize = 24

// handle is a name that no other account has.
func handle(account int) string {
	name := colours[account%len(colours)] + "-" + birds[account%len(birds)]
	if round := account / (len(colours) * len(birds)); round > 0 {
		name += "-" + strconv.Itoa(round)
	}
	return name + ".example"
}

// topic draws one of a subject's topics. Each is in fashion for a short while, and then all but forgotten.
func (w *world) topic(subject int) string {
	best, most := "", 0.0
	for i, name := range topics[subject] {
		if appeal := math.Pow(w.popularity(-1-subject*len(topics[subject])-i), 3) * w.random.Float64(); appeal > most {
			best, most = name, appeal
		}
	}
	return best
}

// neighbour moves most followers into the community of the account that they follow.
func (w *world) neighbour(account, follower int) int {
	const loyal = 0.9
	moved := follower - follower%len(Tags) + account%len(Tags)
	if moved < w.Accounts && w.fixed(account, follower) < loyal {
		return moved
	}
	return follower
}

// boost has the ring reshare a post of its client's, all but at once, if one is due.
func (w *world) boost() {
	if w.now < w.nextBoost {
		return
	}
	w.nextBoost, w.cascades = w.now+step.Time(w.Fashion.Microseconds()/20), w.cascades+1
	for member := range ringSize {
		delay := 1 + step.Time(w.random.Int64N(1+w.Fashion.Microseconds()/10_000))
		w.due.add(reshare{w.now + delay, w.cascades, holder{w.Accounts + ringSize, w.now}, w.Accounts + member, []string{"giveaway"}})
	}
}
