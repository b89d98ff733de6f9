package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"bellwether/config"
	"bellwether/internal/formats/input"
	"bellwether/internal/formats/load"
	"bellwether/internal/process/cli"
	"bellwether/internal/question"
	"bellwether/internal/render"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// subjectFlags choose the steps that count.
type subjectFlags struct {
	View  string       `default:"all" group:"Steps" help:"Which view of the settings to answer for."`
	Views config.Views `placeholder:"YAML" group:"Steps" help:"Named views, as the seeder takes them."`
	Tag   string       `group:"Steps" help:"Take only the steps with this tag."`
}

// view returns the chosen one, with a model's settings where it has none of its own.
func (f *subjectFlags) view(model config.Model) (config.View, error) {
	seeding := config.Seeding{Model: model, Views: f.Views}
	if err := seeding.Validate(); err != nil {
		return config.View{}, cli.Usagef("%w", err)
	}
	views := seeding.AllViews()
	if i := slices.IndexFunc(views, func(v config.View) bool { return v.Name == f.View }); i >= 0 {
		return views[i], nil
	}
	return config.View{}, cli.Usagef("there is no view %q in --views or the settings file", f.View)
}

// load reads the files as a source of answers up to some time.
func (f *askFlags) load(ctx context.Context, end question.Time) (source question.Source, all question.Moment, err error) {
	source.View, err = f.view(f.Model)
	if err != nil {
		return source, all, err
	}
	records, err := load.Steps(ctx, f.Paths, f.Files, os.Stderr)
	if err != nil {
		return source, all, err
	}
	model := snapshot.Model(f.Model.Model)
	clock := records.Span().Clock
	all.Spec = source.View.Spec(model, fileParams(f.Decay, model, records.HalfLifeAt(end.Or(clock, clock))))
	if err := all.Spec.Validate(); err != nil {
		return source, all, cli.Usagef("%w", err)
	}
	all.Stream = records.Load(all.Spec.Params, model.Weighs()).Steps()
	all.Choice = source.View.Choice()
	source.Label = filepath.Base(f.Paths[0])
	if len(f.Paths) > 1 {
		source.Label += fmt.Sprintf(" and %d more", len(f.Paths)-1)
	}
	noteHandles(source.View, all.Stream)
	return source, all, nil
}

// noteHandles points out a handle in a view's lists. It has no effect there, since a handle can pass to another account.
func noteHandles(view config.View, all steplog.Steps) {
	listed := slices.Concat(view.Pin, view.Exclude, view.Ignore)
	for i, id := range engine.Resolve(all, listed, func(uint32) bool { return true }) {
		if id != listed[i] {
			fmt.Fprintf(os.Stderr, "the view lists %q, which is a handle and has no effect; list its id, %q\n", listed[i], id)
		}
	}
}

// noteOldSteps points out how little of the files an answer for their end goes by.
func noteOldSteps(all question.Moment) {
	if busy, yes := dataset.TailsOff(all.Spec.Select(all.Stream, all.Choice)); yes {
		fmt.Fprintf(os.Stderr, "the steps tail off: under 1%% are in the last half-life, so this is for a quiet time; --at %s is for when 95%% had happened\n", busy)
	}
	if old := all.Stream.Unexpired().Count() - all.Stream.Count(); old > 0 {
		fmt.Fprintf(os.Stderr, "leaving out %s past the horizon of %s\n", input.Plural(old, "step"), render.About(all.Spec.Params.Horizon))
	}
}

// fileParams settles the half-life for a file, and tells the user what it chose.
func fileParams(decay config.Decay, model snapshot.Model, usual duration.Duration) voting.Params {
	switch {
	case model.Static():
		if !slices.Contains([]duration.Duration{0, duration.Off, config.DefaultHalfLife}, decay.HalfLife) { // a settings file implies the default
			fmt.Fprintf(os.Stderr, "half-life off, not %v: the paper model does not age votes\n", decay.HalfLife)
		}
		decay.HalfLife = duration.Off
	case decay.HalfLife == 0:
		decay.HalfLife = usual
		why := "as the services have"
		if decay.HalfLife < config.DefaultHalfLife {
			why = "a sixth of the time that the steps span"
		} else if decay.HalfLife > config.DefaultHalfLife {
			why = "as the latest steps are too few for 24h"
		}
		fmt.Fprintf(os.Stderr, "half-life %s, %s; --half-life sets another\n", render.About(decay.HalfLife), why)
	}
	return decay.Params(0)
}
