package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"bellwether/pkg/duration"
	"bellwether/pkg/forecast"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// twin is the model written down as plainly as possible, with nothing kept between questions.
type twin struct {
	spec    Spec
	steps   []voting.Vote
	follows map[pair]bool
	clock   step.Time
}

type pair struct{ u, v string }

// plainGraph is what the twin makes of its steps at one moment.
type plainGraph struct {
	p, q     map[pair]float64
	weight   map[string]float64
	self     float64
	size     size
	accounts map[string]subject
	forecast bool
	oneIn    float64
	inClub   map[string]bool

	steps    map[pair]int
	halvings float64 // in a half-life, of what halves in the time ahead

	knownClaims map[string]map[string]float64 // spares the test most of its time
}

type size struct{ Steps, Accounts, Edges, Kept int }

// subject is what the twin makes of an account, a post or a tag.
type subject struct {
	reach               float64
	kept, excess        float64 // the shares of its learned and its plain forecast that count
	worths              float64 // of the resharers that count for it
	audience, resharers int
}

// given has a weight for every signal, and one large enough for the limit to bind. The larger subjects pass its knee and its threshold.
var given = map[string]float64{
	"resharers_instant": 0.3, "resharers_latest": 0.25, "resharers_recent": 0.2, "resharers_current": 0.15, "resharers_standing": 0.1,
	"resharers_record": 0.05, "returning_current": 0.22, "returning_record": 0.02,
	"own_latest": 0.9, "own_recent": 0.7, "own_current": 0.5, "knee": 2.5, "threshold": 3, "crowding": 0.01, "margin": 0.4,
}

func withGiven(choice Choice) Choice {
	w, _ := forecast.ParseWeights(given)
	choice.Weights = map[steplog.Subject]forecast.Weights{steplog.Accounts: w, steplog.Posts: w, steplog.Tags: w}
	return choice
}

func crowded(sum float64) float64 { return sum / (1 + given["crowding"]*sum) }

// counted returns the steps that count for a choice.
func (t *twin) counted(choice Choice) []voting.Vote {
	return slices.DeleteFunc(slices.Clone(t.steps), func(s voting.Vote) bool {
		return s.Time < t.spec.Params.Floor(t.clock) || slices.Contains(choice.Ignore, s.Target)
	})
}

// subjects forecasts each thing of one kind that the steps reshare.
func (t *twin) subjects(steps []voting.Vote, kind steplog.Subject) map[string]subject {
	last, times := map[pair]step.Time{}, map[pair]int{}
	for _, s := range steps {
		for _, name := range [][]string{{s.Source}, {s.Post}, s.Tags}[kind] {
			if e := (pair{strings.ToLower(name), s.Target}); name != "" {
				last[e], times[e] = max(last[e], s.Time), times[e]+1
			}
		}
	}
	byTarget := map[string][]pair{}
	for e := range last {
		byTarget[e.v] = append(byTarget[e.v], e)
	}
	subjects, sum, plain, record := map[string]subject{}, map[string]float64{}, map[string]float64{}, map[string]float64{}
	for e, time := range last {
		age, s := t.clock-time, subjects[e.u]
		fast := func(times float64) float64 {
			return math.Pow(2, -times*float64(age)/float64(DefaultAhead(t.spec.Params).Micros()))
		}
		if int64(age) < t.spec.Params.HalfLife.Micros() {
			s.audience++
		}
		subjects[e.u] = s
		later := 0
		for _, other := range byTarget[e.v] {
			if last[other] > time || last[other] == time && voting.Cascade(other.u) > voting.Cascade(e.u) {
				later++
			}
		}
		if kind == steplog.Accounts && later >= forecast.SourcesCounted {
			continue
		}
		standing := t.fade(age)
		slow := math.Pow(standing, 0.25)
		worth := worthOf(standing, fast(1), times[e] > 1)
		s.worths += worth
		sum[e.u] += worth
		plain[e.u] += plainWorthOf(standing, fast(1))
		record[e.u] += slow
		if kind == steplog.Accounts {
			sum[e.v] += given["own_latest"]*fast(16) + given["own_recent"]*fast(4) + given["own_current"]*fast(1)
		}
		s.resharers++
		subjects[e.u] = s
	}
	for name, s := range subjects {
		learned := sum[name]
		if knee := given["knee"]; learned > knee {
			learned = 2*knee - knee*knee/learned
		}
		excess := max(0, plain[name]-given["threshold"])
		s.kept, s.excess = learned/sum[name], excess/plain[name]
		s.worths = s.kept*s.worths + excess
		s.reach = min(learned+excess, 2*record[name])
		subjects[name] = s
	}
	return subjects
}

func plainWorthOf(standing, current float64) float64 {
	return 0.7*math.Pow(current, 16) + 0.4*math.Pow(current, 4) + 0.3*current + 0.003*math.Pow(standing, 0.25)
}

