package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"bellwether/config"
	"bellwether/internal/formats/graphfile"
	"bellwether/internal/process/cli"
	"bellwether/internal/question"
	"bellwether/pkg/engine"
)

type trendsCommand struct {
	Limit string `default:"10" placeholder:"10" help:"How many items each list has at most."`
	listFlags
	Series seriesFlags `embed:""`
}

func (*trendsCommand) Help() string {
	return `Lists the posts and tags that are expected to reach most accounts next, and the posts, tags and accounts that are rising most against their own past. A post is a step's cascade. Every count is of distinct accounts.

Examples:

  bellwether trends steps.csv
  bellwether trends steps.csv --half-life 6h --ahead 1h --format json
  bellwether trends steps.csv --from 2026-03-02 --every 1d --limit 3
  bellwether trends --url http://127.0.0.1:8080 --tag kites`
}

func (c *trendsCommand) Run(ctx context.Context, command *kong.Context) error {
	return c.ask(ctx, command, asking{Question: question.Trending, series: c.Series})
}

type explainCommand struct {
	ID string `required:"" placeholder:"ACCOUNT" help:"The account, by id or handle."`
	listFlags
}

func (*explainCommand) Help() string {
	return `Gives an account's gain in parts, or how far short of a seed it falls, and what it was reshared for. The CSV lists the accounts that it reaches most.

Examples:

  bellwether explain steps.csv --id ada
  bellwether explain --url http://127.0.0.1:8080 --id @ada.example --format json`
}

func (c *explainCommand) Run(ctx context.Context, command *kong.Context) error {
	return c.ask(ctx, command, asking{Question: question.Explain})
}

type postCommand struct {
	ID string `required:"" placeholder:"POST" help:"The post, as trends lists it."`
	listFlags
}

func (*postCommand) Help() string {
	return `Tells who reshared a post first, who carried it furthest, and how far it is expected to go. The CSV is its tree.

Examples:

  bellwether post steps.csv --id post-17
  bellwether post steps.csv --id post-17 --at 2026-03-02T09:00:00Z --format json`
}

func (c *postCommand) Run(ctx context.Context, command *kong.Context) error {
	return c.ask(ctx, command, asking{Question: question.Post})
}

type activityCommand struct {
	Of    string `xor:"items" placeholder:"LIST" help:"Ids, @handles and #tags, with commas. Default: the view's watch list, or else the leading accounts."`
	List  string `xor:"items" placeholder:"FILE" help:"The same in a file, with one on each line."`
	Limit string `placeholder:"50" help:"How many leading accounts to list."`
	listFlags
	From string `group:"Time" placeholder:"TIME" help:"Start of the period, or how long before the last step, such as 7d. Default: a day before its end."`
	To   string `group:"Time" placeholder:"TIME" help:"End of the period. Default: the last step."`
}

func (*activityCommand) Help() string {
	return `Counts what really happened, with no forecast. Resharers had it straight from the account, and reach adds those downstream of them.

Examples:

  bellwether activity steps.csv --from 7d
  bellwether activity steps.csv --of '#kites,#lanterns' --from 2026-03-02 --to 2026-03-09
  bellwether activity --url http://127.0.0.1:8080 --list chosen.txt --format csv`
}

func (c *activityCommand) Run(ctx context.Context, command *kong.Context) error {
	if c.List != "" {
		entries, err := config.ReadWatchlist(c.List)
		if err != nil {
			return fmt.Errorf("list: %w", err)
		}
		var line strings.Builder
		_ = csv.NewWriter(&line).WriteAll([][]string{entries}) // a builder cannot fail
		c.Of = line.String()
	}
	return c.ask(ctx, command, asking{Question: question.Activity})
}

type ringsCommand struct {
	Format      string `default:"table" enum:"table,json,csv,ignore" help:"Write ${enum}. The last is a view's ignore list, to copy."`
	Window      string `group:"Rings" placeholder:"1m" help:"How close in time two reshares of a post must be."`
	MinPosts    string `group:"Rings" placeholder:"3" help:"How many such posts two accounts must share."`
	MinAccounts string `group:"Rings" placeholder:"3" help:"The smallest ring."`
	Pairs       bool   `group:"Rings" help:"List every pair of accounts that shares so many posts, whether or not chance explains it."`
	askFlags
}

