package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"bellwether/config"
	"bellwether/internal/formats/input"
	"bellwether/internal/formats/load"
	"bellwether/internal/process/cli"
	"bellwether/internal/render"
	"bellwether/pkg/dataset"
	"bellwether/pkg/duration"
	"bellwether/pkg/engine"
	"bellwether/pkg/snapshot"
	"bellwether/pkg/steplog"
	"bellwether/pkg/voting"
)

// viewFlags are those of every command that answers for one view of some files, as a seeder would.
type viewFlags struct {
	Paths []string `arg:"" name:"file" help:"Files to read; - is standard input."`
	viewSettings
}

// viewSettings choose the view, and say how to read the files.
type viewSettings struct {
	Model config.Model `embed:"" group:"Seeds"`
	View  string       `default:"all" group:"Seeds" help:"Which of --views to answer for."`
	Views config.Views `placeholder:"YAML" group:"Seeds" help:"Named views, as the seeder takes them."`
	Decay config.Decay `embed:"" group:"Votes"`
	Files config.Files `embed:"" group:"Input"`
}

// fileView is one view of the steps in some files.
type fileView struct {
	config.View
	all  steplog.Steps // whether or not they count for the view
	spec engine.Spec
}

func (f *viewFlags) load(ctx context.Context) (*fileView, error) {
	view, err := f.view()
	if err != nil {
		return nil, err
	}
	records, err := load.Steps(ctx, f.Paths, f.Files, os.Stderr)
	if err != nil {
		return nil, err
	}
	model := snapshot.Model(f.Model.Model)
	spec := view.Spec(model, fileParams(f.Decay, model, records.Span()))
	if err := spec.Validate(); err != nil {
		return nil, cli.Usagef("%w", err)
	}
	all := records.Load(spec.Params, model.Weighs()).Steps()
	noteHandles(view, all)
	return &fileView{view, all, spec}, nil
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

// open returns a reader of all the steps that are within the horizon.
func (v *fileView) open(ctx context.Context, choice engine.Choice) (*engine.Reader, error) {
	if old := v.all.Unexpired().Count() - v.all.Count(); old > 0 {
		fmt.Fprintf(os.Stderr, "leaving out %s past the horizon of %v\n", input.Plural(old, "step"), v.spec.Params.Horizon)
	}
	return engine.Open(ctx, v.spec, choice, v.all)
}

func (f *viewSettings) view() (config.View, error) {
	seeding := config.Seeding{Model: f.Model, Views: f.Views}
	if err := seeding.Validate(); err != nil {
		return config.View{}, cli.Usagef("%w", err)
	}
	views := seeding.AllViews()
	if i := slices.IndexFunc(views, func(v config.View) bool { return v.Name == f.View }); i >= 0 {
		return views[i], nil
	}
	return config.View{}, cli.Usagef("there is no view %q in --views or the settings file", f.View)
}

// fileParams settles the half-life for a file, and tells the user what it chose.
func fileParams(decay config.Decay, model snapshot.Model, span dataset.Span) voting.Params {
	switch {
	case model.Static():
		if !slices.Contains([]duration.Duration{0, duration.Off, config.DefaultHalfLife}, decay.HalfLife) { // a settings file implies the default
			fmt.Fprintf(os.Stderr, "half-life off, not %v: the paper model does not age votes\n", decay.HalfLife)
		}
		decay.HalfLife = duration.Off
	case decay.HalfLife == 0:
		decay.HalfLife = span.HalfLife()
		fmt.Fprintf(os.Stderr, "half-life %v, a sixth of the time that the steps span; --half-life sets another\n", render.About(decay.HalfLife))
	}
	return decay.Params(0)
}

// steps returns those that count for the view.
func (v *fileView) steps() steplog.Steps { return v.spec.Select(v.all, v.Choice()) }
