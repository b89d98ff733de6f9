package e2e_test

import (
	"slices"
	"time"

	"bellwether/config"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
)

func (p *pipeline) erased() func(id string) bool {
	erased := map[string]bool{}
	for _, r := range p.sent {
		erased[r.Account] = true
	}
	return func(id string) bool { return erased[id] }
}

// audit checks the chain of published sets, and that each of an even sample reflects exactly the offsets that it names.
func (p *pipeline) audit() {
	p.t.Helper()
	const sample = 25
	erased, total := p.erased(), 0
	p.output.CheckChain(p.t, config.DefaultView, erased)
	sets := p.output.Sets(config.DefaultView)
	for _, end := range p.Ends(p.topic) {
		total += int(end)
	}
	log, records := p.Read(p.topic, total), make([]step.Record, 0, total)
	for _, r := range log {
		record, err := new(step.Decoder).Decode(string(r.Value), step.Latest(time.Now()))
		must(p.t, err)
		records = append(records, record)
	}
	for chunk := range slices.Chunk(sets, len(sets)/sample+1) {
		set := chunk[0]
		var read, laterErasures []step.Record
		for i, r := range log {
			if r.Offset < set.Offsets[r.Partition] {
				read = append(read, records[i])
			} else if records[i].Op == step.OpErase {
				laterErasures = append(laterErasures, records[i])
			}
		}
		// A set may be scrubbed of a later erasure on its way out. Its clock may
		// be that of a step which a partition's last owner read, and the next has yet to.
		differ := func(erasures ...step.Record) error {
			return seedtest.Differ(set.Without(erased), seedtest.Rank(slices.Concat(read, erasures), set.Model).Without(erased))
		}
		// An erasure counts at once, but its offset only when every ingester has had it forwarded.
		if err := differ(); err != nil && !slices.ContainsFunc(laterErasures, func(r step.Record) bool { return differ(r) == nil }) {
			p.t.Fatalf("version %d, at offsets %v: %v", set.Version, set.Offsets, err)
		}
	}
	p.t.Logf("%d records, %d sets published", total, len(sets))
}