// worthOf is that of a resharer whose vote has faded so far by the half-life, and by the time ahead.
func worthOf(standing, current float64, returned bool) (worth float64) {
	if returned {
		worth = given["returning_current"]*current + given["returning_record"]*math.Pow(standing, 0.25)
	}
	return worth + given["resharers_instant"]*math.Pow(current, 64) + given["resharers_latest"]*math.Pow(current, 16) + given["resharers_recent"]*math.Pow(current, 4) +
		given["resharers_current"]*current + given["resharers_standing"]*standing + given["resharers_record"]*math.Pow(standing, 0.25)
}

func (t *twin) fade(age step.Time) float64 {
	if t.spec.Params.HalfLife == duration.Off {
		return 1
	}
	return math.Pow(2, -float64(age)/float64(t.spec.Params.HalfLife.Micros()))
}

// oneIn says how thin the sample of resharers is.
func (t *twin) oneIn() uint64 {
	resharers, oneIn := map[string]bool{}, uint64(1)
	for _, s := range t.counted(Choice{}) {
		resharers[s.Target] = true
	}
	most := cmp.Or(t.spec.columns, mostColumns)
	for t.spec.Model == snapshot.Forecast && len(resharers) > most && 2*len(resharers) > most*int(oneIn) {
		oneIn *= 2
	}
	return oneIn
}

func (t *twin) graph(choice Choice) plainGraph {
	paper := t.spec.Model == snapshot.Paper
	steps, learns := t.counted(choice), t.spec.Model == snapshot.Forecast
	latest, last := map[string]step.Time{}, map[pair]step.Time{}
	counts := map[pair]int{}
	for _, s := range steps {
		counts[pair{s.Source, s.Target}]++
		latest[s.Target] = max(latest[s.Target], s.Time)
		last[pair{s.Source, s.Target}] = max(last[pair{s.Source, s.Target}], s.Time)
	}
	vot := map[pair]float64{}
	for e := range t.follows {
		if paper && !slices.Contains(choice.Ignore, e.v) {
			vot[e] = 1
		}
	}
	for e, time := range last {
		vot[e] = t.fade(latest[e.v] - time)
	}
	for _, s := range steps {
		if !learns {
			vot[pair{s.Source, s.Target}] += s.Weight * t.fade(latest[s.Target]-s.Time)
		}
	}

	g := plainGraph{p: map[pair]float64{}, q: map[pair]float64{}, weight: map[string]float64{}, knownClaims: map[string]map[string]float64{}}
	for e := range vot {
		g.weight[e.u], g.weight[e.v] = 0, 0
	}
	g.size = size{Steps: len(steps), Accounts: len(g.weight), Edges: len(vot)}
	g.accounts, g.forecast = t.subjects(steps, steplog.Accounts), learns
	oneIn := t.oneIn()
	g.oneIn = float64(oneIn)
	g.steps = counts
	g.halvings = min(1000, float64(t.spec.Params.HalfLife)/float64(DefaultAhead(t.spec.Params)))
	total := map[string]float64{}
	for e, x := range vot {
		total[e.v] += x
	}
	for e, x := range vot {
		if p := x / total[e.v]; p >= t.spec.Beta-1e-12 {
			g.p[e], g.q[e] = p, p
			switch m := total[e.v]; t.spec.Model {
			case snapshot.Live:
				g.q[e] *= m / (m + 32)
			case snapshot.Forecast:
				g.q[e] *= m / (m + 2)
			}
			if voting.Cascade(e.v)%oneIn != 0 {
				delete(g.q, e)
			} else {
				g.size.Kept = min(len(vot), g.size.Kept+int(oneIn))
			}
		}
	}
	for v := range g.weight {
		if time, reshared := latest[v]; paper || reshared {
			g.weight[v] = t.fade(t.clock - time)
		}
		if learns {
			g.weight[v] *= total[v] + 2
		}
	}
	if paper {
		g.self = 1
	}
	if oneIn == 1 {
		g.inClub = g.clubs()
	}
	return g
}

// clubs returns the members of the groups that reshare only themselves.
func (g plainGraph) clubs() map[string]bool {
	sources, resharers := map[string][]string{}, map[string][]string{}
	for e := range g.q {
		sources[e.v] = append(sources[e.v], e.u)
		resharers[e.u] = append(resharers[e.u], e.v)
	}
	type group struct {
		members                         []string
		sources, pairs, fringe, passing int
	}
	var all []group
	var fringe, looseFringe, open, closed int
	seen := map[string]bool{}
	for e := range g.q {
		var x group
		for next := []string{e.u}; len(next) > 0; next = next[1:] {
			u := next[0]
			if seen[u] {
				continue
			}
			seen[u] = true
			next = slices.Concat(next, sources[u], resharers[u])
			x.members = append(x.members, u)
			x.sources += min(1, len(resharers[u]))
			x.pairs += len(sources[u])
			if len(sources[u])+len(resharers[u]) == 1 {
				x.fringe++
				x.passing += len(sources[u])
			}
		}
		all = append(all, x)
		fringe += min(x.fringe, 10*x.sources)
		open += x.sources
	}
	all = slices.DeleteFunc(all, func(x group) bool { return x.pairs < len(x.members) || 2*x.passing >= x.pairs })
	tight := func(x group) bool {
		return 10*x.fringe <= len(x.members) || !slices.ContainsFunc(x.members, func(u string) bool { return len(sources[u]) == 0 })
	}
	loose := func(x group) bool { return !tight(x) && 10*x.fringe < fringe && 2*x.sources < open }
	for _, x := range all {
		if loose(x) {
			looseFringe += x.fringe
		}
	}
	inClub := map[string]bool{}
	for _, x := range all {
		if tight(x) && 2*x.fringe < fringe || loose(x) && 2*looseFringe < fringe {
			closed += x.sources
			for _, u := range x.members {
				inClub[u] = true
			}
		}
	}
	if open-closed < min(10, closed/10) {
		return nil
	}
	for before := -1; before != len(inClub); {
		before = len(inClub)
		maps.DeleteFunc(inClub, func(u string, _ bool) bool {
			return !slices.ContainsFunc(sources[u], func(source string) bool { return inClub[source] })
		})
	}
	return inClub
}

