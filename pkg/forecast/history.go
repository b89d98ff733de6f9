package forecast

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sync"

	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// history is the signals that a [Tally] would have given the subjects of a pool, at each of some times.
type history struct {
	scale   Scale
	subject steplog.Subject
	steps   steplog.Steps
	pool    pool
	times   []step.Time // rising
	signals []Signals   // those of one subject lie together
}

func (h *history) at(place uint32, i int) *Signals { return &h.signals[int(place)*len(h.times)+i] }

// reshare is a step as far as one subject goes. It counts from its time until its end, when its
// account reshares the subject again, or has reshared too many others since.
type reshare struct {
	time, end step.Time
	subject   uint32
	account   uint32
	returned  bool // the account had reshared the subject before
}

const never step.Time = math.MaxInt64

// sum works out the signals in one pass over the steps.
func (h *history) sum(ctx context.Context) error {
	h.signals = make([]Signals, len(h.pool.subjects)*len(h.times))
	lasting := make([]Signals, len(h.signals))
	steps, rates := h.steps.For(h.subject), h.scale.rates()
	if h.subject != steplog.Accounts { // what else an account reshares has no bearing on these
		steps = steps.About(h.subject, h.pool.subjects...)
	}
	var mu sync.Mutex
	var workers [steplog.Workers]resharer
	err := steps.ByTarget(ctx, func(worker int, targets iter.Seq[[]steplog.Step]) {
		r := &workers[worker]
		r.reshares = r.reshares[:0]
		for own := range targets {
			r.take(h, own)
		}
		mu.Lock()
		defer mu.Unlock()
		for i := range r.reshares {
			h.add(rates, &r.reshares[i], lasting)
		}
	})
	h.carry(rates, lasting)
	return err
}

// add counts a reshare at each time that it spans. One that never ends goes into lasting, at the first of them only.
func (h *history) add(rates rates, r *reshare, lasting []Signals) {
	subject, account := h.pool.place(r.subject), nobody
	if h.subject == steplog.Accounts {
		account = h.pool.place(r.account)
	}
	if subject == nobody && account == nobody {
		return
	}
	first := 0
	for _, time := range h.times {
		first += int(count(time < r.time))
	}
	into, end := h.signals, len(h.times)
	if r.end == never {
		into, end = lasting, min(end, first+1)
	}
	var unused Signals
	for i := first; i < end && h.times[i] < r.end; i++ {
		s, own := &unused, &unused
		if subject != nobody {
			s = &into[int(subject)*len(h.times)+i]
		}
		if account != nobody {
			own = &into[int(account)*len(h.times)+i]
		}
		rates.add(s, own, h.times[i]-r.time, r.returned, 1)
	}
}

// carry counts the lasting reshares at their first time, and at every later one.
func (h *history) carry(rates rates, lasting []Signals) {
	left := make([]Signals, len(h.times)) // of the time before
	for i := 1; i < len(left); i++ {
		rates.fade(&left[i], h.times[i]-h.times[i-1])
	}
	for from := 0; from < len(lasting); from += len(left) {
		var sum Signals
		for i := range left {
			for j := range sum {
				sum[j] = sum[j]*left[i][j] + lasting[from+i][j]
				h.signals[from+i][j] += sum[j]
			}
		}
	}
}

// resharer finds when each reshare of an account ends.
type resharer struct {
	reshares []reshare
	subjects []uint32
	latest   []uint32 // by subject: the place of its latest reshare by the account at hand
}

// take appends the reshares in the steps of one account.
func (r *resharer) take(h *history, steps []steplog.Step) {
	if r.latest == nil {
		r.latest = make([]uint32, h.steps.Len(h.subject))
	}
	start := len(r.reshares)
	for i := range steps {
		r.subjects = h.steps.AppendSubjects(r.subjects[:0], h.subject, &steps[i])
		for _, subject := range r.subjects {
			r.reshares = append(r.reshares, reshare{time: steps[i].Time, end: never, subject: subject, account: steps[i].Target})
		}
	}
	own := r.reshares[start:]
	slices.SortFunc(own, func(a, b reshare) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return h.steps.Draw(h.subject)(a.subject, b.subject)
	})
	for i := range own { // a short loop waits for memory once for all of them
		r.latest[own[i].subject] = nobody
	}
	open, oldest := 0, 0 // how many have not ended, and a place before which all have
	for i := range own {
		now := &own[i]
		if last := r.latest[now.subject]; last != nobody {
			now.returned = true
			open -= int(count(own[last].end == never))
			own[last].end = min(own[last].end, now.time)
		}
		r.latest[now.subject] = uint32(i)
		open++
		for ; h.subject == steplog.Accounts && open > SourcesCounted; oldest++ {
			open -= int(count(own[oldest].end == never))
			own[oldest].end = min(own[oldest].end, now.time)
		}
	}
}
