package graphs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/formats/graphfile"
	"bellwether/internal/formats/load"
	"bellwether/pkg/engine"
	"bellwether/pkg/forecast"
	"bellwether/pkg/steplog"
)

// builder gathers edges.
type builder struct {
	names          steplog.Names
	edges          []diffusion.Edge
	given          bool // the edges have probabilities
	undirected     bool
	loops, repeats int
	skippedHeader  string // a first row that was taken for a header
}

// readSteps takes the graph that a seeder would serve for the same steps.
func (b *builder) readSteps(ctx context.Context, path string, o Options, stderr io.Writer) error {
	data, err := load.Dataset(ctx, []string{path}, o.Files, stderr)
	if err != nil {
		return err
	}
	b.given = true
	spec := o.Spec(data)
	// The edges need no weights of a forecast, so none are learned.
	r, err := engine.Open(ctx, spec, engine.Choice{Weights: map[steplog.Subject]forecast.Weights{steplog.Accounts: {}}}, data.Log(spec.Params))
	if err != nil {
		return err
	}
	return r.Edges(ctx, func(e engine.Edge) { b.add(e.Source, e.Target, e.P) })
}

// readEdges reads rows of source, target and perhaps a probability.
func (b *builder) readEdges(ctx context.Context, text io.Reader, wanted Probabilities) error {
	list, err := graphfile.Edges(ctx, text, wanted.fromFile(), func(source, target string, p float64) int {
		b.add(source, target, p)
		return b.names.Len()
	})
	if err != nil {
		return err
	}
	b.given, b.undirected, b.skippedHeader = list.Weighted, list.Undirected, list.SkippedHeader
	allOne := !slices.ContainsFunc(b.edges, func(e diffusion.Edge) bool { return e.P != 1 })
	if b.given && wanted == "" && !list.Probabilities && len(b.edges) > 1 && allOne {
		return errors.New("every weight is 1, which may mean none or certainty; choose with --probabilities weighted or given")
	}
	return nil
}

func (b *builder) add(source, target string, p float64) {
	e := diffusion.Edge{Source: b.names.Intern(source), Target: b.names.Intern(target), P: p}
	if e.Source == e.Target {
		b.loops++
		return
	}
	b.edges = append(b.edges, e)
}

func (b *builder) build(p Probabilities) (*Graph, error) {
	switch {
	case len(b.edges) == 0:
		return nil, errors.New("it holds no edges")
	case b.names.Len() > diffusion.MaxAccounts:
		return nil, fmt.Errorf("it has %d accounts, and the limit is %d", b.names.Len(), diffusion.MaxAccounts)
	case p == Given && !b.given:
		return nil, errors.New("it gives no probabilities; add a third column, or use --probabilities weighted")
	case p == "" && b.given:
		p = Given
	}
	g := &Graph{Probabilities: cmp.Or(p, Weighted), Names: b.renumber()}
	if b.undirected {
		for _, e := range b.edges {
			b.edges = append(b.edges, diffusion.Edge{Source: e.Target, Target: e.Source, P: e.P})
		}
	}
	slices.SortFunc(b.edges, func(x, y diffusion.Edge) int { return cmp.Compare(key(x), key(y)) })
	for i, e := range b.edges[1:] {
		if before := b.edges[i]; key(e) == key(before) && e.P != before.P && p == Given {
			return nil, fmt.Errorf("the edge from %s to %s is given both %v and %v", g.Quote(e.Source), g.Quote(e.Target), before.P, e.P)
		}
	}
	distinct := slices.CompactFunc(b.edges, func(x, y diffusion.Edge) bool { return key(x) == key(y) })
	b.repeats = len(b.edges) - len(distinct)
	if b.undirected {
		b.repeats /= 2
	}
	g.Graph = diffusion.New(len(g.Names), distinct)
	if constant, ok := graphfile.Probability(string(p)); ok {
		g.Graph = g.Constant(constant)
	} else if p != Given {
		g.Graph = g.Weighted()
	}
	return g, nil
}

func key(e diffusion.Edge) uint64 { return uint64(e.Target)<<32 | uint64(e.Source) }

// renumber puts the accounts in the order of their names, which it returns.
func (b *builder) renumber() []string {
	sorted := make([]string, b.names.Len())
	numbers := make([]uint32, b.names.Len())
	for u := range sorted {
		sorted[u] = b.names.Name(uint32(u))
	}
	slices.Sort(sorted)
	for u, name := range sorted {
		old, _ := b.names.Find(name)
		numbers[old] = uint32(u)
	}
	for i, e := range b.edges {
		b.edges[i].Source, b.edges[i].Target = numbers[e.Source], numbers[e.Target]
	}
	return sorted
}

func (b *builder) notes() (notes string) {
	if b.undirected {
		notes += " (undirected: each row counts both ways)"
	}
	if b.loops > 0 {
		notes += fmt.Sprintf("; self-loops skipped: %d", b.loops)
	}
	if b.repeats > 0 {
		notes += fmt.Sprintf("; repeats skipped: %d", b.repeats)
	}
	if b.skippedHeader != "" {
		notes += fmt.Sprintf("; %q taken for a header", b.skippedHeader)
	}
	return notes
}
