// Package graphs loads the graphs and the seeds of the full-depth models, from
// edge lists, files of steps, and what a running seeder serves.
package graphs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"syscall"

	"bellwether/config"
	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/formats/graphfile"
	"bellwether/internal/formats/input"
	"bellwether/pkg/dataset"
	"bellwether/pkg/engine"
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
	if _, ok := graphfile.Probability(string(p)); !ok && !p.fromFile() && p != Weighted {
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
	const headBytes = 64 << 10
	text := bufio.NewReaderSize(plain, headBytes)
	b := new(builder)
	head, err := text.Peek(headBytes) // any other failure comes back on the next read
	if source.path != "" && (errors.Is(err, syscall.EISDIR) || graphfile.HoldsSteps(string(head)) || o.describesSteps()) {
		if err := b.readSteps(ctx, source.path, o, stderr); err != nil {
			return nil, err
		}
	} else if err := b.readEdges(ctx, text, o.Probabilities); err != nil {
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
	return cmp.Or(o.Files.InputFormat, "auto") != "auto" || o.Files.Columns != (config.Columns{}) || len(o.Files.Follows)+len(o.Files.Where) > 0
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
