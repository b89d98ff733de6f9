package e2e_test

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"bellwether/config"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

func TestEachServiceStopsOrDiesAndGoesOn(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, kafkatest.New(t), 4)
	ingester, seeder := p.startBoth()
	steps := seedtest.Steps(9000)
	send := func() {
		p.send(steps[:1000]...)
		steps = steps[1000:]
	}
	send()
	p.agree(seeder)
	for _, s := range []*service{ingester, seeder} {
		for _, end := range []func(){s.kill, s.stop} {
			send()
			end()
			send()
			s.start()
			p.agree(seeder)
		}
		wantText(t, s.log(), s.program+" has stopped")
	}
	ingester.operate("verify")
	p.audit()
}

// TestChaos kills services at random moments under load, start-up included, and restarts the broker every 20 kills.
func TestChaos(t *testing.T) {
	t.Parallel()
	const rate = 1000
	broker, random := newBroker(t), rand.New(rand.NewPCG(uint64(*kills), 3))
	p := newPipeline(t, kafkatest.At(t, broker.address), 4)
	ingester, seeder := p.startBoth()
	records := messy(seedtest.Steps(2*rate*(*kills+5)), random)
	finish, restarts := p.load(records, rate), 0
	for kill := range *kills {
		// Most kills wait for the pipeline to be at work again; the rest hit its recovery.
		if random.IntN(4) > 0 {
			sent := seedset.Set{Offsets: p.Ends(p.topic)}
			kafkatest.Eventually(t, "a set has all that was sent", func() bool {
				set := p.output.Last(config.DefaultView)
				return set != nil && !sent.Beyond("", set.Offsets)
			})
		}
		time.Sleep(time.Duration(random.Int64N(int64(400 * time.Millisecond))))
		victim := []*service{ingester, seeder}[random.IntN(2)]
		victim.kill()
		victim.start()
		if kill%20 == 2 {
			[]func(){broker.crash, broker.stop}[restarts%2]()
			broker.start()
			restarts++
		}
	}
	finish()
	p.agree(seeder)
	ingester.operate("verify")
	p.audit()
	t.Logf("%d kills, %d restarts of the broker", *kills, restarts)
}

func TestOutage(t *testing.T) {
	t.Parallel()
	broker := newBroker(t)
	p := newPipeline(t, kafkatest.At(t, broker.address), 4)
	ingester, seeder := p.startBoth()
	steps := seedtest.Steps(4000)
	p.send(steps[:2000]...)
	p.agree(seeder)

	broker.crash()
	ingester.awaitNotReady("stalled")
	seeder.awaitNotReady("cut off from Kafka")
	for end := time.Now().Add(*outage); ; time.Sleep(time.Second) {
		set, err := seeder.seeds(config.DefaultView)
		must(t, err)
		must(t, seedtest.Differ(set, p.rank(config.DefaultView, set)))
		if !set.Stale {
			t.Fatal("the set is not marked as stale")
		}
		if time.Now().After(end) {
			break
		}
	}
	broker.start()
	back := time.Now()
	p.send(steps[2000:]...)
	p.agree(seeder)
	t.Logf("current again %v after the broker answered", time.Since(back).Round(100*time.Millisecond))
	p.audit()
}

func TestStandbySeederTakesOver(t *testing.T) {
	t.Parallel()
	const publishing = `publishing{view="all"}`
	p := newPipeline(t, kafkatest.New(t), 4)
	ingester, leader := p.startBoth()
	leader.awaitMetric(publishing, 1)
	standby := p.seeder(ingester).start()
	parts := slices.Collect(slices.Chunk(seedtest.Steps(6000), 1000))
	next := func() (part []step.Record) {
		part, parts = parts[0], parts[1:]
		return part
	}
	standby.awaitMetric(publishing, 0)
	p.send(next()...)
	p.agree(standby)
	if standby.metric(`last_published_timestamp_seconds{view="all"}`) > 0 {
		t.Error("the standby has published")
	}
	for _, end := range []func(*service){(*service).stop, (*service).kill} {
		end(leader)
		p.send(next()...)
		p.agree(standby)
		leader, standby = standby, leader.start()
		standby.awaitMetric(publishing, 0)
	}
	p.audit()

	// One that wakes may write before it learns of its successor, but the topic must end up right.
	leader.signal(syscall.SIGSTOP)
	p.send(next()...)
	p.agree(standby)
	leader.signal(syscall.SIGCONT)
	leader.awaitMetric(publishing, 0)
	p.agree(leader)
}