func (*ringsCommand) Help() string {
	return `A ring is a group that reshares the same posts within a short time of each other, far more often than chance.
That shows coordination. It does not show that the accounts are automated.

Examples:

  bellwether rings steps.csv
  bellwether rings steps.csv --window 10s --format ignore
  bellwether rings steps.csv --pairs --min-posts 2 --format csv`
}

func (c *ringsCommand) Run(ctx context.Context, command *kong.Context) error {
	c.Files.SourceOptional = true
	switch {
	case !c.Pairs:
		return c.ask(ctx, command, asking{Question: question.Coordination})
	case c.Format == "ignore":
		return cli.Usagef("pairs are no reason to ignore an account; leave out --pairs, or choose another format than %s", c.Format)
	case len(c.Paths) == 0:
		return cli.Usagef("--pairs is for files")
	}
	return c.ask(ctx, command, asking{Question: question.Pairs})
}

type communitiesCommand struct{ listFlags }

func (*communitiesCommand) Help() string {
	return `A community is a group of accounts that mostly reshare one another. This shows which ones the seeds cover,
the largest that they miss, and its best account. The CSV has a row for every account.

Examples:

  bellwether communities steps.csv --k 10
  bellwether communities steps.csv --format csv > accounts.csv`
}

func (c *communitiesCommand) Run(ctx context.Context, command *kong.Context) error {
	return c.ask(ctx, command, asking{Question: question.Community})
}

type graphCommand struct {
	Nodes string `placeholder:"1000" help:"How many accounts to include: the seeds, and then those with the most ties."`
	askFlags
}

func (*graphCommand) Help() string {
	return `Writes a GEXF file, with each account's handle, community and gain. An edge leads from an account to one that
reshared it, and its weight is the number of times.

Examples:

  bellwether graph steps.csv > graph.gexf
  bellwether graph steps.csv --nodes 20000 > large.gexf`
}

func (c *graphCommand) Run(ctx context.Context, command *kong.Context) error {
	return c.ask(ctx, command, asking{Question: question.Graph})
}

type planCommand struct {
	Costs  string  `required:"" placeholder:"CSV" help:"The candidates, with the columns id and cost. Only they are chosen."`
	Budget float64 `required:"" placeholder:"N" help:"The most that the chosen accounts may cost together."`
	listFlags
}

func (*planCommand) Help() string {
	return engine.PlanNote + `

Examples:

  bellwether plan steps.csv --costs costs.csv --budget 5000
  bellwether plan steps.csv --costs costs.csv --budget 5000 --ahead 24h --format json`
}

func (c *planCommand) Run(ctx context.Context, command *kong.Context) error {
	offers, err := graphfile.Costs(ctx, c.Costs)
	if err != nil {
		return fmt.Errorf("costs: %w", err)
	}
	if err := engine.CheckOffers(offers, c.Budget); err != nil {
		return cli.Usagef("%w", err)
	}
	return c.ask(ctx, command, asking{Question: question.Plan, query: question.Query{Offers: offers, Budget: c.Budget}})
}

type reportCommand struct {
	Format string `default:"html" enum:"html,json" help:"Write ${enum}."`
	askFlags
	From  string       `group:"Time" placeholder:"TIME" help:"Start of the period. Default: the first step, or 7 days before the end with --url."`
	To    string       `group:"Time" placeholder:"TIME" help:"End of the period. Default: the last step."`
	Every string       `group:"Time" placeholder:"DURATION" help:"The time between the sets shown. Default: 1d, unless the period is much shorter or longer."`
	Links config.Links `embed:"" group:"Links"`
}

func (*reportCommand) Help() string {
	return `The file needs no server. It has the period's figures and leaders, the top posts and tags, rings, and how the forecasts turned out.

Examples:

  bellwether report steps.csv > report.html
  bellwether report steps.csv --from 2026-03-02 --to 2026-03-09 > week.html
  bellwether report --url http://127.0.0.1:8080 --view sport > week.html`
}

func (c *reportCommand) Run(ctx context.Context, command *kong.Context) error {
	if c.Format == "html" && term.IsTerminal(int(os.Stdout.Fd())) {
		return cli.Usagef("the report is an HTML file; add > report.html to save it")
	}
	if err := c.Links.Validate(); err != nil {
		return cli.Usagef("%w", err)
	}
	return c.ask(ctx, command, asking{Question: question.Report, links: c.Links})
}
