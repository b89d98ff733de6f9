// Package engine goes from steps to seeds. It joins names, votes, the forecast and the
// greedy search. The seeder and every file command run this same code, and it has no I/O.
//
// An [Engine] is safe for concurrent use. [Engine.Apply] only notes changes, and [Engine.Solve]
// takes them in. Every other question is answered as of the last Solve, so it agrees with that set.
// Methods that take a context read all the steps, in short turns between the other calls.
package engine

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"bellwether/internal/names"
	"bellwether/pkg/duration"
	"bellwether/pkg/forecast"
	"bellwether/pkg/lim"
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// Spec fixes an engine's graph. Views with equal specs can share one engine.
type Spec struct {
	Model  snapshot.Model // the default is [snapshot.Forecast]
	Params voting.Params
	Beta   float64
	Ahead  duration.Duration // how far forecasts look; the default is [DefaultAhead]
	Tags   []string          // if any, only steps with one of them count, whatever the letter case
}

// Validate checks that the steps held are enough to learn a forecast from.
func (s Spec) Validate() error {
	if s.Ahead > s.Params.Horizon/2 {
		return fmt.Errorf("ahead is %v; a forecast learns from the steps within the horizon of %v, so it can look at most half as far", s.Ahead, s.Params.Horizon)
	}
	return nil
}

// Describe returns the settings that a set of k seeds names, without any weights.
func (s Spec) Describe(k int) seedset.Model {
	m := seedset.Model{Name: string(s.Model), K: k, Beta: s.Beta, Params: s.Params}
	if s.Model.Learns() {
		m.Ahead = cmp.Or(s.Ahead, DefaultAhead(s.Params))
	}
	return m
}

// DefaultAhead is half the half-life, and well within the horizon. If votes do not age it is at most 12 hours.
func DefaultAhead(p voting.Params) duration.Duration {
	if p.HalfLife == duration.Off {
		p.HalfLife = duration.Duration(24 * time.Hour)
	}
	return max(duration.Duration(time.Microsecond), (min(p.HalfLife, p.Horizon) / 2).Truncate())
}

// Choice is what one view asks of the graph.
type Choice struct {
	K       int
	Pin     []string // chosen first; they count towards K
	Exclude []string // never chosen
	Ignore  []string // accounts whose reshares do not count
	// Weights are what [Engine.Learn] gave. Any that a question needs and does not find, it learns first.
	Weights map[Subject]forecast.Weights
}

// Engine keeps a graph current.
type Engine struct {
	// Erased, if set, keeps out accounts that are known elsewhere to be erased. Set it before the first use.
	Erased func(account string) bool
	// Handles gives accounts their names. Engines may share one, and whoever sets it must then feed it.
	Handles *Handles

	spec       Spec
	filter     step.TagFilter
	ownHandles *Handles
	borrowed   bool // the names and posts are a dataset's, so their numbers are never freed

	mu    sync.Mutex // guards the rest
	names *names.Table
	posts posts
	tags  tags
	homes homes
	clock step.Time
	born  step.Time // the engine has never held what had expired by this clock
	early step.Time // the latest vote that was taken in while it was ahead of the clock, if any was
	table *snapshot.Table
	graph *lim.Graph
	tally *forecast.Tally // of the accounts

	readingsClosed sync.Cond

	unused  unused
	version int // counts the refreshes that changed something
	cached  [subjectCount]cachedWeights
	edges   []lim.Edge    // a buffer
	sources []uint32      // another
	syncing time.Duration // spent since the last Solve
}

// New returns an engine with no votes.
func New(spec Spec) *Engine {
	spec.Model = cmp.Or(spec.Model, snapshot.Forecast)
	spec.Ahead = cmp.Or(spec.Ahead, DefaultAhead(spec.Params))
	e := &Engine{
		spec: spec, filter: step.NewTagFilter(spec.Tags), ownHandles: new(Handles), names: new(names.Table),
		clock: step.NoTime, born: step.NoTime, early: step.NoTime,
		table: snapshot.New(spec.Model, spec.Params, spec.Beta),
	}
	e.Handles, e.readingsClosed.L = e.ownHandles, &e.mu
	e.forget()
	return e
}

