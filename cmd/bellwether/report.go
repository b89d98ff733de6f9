package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"bellwether/config"
	"bellwether/internal/analysis/report"
	"bellwether/internal/process/cli"
	"bellwether/internal/seeder/client"
	"bellwether/internal/seeder/page"
	"bellwether/pkg/duration"
	"bellwether/pkg/step"
)

type reportCommand struct {
	Paths     []string `arg:"" optional:"" name:"file" help:"Files to read; - is standard input."`
	URL       string   `placeholder:"SEEDER" help:"Ask this seeder, in place of reading files."`
	TokenFile string   `placeholder:"FILE" help:"File with the seeder's bearer token. Or set BELLWETHER_TOKEN."`

	From  moment            `group:"Time" placeholder:"TIME" help:"Start of the period. A date alone is its start, in UTC. Default: the first step, or 7 days before the end with --url."`
	To    moment            `group:"Time" placeholder:"TIME" help:"End of the period. Default: the last step."`
	Every duration.Duration `group:"Time" placeholder:"DURATION" help:"The time between the sets shown. Default: 1d, unless the period is much shorter or longer."`

	Links    config.Links `embed:"" group:"Links"`
	Settings viewSettings `embed:""`
}

func (*reportCommand) Help() string {
	return `The file needs no server. It has the leaders day by day, who rose and fell, the top posts and tags, rings, and how the forecasts turned out.

Examples:

  bellwether report steps.csv > report.html
  bellwether report steps.csv --from 2026-03-02 --to 2026-03-09 > week.html
  bellwether report --url http://127.0.0.1:8080 --view sport > week.html`
}

func (c *reportCommand) Validate() error {
	switch {
	case (c.URL == "") == (len(c.Paths) == 0):
		return errors.New("give either files or --url")
	case term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("the report is an HTML file; add > report.html to save it")
	}
	return errors.Join(periodFlags{From: c.From, To: c.To, Every: c.Every}.Validate(), c.Links.Validate())
}

func (c *reportCommand) Run(ctx context.Context, command *kong.Context) error {
	if c.URL == "" {
		return c.fromFiles(ctx)
	}
	for _, given := range command.Path {
		if f := given.Flag; f != nil && !given.Resolved && f.Group != nil && f.Group.Key != "Time" && f.Name != "view" {
			return cli.Usagef("--%s is for files; with --url, the seeder's own settings apply", f.Name)
		}
	}
	return c.fromSeeder(ctx)
}

func (c *reportCommand) fromFiles(ctx context.Context) error {
	view, err := (&viewFlags{c.Paths, c.Settings}).load(ctx)
	if err != nil {
		return err
	}
	data, err := report.Make(ctx, report.Query{
		From: c.From.or(step.NoTime), To: c.To.or(step.NoTime), Every: time.Duration(c.Every), Spec: view.spec, Choice: view.Choice(), Steps: view.all,
	})
	if errors.Is(err, report.ErrPeriod) {
		return cli.Usagef("%w", err)
	} else if err != nil {
		return err
	}
	data.View, data.Links, data.MadeAt, data.Source = view.Name, c.Links, time.Now().UTC(), filepath.Base(c.Paths[0])
	if len(c.Paths) > 1 {
		data.Source += fmt.Sprintf(" and %d more", len(c.Paths)-1)
	}
	return report.Write(os.Stdout, data, page.Files)
}

func (c *reportCommand) fromSeeder(ctx context.Context) error {
	const route = "/v1/report"
	address, err := url.Parse(strings.TrimSuffix(c.URL, route))
	if err != nil || address.Host == "" || address.RawQuery+address.Fragment != "" {
		return cli.Usagef("url must be a seeder's bare address, such as http://127.0.0.1:8080; --view, --from and --to choose what to report")
	}
	query := url.Values{"view": {c.Settings.View}}
	for name, m := range map[string]moment{"from": c.From, "to": c.To} {
		if m.given {
			query.Set(name, m.Time.String())
		}
	}
	if c.Every != 0 {
		query.Set("every", c.Every.String())
	}
	token, err := config.Server{TokenFile: c.TokenFile}.Token()
	if err != nil {
		return err
	}
	file, _, err := client.Get(ctx, address.JoinPath(route).String()+"?"+query.Encode(), route, token)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(os.Stdout, file)
	return err
}
