package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bellwether/config"
	"bellwether/internal/evaluate/backtest"
	"bellwether/internal/formats/input"
	"bellwether/internal/formats/load"
	"bellwether/internal/process/cli"
	"bellwether/internal/process/progress"
	"bellwether/internal/tools/graphs"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/step"
	"bellwether/pkg/steplog"
)

const maxCuts = 200

type backtestCommand struct {
	Paths  []string          `arg:"" name:"file" help:"Files to read; - is standard input."`
	Window duration.Duration `placeholder:"DURATION" help:"How long after a cut its seeds are scored. Default: --ahead, or half the half-life."`
	Cuts   int               `default:"27" help:"How many cuts, spaced evenly from 36% to 96% of the steps. Those too late for a whole window are left out."`
	At     []moment          `placeholder:"TIME" help:"Cut at these times instead: RFC 3339 or Unix time."`
	List   string            `placeholder:"FILE" help:"Also score your own accounts, best first: a file of ids, what rank writes, or ids with commas."`
	Only   []string          `placeholder:"NAME" help:"Try only these methods, beside the aged counts of reshares and of resharers. The names posts and tags stand for those sections."`
	Tune   bool              `help:"Search the half-life, tau and beta of --model on the earlier cuts, and report on the later ones."`
	Format string            `default:"table" enum:"table,json,csv" help:"Write ${enum}."`
	Plot   string            `placeholder:"FILE" help:"Draw reach against k in this .svg, .png or .pdf file."`

	Subject subjectFlags `embed:""`
	Model   config.Model `embed:"" group:"Seeds"`
	Decay   config.Decay `embed:"" group:"Votes"`
	Files   config.Files `embed:"" group:"Input"`
}

func (*backtestCommand) Help() string {
	return `Cuts the steps at several times. Each method picks seeds from the past alone, and is scored on the distinct accounts downstream of them in the next window. Posts and tags, if the steps have them, are scored on the distinct accounts that reshare them.

Examples:

  bellwether backtest steps.csv
  bellwether backtest steps.csv --window 12h --half-life 24h --k 10 --plot reach.svg
  bellwether backtest steps.csv --list watchlist.txt
  bellwether backtest steps.csv --only forecast,posts
  bellwether backtest steps.csv --tag ukraine
  bellwether backtest steps.csv --tune`
}

func (c *backtestCommand) Validate() error {
	switch {
	case c.Cuts < 1 || c.Cuts > maxCuts || len(c.At) > maxCuts:
		return fmt.Errorf("there must be from 1 to %d cuts", maxCuts)
	case c.Window == duration.Off:
		return errors.New("window cannot be off")
	case c.Plot != "" && !slices.Contains([]string{".svg", ".png", ".pdf"}, strings.ToLower(filepath.Ext(c.Plot))):
		return fmt.Errorf("plot is %q; it must end in .svg, .png or .pdf", c.Plot)
	}
	return nil
}