// Spec returns the engine's spec, with the defaults filled in.
func (e *Engine) Spec() Spec { return e.spec }

func (e *Engine) scale() forecast.Scale {
	return forecast.Scale{Ahead: e.spec.Ahead, HalfLife: e.spec.Params.HalfLife}
}

// Advance tells the engine the stream's clock, which must not be behind any step that stands.
// The clock may go back. If a vote that has expired would then count again, Advance
// reports false and changes nothing, and only a new engine can give the right answer.
func (e *Engine) Advance(clock step.Time) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if clock < e.table.Clock() && (clock < e.born || !e.table.CanRewind(clock)) {
		return false
	}
	e.clock = clock
	return true
}

// Refresh takes in the changes so far, and lets go of the votes behind the horizon. Solve does so too.
func (e *Engine) Refresh() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.refresh()
}

// Forget drops all that was worked out from the votes and starts again, so that the next Solve is one from scratch.
func (e *Engine) Forget() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.table.Touch()
	e.forget()
	e.refresh()
}

func (e *Engine) forget() {
	e.graph, e.tally = &lim.Graph{CountSelf: e.spec.Model.Static()}, forecast.NewTally(e.scale())
}

// refresh renormalises the accounts that changed, and passes them to the graph and the tally.
func (e *Engine) refresh() {
	start := time.Now()
	if e.clock == e.table.Clock() && e.table.Pending() == 0 && e.posts.erased == nil {
		return
	}
	// The weight of a vote that was ahead of the clock may have overflowed, which no patch can undo.
	caughtUp := e.early != step.NoTime && e.clock >= e.early
	if e.version++; caughtUp || e.clock < e.table.Clock() {
		e.table.Rewind(e.clock)
		e.forget()
		e.early = step.NoTime
	}
	if rescale := e.table.Advance(e.clock); rescale != 1 {
		e.graph.Scale(rescale)
	}
	e.tally.Advance(e.clock)
	e.graph.Expect(e.table.Pending())
	e.graph.Grow(e.names.Len())
	e.table.Changes(e.follow)
	e.posts.blankErased()
	e.freeUnused()
	if e.Handles == e.ownHandles && !e.borrowed {
		e.Handles.Expire(e.clock, e.spec.Params)
	}
	e.syncing += time.Since(start)
}

// follow passes on changes in the votes into some accounts.
func (e *Engine) follow(changes []snapshot.Change) {
	const few = 16 // so that what is fetched is still at hand when it is used
	var accounts [few]uint32
	for changes := range slices.Chunk(changes, few) {
		e.sources = e.sources[:0]
		for i := range changes {
			accounts[i] = changes[i].Account
			for j := range changes[i].Pairs {
				e.sources = append(e.sources, changes[i].Pairs[j].Source)
			}
		}
		e.graph.Prefetch(accounts[:len(changes)], e.sources)
		e.tally.Prefetch(append(e.sources, accounts[:len(changes)]...))
		for i := range changes {
			c := &changes[i]
			if e.tally.Update(c.Account, c.Pairs); !c.Same {
				e.setColumn(&c.Column)
			}
			if !e.borrowed {
				e.unused.note(c)
			}
		}
	}
}

func (e *Engine) setColumn(c *snapshot.Column) {
	if c.Latest > e.table.Clock() {
		e.early = max(e.early, c.Latest)
	}
	e.edges = e.edges[:0]
	for _, edges := range [...][]snapshot.Edge{c.Edges, c.Burst} {
		for _, edge := range edges {
			e.edges = append(e.edges, lim.Edge{From: edge.Source, Strength: edge.Share})
		}
	}
	e.graph.SetScaled(c.Account, c.Weight, c.PerShare*c.Susceptibility, e.edges)
}

// find returns the number of an account, if a vote that counts names it.
func (e *Engine) find(account string) (uint32, bool) {
	id, found := e.names.Find(account)
	return id, found && e.table.Counts(id)
}

// numbers returns those of the accounts that any vote names.
func (e *Engine) numbers(accounts []string) (ids []uint32) {
	for _, account := range accounts {
		if id, found := e.names.Find(account); found && e.table.Has(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (e *Engine) erased(account string) bool { return e.Erased != nil && e.Erased(account) }
