package seeder_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/duration"
	"bellwether/pkg/seedset"
	"bellwether/pkg/step"
)

func TestSetsFormAChainAndComeOnlyWithNews(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(4000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	left := 0
	for n := 500; n <= len(steps); n += 500 {
		in.read(steps[n-500 : n]...)
		published, served := r.published(steps[:n]), s.serves(steps[:n], "")
		left += len(published.Left)
		if published.Version != served.Version {
			t.Errorf("the topic has version %d and the API %d", published.Version, served.Version)
		}
	}
	r.checkChain()
	if left == 0 {
		t.Error("no account ever left")
	}
	before := len(r.output.Sets(all))
	s.hears()
	if len(r.output.Sets(all)) != before {
		t.Error("a set was published with no new input")
	}
}

// To a seeder, a clock that has jumped back is a last version in the future.
func TestVersionsRiseWhenTheClockJumpsBack(t *testing.T) {
	t.Parallel()
	future := time.Now().Add(24 * time.Hour).UnixMicro()
	for name, versions := range map[string]struct{ own, topic int64 }{
		"restarted":                    {future, future},
		"with its directory lost":      {0, future},
		"after a standby has led once": {future, future + 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps, in := seedtest.Steps(3000), newLoneSource(t)
			r := newRig(t, kafkatest.New(t), in)
			old := r.want(steps[:1000]).After(nil)
			old.Version = versions.own
			if old.Version != 0 {
				r.remember(old)
			}
			old.Version = versions.topic
			r.plant(old)
			in.read(steps[:2000]...)
			r.start()
			r.published(steps[:2000])
			in.read(steps[2000:]...)
			r.published(steps)
			r.checkChain()
		})
	}
}

func TestNewSeederDoesNotCoverALaterSet(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(3000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	r.plant(r.want(steps[:2000]).After(nil))
	in.read(steps[:1000]...)
	in.setLag(2000, false)
	s := r.start()
	kafkatest.Eventually(t, "it leads", func() bool { return s.metric("publishing") == 1 })
	s.hears()
	in.read(steps[1000:]...)
	in.setLag(0, false)
	r.published(steps)
	r.checkChain()
}

func TestLeaderWritesOverADeposedOne(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(2000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	r.start()
	in.read(steps...)
	// A leader that was paused writes what it had in hand, and then joins the group again.
	r.plant(r.want(steps[:1000]).After(r.published(steps)))
	r.settings.DataDir = t.TempDir()
	r.start()
	r.published(steps)
}

func TestUnreachableOutputLosesNothing(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(4000), newLoneSource(t)
	r := newRig(t, kafkatest.NewFake(t), in)
	r.settings.Seeding.Damping = duration.Duration(time.Millisecond)
	var refusing atomic.Bool
	r.Fake.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		r.Fake.KeepControl()
		if refusing.Load() {
			return nil, errors.New("the connection is cut"), true
		}
		return nil, nil, false
	})
	s := r.start()
	in.read(steps[:1000]...)
	r.published(steps[:1000])

	refusing.Store(true)
	for n := 2000; n <= len(steps); n += 1000 {
		in.read(steps[n-1000 : n]...)
		s.serves(steps[:n], "")
	}
	refusing.Store(false)
	r.published(steps)
	r.checkChain()

	past, err := s.History(all)
	must(t, err)
	announced, err := past.Changes(0, 1000)
	must(t, err)
	if len(announced) < 3 {
		t.Fatalf("only %d changes were announced", len(announced))
	}
	seedtest.Await(t, func() error {
		var sent []int64
		for _, record := range r.Read(r.settings.OutTopic+".changes", len(announced)) {
			var change seedset.Change
			must(t, json.Unmarshal(record.Value, &change))
			sent = append(sent, change.Version)
		}
		for i, change := range announced {
			sent = slices.Compact(sent)
			if i >= len(sent) || sent[i] != change.Version {
				return fmt.Errorf("change %d is not number %d of %v", change.Version, i, sent)
			}
		}
		return nil
	})
}

func TestDeletedOutputTopicIsMadeAgain(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(2000), newLoneSource(t)
	r := newRig(t, kafkatest.NewFake(t), in)
	r.start()
	in.read(steps[:1000]...)
	r.published(steps[:1000])
	_, err := r.Admin().DeleteTopic(t.Context(), r.settings.OutTopic)
	must(t, err)
	r.output = seedtest.Watch(t, r.Kafka, r.settings.OutTopic)
	in.read(steps[1000:]...)
	r.published(steps)
}

// refuseToCreate has the broker turn down the topics whose names end so, until the returned function is called.
func (r *rig) refuseToCreate(suffix string) (allow func()) {
	var allowed atomic.Bool
	r.Fake.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response, name := request.ResponseKind().(*kmsg.CreateTopicsResponse), request.(*kmsg.CreateTopicsRequest).Topics[0].Topic
		response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: name, ErrorCode: kerr.PolicyViolation.Code}}
		r.Fake.KeepControl()
		return response, nil, !allowed.Load() && strings.HasSuffix(name, suffix)
	})
	return func() { allowed.Store(true) }
}

