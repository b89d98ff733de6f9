package graphs

import (
	"encoding/json"
	"fmt"
	"io"

	"bellwether/internal/evaluate/diffusion"
	"bellwether/internal/render"
	"bellwether/pkg/seedset"
)

// Result is what solve and simulate write. Its seeds have the form that a seeder publishes.
type Result struct {
	Diffusion     diffusion.Model `json:"diffusion"`
	Probabilities Probabilities   `json:"probabilities"`
	Accounts      int             `json:"accounts"`
	Edges         int             `json:"edges"`
	Seed          uint64          `json:"seed"`

	Epsilon    float64 `json:"epsilon,omitempty"`
	Samples    int     `json:"samples,omitempty"`
	Runs       int     `json:"runs,omitempty"`
	CPUSeconds float64 `json:"cpu_seconds"` // without reading the graph

	Spread   float64   `json:"spread"`
	Bound    float64   `json:"bound,omitempty"`
	Interval []float64 `json:"interval,omitempty"` // 95%
	Note     string    `json:"note"`

	Seeds   []seedset.Seed `json:"seeds"`
	Unknown []string       `json:"unknown,omitempty"`
}

// note goes with every result, since a narrow interval is easily read as a promise of real reach.
const note = "This is a model's figure, not a forecast: it assumes that the graph's probabilities are true. " +
	"bellwether backtest measures what seeds really reach."

// Result starts the result of some seeds.
func (g *Graph) Result(o diffusion.Options, seeds []diffusion.Seed) *Result {
	r := &Result{Diffusion: o.Model, Probabilities: g.Probabilities, Accounts: g.Accounts(), Edges: g.Edges(), Seed: o.Seed, Note: note}
	for i, seed := range seeds {
		r.Seeds = append(r.Seeds, seedset.Seed{Rank: i + 1, ID: g.Names[seed.Account], Gain: seed.Gain})
		r.Spread += seed.Gain
	}
	return r
}

// Summary says what the seeds are worth under the model, and how precise that figure is.
func (r *Result) Summary() string {
	sure := fmt.Sprintf("on the %d runs that chose the seeds", r.Runs)
	if r.Interval != nil {
		sure = fmt.Sprintf("95%% interval %s to %s from %d runs", render.Figure(r.Interval[0]), render.Figure(r.Interval[1]), r.Runs)
	} else if r.Samples > 0 {
		sure = fmt.Sprintf("at least %d%% of the best possible by %d samples", int(100*r.Bound), r.Samples)
	}
	return fmt.Sprintf("%s\nSpread %s, %s; %s, probabilities %s.", r.Note, render.Figure(r.Spread), sure, r.Diffusion.Name(), r.Probabilities)
}

// Write writes the result as a table, json or csv. CSV has no place for the summary, which goes to stderr.
func (r *Result) Write(stdout, stderr io.Writer, format string) error {
	switch format {
	case "json":
		return json.NewEncoder(stdout).Encode(r)
	case "csv":
		fmt.Fprintln(stderr, r.Summary())
		return render.CSV(stdout, r.Seeds)
	}
	return render.Table(stdout, r.Seeds, r.Summary())
}
