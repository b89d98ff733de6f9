package dataset

import (
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// Load returns what counts in a settled log, as a seeder would hold it. It keeps the steps that are behind
// the horizon too, so that it can answer for the past. Weights are needed by the models that read them.
func (l *Log) Load(params voting.Params, weights bool) *steplog.Log {
	standings := new(voting.Standings)
	for account, standing := range l.standings {
		standings.Update(l.accounts.Name(account), standing)
	}
	for post := range l.deleted {
		standings.Update(text(l.cascades, post), voting.Standing{DeletedUntil: sent})
	}
	log := steplog.New(steplog.Options{Params: params, Weights: weights, Standings: standings, Accounts: l.accounts, Posts: l.cascades})
	for r := range l.steps() {
		vote := voting.Vote{Tags: l.tagsOf(r)}
		if r.sourceName != 0 {
			vote.Source = l.accounts.Name(r.source)
			vote.SourceName = text(&l.handles, r.sourceName)
		}
		if r.targetName != 0 {
			vote.Target = l.accounts.Name(r.target)
			vote.TargetName = text(&l.handles, r.targetName)
		}
		x := steplog.Step{Source: r.source, Target: r.target, Post: r.cascade, Time: r.time}
		if weights {
			x.Weight = params.Weight(r.delay())
		}
		log.Append(x, &vote)
	}
	follow(log, l.accounts, l.follows)
	for i := range l.rows {
		if r := &l.rows[i]; r.op == step.OpName && !l.standings[r.target].Deletes(r.order(i).Time) {
			log.Apply(voting.Change{Op: step.OpName, Vote: voting.Vote{
				Target: l.accounts.Name(r.target), TargetName: text(&l.handles, r.targetName), Time: r.order(i).Time,
			}})
		}
	}
	l.loadPosts(log, standings)
	return log
}

// origin is the rows that say most of where a post came from.
type origin struct{ first, declared *row }

// loadPosts gives the log the texts and the declared authors, as a store would feed them.
func (l *Log) loadPosts(log *steplog.Log, standings *voting.Standings) {
	if len(l.texts) == 0 {
		return
	}
	origins := make([]origin, len(l.texts))
	for i := range l.rows {
		r := &l.rows[i]
		if int(r.cascade) >= len(origins) || r.fate == toItself || r.source == nobody {
			continue
		}
		o := &origins[r.cascade]
		if r.op == step.OpPost && (o.declared == nil || l.accounts.Compare(r.source, o.declared.source) > 0) {
			o.declared = r
		}
		if r.dated() && (o.first == nil || r.time < o.first.time || r.time == o.first.time && l.accounts.Compare(r.source, o.first.source) < 0) {
			o.first = r
		}
	}
	var changes []voting.Change
	for number := uint32(1); int(number) < len(origins); number++ {
		if o := origins[number]; !l.deleted[number] && (l.texts[number] != "" || o.declared != nil) {
			vote := standings.Redacted(l.post(number, o)).Vote(l.cascades.Hash(number - 1))
			changes = append(changes, voting.Change{Op: step.OpPost, Vote: vote})
		}
	}
	log.Apply(changes...)
}

func (l *Log) post(number uint32, o origin) voting.Post {
	vote := voting.Vote{Post: text(l.cascades, number), Text: l.texts[number], Time: sent}
	if o.first != nil {
		vote.Source = l.accounts.Name(o.first.source)
		vote.Time = o.first.time
	}
	post := voting.PostOf(&vote)
	if o.declared != nil {
		post.Author = l.accounts.Name(o.declared.source)
		post.Declared = true
	}
	return post
}
