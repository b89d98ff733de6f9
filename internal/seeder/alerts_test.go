package seeder_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bellwether/internal/seeder"
	"bellwether/internal/seeder/notify"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
)

// receive starts a receiver, which refuses while down is set, and gives the rig a webhook for it.
func (r *rig) receive(settings string, down *atomic.Bool, take func(notify.Alert)) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var m notify.Message
		if json.NewDecoder(r.Body).Decode(&m) != nil || down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		for _, a := range m.Alerts {
			take(a)
		}
	}))
	r.t.Cleanup(receiver.Close)
	url := kafkatest.File(r.t, []byte(receiver.URL))
	secret := kafkatest.File(r.t, []byte("MDEyMzQ1Njc4OWFiY2RlZg=="))
	must(r.t, r.settings.Seeding.Webhooks.UnmarshalText(fmt.Appendf(nil, "{team: {format: json, every: 1s, url-file: %s, secret-file: %s, %s}}", url, secret, settings)))
}

func TestAWatchedAccountIsToldOfAmongManyThatRiseMore(t *testing.T) {
	t.Parallel()
	noon := time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	steps := []step.Record{{Source: "old", Target: "timer", SourceTime: step.NoTime, TargetTime: step.At(noon.Add(-24 * time.Hour))}}
	burst := func(author string, n int, tags ...string) {
		for i := range n {
			steps = append(steps, step.Record{
				Cascade: "by " + author, Source: author, SourceName: author + ".example", Target: fmt.Sprint(author, "/", i), Tags: tags,
				Text: "Look at <this>", SourceTime: step.NoTime, TargetTime: step.At(noon.Add(time.Duration(len(steps)) * time.Millisecond)),
			})
		}
	}
	for i := range 120 {
		burst(fmt.Sprint("star", i), 30)
	}
	burst("ada", 21)
	burst("bo", 12, "Kites")
	burst("cy", 12, "kites")

	in := newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	alerts := make(chan notify.Alert, 1000)
	r.receive("events: watched", new(atomic.Bool), func(a notify.Alert) { alerts <- a })
	must(t, r.settings.Seeding.Views.UnmarshalText([]byte(`all: {watch: ["@Ada.example", bo, "#KITES", nobody]}`)))
	in.read(steps...)
	s := r.start()
	kafkatest.Eventually(t, "two alerts have come", func() bool { return len(alerts) >= 2 })
	s.hears()
	tag, post := <-alerts, <-alerts
	if tag.Watched != "#KITES" || tag.Why != "rising" || tag.Audience != 24 || len(alerts) > 0 {
		t.Errorf("got %+v, and %d more", tag, len(alerts))
	}
	if post.Watched != "@Ada.example" || post.Text != "Look at <this>" || !post.New || post.PageURL != s.Server.URL()+"/#post=by+ada" {
		t.Errorf("got %+v", post)
	}
}

func TestAlertsWaitThroughARestartAndLoseErasedAccounts(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	var told sync.Map
	in := newLoneSource(t)
	r := newRig(t, kafkatest.New(t), in)
	s := r.start()
	s.serves(nil, "")
	down.Store(true)
	r.receive("per-hour: 0", &down, func(a notify.Alert) { told.Store(a.Kind+" "+a.Account.ID, true) })
	s.Reload(t.Context(), r.settings.Seeding)
	kafkatest.Eventually(t, "the webhook is in force", func() bool { return len(s.Seeding().Webhooks.List) == 1 })
	steps := seedtest.Steps(200)
	in.read(steps...)
	seeds := s.serves(steps, "").IDs()
	kafkatest.Eventually(t, "the dead receiver shows", func() bool {
		return s.metric("webhook_failing") == 1 && slices.ContainsFunc(s.Status().Warnings, func(w seeder.Warning) bool { return w.Kind == "alerts" })
	})
	s.serves(steps, "") // and is still ready
	s.stop()

	in.read(seedtest.Erase(seeds[0]))
	down.Store(false)
	r.start()
	kafkatest.Eventually(t, "the second seed is announced", func() bool { _, found := told.Load("entered " + seeds[1]); return found })
	if _, found := told.Load("entered " + seeds[0]); found {
		t.Error("an account that was erased while the seeder was down was announced")
	}
}
