// Package graphfile reads the graphs and the seeds of the full-depth models:
// edge lists, files of steps, and what a running seeder serves.
package graphfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"bellwether/config"
	"bellwether/internal/dataset"
	"bellwether/internal/diffusion"
	"bellwether/internal/engine"
	"bellwether/internal/input"
	"bellwether/internal/names"
)

// Probabilities says where they come from: [Given], [Weighted], or a number for
// every edge. Empty means given if the file has them, and otherwise weighted.
type Probabilities string

// The named sources of probabilities.
const (
	Given    Probabilities = "given"
	Weighted Probabilities = "weighted" // 1 over the target's in-degree
)

// Validate checks the choice.
func (p Probabilities) Validate() error {
	if _, ok := probability(string(p)); !ok && !p.fromFile() && p != Weighted {
		return fmt.Errorf("it is %q; it must be weighted, given or a number from 0 to 1", string(p))
	}
	return nil
}

func (p Probabilities) fromFile() bool { return p == "" || p == Given }

// Options say how to read a graph.
type Options struct {
	Probabilities Probabilities
	Undirected    *bool // if nil, the file's opening comment decides
	Token         config.Secret
	Files         config.Files                   // for a file of steps
	Spec          func(*dataset.Set) engine.Spec // how steps become edges
}

// Graph is a graph with named accounts. They are numbered in the order of their
// names, so that the order of a file's rows changes no result.
type Graph struct {
	*diffusion.Graph
	Probabilities Probabilities // what was used
	Names         []string
}

// Load reads the graph in a file, on standard input ("-") or at a seeder's URL, and says on stderr what it found.
func Load(ctx context.Context, place string, o Options, stderr io.Writer) (*Graph, error) {
	source, err := open(ctx, place, "/v1/snapshot", o.Token)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	plain, err := input.Plain(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.name, err)
	}
	text, b := bufio.NewReaderSize(plain, maxLine), new(builder)
	head, _ := text.Peek(maxLine) // a failure comes back on the next read
	if source.path != "" && (holdsSteps(string(head)) || o.describesSteps()) {
		if err = b.readSteps(ctx, source.path, o, stderr); err != nil {
			return nil, err
		}
	} else if err = b.readEdges(ctx, text, o.Probabilities); err != nil {
		return nil, fmt.Errorf("%s: %w", source.name, err)
	}
	if o.Undirected != nil {
		b.undirected = *o.Undirected
	}
	g, err := b.build(o.Probabilities)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.name, err)
	}
	fmt.Fprintf(stderr, "%s: %d accounts, %d edges%s\n", source.name, g.Accounts(), g.Edges(), b.notes())
	return g, nil
}

func (o Options) describesSteps() bool {
	return cmp.Or(o.Files.InputFormat, "auto") != "auto" || o.Files.Columns != (config.Columns{}) || len(o.Files.Follows) > 0
}

// builder gathers edges.
type builder struct {
	names          names.Table
	edges          []diffusion.Edge
	given          bool // the edges have probabilities
	undirected     bool
	loops, repeats int
	passedOver     string // a first row that was taken for a header
}

// readSteps takes the graph that a seeder would serve for the same steps.
func (b *builder) readSteps(ctx context.Context, path string, o Options, stderr io.Writer) error {
	data, err := dataset.Load(ctx, []string{path}, o.Files, stderr)
	if err != nil {
		return err
	}
	b.given = true
	for e := range engine.Load(o.Spec(data), data).Snapshot() {
		b.add(e.Source, e.Target, e.P)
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
	if b.repeats = len(b.edges) - len(distinct); b.undirected {
		b.repeats /= 2
	}
	g.Graph = diffusion.New(len(g.Names), distinct)
	if constant, ok := probability(string(p)); ok {
		g.Graph = g.Constant(constant)
	} else if p != Given {
		g.Graph = g.Weighted()
	}
	return g, nil
}

func key(e diffusion.Edge) uint64 { return uint64(e.Target)<<32 | uint64(e.Source) }

// renumber puts the accounts in the order of their names, which it returns.
func (b *builder) renumber() []string {
	sorted, numbers := make([]string, b.names.Len()), make([]uint32, b.names.Len())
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
	if b.passedOver != "" {
		notes += fmt.Sprintf("; %q taken for a header", b.passedOver)
	}
	return notes
}

// Quote gives an account's name for a message.
func (g *Graph) Quote(u uint32) string { return strconv.Quote(g.Names[u]) }

// Find returns the number of an account, if the graph has it.
func (g *Graph) Find(name string) (uint32, bool) {
	u, found := slices.BinarySearch(g.Names, name)
	return uint32(u), found
}

// Fits checks that a model can run on the graph.
func (g *Graph) Fits(model diffusion.Model) error {
	const rounding = 1e-3 // of weights that were written with few digits
	for v := uint32(0); model == diffusion.LT && int(v) < g.Accounts(); v++ {
		_, weights := g.In(v)
		sum := 0.0
		for _, w := range weights {
			sum += w
		}
		if sum > 1+rounding {
			return fmt.Errorf("the weights into %s add up to %.4g, and linear threshold allows at most 1; try --probabilities weighted", g.Quote(v), sum)
		}
	}
	return nil
}