func (c *backtestCommand) Run(ctx context.Context) error {
	var cuts []step.Time
	for _, at := range c.At {
		cuts = append(cuts, at.Time)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	view, err := c.Subject.view(c.Model)
	if err != nil {
		return err
	}
	data, err := load.Dataset(ctx, c.Paths, c.Files, os.Stderr)
	if err != nil {
		return err
	}
	if len(data.Steps) == 0 {
		return errors.New("the input holds no steps to cut")
	}
	filters := []step.TagFilter{step.NewTagFilter(view.Tags)}
	if c.Subject.Tag != "" {
		filters = append(filters, step.NewTagFilter([]string{c.Subject.Tag}))
	}
	backtest.Keep(data, view.Ignore, filters...)
	if len(data.Steps) == 0 {
		return errors.New("no step is left by --view and --tag")
	}
	c.Model.K = *view.K
	settings := backtest.Settings{
		Params: fileParams(c.Decay, snapshot.Forecast, data.Usual.HalfLife()), Ahead: view.Ahead,
		Beta: *view.Beta, OwnBetas: c.Model.Beta == nil && *view.Beta == c.Model.BetaOrDefault(),
	}
	plan := backtest.Plan{Timeline: backtest.NewTimeline(data), Cuts: cuts, Window: cmp.Or(c.Window, view.Ahead), K: *view.K, Pin: view.Pin, Exclude: view.Exclude}
	first, last := data.Steps[0].Time, data.Steps[len(data.Steps)-1].Time
	if i := slices.IndexFunc(cuts, func(cut step.Time) bool { return cut < first || cut >= last }); i >= 0 {
		return cli.Usagef("a cut at %s does not have steps on both sides; they run from %s to %s",
			stamp(cuts[i]), stamp(first), stamp(last))
	}
	if plan.Window == 0 && settings.HalfLife == duration.Off {
		plan.Window = (data.Usual.HalfLife() / 2).Rough()
	}
	plan.Window = cmp.Or(plan.Window, engine.DefaultAhead(settings.Params).Rough())
	if len(cuts) == 0 {
		plan.Cuts = plan.Timeline.Quantiles(c.Cuts, plan.Window)
	}
	methods, err := c.methods(settings, plan.Window)
	if err != nil {
		return err
	}
	if c.List != "" {
		list, err := c.ownList(ctx, data)
		if err != nil {
			return err
		}
		methods = append(methods, list)
	}
	report, err := c.try(ctx, plan, settings, methods)
	if err != nil {
		return err
	}
	if err := c.write(report); err != nil || c.Plot == "" {
		return err
	}
	if err := report.SavePlot(c.Plot); err != nil { // last, so that a wrong path does not cost the figures
		return fmt.Errorf("plot: %w", err)
	}
	return nil
}

// wants reports whether --only lets a method or a section in.
func (c *backtestCommand) wants(name string) bool {
	return len(c.Only) == 0 || name == backtest.Baseline || name == backtest.Rival || slices.Contains(c.Only, name)
}

func (c *backtestCommand) methods(settings backtest.Settings, window duration.Duration) ([]backtest.Method, error) {
	methods := backtest.Methods(settings, window)
	var names []string
	for _, m := range methods {
		names = append(names, m.Name)
	}
	names = append(slices.Compact(names), "posts", "tags")
	if i := slices.IndexFunc(c.Only, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
		return nil, cli.Usagef("only has %q; it takes %s", c.Only[i], strings.Join(names, ", "))
	}
	return slices.DeleteFunc(methods, func(m backtest.Method) bool { return !c.wants(m.Name) }), nil
}

func (c *backtestCommand) ownList(ctx context.Context, data *dataset.Set) (backtest.Method, error) {
	known, unknown, err := graphs.Finder(data.Names.Find).Seeds(ctx, c.List, config.Secret{})
	if err != nil {
		return backtest.Method{}, fmt.Errorf("list: %w", err)
	}
	if len(unknown) > 0 {
		fmt.Fprintf(os.Stderr, "leaving out %s of the list that no step names; the first is %q\n", input.Plural(len(unknown), "account"), unknown[0])
	}
	if len(known) != c.Model.K {
		fmt.Fprintf(os.Stderr, "the list has %s and k is %d; --k %d compares like with like\n", input.Plural(len(known), "account"), c.Model.K, len(known))
	}
	return backtest.Fixed("your list", known), nil
}

func (c *backtestCommand) try(ctx context.Context, plan backtest.Plan, settings backtest.Settings, methods []backtest.Method) (backtest.Report, error) {
	bar := progress.New("backtesting", -1)
	defer bar.Finish() //nolint:errcheck // it only draws
	plan.Done = func() { _ = bar.Add(1) }
	if !c.Tune {
		report, err := plan.Run(ctx, settings, methods)
		if err == nil && c.wants("posts") {
			report.Posts, err = plan.Trends(ctx, settings, steplog.Posts)
		}
		if err == nil && c.wants("tags") {
			report.Tags, err = plan.Trends(ctx, settings, steplog.Tags)
		}
		return report, err
	}
	tuning, later, err := plan.Tune(ctx, snapshot.Model(c.Model.Model), settings)
	if err != nil {
		return backtest.Report{}, err
	}
	report, err := later.Run(ctx, settings, append(tuning.Methods(), methods...))
	report.Tuning = &tuning
	return report, err
}

func (c *backtestCommand) write(report backtest.Report) error {
	if !report.HasRatios() {
		fmt.Fprintf(os.Stderr, "the aged count reached nobody in the %v after any cut, so there are no ratios; it takes more steps, or a longer --window\n", report.Window)
	}
	switch c.Format {
	case "json":
		return json.NewEncoder(os.Stdout).Encode(report)
	case "csv":
		if report.Tuning != nil {
			fmt.Fprintf(os.Stderr, "for the settings file:\n%s", report.Tuning.YAML())
		}
		return report.WriteCSV(os.Stdout)
	}
	return report.WriteTable(os.Stdout)
}
