package e2e_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
)

// randomRecords draws records of every kind whose meaning has no order. Accounts, ids and
// times come from small sets that span three horizons of 7 hours, so that records collide.
func randomRecords(random *rand.Rand, n int) (records []step.Record) {
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	account := func() string { return fmt.Sprint("a", random.IntN(1+random.IntN(60))) }
	at := func() step.Time { return step.At(start.Add(time.Duration(random.IntN(21*12)) * 5 * time.Minute)) }
	maybe := func(prefix string, choices int) string {
		if random.IntN(3) == 0 {
			return ""
		}
		return fmt.Sprint(prefix, random.IntN(choices))
	}
	for len(records) < n {
		r := step.Record{Source: account(), Target: account(), SourceTime: step.NoTime, TargetTime: at(), Cascade: maybe("post", 20), ID: maybe("id", 25)}
		r.SourceName = maybe("handle", 99)
		if r.Cascade != "" {
			r.Text = maybe("text", 3)
		}
		if random.IntN(2) == 0 {
			r.SourceTime = at()
		}
		switch kind := random.IntN(200); {
		case kind < 30 && len(records) > 0:
			r = records[random.IntN(len(records))]
		case kind < 45 && r.ID != "":
			r = seedtest.Retract(r)
		case kind == 45:
			r = step.Record{Op: []step.Op{step.OpHide, step.OpUnhide, step.OpPurge}[random.IntN(3)], Account: r.Source, TargetTime: r.TargetTime}
		case kind == 48:
			r = step.Record{Op: []step.Op{step.OpHide, step.OpUnhide}[random.IntN(2)], Account: r.Source, Reason: maybe("reason", 2), TargetTime: r.TargetTime}
		case kind == 49 && r.Cascade != "":
			r = step.Record{Op: []step.Op{step.OpPost, step.OpDelete}[random.IntN(2)], Cascade: r.Cascade}
		case kind == 46:
			r = step.Record{Op: step.OpName, Account: r.Source, Name: "handle", TargetTime: r.TargetTime}
		case kind == 47:
			r = step.Record{Op: step.OpFollow, Source: r.Source, Target: r.Target}
		}
		records = append(records, r)
	}
	// Two steps that would expire all the rest, if they were not undone.
	stray := step.Record{Source: "a0", Target: "stray", SourceTime: step.NoTime, TargetTime: step.At(start.AddDate(0, 1, 0))}
	other := stray
	other.Target, other.ID = "a1", "stray"
	return append(records, stray, seedtest.Erase(stray.Target), other, seedtest.Retract(other), seedtest.Erase(account()))
}

// scatter writes the records to random partitions.
func (p *pipeline) scatter(random *rand.Rand, records []step.Record) {
	p.t.Helper()
	partitions := int32(len(p.Ends(p.topic)))
	for batch := range slices.Chunk(p.messages(records), 20) {
		p.writeTo(random.Int32N(partitions), batch...)
	}
}

// One half of the records is read by a lone ingester. Then the topic grows, and the other
// half comes while peers join. Each run has its own order, and so has each file for rank.
func TestRandomRecordsGiveOneAnswer(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*histories) {
		for _, ingesters := range []int{1, 3} {
			t.Run(fmt.Sprintf("seed %d with %d", seed, ingesters), func(t *testing.T) {
				t.Parallel()
				records, random := randomRecords(rand.New(rand.NewPCG(seed, 0)), 1500), rand.New(rand.NewPCG(seed, uint64(ingesters)))
				shuffle := func(records []step.Record) {
					random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
				}
				shuffle(records)
				p := newPipeline(t, kafkatest.New(t), 2)
				p.configure(map[string]string{"half-life": "1h", "k": "60", "model": []string{*model, "live"}[seed%2]})
				var group []*service
				for range ingesters {
					group = append(group, p.ingester())
				}
				seeder := p.seeder(group...).start()
				group[0].start()
				p.scatter(random, records[:len(records)/2])
				seedtest.Await(t, seeder.ready)

				added, err := p.Admin().CreatePartitions(t.Context(), 4, p.topic)
				must(t, errors.Join(err, added.Error()))
				for _, peer := range group[1:] {
					peer.start()
				}
				p.scatter(random, records[len(records)/2:])
				for _, member := range group {
					member.awaitMetric("partitions", float64(6/ingesters))
				}
				shuffle(p.sent)
				p.agreeOn(config.DefaultView, seeder)
			})
		}
	}
}
