package forecast

import (
	"context"
	"math"
	"slices"

	"bellwether/internal/reach"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// A Learner finds weights from the steps up to a clock, and from nothing else. It sets itself lessons:
// at a past time, the signals that the leading subjects had, and the accounts that each then reached.
//
// Give it every reshare by [Learner.Count] and call [Learner.Plan]. Then give them
// again, an account at a time, by [Learner.Add], and call [Learner.Fit].
type Learner struct {
	scale    Scale
	clock    step.Time
	accounts bool // the subjects are accounts, which have activity of their own
	tally    *Tally
	pool     pool

	ages  []ageBin // of the steps old enough to start a lesson
	young int      // the others

	starts []step.Time // of the lessons, rising
	bounds []step.Time // the starts and ends, rising; span i runs from just after bound i-1 to bound i
	spans  []span

	changes []voting.PairChange // a buffer
}

type ageBin struct {
	steps  int
	latest step.Time
}

// span is what happened between two bounds.
type span struct {
	steps []reach.Step
	moves []move
}

// move is an account's last reshare of a subject in some span.
type move struct {
	subject, account uint32    // their numbers in the tally
	time, before     step.Time // the second is that of its last move, if it had one
	had, has         uint8     // how many times it had reshared the subject by each, up to 2
}

func (m *move) change() voting.PairChange {
	return voting.PairChange{Source: m.subject, Before: voting.Pair{Last: m.before, Steps: uint32(m.had)}, After: voting.Pair{Last: m.time, Steps: uint32(m.has)}}
}

// lesson is the leading subjects at one time.
type lesson struct {
	lag      float64 // how long ago, in units of the time ahead
	signals  []Signals
	outcomes []float64
	// The leaders' outcomes summed, and the distinct accounts that they reached together.
	leadersSum, leadersUnion float64
}

const (
	binBits    = 9  // an age bin is 2⁻⁹ of its age wide
	octaves    = 12 // ages beyond 2¹² times the time ahead share a bin
	candidates = 150
	leaders    = 50 // the size of set that the level and the crowding are fitted to
	// A stream with more steps than this in its lessons needs only the latest of them.
	enoughSteps = 1_000_000
)

// NewLearner returns a learner for accounts, or else for posts or tags.
func NewLearner(scale Scale, accounts bool, clock step.Time) *Learner {
	return &Learner{scale: scale, clock: clock, tally: NewTally(scale), accounts: accounts, ages: make([]ageBin, octaves<<binBits)}
}

func (l *Learner) ahead() step.Time { return step.Time(l.scale.Ahead.Micros()) }

func (l *Learner) lag(time step.Time) float64 { return float64(l.clock-time) / float64(l.ahead()) }

// Count notes that a subject was reshared at some time.
func (l *Learner) Count(subject uint32, time step.Time) {
	l.pool.count(subject, 1)
	if l.clock-time < l.ahead() {
		l.young++
		return
	}
	bin := &l.ages[min(int((math.Float64bits(l.lag(time))-math.Float64bits(1))>>(52-binBits)), len(l.ages)-1)]
	if bin.steps++; bin.steps == 1 || time > bin.latest {
		bin.latest = time
	}
}

// Plan chooses the lessons: some at even times, and some where the steps are, so that a burst is not missed.
// Each starts at a step, as a forecast does. Otherwise its fastest signals would be lower than a forecast's.
func (l *Learner) Plan() {
	const quantiles, oldest, leastLag = 12, 0.75, 3
	old := 0
	for _, bin := range l.ages {
		old += bin.steps
	}
	var even, spread []step.Time
	lags, passed, next := []float64{1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10}, 0, 0
	for _, bin := range l.ages {
		if bin.steps == 0 {
			continue
		}
		for ; len(lags) > 0 && l.lag(bin.latest) >= lags[0]; lags = lags[1:] {
			if lags[0] <= leastLag || l.young+passed <= enoughSteps {
				even = append(even, bin.latest)
			}
		}
		for passed += bin.steps; next < quantiles && float64(passed) > oldest*float64(old*next)/(quantiles-1); next++ {
			spread = append(spread, bin.latest)
		}
	}
	if l.starts = even; l.young+old <= enoughSteps {
		l.starts = append(l.starts, spread...)
	}
	l.bounds = []step.Time{l.clock}
	slices.Sort(l.starts)
	l.starts = slices.Compact(l.starts)
	for _, start := range l.starts {
		l.bounds = append(l.bounds, start, start+l.ahead())
	}
	slices.Sort(l.bounds)
	l.bounds = slices.Compact(l.bounds)
	l.spans = make([]span, len(l.bounds))
	sizes := make([]int, len(l.spans)) // about, which spares the garbage of growing
	for _, bin := range l.ages {
		if bin.steps > 0 {
			sizes[l.spanOf(bin.latest)] += bin.steps
		}
	}
	for i := 1; l.accounts && i < len(sizes); i++ {
		if l.bounds[i] > l.clock-l.ahead() {
			sizes[i] += int(float64(l.young) * float64(l.bounds[i]-max(l.bounds[i-1], l.clock-l.ahead())) / float64(l.ahead()))
		}
		l.spans[i] = span{make([]reach.Step, 0, sizes[i]+sizes[i]/16), make([]move, 0, sizes[i]*3/4)}
	}
	l.pool.choose(1)
	l.tally.Advance(l.bounds[0])
}

// spanOf returns the span of a time no later than the clock.
func (l *Learner) spanOf(time step.Time) int {
	if time <= l.bounds[0] {
		return 0
	}
	i := 0
	for n := len(l.bounds); n > 1; n -= n / 2 { // a binary search with no branch to mispredict
		i += n / 2 * int(count(l.bounds[i+n/2-1] < time))
	}
	return i
}

// Needs reports whether the reshares of a subject have to be given to Add. Every account's do, since reach runs down cascades.
func (l *Learner) Needs(subject uint32) bool { return l.accounts || l.pool.place(subject) != Nobody }

// Add takes the reshares of one account, grouped as by [Sort].
func (l *Learner) Add(account uint32, reshares []Reshare) {
	self := uint32(Nobody)
	if l.accounts {
		self = l.pool.place(account)
	}
	l.changes = l.changes[:0]
	for run := range bySubject(reshares) {
		m := move{subject: l.pool.place(run[0].Subject), account: self}
		for i, r := range run {
			n := l.spanOf(r.Time)
			span := &l.spans[n]
			if n > 0 {
				span.steps = append(span.steps, reach.Step{Source: r.Subject, Target: account, Cascade: r.Cascade})
			}
			if m.subject == Nobody && self == Nobody || i+1 < len(run) && run[i+1].Time <= l.bounds[n] {
				continue // no lesson would see this one
			}
			if m.before, m.had, m.time, m.has = m.time, m.has, r.Time, uint8(min(2, i+1)); n > 0 {
				span.moves = append(span.moves, m)
			} else {
				l.changes = append(l.changes, m.change())
			}
		}
	}
	l.tally.Update(self, l.changes)
}

// apply makes some moves. Those of one account come together.
func (l *Learner) apply(moves []move) {
	const most = 256 // at a time
	l.changes = l.changes[:0]
	for i := range moves {
		m := &moves[i]
		if l.changes = append(l.changes, m.change()); i+1 == len(moves) || moves[i+1].account != m.account || len(l.changes) == most {
			l.tally.Update(m.account, l.changes)
			l.changes = l.changes[:0]
		}
	}
}

// lessons replays the spans, and leaves the tally at the clock.
func (l *Learner) lessons(ctx context.Context, compare func(a, b uint32) int) (lessons []lesson) {
	var window reach.Window
	var steps []reach.Step
	for i, bound := range l.bounds {
		l.tally.Advance(bound)
		l.apply(l.spans[i].moves)
		if l.spans[i] = (span{}); !slices.Contains(l.starts, bound) || ctx.Err() != nil {
			continue
		}
		steps = steps[:0]
		for _, s := range l.spans[i+1 : l.spanOf(bound+l.ahead())+1] {
			steps = append(steps, s.steps...)
		}
		// A gap in the stream says nothing about who is reshared.
		if top := l.tally.Top(leading, leaders, compare); len(steps) > 0 && len(top) > 0 {
			window.Reset(steps)
			lessons = append(lessons, l.lesson(l.lag(bound), top, &window, compare))
		}
	}
	return lessons
}

// leading picks the subjects whose overlap stands for that of a set.
var leading = Weights{signals: Signals{current: 0.5, standing: 0.5}}

func (l *Learner) lesson(lag float64, top []uint32, window *reach.Window, compare func(a, b uint32) int) lesson {
	ls := lesson{lag: lag, leadersUnion: float64(window.Of(l.pool.at(top...)...))}
	for _, id := range l.candidates(top, compare) {
		outcome := float64(window.Of(l.pool.subjects[id]))
		ls.signals, ls.outcomes = append(ls.signals, l.tally.Signals(id)), append(ls.outcomes, outcome)
		if slices.Contains(top, id) {
			ls.leadersSum += outcome
		}
	}
	return ls
}

// candidates returns the subjects that lead by any of several signals. Only they can become seeds, so only they are worth fitting.
func (l *Learner) candidates(top []uint32, compare func(a, b uint32) int) []uint32 {
	ids := slices.Clone(top)
	for _, signal := range []int{latest, recent, standing, record} {
		var w Weights
		w.signals[signal] = 1
		ids = append(ids, l.tally.Top(w, candidates, compare)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
