package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"bellwether/config"
	"bellwether/internal/process/cli"
	"bellwether/internal/question"
	"bellwether/internal/render"
	"bellwether/internal/seeder/client"
	"bellwether/internal/seeder/page"
	"bellwether/pkg/forecast"
	"bellwether/pkg/steplog"
)

// askFlags are those of every question. A flag of a question's own has the name of its parameter.
type askFlags struct {
	Paths     []string `arg:"" optional:"" name:"file" help:"Files to read; - is standard input."`
	URL       string   `group:"Steps" placeholder:"SEEDER" help:"Ask this seeder, in place of reading files."`
	TokenFile string   `group:"Steps" placeholder:"FILE" help:"File with the seeder's bearer token. Or set BELLWETHER_TOKEN."`
	subjectFlags
	At string `group:"Time" placeholder:"TIME" help:"Take only the steps up to this time, or up to so long before the last. A date alone is its start, in UTC."`

	Model config.Model `embed:"" group:"Seeds"`
	Decay config.Decay `embed:"" group:"Seeds"`
	Files config.Files `embed:"" group:"Input"`
}

// listFlags are those of a question whose answer is a list.
type listFlags struct {
	Format string `default:"table" enum:"table,json,csv" help:"Write ${enum}."`
	askFlags
}

// asking is a question, with what its command adds to the flags.
type asking struct {
	*question.Question
	query   question.Query
	params  url.Values
	series  seriesFlags
	weights map[steplog.Subject]forecast.Weights
	links   config.Links
}

// ask puts a question to the files or to the seeder, and prints the answer.
func (f *askFlags) ask(ctx context.Context, command *kong.Context, a asking) error {
	if err := a.readFlags(command); err != nil {
		return err
	}
	// A URL from the environment or the settings may be meant for another command, so files come first.
	typed := typedFlags(command)
	answer := f.askFiles
	switch {
	case len(f.Paths) == 0 && f.URL == "", len(f.Paths) > 0 && slices.ContainsFunc(typed, func(flag *kong.Flag) bool { return flag.Name == "url" }):
		return cli.Usagef("give either files or --url")
	case a.series != seriesFlags{} && a.query.AsOf.Given:
		return cli.Usagef("give --at for one time, or --from, --to and --every for several, not both")
	case len(f.Paths) == 0:
		answer = f.askSeeder
		for _, flag := range typed {
			if flag.Group != nil && !a.params.Has(parameter(flag)) && !slices.Contains([]string{"url", "token-file"}, flag.Name) {
				return cli.Usagef("--%s is for files; with --url, the seeder's own settings apply", flag.Name)
			}
		}
	}
	out := bufio.NewWriter(os.Stdout)
	err := answer(ctx, a, out)
	err = cmp.Or(err, ctx.Err(), out.Flush())
	if errors.As(err, new(question.WrongError)) {
		return cli.Usagef("%w", err)
	}
	return err
}

// remark prints what the format has no place for: the time of the answer, and a note on it.
func (a asking) remark(asOf time.Time, note string) {
	if note != "" && a.query.Format != "table" {
		fmt.Fprintln(os.Stderr, render.Printable(note))
	}
	if !asOf.IsZero() && slices.Contains([]string{"csv", "ignore", "gexf"}, a.query.Format) {
		fmt.Fprintln(os.Stderr, "as of", asOf.Format(time.RFC3339))
	}
}

func typedFlags(command *kong.Context) (typed []*kong.Flag) {
	for _, given := range command.Path {
		if given.Flag != nil && !given.Resolved {
			typed = append(typed, given.Flag)
		}
	}
	return typed
}

// parameter returns the name that a flag has in a route's query.
func parameter(flag *kong.Flag) string {
	if flag.Name == "at" {
		return "as_of"
	}
	return strings.ReplaceAll(flag.Name, "-", "_")
}

// readFlags checks the flags that are the question's parameters, just as a route does.
func (a *asking) readFlags(command *kong.Context) error {
	a.params = url.Values{}
	for _, flag := range command.Flags() {
		name := parameter(flag)
		if !slices.Contains(a.Takes(), name) || flag.Target.String() == "" {
			continue
		}
		text := flag.Target.String()
		if err := a.query.Set(name, text); err != nil {
			return cli.Usagef("%s is %.80q; %w", flag.Name, text, err)
		}
		a.params.Set(name, text)
	}
	a.query.Format = cmp.Or(a.query.Format, a.Formats[0])
	return nil
}

func (f *askFlags) askFiles(ctx context.Context, a asking, w io.Writer) error {
	source, all, err := f.load(ctx, cmp.Or(a.query.To, a.series.To, a.query.AsOf))
	if err != nil {
		return err
	}
	source.Links, all.Choice.Weights, all.Fixed = a.links, a.weights, a.weights != nil
	out := &render.Writer{Out: w, Format: a.query.Format, Page: page.Files}
	if a.series != (seriesFlags{}) {
		return a.answerSeries(ctx, source, all, out)
	}
	if !a.query.AsOf.Given && !slices.Contains(a.Params, "from") {
		noteOldSteps(all)
	}
	source.Present = func(context.Context) (question.Moment, error) { return all, nil }
	answer, err := a.Ask(ctx, source, a.query)
	if err != nil {
		return err
	}
	a.remark(answer.AsOf, render.Unknown(answer))
	return out.Write(answer)
}

func (f *askFlags) askSeeder(ctx context.Context, a asking, w io.Writer) error {
	token, err := config.Server{TokenFile: f.TokenFile}.Token()
	if err != nil {
		return err
	}
	var body bytes.Buffer
	if a.query.Offers != nil {
		_ = json.NewEncoder(&body).Encode(map[string]any{"budget": a.query.Budget, "candidates": a.query.Offers}) // they are checked
	}
	response, err := client.Ask(ctx, f.URL, a.Question, a.params, &body, token)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	asOf, _ := time.Parse(time.RFC3339, response.Header.Get("Bellwether-As-Of")) // either may be absent
	note, _ := url.PathUnescape(response.Header.Get("Bellwether-Note"))
	a.remark(asOf, note)
	_, err = io.Copy(w, response.Body)
	return err
}
