// Package synth makes synthetic reshares: multi-hop cascades over a power-law
// follow graph, with influencers who rise and fade. They show the product and
// measure its speed. They say nothing about how well it predicts real people.
package synth

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"bellwether/pkg/step"
)

// Tags are the subjects of the cascades. Each account mostly posts about one.
var Tags = []string{"news", "sport", "music"}

// MaxAccounts is the most that a Stream may have.
const MaxAccounts = 1_000_000_000

// Stream describes a synthetic stream. Equal values give equal steps.
type Stream struct {
	Accounts int // at least 2
	Seed     uint64
	Start    time.Time
	Rate     float64       // mean steps per second of event time
	Fashion  time.Duration // about how long an account's popularity takes to rise and fall
	// Scenes adds what a demo has to show: handles, communities, topics that come and go, posts that run for long, and a ring.
	Scenes bool
}

const (
	sourceSkew = 0.8 // Zipf exponents: audiences are more unequal than appetites
	targetSkew = 0.6
	maxCascade = 2000 // steps
)

// prefix labels the data wherever it turns up.
const prefix = "synthetic-"

// Name is the name of an account.
func Name(account int) string { return prefix + strconv.Itoa(account) }

// Steps yields steps in time order, without end.
func (s Stream) Steps() iter.Seq[step.Record] {
	return func(yield func(step.Record) bool) {
		w := &world{
			Stream: s, random: rand.New(rand.NewPCG(s.Seed, 1)), now: step.At(s.Start), has: map[int]bool{},
			authors: newZipf(s.Accounts, sourceSkew/2), followers: newZipf(s.Accounts, targetSkew),
		}
		for {
			// Posts are spaced by the steps they caused, which holds the rate steady.
			w.now += step.Time(float64(w.post()) / s.Rate * 1e6)
			for w.due.has(w.now) {
				if !yield(w.record(w.due.take())) {
					return
				}
			}
		}
	}
}

type world struct {
	Stream
	random             *rand.Rand
	authors, followers zipf
	now                step.Time
	cascades           int
	due                schedule
	nextBoost          step.Time

	holders []holder // of the latest post
	has     map[int]bool
}

// holder is an account that has had a post since some time.
type holder struct {
	account int
	since   step.Time
}

// post starts a cascade and returns how many steps it will have.
func (w *world) post() int {
	author := w.authors.rank(w.random.Float64())
	tag := author
	if w.random.IntN(5) == 0 {
		tag = w.random.IntN(len(Tags))
	}
	tags := slices.Clip(Tags[tag%len(Tags):][:1])
	meanDelay := w.Fashion.Seconds() / 200 * 1e6
	if w.Scenes {
		w.boost()
		tags = append(tags, w.topic(tag%len(Tags)))
		meanDelay *= 10
	}
	w.cascades++

	w.holders = append(w.holders[:0], holder{author, w.now})
	w.has[author] = true
	for i := 0; i < len(w.holders); i++ {
		from := w.holders[i]
		n := min(w.resharers(from.account, i == 0), maxCascade+1-len(w.holders))
		if n == 0 {
			continue
		}
		audience := 40 * math.Pow(float64(w.Accounts)/float64(from.account+1), sourceSkew)
		for range n {
			to := holder{w.follower(from.account, audience), from.since + 1 + step.Time(w.random.ExpFloat64()*meanDelay)}
			if !w.has[to.account] {
				w.has[to.account] = true
				w.holders = append(w.holders, to)
				w.due.add(reshare{to.since, w.cascades, from, to.account, tags})
			}
		}
	}
	for _, h := range w.holders {
		delete(w.has, h.account)
	}
	return len(w.holders) - 1
}

// record spells a reshare. Its three ids share one allocation.
func (w *world) record(s reshare) step.Record {
	ids := strconv.AppendInt(append(make([]byte, 0, 80), "post-"...), int64(s.cascade), 10)
	source := len(ids)
	ids = strconv.AppendInt(append(ids, prefix...), int64(s.source.account), 10)
	target := len(ids)
	text := string(strconv.AppendInt(append(ids, prefix...), int64(s.target), 10))
	r := step.Record{
		Cascade: text[:source], Source: text[source:target], Target: text[target:], SourceTime: s.source.since, TargetTime: s.time, Tags: s.tags,
	}
	if w.Scenes {
		s.describe(&r)
	}
	return r
}

// resharers draws how many accounts pass on what this one shows them.
func (w *world) resharers(account int, author bool) int {
	// Popular accounts both post more and are reshared more; together that gives sourceSkew.
	mean := math.Pow(float64(w.Accounts)/float64(account+1), sourceSkew/2) * w.popularity(account)
	if !author {
		mean /= 5 // keeps cascades from running away
	}
	return int(mean*w.random.ExpFloat64() + w.random.Float64())
}

// popularity swings about 1, with a phase and a period of the account's own.
func (w *world) popularity(account int) float64 {
	period := w.Fashion.Seconds() * (0.5 + w.fixed(account, -1))
	age := float64(w.now-step.At(w.Start)) / 1e6
	return 0.7 * math.Exp(1.2*math.Sin(2*math.Pi*(age/period+w.fixed(account, -2))))
}

// follower picks one of an account's followers. The graph is never stored: the
// i-th follower is a function of the account and i. The first few are the keenest.
func (w *world) follower(account int, audience float64) int {
	x := w.random.Float64()
	keenness := w.followers.rank(w.fixed(account, int(audience*x*x)))
	// Scatter the ranks, so that the keenest resharers are not the biggest accounts.
	const prime = 2_147_483_647
	follower := int((uint64(keenness) + 1) * prime % uint64(w.Accounts))
	if w.Scenes {
		return w.neighbour(account, follower)
	}
	return follower
}

// zipf is a distribution of ranks whose chance falls as rank^−skew.
type zipf struct {
	ranks     int
	skew, top float64
}

func newZipf(ranks int, skew float64) zipf {
	return zipf{ranks, skew, math.Pow(float64(ranks+1), 1-skew)}
}

// rank maps x in [0, 1) to a rank.
func (z zipf) rank(x float64) int {
	return min(z.ranks-1, int(math.Pow(1+x*(z.top-1), 1/(1-z.skew)))-1)
}

// fixed is a number in [0, 1) that depends only on the seed and its arguments.
func (w *world) fixed(account, i int) float64 {
	var source rand.PCG
	source.Seed(w.Seed^uint64(account)*0x9E3779B97F4A7C15, uint64(i)*0xD1B54A32D192ED03)
	return float64(source.Uint64()>>11) / (1 << 53)
}
