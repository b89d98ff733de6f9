package forecast

import (
	"cmp"
	"context"

	"bellwether/internal/greedy"
	"bellwether/pkg/lim"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

// audiences is who reshared the accounts of a pool. It lets a lesson tell a group with one audience
// from as many separate accounts. Of a large stream it holds only a sample of the resharers.
type audiences struct {
	rates rates
	oneIn float64    // the sample has one resharer in so many
	steps [][]listed // by place in the pool
	// sole is, by place, the mean share that an account has in its resharers: 1 if they reshare nobody else.
	sole    []float64
	sources []float64 // by resharer: how many of the pool it has reshared
}

// listed is a step of an account's audience. The resharers are numbered afresh.
type listed struct {
	resharer uint32
	returned bool
	time     step.Time
}

func newAudiences(ctx context.Context, h *history) *audiences {
	const mostSteps = 1 << 17
	oneIn := uint64(1)
	for all := h.steps.Count(); all > mostSteps*int(oneIn); {
		oneIn *= 2
	}
	names := h.steps.Accounts()
	sampled := make([]uint64, h.steps.Len(steplog.Accounts)/64+1)
	for account := range uint32(h.steps.Len(steplog.Accounts)) {
		sampled[account/64] |= uint64(count(oneIn == 1 || names.Hash(account)&(oneIn-1) == 0)) << (account % 64)
	}
	a := &audiences{rates: h.scale.rates(), oneIn: float64(oneIn), steps: make([][]listed, len(h.pool.subjects))}
	numbers := map[uint32]uint32{}
	for c := range h.steps.ChunksUntil(ctx) {
		for i, target := range c.Target {
			if sampled[target/64]>>(target%64)&1 == 0 {
				continue
			}
			place := h.pool.place(c.Source[i])
			if place == nobody {
				continue
			}
			number, known := numbers[target]
			if !known {
				number = uint32(len(numbers))
				numbers[target] = number
			}
			a.steps[place] = append(a.steps[place], listed{resharer: number, time: c.Time[i]})
		}
	}
	a.sources = make([]float64, len(numbers))
	a.findSole()
	return a
}

func (a *audiences) findSole() {
	var audience []listed
	places := make([]int, len(a.sources))
	for place := range a.steps {
		audience = a.appendAt(audience[:0], places, uint32(place), never)
		for _, x := range audience {
			a.sources[x.resharer]++
		}
	}
	a.sole = make([]float64, len(a.steps))
	for place := range a.steps {
		audience = a.appendAt(audience[:0], places, uint32(place), never)
		if len(audience) == 0 {
			a.sole[place] = 1
		}
		for _, x := range audience {
			a.sole[place] += 1 / (a.sources[x.resharer] * float64(len(audience)))
		}
	}
}

// appendAt appends to an empty list the last step, up to a time, of each resharer of an account.
// It notes in places, whose contents do not matter, where each resharer is in the list.
func (a *audiences) appendAt(audience []listed, places []int, place uint32, time step.Time) []listed {
	for _, x := range a.steps[place] {
		switch i := places[x.resharer]; {
		case x.time > time:
		case i < len(audience) && audience[i].resharer == x.resharer:
			audience[i] = listed{x.resharer, true, max(audience[i].time, x.time)}
		default:
			places[x.resharer] = len(audience)
			audience = append(audience, x)
		}
	}
	return audience
}

// claim is the part of an account's forecast that is due to one resharer.
type claim struct {
	resharer uint32
	worth    float64
	plain    float64 // what the resharer adds to the plain forecast
}

// claims divides an account's forecast at a time among its resharers. As in the search
// for seeds, those that have more sources than they count for share what the others leave.
func (a *audiences) claims(audience []listed, time step.Time, weights *Weights, s Signals) []claim {
	w := weights.For(s)
	claims := make([]claim, len(audience))
	busy := func(resharer uint32) uint32 { return count(a.sources[resharer] > SourcesCounted) }
	sums := [2]float64{tiny * tiny, tiny * tiny} // of the others, and of the busy
	for i, x := range audience {
		var left, own Signals
		a.rates.add(&left, &own, time-x.time, x.returned, 1)
		claims[i] = claim{x.resharer, w.Audience(left), left.dot(&plain)}
		sums[busy(x.resharer)] += a.oneIn * claims[i].worth
	}
	counted := w.Audience(s) + tiny*tiny
	scales := [2]float64{min(1, counted/sums[0]), min(1, max(0, counted-sums[0])/sums[1])}
	perWorth := w.Reach(s) / counted
	for i, c := range claims {
		claims[i].worth *= perWorth * scales[busy(c.resharer)]
	}
	return claims
}

// lead picks the leaders of a lesson as the search for seeds would.
func (a *audiences) lead(ls *lesson, w *Weights) (chosen []leader) {
	claims, covers := make([][]claim, len(ls.places)), make([]lim.Cover, len(a.sources))
	places := make([]int, len(a.sources))
	greatest := make([]float64, len(a.sources)) // by resharer: the most that it adds to the plain forecast of a leader
	queue := greedy.New(func(i int) float64 {
		gain := w.Reach(ls.signals[i])
		if claims[i] == nil {
			claims[i] = a.claims(a.appendAt(nil, places, ls.places[i], ls.start), ls.start, w, ls.signals[i])
		}
		for _, c := range claims[i] {
			gain -= a.oneIn * covers[c.resharer].Lost(c.worth)
		}
		return gain
	}, cmp.Compare[int])
	for i := range ls.signals {
		queue.Add(i, w.Reach(ls.signals[i]))
	}
	for i, gain := range queue.Choose(leaders, lim.MinGain) {
		var added, own, all float64
		for _, c := range claims[i] {
			covers[c.resharer].Add(c.worth)
			more := max(0, c.plain-greatest[c.resharer])
			added += more
			all += c.plain
			if 2*more > c.plain { // reshares at much the same time are of one audience, whichever came last
				own += more
			}
			greatest[c.resharer] += more
		}
		chosen = append(chosen, leader{index: i, share: gain / w.Reach(ls.signals[i]), audience: a.oneIn * added, own: (own + tiny) / (all + tiny)})
	}
	return chosen
}
