package notify

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// everything lets every entry through.
const everything = "top: 0, per-hour: 0"

func numbers(n int) (ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprint(i))
	}
	return ids
}

// deliveries returns the accounts of the alerts that have been delivered, and how many were said to be dropped.
func (w *world) deliveries() (ids []string, dropped int) {
	for _, m := range locked(w, &w.received) {
		dropped += m.Dropped
		for _, a := range m.Alerts {
			ids = append(ids, a.Account.ID)
		}
	}
	return ids, dropped
}

func (w *world) refuseIf(status int, bad func(body string) bool) {
	w.edit(func() {
		w.refuses = func(body string) int {
			if bad(body) {
				return status
			}
			return 0
		}
	})
}

func TestAFullQueueDropsItsOldestAndSendsTheRestInSmallMessages(t *testing.T) {
	run(t, everything, func(w *world) {
		ids := numbers(maxQueue + 5)
		w.enter(ids...)
		time.Sleep(3 * time.Second)
		got, dropped := w.deliveries()
		if len(got) < 300 || !slices.Equal(got, ids[5:5+len(got)]) || dropped != 5 || w.metric("dropped_alerts_total") != 5 {
			t.Errorf("got %d alerts, and %d dropped", len(got), dropped)
		}
		for _, r := range locked(w, &w.requests) {
			if len(r.body) > jsonBytes+200 {
				t.Errorf("a message has %d bytes", len(r.body))
			}
		}
	})
}

func TestAMessageKeepsItsIDAndContentThroughRetriesAndARestart(t *testing.T) {
	for _, status := range []int{http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusUnauthorized} {
		run(t, everything, func(w *world) {
			w.refuse(status, "")
			for _, id := range numbers(4) {
				w.enter(id, id+"b")
				time.Sleep(5 * time.Minute)
			}
			w.stop()
			w.accept()
			w.start()
			time.Sleep(time.Minute)
			bodies, ids := map[string]string{}, map[string]string{}
			for _, r := range locked(w, &w.requests) {
				if bodies[r.id] != "" && bodies[r.id] != r.body || ids[r.body] != "" && ids[r.body] != r.id {
					t.Fatalf("%d: the message %s has changed, to %s", status, r.id, r.body)
				}
				bodies[r.id], ids[r.body] = r.body, r.id
			}
			if got, _ := w.deliveries(); len(got) != 8 || len(bodies) != len(locked(w, &w.received)) {
				t.Errorf("%d: got %v, after trying %d messages", status, got, len(bodies))
			}
		})
	}
}

func TestAMessageThatIsTooLargeIsSplit(t *testing.T) {
	run(t, everything, func(w *world) {
		w.refuseIf(http.StatusRequestEntityTooLarge, func(body string) bool { return len(body) > 2000 })
		ids := numbers(200)
		w.enter(slices.Insert(slices.Clone(ids), 7, strings.Repeat("<", 500))...)
		time.Sleep(2 * time.Minute)
		if got, dropped := w.deliveries(); !slices.Equal(got, ids) || dropped != 1 || w.metric("queued_alerts") != 0 {
			t.Errorf("got %v, and %d dropped", got, dropped)
		}
	})
}

func TestARefusedAlertHoldsUpNoOther(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusInternalServerError} {
		run(t, everything, func(w *world) {
			w.refuseIf(status, func(body string) bool { return strings.Contains(body, "poison") })
			w.enter("poison", "a", "b", "c")
			time.Sleep(time.Hour)
			w.enter("d")
			time.Sleep(3 * time.Minute)
			if got, _ := w.deliveries(); !slices.Equal(slices.Sorted(slices.Values(got)), []string{"a", "b", "c", "d"}) || w.metric("queued_alerts") != 1 {
				t.Errorf("%d: got %v", status, got)
			}
			if status != http.StatusBadRequest { // a day of retries is a day of writes to disk
				return
			}
			time.Sleep(giveUpAfter)
			w.enter("e")
			time.Sleep(2 * time.Minute)
			if got, dropped := w.deliveries(); len(got) != 5 || dropped != 1 || w.metric("failing") != 0 {
				t.Errorf("%d: after a day, got %v and %d dropped", status, got, dropped)
			}
		})
	}
}

func TestNoNumberOfRefusedMessagesKeepsOutANewAlert(t *testing.T) {
	for _, size := range []int{1, maxQueue / 200} {
		var o outbox
		for i := range 200 {
			alerts := slices.Repeat([]Alert{{View: "all", At: time.Unix(int64(200-i), 0)}}, size)
			o.Batches = append(o.Batches, &batch{Alerts: alerts, Refusals: stuckAfter})
		}
		o.Queue = []Alert{{ID: "new", View: "all"}}
		dropped := o.trim()
		want := size * (200 * size / maxQueue) // a batch, if the new alert is one too many
		sent := o.next("json", true)
		if oldest := o.Batches[len(o.Batches)-1].Alerts[0].At.Unix(); sent.Alerts[0].ID != "new" || dropped != want || sent.Dropped != want || (oldest == 1) != (want == 0) {
			t.Errorf("batches of %d: it sends %+v, after dropping %d", size, sent.Alerts[0], dropped)
		}
	}
}

func TestCurrentNeverOvertakesStale(t *testing.T) {
	run(t, "", func(w *world) {
		w.refuse(http.StatusInternalServerError, "")
		w.edit(func() { w.stale = "loading" })
		w.expect(5 * time.Minute)
		w.accept()
		w.edit(func() { w.stale = "" })
		w.expect(2*time.Minute, "stale loading", "current")
	})
}