func TestAFailureToPublishShows(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(1000), newLoneSource(t)
	r := newRig(t, kafkatest.NewFake(t), in)
	allow := r.refuseToCreate("")
	s := r.start()
	in.read(steps...)
	s.warns("publish", "creating it failed")
	allow()
	r.published(steps)
	s.serves(steps, "")
}

func TestSeederIsReadyWithoutRightsOnTheTrendsTopic(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(1000), newLoneSource(t)
	r := newRig(t, kafkatest.NewFake(t), in)
	r.refuseToCreate(".trends")
	s := r.start()
	in.read(steps...)
	kafkatest.Eventually(t, "the status says so", func() bool { w := s.Status().Warnings; return len(w) == 1 && w[0].Kind == "trends" })
	r.published(steps)
	s.serves(steps, "")
}

func TestChangesArePublishedWhileTheHistoryCannotBeWritten(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(1000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	s.serves(nil, "")
	dir := filepath.Join(r.settings.DataDir, "history", all, "changes")
	must(t, os.Remove(dir))
	in.read(steps...)
	s.warns("history", dir)
	r.Read(r.settings.OutTopic+".changes", 1)

	must(t, os.Mkdir(dir, 0o700))
	s.serves(steps, "")
	if files, _ := os.ReadDir(dir); len(files) == 0 {
		t.Error("the change was not written once it could be")
	}
}

func TestReadyzNamesAViewOnlyForTheSeedersOwnToken(t *testing.T) {
	t.Parallel()
	const token = "0123456789abcdef0123456789abcdef"
	in := newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	r.settings.Server.TokenFile = filepath.Join(t.TempDir(), "token")
	must(t, os.WriteFile(r.settings.Server.TokenFile, []byte(token), 0o600))
	s := r.start()
	ask := func(token string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.Server.URL()+"/readyz", nil)
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := client.Do(request)
		must(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	dir := filepath.Join(r.settings.DataDir, "history", all, "changes")
	must(t, os.Remove(dir))
	in.read(seedtest.Steps(1000)...)
	kafkatest.Eventually(t, "the token is told the path", func() bool { return strings.Contains(ask(token), dir) })
	if told := ask("another"); strings.Contains(told, dir) || !strings.Contains(told, "cannot write its history") {
		t.Errorf("without the token, /readyz says %q", told)
	}
	must(t, os.Mkdir(dir, 0o700))
}

func TestAPurgeThatComesLateIsNoDeparture(t *testing.T) {
	t.Parallel()
	steps, in := seedtest.Steps(1000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	in.read(steps...)
	before := r.published(steps)
	top := before.Seeds[0].ID
	if s.OmittedFrom(before.ComputedAt)(top) {
		t.Fatal("it is omitted before its purge")
	}
	var last step.Time // of its steps, which the stream's clock has passed by the time that the purge comes
	for _, s := range steps {
		if s.Source == top || s.Target == top {
			last = max(last, s.TargetTime)
		}
	}
	in.read(step.Record{Op: step.OpPurge, Account: top, SourceTime: step.NoTime, TargetTime: last})
	kafkatest.Eventually(t, "a set without it is published", func() bool { return r.output.Last(all).Steps < before.Steps })
	for _, set := range r.output.Sets(all) {
		if set.Steps < before.Steps && set.Version > before.Version && slices.Contains(slices.Concat(set.IDs(), set.Left), top) {
			t.Errorf("the set has the seeds %v, and %v left", set.IDs(), set.Left)
		}
	}
	if !s.OmittedFrom(before.ComputedAt)(top) || s.OmittedFrom(time.Now().Add(time.Second))(top) {
		t.Error("it must be left out of what was made before its purge, and of nothing else")
	}
}

func TestErasureAndPurgeReachTheOutputTopic(t *testing.T) {
	t.Parallel()
	for _, op := range []step.Op{step.OpErase, step.OpPurge} {
		t.Run(op.String(), func(t *testing.T) { testRemovalReachesTheOutputTopic(t, op) })
	}
}

func testRemovalReachesTheOutputTopic(t *testing.T, op step.Op) {
	t.Parallel()
	steps, in := seedtest.Steps(1000), newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	strange := r.want(steps).After(nil)
	strange.View = "of-another-seeder"
	r.plant(strange)
	s := r.start()
	in.read(steps...)
	top := r.published(steps).Seeds[0].ID
	s.hears()
	if r.output.Last(strange.View) == nil {
		t.Error("the view of a seeder that may only be down was deleted")
	}

	in.read(step.Record{Op: op, Account: top, TargetTime: steps[len(steps)-1].TargetTime})
	kafkatest.Eventually(t, "a set that names the account, and that nobody replaces, is deleted", func() bool { return r.output.Last(strange.View) == nil })
	kafkatest.Eventually(t, "the last set is written again, which lets Kafka close the segment", func() bool {
		sets := r.output.Sets(all)
		last := sets[len(sets)-1]
		return len(sets) > 1 && last.Version == sets[len(sets)-2].Version && last.Seeds[0].ID != top
	})
	for _, set := range r.output.Sets(all) {
		if slices.Contains(set.Left, top) {
			t.Errorf("version %d names the account as having left", set.Version)
		}
	}
}