// influence is all of φ.
func (g plainGraph) influence() map[pair]float64 {
	phi := maps.Clone(g.q)
	for first, a := range g.q {
		for v := range g.weight {
			phi[pair{first.u, v}] += a * g.q[pair{first.v, v}]
		}
	}
	for u := range g.weight {
		phi[pair{u, u}] = g.self
	}
	return phi
}

// claims is x(u,·) under the forecast.
func (g plainGraph) claims(phi map[pair]float64, u string) map[string]float64 {
	if x := g.knownClaims[u]; x != nil {
		return x
	}
	sources := map[string]int{}
	for e := range g.q {
		sources[e.v]++
	}
	light, busy, second := map[string]float64{}, map[string]float64{}, map[string]float64{}
	s := g.accounts[u]
	worth := func(vote float64, returned bool) float64 {
		current := math.Pow(vote, g.halvings)
		return s.kept*worthOf(vote, current, returned) + s.excess*plainWorthOf(vote, current)
	}
	for v, w := range g.weight {
		vote := w * g.q[pair{u, v}]
		second[v] = w * (phi[pair{u, v}] - g.q[pair{u, v}])
		if sources[v] > forecast.SourcesCounted {
			busy[v] = worth(vote, g.steps[pair{u, v}] > 1)
		} else {
			light[v] = worth(vote, g.steps[pair{u, v}] > 1)
		}
	}
	sum := func(values map[string]float64) (sum float64) {
		for _, value := range values {
			sum += value
		}
		return sum
	}
	x := map[string]float64{}
	g.knownClaims[u] = x
	divide := func(share float64, among map[string]float64) {
		total := sum(among)
		for v, value := range among {
			if value > 0 && s.reach > 0 {
				x[v] += s.reach / g.oneIn * share * value / total
			}
		}
	}
	further := min(1.0/8, 2*worth(0.5, false)*g.oneIn*sum(second)/s.reach)
	ofLight := min(1, g.oneIn*sum(light)/s.worths)
	divide((1-further)*ofLight, light)
	divide((1-further)*min(1-ofLight, g.oneIn*sum(busy)/s.worths), busy)
	divide(further, second)
	return x
}

// lostOf is how much less some claims on one account are worth than their sum.
func lostOf(claims []float64) float64 {
	sum, missed := 0.0, 1.0
	slices.Sort(claims)
	for i, x := range claims {
		sum += min(2, x)
		if i >= len(claims)-6 {
			missed *= 1 - min(2, x)/2
		}
	}
	return (sum - 2*(1-missed)) * 65535 / 65536
}

// rawGain is σ(S ∪ {u}) − σ(S) before crowding, term by term so that a small gain is not lost in a large spread.
func (g plainGraph) rawGain(phi map[pair]float64, seeds []string, u string) (gain float64) {
	if g.forecast {
		gain = g.accounts[u].reach
		if g.inClub[u] {
			greatest := 0.0
			for _, s := range seeds {
				if g.inClub[s] {
					greatest = max(greatest, g.accounts[s].reach)
				}
			}
			return gain - min(gain, greatest)*65535/65536
		}
		for v, x := range g.claims(phi, u) {
			var others []float64
			for _, s := range seeds {
				others = append(others, g.claims(phi, s)[v])
			}
			if before := lostOf(others); slices.ContainsFunc(others, func(x float64) bool { return x > 0 }) {
				gain -= g.oneIn * (lostOf(append(others, x)) - before)
			}
		}
		return gain
	}
	for v, w := range g.weight {
		for _, s := range seeds {
			w *= max(0, 1-phi[pair{s, v}])
		}
		gain += w * phi[pair{u, v}]
	}
	return gain
}

// rawSpread is σ(S) before crowding.
func (g plainGraph) rawSpread(phi map[pair]float64, seeds []string) (sum float64) {
	for i, s := range seeds {
		sum += g.rawGain(phi, seeds[:i], s)
	}
	return sum
}

// gain is what a set shows for u.
func (g plainGraph) gain(phi map[pair]float64, seeds []string, u string) float64 {
	gain := g.rawGain(phi, seeds, u)
	if g.forecast {
		sum := g.rawSpread(phi, seeds)
		return crowded(sum+gain) - crowded(sum)
	}
	return gain
}
