package main

import (
	"context"
	"fmt"
	"maps"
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
	"bellwether/pkg/seedset"
	"bellwether/pkg/snapshot"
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
	data *dataset.Set // all the steps, whether or not they count for the view
	spec engine.Spec
}

func (f *viewFlags) load(ctx context.Context) (*fileView, error) {
	view, err := f.view()
	if err != nil {
		return nil, err
	}
	data, err := load.Dataset(ctx, f.Paths, f.Files, os.Stderr)
	if err != nil {
		return nil, err
	}
	model := snapshot.Model(f.Model.Model)
	spec := view.Spec(model, fileParams(f.Decay, model, data))
	if err := spec.Validate(); err != nil {
		return nil, cli.Usagef("%w", err)
	}
	noteHandles(view, data)
	return &fileView{view, data, spec}, nil
}

// noteHandles points out a handle in a view's lists. It has no effect there, since a handle can pass to another account.
func noteHandles(view config.View, data *dataset.Set) {
	unknown := map[string]string{}
	for _, account := range slices.Concat(view.Pin, view.Exclude, view.Ignore) {
		if _, known := data.Names.Find(account); !known {
			unknown[engine.FoldHandle(account)] = account
		}
	}
	if len(unknown) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(data.Handles)) {
		if listed, found := unknown[engine.FoldHandle(data.Handles[id])]; found {
			fmt.Fprintf(os.Stderr, "the view lists %q, which is a handle and has no effect; list its id, %q\n", listed, data.Names.Name(id))
		}
	}
}

// engine returns one with all the steps that are within the horizon.
func (v *fileView) engine() *engine.Engine {
	old, floor := 0, v.spec.Params.Floor(v.data.Clock)
	for i := range v.data.Steps {
		if v.data.Steps[i].Time < floor {
			old++
		}
	}
	if old > 0 {
		fmt.Fprintf(os.Stderr, "leaving out %s past the horizon of %v\n", input.Plural(old, "step"), v.spec.Params.Horizon)
	}
	return engine.Load(v.spec, v.data)
}

func (v *fileView) solve() seedset.Set {
	set, _ := v.engine().Solve(v.Choice())
	set.View = v.Name
	return set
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
func fileParams(decay config.Decay, model snapshot.Model, data *dataset.Set) voting.Params {
	switch {
	case model.Static():
		if !slices.Contains([]duration.Duration{0, duration.Off, config.DefaultHalfLife}, decay.HalfLife) { // a settings file implies the default
			fmt.Fprintf(os.Stderr, "half-life off, not %v: the paper model does not age votes\n", decay.HalfLife)
		}
		decay.HalfLife = duration.Off
	case decay.HalfLife == 0:
		decay.HalfLife = data.HalfLife()
		fmt.Fprintf(os.Stderr, "half-life %v, a sixth of the time that the steps span; --half-life sets another\n", render.About(decay.HalfLife))
	}
	return decay.Params(0)
}

// steps returns those that count for the view.
func (v *fileView) steps() *dataset.Set {
	return v.data.Select(v.Tags, v.Ignore, v.spec.Params.Floor(v.data.Clock))
}
