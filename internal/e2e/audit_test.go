package e2e_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"bellwether/config"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/engine"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
)

// removedBy returns a test for the accounts that some records are about.
func removedBy(records []step.Record) func(id string) bool {
	removed := map[string]bool{}
	for _, r := range records {
		removed[r.Account] = true
	}
	return func(id string) bool { return removed[id] }
}

// readAll returns every record of a topic, which need not exist.
func (p *pipeline) readAll(topic string) []*kgo.Record {
	topics, err := p.Admin().ListTopics(p.t.Context())
	must(p.t, err)
	if !topics.Has(topic) {
		return nil
	}
	total := 0
	for _, end := range p.Ends(topic) {
		total += int(end)
	}
	return p.Read(topic, total)
}

// place is where a record is in the input.
type place struct {
	partition int32
	offset    int64
}

// auditor has the input, and knows what the ingesters did with it.
type auditor struct {
	log       []*kgo.Record
	records   []step.Record       // the same, decoded
	forwarded map[place]time.Time // when an ingester first passed each record on to its peers
}

func (p *pipeline) auditor() auditor {
	a := auditor{log: p.readAll(p.topic), forwarded: map[place]time.Time{}}
	for _, r := range a.log {
		record, err := new(step.Decoder).Decode(string(r.Value), step.Latest(time.Now()))
		must(p.t, err)
		a.records = append(a.records, record)
	}
	for _, r := range p.readAll(p.topic + ".repartition") {
		var input string
		var at place
		_, err := fmt.Sscan(string(r.Key), &input, &at.partition, &at.offset)
		must(p.t, err)
		if first, seen := a.forwarded[at]; !seen || r.Timestamp.Before(first) {
			a.forwarded[at] = r.Timestamp
		}
	}
	return a
}

// check compares a set, and its clock, with what the records below its offsets give.
func (a auditor) check(set *seedset.Set) error {
	var read, later, underWay []step.Record
	for i, r := range a.log {
		if r.Offset < set.Offsets[r.Partition] {
			read = append(read, a.records[i])
			continue
		}
		later = append(later, a.records[i])
		// An erasure that is being forwarded counts at once, but its offset only when every ingester has it.
		if since, forwarded := a.forwarded[place{r.Partition, r.Offset}]; forwarded && !since.After(set.ComputedAt) && a.records[i].Op == step.OpErase {
			underWay = append(underWay, a.records[i])
		}
	}
	// A set may be scrubbed of a later erasure on its way out. It must never have had an account that was erased before.
	scrubbed := removedBy(later)
	differ := func(erasures ...step.Record) error {
		return seedtest.Differ(set.Without(scrubbed), seedtest.Rank(slices.Concat(read, erasures), set.Model).Without(scrubbed))
	}
	err := differ()
	if err != nil && slices.ContainsFunc(underWay, func(r step.Record) bool { return differ(r) == nil }) {
		return nil
	}
	return err
}

// audit checks the chain of published sets, and that each of an even sample reflects exactly the offsets that it names.
func (p *pipeline) audit() {
	p.t.Helper()
	const sample = 25
	p.output.CheckChain(p.t, config.DefaultView, removedBy(p.sent))
	sets, a := p.output.Sets(config.DefaultView), p.auditor()
	for chunk := range slices.Chunk(sets, len(sets)/sample+1) {
		if err := a.check(chunk[0]); err != nil {
			p.t.Fatalf("version %d, at offsets %v: %v", chunk[0].Version, chunk[0].Offsets, err)
		}
	}
	p.t.Logf("%d records, %d forwarded, %d sets published", len(a.log), len(a.forwarded), len(sets))
}

func TestTheAuditRefusesWhatTheOffsetsDoNotExplain(t *testing.T) {
	model := engine.Spec{Model: snapshot.Live, Params: config.Decay{HalfLife: config.DefaultHalfLife, Tau: config.DefaultHalfLife}.Params(0)}.Describe(5)
	steps, made := seedtest.Steps(300), time.Now()
	a := auditor{records: append(steps, seedtest.Erase(seedtest.Rank(steps, model).Seeds[0].ID))}
	for i := range a.records {
		a.log = append(a.log, &kgo.Record{Offset: int64(i)})
	}
	erasure := place{0, int64(len(steps))}
	for name, c := range map[string]struct {
		reflects  []step.Record
		late      time.Duration // is added to its clock
		forwarded map[place]time.Time
		right     bool
	}{
		"exact":                           {steps, 0, nil, true},
		"another clock":                   {steps, time.Second, nil, false},
		"an erasure, being forwarded":     {a.records, 0, map[place]time.Time{erasure: made}, true},
		"an erasure, never forwarded":     {a.records, 0, nil, false},
		"an erasure, forwarded afterward": {a.records, 0, map[place]time.Time{erasure: made.Add(time.Second)}, false},
	} {
		set := seedtest.Rank(c.reflects, model)
		set.Offsets, set.ComputedAt, a.forwarded = map[int32]int64{0: erasure.offset}, made, c.forwarded
		set.AsOf = set.AsOf.Add(c.late)
		if err := a.check(set); (err == nil) != c.right {
			t.Errorf("%s: the audit gave %v", name, err)
		}
	}
}
