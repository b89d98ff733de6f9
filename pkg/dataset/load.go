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
	lists := make([]uint32, len(l.tags)+1) // the log's number of each, by row.tags
	for r := range l.steps() {
		if r.tags != 0 && lists[r.tags] == 0 {
			lists[r.tags] = log.TagList(l.tagsOf(r))
		}
		x := steplog.Step{Source: r.source, Target: r.target, Post: r.cascade, Tags: lists[r.tags], Time: r.time}
		if weights {
			x.Weight = params.Weight(r.delay())
		}
		log.Append(x, text(&l.handles, r.sourceName), text(&l.handles, r.targetName))
	}
	follow(log, l.accounts, l.follows)
	for i, r := range l.rows.others() {
		if r.op == step.OpName && !l.standings[r.target].Deletes(r.order(i).Time) {
			log.Apply(voting.Change{Op: step.OpName, Vote: voting.Vote{
				Target: l.accounts.Name(r.target), TargetName: text(&l.handles, r.targetName), Time: r.order(i).Time,
			}})
		}
	}
	log.Apply(l.posts(standings)...)
	return log
}
