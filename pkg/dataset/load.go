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
	log.Apply(l.posts(standings)...)
	return log
}
