package activity

import (
	"testing"

	"bellwether/internal/testkit/benchdata"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

func BenchmarkMeasure(b *testing.B) {
	log, left := steplog.New(steplog.Options{}), *benchdata.Steps
	for r := range benchdata.Generated(benchdata.AccountsFor(left), left).Steps {
		log.Apply(voting.Change{Op: r.Op, Vote: voting.Params{}.Cast(&r)})
		left--
		if left == 0 {
			break
		}
	}
	steps := log.Steps()
	day, week := Query{From: steps.Clock() - 24*hour, To: steps.Clock()}, Query{From: steps.Clock() - 7*24*hour, To: steps.Clock()}
	watched := day
	for _, item := range measure(b, steps, Query{From: week.From, To: week.To, Limit: MaxItems - 1}).Items {
		watched.Of = append(watched.Of, item.ID)
	}
	watched.Of = append(watched.Of, "#news")
	for name, q := range map[string]Query{"day": day, "week": week, "watchlist": watched} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				measure(b, steps, q)
			}
		})
	}
}
