// Package dataset holds the steps of whole files in memory, as a store would
// have kept them, for the commands that run without Kafka.
package dataset

import (
	"bellwether/internal/names"
	"bellwether/pkg/step"
)

// Set is the steps and follows that count.
type Set struct {
	Names   *names.Table
	Steps   []Step     // in order of arrival
	Follows []Follow   // distinct
	Tags    [][]string // by Step.Tags; the first list is empty
	Clock   step.Time  // the latest time of a step; step.NoTime if none
	Usual   Span       // the zero Span has no strays

	Posts   *names.Table      // the cascades' names, by Step.Post less one; empty for one that names an erased account
	Handles map[uint32]string // the latest of each account that has one
	Removed map[string]bool   // the accounts that are erased or hidden, which nothing may show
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

// New returns what counts of some records.
func New(records ...step.Record) *Set {
	var l Log
	for i := range records {
		l.Add(&records[i])
	}
	l.Settle(false)
	return l.Set()
}
