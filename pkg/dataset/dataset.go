// Package dataset holds the steps of whole files in memory, as a store would
// have kept them, for the commands that run without Kafka.
package dataset

import (
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// Set is the steps and follows that count, as plain lists, for the studies that cut them up. Answers read [Log.Load].
type Set struct {
	Names   *steplog.Names
	Steps   []Step     // in order of arrival
	Follows []Follow   // distinct
	Tags    [][]string // by Step.Tags; the first list is empty
	Clock   step.Time  // the latest time of a step; step.NoTime if none
	Usual   Span       // the zero Span has no strays

	Posts *steplog.Names // the cascades' names, by Step.Post less one
}

// Step is a step with its text replaced by numbers.
type Step struct {
	Source, Target uint32 // in Set.Names
	Post           uint32 // numbers the cascades from 1, with no collisions; 0 for none
	Tags           uint32
	Time           step.Time
	Delay          int64 // microseconds
}

// Follow says that Target follows Source.
type Follow struct{ Source, Target uint32 }

// New returns a settled log of some records.
func New(records ...step.Record) *Log {
	l := new(Log)
	for i := range records {
		l.Add(&records[i])
	}
	l.Settle(false)
	return l
}

// Log returns the set's steps as an engine reads them, with the same numbers.
func (s *Set) Log(params voting.Params) steplog.Steps {
	log := steplog.New(steplog.Options{Params: params, Weights: true, Accounts: s.Names, Posts: s.Posts})
	for _, x := range s.Steps {
		var tags uint32
		if x.Tags != 0 {
			tags = log.TagList(s.Tags[x.Tags])
		}
		log.Append(steplog.Step{Source: x.Source, Target: x.Target, Post: x.Post, Tags: tags, Time: x.Time, Weight: params.Weight(x.Delay)}, "", "")
	}
	follow(log, s.Names, s.Follows)
	return log.Steps()
}

func follow(log *steplog.Log, accounts *steplog.Names, follows []Follow) {
	for _, f := range follows {
		log.Apply(voting.Change{Op: step.OpFollow, Vote: voting.Vote{Source: accounts.Name(f.Source), Target: accounts.Name(f.Target)}})
	}
}
