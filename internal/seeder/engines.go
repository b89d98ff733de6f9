package seeder

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/voting"
)

// engines holds the votes in memory: one engine for all the views that have the same spec.
type engines struct {
	params  voting.Params
	erased  func(account string) bool
	handles *engine.Handles
	clock   step.Time
	// loadedAt is the latest clock of a snapshot. The engines never had the votes that were behind its horizon.
	loadedAt step.Time

	all    []*sharedEngine
	byView map[string]*sharedEngine
	byTag  map[string][]*sharedEngine // by folded tag, so that a step costs nothing for the views that it is not in
}

type sharedEngine struct {
	*engine.Engine
	key    string // its spec as text
	tagged bool
	batch  []voting.Change // for an engine with tags, its share of the changes in hand
}

func newEngines(params voting.Params, erased func(string) bool) *engines {
	return &engines{params: params, erased: erased, handles: new(engine.Handles), clock: step.NoTime, loadedAt: step.NoTime}
}

// plan gives each view an engine. A new one starts empty if no votes are held, and otherwise as a
// copy from an engine without tags. If there is none to copy from, plan reports false.
func (e *engines) plan(st state, empty bool) bool {
	var source *sharedEngine
	bySpec := map[string]*sharedEngine{}
	for _, old := range e.all {
		if bySpec[old.key] = old; !old.tagged {
			source = old
		}
	}
	e.all, e.byView, e.byTag = nil, map[string]*sharedEngine{}, map[string][]*sharedEngine{}
	for _, v := range st.views {
		spec := v.Spec(snapshot.Model(st.seeding.Model.Model), e.params)
		key := fmt.Sprintf("%#v", spec)
		if bySpec[key] == nil {
			added := &sharedEngine{key: key, tagged: len(spec.Tags) > 0}
			switch {
			case empty:
				added.Engine = engine.New(spec)
			case source != nil:
				added.Engine = source.Fork(spec)
			default:
				return false
			}
			added.Erased, added.Handles, bySpec[key] = e.erased, e.handles, added
		}
		shared := bySpec[key]
		if e.byView[v.Name] = shared; !slices.Contains(e.all, shared) {
			e.all = append(e.all, shared)
			for _, tag := range spec.Tags {
				e.byTag[tag] = append(e.byTag[tag], shared)
			}
		}
	}
	return true
}

// apply gives each engine the changes that bear on it.
func (e *engines) apply(changes []voting.Change) {
	for i := range changes {
		if changes[i].Op == step.OpStep {
			e.clock = max(e.clock, changes[i].Time)
		}
	}
	if len(e.byTag) > 0 {
		e.route(changes)
	}
	var working sync.WaitGroup
	working.Go(func() { e.handles.Apply(changes...) })
	e.each(func(shared *sharedEngine) {
		batch := changes
		if shared.tagged {
			batch, shared.batch = shared.batch, nil
		}
		if len(batch) > 0 {
			shared.Advance(e.clock) // an engine's clock must never be behind its steps
			shared.Apply(batch...)
		}
	})
	working.Wait()
}

// route fills the batches of the engines that have tags.
func (e *engines) route(changes []voting.Change) {
	var takers []*sharedEngine
	for i := range changes {
		c := &changes[i]
		if takers = takers[:0]; c.Op != step.OpStep && c.Op != step.OpRetract && c.Op != step.OpName {
			takers = append(takers, e.all...)
		}
		for _, tag := range c.Tags {
			for _, shared := range e.byTag[step.CanonicalTag(tag)] {
				if !slices.Contains(takers, shared) {
					takers = append(takers, shared)
				}
			}
		}
		for _, shared := range takers {
			if shared.tagged {
				shared.batch = append(shared.batch, *c)
			}
		}
	}
}

// each calls work for every engine, on all cores.
func (e *engines) each(work func(*sharedEngine)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(e.all), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(e.all)); i = next.Add(1) - 1 {
				work(e.all[i])
			}
		})
	}
	workers.Wait()
}

// drop forgets the votes of some partitions. If it reports false, the engines are of no more use.
func (e *engines) drop(partitions []int32) bool {
	return !slices.ContainsFunc(e.all, func(shared *sharedEngine) bool { return !shared.Drop(partitions...) })
}

// advance sets the clock. It reports false if that went back so far that expired votes count again.
func (e *engines) advance(clock step.Time) bool {
	if e.params.Floor(clock) < e.params.Floor(e.loadedAt) {
		return false
	}
	e.clock = clock
	e.handles.Expire(clock, e.params)
	return !slices.ContainsFunc(e.all, func(shared *sharedEngine) bool { return !shared.Advance(clock) })
}
